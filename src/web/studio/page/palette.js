// The components that can be put into a cycle.

import { editComponent } from "./component-dialog.js";
import { declaredIn, place } from "./components.js";
import { drag } from "./drag.js";
import { button } from "./fields.js";
import { h } from "./preact/preact.js";
import { state } from "./store.js";

/** The palette then stands above the cycles, and an open shelf would push them out of sight. */
const IS_NARROW = matchMedia("(max-width: 50rem)").matches;

/** @param {[string, Declaration]} component */
function chip([name, declaration]) {
  const about = /** @type {const} */ (["provides", "requires"])
    .filter((key) => declaration?.[key]?.length)
    .map((key) => `${key} ${declaration[key]}`);
  /** @param {PointerEvent} press */
  const onPointerDown = (press) => {
    const ghost = Object.assign(document.createElement("button"), { className: "chip ghost", textContent: name });
    /** @param {PointerEvent} event */
    const move = (event) => {
      Object.assign(ghost.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
      document.body.append(ghost);
    };
    drag(press, move, (target) => {
      ghost.remove();
      const id = target?.closest(".cycle")?.getAttribute("data-item");
      if (id) place(name, declaration, Number(id));
    });
  };
  const attributes = { key: name, class: "chip", title: about.join("; "), onPointerDown };
  return button(name, () => place(name, declaration, state.selected), attributes);
}

/** @param {[string, Declaration]} component */
function ownChip(component) {
  const [name] = component;
  const label = `Edit ${name}`;
  const pencil = button("✎", () => editComponent(name), { class: "quiet", "aria-label": label, title: label });
  return h("span", { key: name, class: "own" }, chip(component), pencil);
}

export function palette() {
  const declared = declaredIn();
  const { cycles } = state.scenario;
  const selected = cycles.findIndex((it) => it.$id === state.selected) + 1 || Math.max(1, cycles.length);
  const shelves = Object.entries(state.listing.shelves).map(([title, shelf], at) => {
    const unused = Object.entries(shelf).filter(([name]) => !declared.has(name));
    const chips = h("div", { class: "chips" }, unused.map(chip));
    return h(
      "details",
      { open: at === 0 && !IS_NARROW, hidden: unused.length === 0 },
      h("summary", null, title),
      chips,
    );
  });
  return h(
    "aside",
    { id: "palette", "aria-label": "Components" },
    h(
      "section",
      null,
      h(
        "div",
        { class: "row" },
        h("h2", null, "Components"),
        button("Define one", () => editComponent(null), { class: "end" }),
      ),
      h("p", { class: "soft" }, `Drag one into a cycle, or choose it to add it to cycle ${selected}.`),
      h("div", { class: "chips" }, [...declared].map(ownChip)),
      shelves,
    ),
  );
}
