// The page. Each change draws all of it afresh, and Preact touches only what differs, so the caret and the folds stay.

import { bar } from "./bar.js";
import { drawWires } from "./board.js";
import { available, declaredIn } from "./components.js";
import { cycleCards, takeRedrawnCycles } from "./cycle-card.js";
import { newCycle } from "./cycles.js";
import { button, datalist, keyField, row, SHARE } from "./fields.js";
import { fileInTheAddress, isUnsaved, listAgain, open, remember, resume, save, showInTheAddress } from "./files.js";
import { palette } from "./palette.js";
import { h, render } from "./preact/preact.js";
import { problems } from "./problems.js";
import { noteInputs, run } from "./running.js";
import { edit, isTimeline, redo, say, state, undo } from "./store.js";
import { timeline, timelineSettings } from "./timeline.js";

const root = /** @type {HTMLElement} */ (document.getElementById("page"));

function heading() {
  const { scenario } = state;
  /** @param {string} label @param {string} key */
  const text = (label, key) => keyField(label, "scenario", scenario, key, { size: "wide" });
  const pass = keyField("Passes at", "scenario", scenario, "pass", { format: SHARE, placeholder: "0.8" });
  return h(
    "section",
    null,
    row(text("Title", "name"), !isTimeline() && pass),
    row(text("If", "if"), text("Then", "then")),
    isTimeline() && timelineSettings(),
    problems(undefined),
  );
}

function cycles() {
  const add = () => {
    const cycle = newCycle();
    state.selected = cycle.$id;
    edit((scenario) => scenario.cycles.push(cycle));
    /** @type {HTMLElement | null} */ (root.querySelector(".cycle.selected input"))?.focus();
  };
  return [cycleCards(declaredIn()), row(button("Add a cycle", add)), datalist("available", [...available().keys()])];
}

function page() {
  const main = h("main", null, heading(), isTimeline() ? timeline() : cycles());
  return [
    bar(),
    h("div", { id: "editor", class: isTimeline() ? "" : "with-palette" }, !isTimeline() && palette(), main),
    h("p", { id: "status", role: "status" }, state.status),
  ];
}

/** Where the focus can go if its element is moved or removed: back to it, or to its item, or to a neighbour. */
function focusAndFallbacks() {
  const focused = document.activeElement;
  const item = focused?.closest("[data-item]");
  return root.contains(focused) ? [focused, item, item?.nextElementSibling, item?.previousElementSibling] : [];
}

function draw() {
  const places = focusAndFallbacks();
  noteInputs();
  render(page(), root);
  if (document.activeElement === document.body) {
    const place = places.find(
      (it) => it?.isConnected && it instanceof HTMLElement && (it.tabIndex >= 0 || it.dataset.item),
    );
    /** @type {HTMLElement | undefined} */ (place)?.focus({ preventScroll: true });
  }
  drawWires(takeRedrawnCycles());
  showInTheAddress();
  document.documentElement.style.setProperty("--bar", `${document.getElementById("bar")?.offsetHeight}px`);
}

/** @param {KeyboardEvent} event */
function commandFor({ ctrlKey, metaKey, shiftKey, key, target }) {
  if (document.querySelector("dialog")) return undefined;
  if (key === "Escape" && state.heldPort) {
    return () => {
      state.heldPort = null;
      say("");
    };
  }
  if (!ctrlKey && !metaKey) return undefined;
  /** @type {Record<string, () => unknown>} */
  const commands = { s: save, enter: run };
  // In a field, undoing is the browser's, and concerns the text. One that has just added a component has none.
  const isTyping = target instanceof HTMLInputElement && (target.name !== "component" || target.value !== "");
  if (!isTyping) Object.assign(commands, { z: shiftKey ? redo : undo, y: redo });
  return commands[key.toLowerCase()];
}

addEventListener("studio:redraw", draw);
addEventListener("resize", () => drawWires(state.scenario.cycles));
addEventListener("focus", listAgain);
addEventListener("hashchange", () => fileInTheAddress() && open(fileInTheAddress()));
addEventListener("pagehide", remember);
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
});

await resume();
