// What came of a cycle in the last run.

import { button, fromServer } from "./fields.js";
import { describe } from "./links.js";
import { h } from "./preact/preact.js";
import { isStale } from "./running.js";
import { redraw, state } from "./store.js";

const MAX_PROPOSALS = 4;
const MAX_RANKS = 3;

/**
 * A button that takes the user to the cycle with this `id`, if it is still there.
 * @param {number | undefined} id
 */
export function cycleLink(id) {
  const at = state.scenario.cycles.findIndex((it) => it.$id === id);
  const go = () => {
    const card = /** @type {HTMLElement} */ (document.querySelector(`[data-item="${id}"]`));
    state.selected = id;
    redraw();
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  };
  return at < 0 ? "a cycle that has been deleted" : button(`cycle ${at + 1}`, go, { class: "link" });
}

/** The cycles that failed the last run, each with the id of the lesson that is most to blame. */
export function misses() {
  const { ids = [], result } = state.run ?? {};
  return (result?.cycles ?? []).flatMap(({ miss }, at) =>
    miss
      ? [{ id: ids[at], blamed: miss.blame ? ids[miss.blame.at] : undefined, gain: miss.blame?.gain.toFixed(2) }]
      : [],
  );
}

/** @param {CycleOutcome["reasons"][number]} reason */
function reason({ from, service, ranking, evidence }) {
  const ranks = ranking.slice(0, MAX_RANKS).map(([to, score]) => `${to ?? "nothing"} ${score?.toFixed(2) ?? ""}`);
  const lines = evidence.map((it) => h("div", { class: "soft" }, it));
  return h("li", null, `${from}, for ${service}: ${ranks.join(", ")}`, lines);
}

/** @param {Cycle} cycle */
export function outcome(cycle) {
  const { ids = [], result, learner } = state.run ?? {};
  const own = result?.cycles?.[ids.indexOf(cycle.$id)];
  if (!own) return null;
  const { proposals, reasons, miss } = own;
  const shown = proposals.slice(0, MAX_PROPOSALS).map(({ links, times, right }) => {
    const [colour, word] =
      right === null ? ["", ""] : right ? ["pass", "right, "] : [cycle.expect ? "fail" : "soft", "wrong, "];
    const share = h("b", { class: colour }, `${word}${times} of ${result?.repeats}: `);
    return h("li", null, share, links.map(describe).join(", ") || "no links");
  });
  const more =
    proposals.length > MAX_PROPOSALS && h("li", { class: "soft" }, `and ${proposals.length - MAX_PROPOSALS} more`);
  const blame = misses().flatMap(({ id, blamed, gain }) => {
    if (blamed === cycle.$id) return h("p", { class: "fail" }, "This lesson is most to blame for ", cycleLink(id), ".");
    if (id !== cycle.$id) return [];
    if (blamed === undefined) return h("p", null, "No single lesson is to blame: leaving one out does not help.");
    return h("p", null, "Most to blame is ", cycleLink(blamed), `: without it this cycle scores ${gain} higher.`);
  });
  return h(
    "div",
    { class: `outcome ${isStale() ? "stale" : ""}` },
    h("h3", null, `Proposed by ${learner}${cycle.expect ? "" : ", before the lesson"}`),
    h("ul", null, shown, more),
    miss && fromServer(miss.drawing),
    blame,
    reasons.length > 0 &&
      h("details", null, h("summary", null, "Why, in the first repeat"), h("ul", null, reasons.map(reason))),
  );
}
