// What a cycle says of links, in words: a lesson's lists, or an expectation's conditions.

import { drawnList } from "./board.js";
import {
  addChance,
  emptyCondition,
  listsOf,
  listsOfCondition,
  lostLinks,
  MEASURES,
  measuresOf,
  roleOf,
  withMeasure,
} from "./cycles.js";
import { mayLose } from "./dialog.js";
import { button, carefulButton, choice, keyField, menu, number, option, row, SHARE, setKey } from "./fields.js";
import { inWords } from "./links.js";
import { h } from "./preact/preact.js";
import { edit, redraw, state } from "./store.js";

/** @typedef {{declared: Declared, cycle: Cycle}} Scope */

const NEEDED_SHARE = number({ least: 0, most: 1, isNeeded: true });

/** @param {string} label @param {() => unknown} change @param {boolean} [disabled] */
const remover = (label, change, disabled) =>
  carefulButton("×", label, () => edit(change), { class: "quiet", disabled });

/**
 * Makes a change, after which the board draws into the list with this `key`.
 * @param {Cycle} cycle @param {string} key @param {() => unknown} change
 */
function editAndDraw(cycle, key, change) {
  state.drawnLists[cycle.$id] = key;
  edit(change);
}

/**
 * A list's links, after the button that makes the board draw it.
 * @param {Scope} scope @param {LinkList} list @param {string} name
 */
function links({ declared, cycle }, list, name) {
  const isDrawn = drawnList(cycle)?.key === list.key;
  const draw = () => {
    state.drawnLists[cycle.$id] = list.key;
    redraw();
  };
  const items = list.links.map((spelling, at) => {
    const words = inWords(declared, spelling);
    const label = declared.has(words) ? `Drop ${words} from this list` : `Remove the link ${words}`;
    return h(
      "li",
      null,
      words,
      remover(label, () => list.links.splice(at, 1)),
    );
  });
  const takesComponents = list.sense === "includes" || list.sense === "excludes";
  const components = cycle.present.filter((it) => !list.links.includes(it)).map((it) => option(it));
  const add = (/** @type {string} */ it) => editAndDraw(cycle, list.key, () => list.links.push(it));
  const hint = isDrawn && cycle.present.length > 1 ? "No links. Drag from one service to another." : "No links.";
  return [
    listsOf(cycle).length > 1 && button("Draw", draw, { "aria-label": `Draw ${name}`, "aria-pressed": isDrawn }),
    h("ul", { class: `links ${list.sense}` }, items, items.length === 0 && h("li", { class: "soft" }, hint)),
    takesComponents && menu(`A component, ${name}`, "A component…", components, add),
  ];
}

/**
 * @param {Scope} scope @param {Expect} expect @param {keyof Expect} measure @param {string} outer The key of `expect`.
 * @returns {Child}
 */
function condition(scope, expect, measure, outer) {
  const { declared, cycle } = scope;
  const key = `${outer}/${measure}`;
  const lists = listsOfCondition(expect, measure, key);
  const words = MEASURES.find(([it]) => it === measure)?.[1].toLowerCase() ?? "";
  /** @param {string} chosen */
  const change = async (chosen) => {
    const other = /** @type {keyof Expect} */ (chosen);
    const changed = withMeasure(declared, expect, measure, other);
    if (!(await mayLose("That measure", lostLinks(declared, lists, listsOfCondition(changed, other, ""))))) return;
    editAndDraw(cycle, `${outer}/${other}`, () => {
      for (const it of Object.keys(expect)) setKey(expect, it, undefined);
      Object.assign(expect, changed);
    });
  };
  const measures = MEASURES.filter(([it]) => it === measure || !measuresOf(expect).includes(it));
  const remove =
    measuresOf(expect).length > 1 && remover(`Remove the condition “${words}”`, () => delete expect[measure]);
  const head = choice("Measure", measure, measures, change);
  if (measure === "assembly" || measure === "includes" || measure === "excludes") {
    return h("div", null, row(head, links(scope, lists[0], words), h("span", { class: "end" }, remove)));
  }
  /** @type {unknown[]} */
  const parts = expect[measure] ?? [];
  const noun = measure === "either" ? "alternative" : "assembly";
  const rows = parts.map((_, at) => {
    const drop = remover(`Remove ${noun} ${at + 1}`, () => parts.splice(at, 1), parts.length < 2);
    const inner = expect.either?.[at];
    const body =
      measure === "either" && inner
        ? conditions(scope, inner, `${key}/${at}`)
        : links(scope, lists[at], `assembly ${at + 1}`);
    return h(
      "div",
      { class: "row part" },
      measure === "either" && at > 0 && h("b", null, "or"),
      body,
      h("span", { class: "end" }, drop),
    );
  });
  const [added, first] = measure === "either" ? [{ assembly: [] }, "/assembly"] : [[], ""];
  const add = button(`Add an ${noun}`, () =>
    editAndDraw(cycle, `${key}/${parts.length}${first}`, () => parts.push(added)),
  );
  return h("div", null, row(head, add, h("span", { class: "end" }, remove)), rows);
}

