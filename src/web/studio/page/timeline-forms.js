// The forms of a timeline's events and expectations. The server says which keys each kind takes.

import { mayLose } from "./dialog.js";
import { button, carefulButton, choice, field, keyField, number, pairs, row, SHARE, setKey } from "./fields.js";
import { h } from "./preact/preact.js";
import { LABELS } from "./problems.js";
import { edit, newId, state } from "./store.js";

const DAY = number({ least: 0, isWhole: true });
/** @type {Record<string, import("./fields.js").Format>} */
const FORMATS = {
  day: DAY,
  from: DAY,
  every: number({ least: 1, isWhole: true }),
  per_year: number({ least: 0 }),
  days: number({ least: 0 }),
  over: number({ least: 0 }),
  amount: number({}),
  share: SHARE,
  homes: SHARE,
  at_least: SHARE,
  at_most: SHARE,
  groups: pairs("age=child"),
  settings: pairs("rate=0.5"),
};
const USUAL_BOUNDS = { at_least: 0.8, at_most: 0.1 };
const WHEN = ["day", "every", "per_year"];

/** @param {Expectation} expectation */
export function lastDay({ from = 0, to, within }) {
  return to ?? (within === undefined ? undefined : from + within - 1);
}

/**
 * What an event or an expectation says, apart from when.
 * @param {TimelineEvent | Expectation} item
 */
export function inShort(item) {
  const [kind, keys] =
    "event" in item ? [item.event, state.listing.words.events] : [item.that, state.listing.words.claims];
  const details = (keys[kind] ?? [])
    .filter((key) => key in item && key !== "days")
    .map((key) => {
      const value = Reflect.get(item, key);
      return typeof value === "string" ? value : `${LABELS[key].toLowerCase()} ${FORMATS[key]?.show(value) ?? value}`;
    });
  return [kind, ...details].join(", ");
}

/** @param {TimelineEvent | Expectation} item @param {string} key */
function control(item, key) {
  const { alerts, diagnoses, routines } = state.listing.words;
  /** @type {Record<string, string[] | undefined>} */
  const fixed = {
    routine: routines,
    diagnosis: diagnoses,
    announced: ["true", "false"],
    kind: "that" in item ? alerts : undefined,
  };
  const words = fixed[key];
  if (!words) {
    const label = key === "homes" ? "Share of homes" : LABELS[key];
    const placeholder =
      "event" in item && !WHEN.includes(key) && key !== "homes" && key !== "settings" ? "drawn" : undefined;
    return keyField(label, item.$id, item, key, { format: FORMATS[key], suggestions: state.names[key], placeholder });
  }
  /** @param {string} word */
  const change = (word) =>
    edit(() => setKey(item, key, word && key === "announced" ? word === "true" : word || undefined));
  const options = [["", "not said"], ...words.map((it) => [it])];
  return h("label", { key }, LABELS[key], choice(LABELS[key], String(Reflect.get(item, key) ?? ""), options, change));
}

/**
 * The list of kinds. Keys that the new kind does not take go, once that is agreed to.
 * @param {TimelineEvent | Expectation} item @param {"event" | "that"} key @param {Record<string, string[]>} kinds
 */
function kindChoice(item, key, kinds) {
  const old = Reflect.get(item, key);
  /** @param {string} kind */
  const change = async (kind) => {
    const stray = kinds[old].filter((it) => it in item && !kinds[kind].includes(it));
    const isUsual = (/** @type {string} */ it) => Reflect.get(USUAL_BOUNDS, it) === Reflect.get(item, it);
    if (
      !(await mayLose(
        `A change to ${kind}`,
        stray.filter((it) => !isUsual(it)).map((it) => `“${LABELS[it]}”`),
      ))
    )
      return;
    const bound = key === "that" ? state.listing.words.bounds[kind] : undefined;
    edit(() => {
      for (const it of stray) setKey(item, it, undefined);
      setKey(item, key, kind);
      if (bound && !(bound in item)) setKey(item, bound, Reflect.get(USUAL_BOUNDS, bound));
    });
  };
  return choice(
    key === "event" ? "Event" : "Expectation",
    old,
    Object.keys(kinds).map((it) => [it]),
    change,
  );
}

/** @param {Item[]} list @param {Item} item */
function tools(list, item) {
  const copy = () => {
    state.selected = newId();
    list.splice(list.indexOf(item) + 1, 0, { ...structuredClone(item), $id: state.selected });
  };
  return h(
    "span",
    { class: "row end" },
    button("Duplicate", () => edit(copy)),
    carefulButton("Delete", "Delete", () => edit(() => list.splice(list.indexOf(item), 1))),
  );
}

/** @param {TimelineEvent} event */
export function eventForm(event) {
  const { events } = state.listing.words;
  const controls = [...WHEN, ...events[event.event], "homes"].map((key) => control(event, key));
  return row(kindChoice(event, "event", events), controls, tools(state.scenario.timeline, event));
}

/** @param {Expectation} expectation */
export function expectationForm(expectation) {
  const { claims } = state.listing.words;
  const id = `${expectation.$id}/to`;
  // A file may give the period's length instead, which an end that is typed replaces.
  const end = (/** @type {unknown} */ day) =>
    edit(() => {
      delete expectation.within;
      setKey(expectation, "to", day);
    }, id);
  return row(
    kindChoice(expectation, "that", claims),
    control(expectation, "from"),
    field(LABELS.to, id, lastDay(expectation), end, { format: DAY, placeholder: "last" }),
    [...claims[expectation.that], "homes"].map((key) => control(expectation, key)),
    tools(state.scenario.expect, expectation),
  );
}

/** @param {number} day @returns {TimelineEvent} */
export function newEvent(day) {
  return { $id: newId(), day, event: "taste-change" };
}

/** @param {number} from @returns {Expectation} */
export function newExpectation(from) {
  return { $id: newId(), that: "quality", from, ...{ at_least: USUAL_BOUNDS.at_least } };
}
