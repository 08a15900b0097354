// The lint's findings. They were written for a file, so their keys are turned into what the page calls them.

import { h } from "./preact/preact.js";
import { state } from "./store.js";

/** The labels of the fields, by their keys in a file. @type {Record<string, string>} */
export const LABELS = {
  pass: "Passes at",
  user: "Resident",
  time: "Time",
  context: "Context",
  repeat: "Times",
  ideal: "Wanted",
  served: "Served",
  probability: "Probability",
  reward: "Reward",
  chance: "Chance",
  capacity: "Capacity",
  provides: "Provides",
  requires: "Requires",
  days: "Days",
  homes: "Homes",
  day: "Day",
  per_year: "Times a year",
  every: "Every (days)",
  over: "Sets in over (days)",
  who: "Who",
  groups: "Groups",
  routine: "Routine",
  device: "Device",
  kind: "Kind",
  room: "Room",
  field: "Field",
  share: "Share",
  amount: "Amount",
  settings: "Settings",
  announced: "Announced",
  from: "From day",
  to: "To day",
  at_least: "At least",
  at_most: "At most",
  about: "About",
  diagnosis: "Diagnosis",
};

/** Advice that has no meaning without a file, and what to say instead. @type {[RegExp, string][]} */
const ADVICE = [
  [/ to `present`/, " to this cycle"],
  [/, so `test` is inconclusive/, " yet, so a run would prove nothing"],
  [/^add a cycle with `expect`/, "give a cycle the role Expectation"],
  [/^add `expect`/, "add an expectation"],
  [/^(no cycle has an|it has no) `expect`/, "nothing is expected"],
  [/^give `assembly`, .*/, "draw a link, or choose a component"],
  [/^write \{"from".*/, "remove it, and draw it again"],
  [/^give `from`, and either .*/, "end it no earlier than it begins"],
  [/^correct it; .*/, "correct it"],
  [/^in `(?:[^`]*\.)?(\w+)`: /, "in `$1`: "],
];

/** @param {string} text */
export function inPageWords(text) {
  const advised = ADVICE.reduce((it, [pattern, words]) => it.replace(pattern, words), text);
  return advised.replace(/`([^`]*)`/g, (_, word) => `“${Object.hasOwn(LABELS, word) ? LABELS[word] : word}”`);
}

/**
 * Those of the item with this `id`, or with none those of the scenario as a whole.
 * @param {number | undefined} id
 */
export function problems(id) {
  const shown = shownProblems()
    .filter((it) => it.id === id)
    .map(({ level, cause, remedy, file, line }) => {
      const [what, advice] = file
        ? [`in ${file}${line ? `, line ${line}` : ""}: ${cause}`, remedy]
        : [cause, remedy].map(inPageWords);
      return h(
        "p",
        { class: `problem ${level}` },
        `${level}: ${what}`,
        h("span", { class: "soft" }, advice && ` — ${advice}`),
      );
    });
  return h("div", null, shown);
}

/** A cycle with nothing in it yet is not begun, and that is no fault. Nor, while all are so, is anything else. */
function shownProblems() {
  const { cycles } = state.scenario;
  const blank = cycles.filter((it) => it.present.length === 0).map((it) => it.$id);
  const isUnbegun = cycles.length > 0 && blank.length === cycles.length;
  return state.problems.filter((it) =>
    it.id === undefined ? !isUnbegun || it.level === "fault" : !blank.includes(it.id),
  );
}