/**
 * All of an expectation's conditions, of which the lowest score counts.
 * @param {Scope} scope @param {Expect} expect @param {string} key
 */
function conditions(scope, expect, key) {
  const given = measuresOf(expect);
  // What is most often added to an assembly is something that it must do without.
  const next = /** @type {const} */ (["excludes", "includes", "assembly", "any_of", "mean_of", "either"]).find(
    (it) => !given.includes(it),
  );
  const add =
    next && (() => editAndDraw(scope.cycle, `${key}/${next}`, () => setKey(expect, next, emptyCondition(next))));
  return h(
    "div",
    { class: "conditions" },
    given.map((measure) => condition(scope, expect, measure, key)),
    add && button("And…", add, { "aria-label": "Add a condition", title: "Add a condition. All must hold." }),
  );
}

/** @param {Scope} scope @param {LinkList[]} lists */
function chances(scope, lists) {
  const { cycle } = scope;
  const accepts = cycle.accepts ?? [];
  const rows = accepts.map((it, at) =>
    row(
      keyField("Chance", `${cycle.$id}/${at}`, it, "chance", { format: NEEDED_SHARE }),
      links(scope, lists[at], `assembly ${at + 1}`),
      h(
        "span",
        { class: "end" },
        remover(`Remove assembly ${at + 1}`, () => accepts.splice(at, 1), accepts.length < 2),
      ),
    ),
  );
  return [
    rows,
    row(button("Add an assembly", () => editAndDraw(cycle, `accepts/${accepts.length}`, () => addChance(cycle)))),
  ];
}

/**
 * What the answer concerns: the learner's own proposal, or links that something else served.
 * @param {Scope} scope @param {LinkList | undefined} list
 */
function served(scope, list) {
  const { declared, cycle } = scope;
  /** @param {string} chosen */
  const change = async (chosen) => {
    if (chosen === "links") return editAndDraw(cycle, "served", () => setKey(cycle, "served", []));
    if (!(await mayLose("That", lostLinks(declared, list ? [list] : [], [])))) return;
    edit(() => {
      delete cycle.served;
      delete cycle.probability;
    });
  };
  const options = [
    ["proposal", "Served: what the learner proposes"],
    ["links", "Served: these links"],
  ];
  return row(
    choice("Served", list ? "links" : "proposal", options, change),
    list && links(scope, list, "what was served"),
    list && keyField("Probability", cycle.$id, cycle, "probability", { format: SHARE, placeholder: "none" }),
  );
}

/** @param {Declared} declared @param {Cycle} cycle */
export function linkLists(declared, cycle) {
  const [scope, lists] = [{ declared, cycle }, listsOf(cycle)];
  if (cycle.expect) return conditions(scope, cycle.expect, "expect");
  const [ideal, asServed] = ["ideal", "served"].map((key) => lists.find((it) => it.key === key));
  const hasReward = roleOf(cycle) === "rating" || cycle.reward !== undefined;
  const format = roleOf(cycle) === "rating" ? NEEDED_SHARE : SHARE;
  return h(
    "div",
    { class: "conditions" },
    ideal && row(h("b", null, "Wanted"), links(scope, ideal, "what is wanted")),
    cycle.accepts &&
      chances(
        scope,
        lists.filter((it) => it.key.startsWith("accepts")),
      ),
    hasReward && row(keyField("Reward", cycle.$id, cycle, "reward", { format })),
    (asServed || !ideal) && served(scope, asServed),
  );
}

/**
 * For a lesson that names only what is wanted, the way to say what was served too.
 * @param {Cycle} cycle
 */
export function servedAdder(cycle) {
  const add = () => editAndDraw(cycle, "served", () => setKey(cycle, "served", []));
  return cycle.ideal && !cycle.served && button("Say what was served", add);
}
