// The page of a timeline: its world, its strip of days, and the quality curve of the last run.

import { mayLose } from "./dialog.js";
import { button, choice, fromServer, keyField, number, row } from "./fields.js";
import { h } from "./preact/preact.js";
import { isStale } from "./running.js";
import { edit, state } from "./store.js";
import { days, strip } from "./strip.js";
import { newEvent, newExpectation } from "./timeline-forms.js";

const COUNT = number({ least: 1, isWhole: true });
const FROM_ZERO = number({ least: 0, isWhole: true });
/** No file can have this name. */
const WRITTEN_HERE = "/";

function worldChoice() {
  const { world } = state.scenario;
  const { worlds, familyHouse } = state.listing;
  const own = typeof world === "object" ? world : familyHouse;
  const files = [...new Set([...worlds, ...(typeof world === "string" ? [world] : [])])].map((it) => [it]);
  /** @param {string} chosen */
  const change = async (chosen) => {
    const isOwnWork = JSON.stringify(own) !== JSON.stringify(familyHouse);
    if (!(await mayLose("That", isOwnWork ? ["the world that is written in this file"] : []))) return;
    edit((scenario) => Object.assign(scenario, { world: chosen === WRITTEN_HERE ? familyHouse : chosen }));
  };
  const options = [...files, [WRITTEN_HERE, `${own.name ?? "A world"}, written in this file`]];
  return h("label", null, "World", choice("World", typeof world === "string" ? world : WRITTEN_HERE, options, change));
}

export function timelineSettings() {
  const { scenario } = state;
  return row(
    worldChoice(),
    keyField("Days", "scenario", scenario, "days", { format: COUNT, placeholder: "365" }),
    keyField("Homes", "scenario", scenario, "homes", { format: COUNT, placeholder: "1" }),
    keyField("First home", "scenario", scenario, "home", { format: FROM_ZERO, placeholder: "0" }),
    keyField("Seed", "scenario", scenario, "seed", { format: FROM_ZERO, placeholder: "0" }),
  );
}

/**
 * @template {Item} Kind
 * @param {Kind[]} list @param {Kind} item
 */
function add(list, item) {
  state.selected = item.$id;
  edit(() => list.push(item));
  /** @type {HTMLElement | null} */ (document.querySelector(".lane.selected select"))?.focus();
}

export function timeline() {
  const { scenario, run } = state;
  const [middle, stale] = [Math.floor(days() / 2), isStale() ? "stale" : ""];
  const heading = row(
    h("h2", null, "Days"),
    h("span", { class: "soft" }, "Choose one to edit it. Drag it, or use ← and →, to move it."),
    button("Add an event", () => add(scenario.timeline, newEvent(middle)), { class: "end" }),
    button("Add an expectation", () => add(scenario.expect, newExpectation(middle))),
  );
  const curve = run?.result?.curve
    ? fromServer(run.result.curve)
    : h("p", { class: "soft" }, "Run it to see the quality curve here.");
  return [
    h("section", null, heading, strip(), h("div", { class: stale }, curve)),
    h("div", { class: stale }, fromServer(run?.result?.incidents)),
  ];
}
