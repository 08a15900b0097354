// The bar that stays in sight: the file, the learner, and the verdict.

import { button, carefulButton, choice, field, menu, number, option, row, TEXT } from "./fields.js";
import { begin, isUnsaved, open, save } from "./files.js";
import { cycleLink, misses } from "./outcome.js";
import { h } from "./preact/preact.js";
import { inPageWords } from "./problems.js";
import { isStale, run } from "./running.js";
import { isTimeline, redo, redraw, say, state, undo } from "./store.js";

const REPEATS = number({ least: 1, most: 1000, isWhole: true, isNeeded: true });
const FILE_NAME = {
  ...TEXT,
  read(/** @type {string} */ text) {
    if (!text.trim()) throw new Error("Give it a name.");
    return text.trim();
  },
};

/** @param {object} owner @param {object} changes */
function set(owner, changes) {
  Object.assign(owner, changes);
  redraw();
}

function opener() {
  const { cycles, timelines, traces } = state.listing;
  const groups = Object.entries({ Cycles: cycles, Timelines: timelines, "A stretch of a trace": traces })
    .filter(([, names]) => names.length > 0)
    .map(([label, names]) =>
      h(
        "optgroup",
        { label },
        names.map((it) => option(it)),
      ),
    );
  return menu("Open", "Open…", groups, open);
}

function filing() {
  return row(
    h("h1", null, "Dollhouse"),
    menu("New", "New…", [option("cycles", "Cycles"), option("timeline", "Timeline")], begin),
    opener(),
    field("File", "file", state.fileName, (fileName) => set(state, { fileName }), { format: FILE_NAME }),
    carefulButton(isUnsaved() ? "Save •" : "Save", "Save", save),
    button("Undo", undo, { "aria-disabled": state.past.length === 0 }),
    button("Redo", redo, { "aria-disabled": state.future.length === 0 }),
  );
}

function running() {
  const { choices, listing } = state;
  const learners = listing.learners.map((it) => [it]);
  return h(
    "div",
    { class: "row end" },
    choice("Learner", choices.learner, learners, (learner) => set(choices, { learner })),
    field("Settings", "settings", choices.settings, (it) => set(choices, { settings: it ?? "" }), {
      placeholder: "key=value, …",
    }),
    !isTimeline() &&
      field("Repeats", "repeats", choices.repeats, (repeats) => set(choices, { repeats }), { format: REPEATS }),
    button("Run", run, { class: "primary" }),
  );
}

/** @param {string} error It may hold a learner's traceback. */
function failure(error) {
  const copy = () =>
    navigator.clipboard.writeText(error).then(
      () => say("Copied."),
      () => say("The browser would not copy it. Select the text instead."),
    );
  const tools = row(
    button("Copy", copy),
    button("Close", () => set(state, { run: null })),
  );
  return h("div", { class: "failure" }, h("pre", { tabIndex: 0 }, error), tools);
}

function verdict() {
  if (!state.run) return null;
  const { learner, result, error } = state.run;
  const word = result?.verdict ?? (error ? "error" : "running");
  const failed = misses().map(({ id }, at) => [at === 0 ? "Fails in " : ", ", cycleLink(id)]);
  return h(
    "div",
    { id: "verdict", class: isStale() ? "stale" : "" },
    row(
      h("span", { class: `badge ${word}` }, word),
      h("b", null, learner),
      h("span", null, result?.score, result?.why && `: ${inPageWords(result.why)}`),
      h("span", null, failed),
      isStale() && h("b", { class: "warning" }, "Stale: the scenario or the learner has changed since."),
    ),
    error && failure(error),
  );
}

export function bar() {
  return h(
    "header",
    { id: "bar" },
    filing(),
    running(),
    h("div", { class: "whole", "aria-live": "polite" }, verdict()),
  );
}
