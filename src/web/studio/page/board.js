// A cycle's board: its components, their ports, and the links between them.

import { editComponent } from "./component-dialog.js";
import { available, declaredIn, place, removeFrom } from "./components.js";
import { listsOf } from "./cycles.js";
import { drag } from "./drag.js";
import { button, carefulButton } from "./fields.js";
import { ENDS, resolve, servicesOf, spell, whyNoRoom, whyUnfit } from "./links.js";
import { h } from "./preact/preact.js";
import { edit, redraw, say, state } from "./store.js";

/** @typedef {[number, number]} Point */

const SVG = "http://www.w3.org/2000/svg";
const SIDES = /** @type {const} */ (["to", "from"]);

/** What a port's button is found by. @param {Port} port */
const idOf = ({ cycle, name, end, service }) => JSON.stringify([cycle, name, end, service]);

/**
 * The list that new links go to, if the cycle has any.
 * @param {Cycle} cycle
 * @returns {LinkList | undefined}
 */
export function drawnList(cycle) {
  const lists = listsOf(cycle);
  return lists.find((it) => it.key === state.drawnLists[cycle.$id]) ?? lists[0];
}

/** @param {Cycle} cycle @param {Port} a @param {Port} b */
function connect(cycle, a, b) {
  const declared = declaredIn();
  const link = { from: (a.end === "from" ? a : b).name, to: (a.end === "to" ? a : b).name, service: a.service };
  const list = drawnList(cycle);
  const refusal = whyUnfit(a, b) ?? (list && whyNoRoom(declared, list, link));
  state.heldPort = null;
  if (refusal) return say(refusal);
  state.status = "";
  edit(() => {
    if (list) list.links.push(spell(declared, link));
    else if (cycle.expect) cycle.expect.assembly = [spell(declared, link)];
    else cycle.served = [spell(declared, link)];
  });
}

/** @param {Cycle} cycle @param {Port} port */
function choose(cycle, port) {
  const held = state.heldPort;
  if (held && idOf(held) !== idOf(port)) return connect(cycle, held, port);
  state.heldPort = held ? null : port;
  say(held ? "" : `Now choose a component that ${ENDS[port.end === "from" ? "to" : "from"]} ${port.service}.`);
}

/** @param {Element} svg @param {Point} from @param {Point} to */
function curve(svg, [x1, y1], [x2, y2]) {
  const { left, top } = svg.getBoundingClientRect();
  const bend = Math.max(30, Math.abs(x2 - x1) / 2);
  const [a, b, c, d] = [x1 - left, y1 - top, x2 - left, y2 - top];
  return `M${a} ${b}C${a + bend} ${b} ${c - bend} ${d} ${c} ${d}`;
}

/**
 * Where a link meets a port, if that is on the page.
 * @param {Port} port
 * @returns {Point | undefined}
 */
function tip(port) {
  const box = document.getElementById(idOf(port))?.getBoundingClientRect();
  return box && [port.end === "from" ? box.right : box.left, box.top + box.height / 2];
}

/**
 * Lets a link be dragged out of a port.
 * @param {Cycle} cycle @param {Port} port @param {PointerEvent} press
 */
function pull(cycle, port, press) {
  const svg = document.getElementById(`${cycle.$id}/wires`);
  const path = document.createElementNS(SVG, "path");
  path.classList.add("loose");
  /** @param {PointerEvent} event */
  const move = ({ clientX, clientY }) => {
    if (state.heldPort !== port) {
      state.heldPort = port;
      redraw();
    }
    const start = tip(port);
    if (!svg || !start) return;
    path.setAttribute(
      "d",
      port.end === "from" ? curve(svg, start, [clientX, clientY]) : curve(svg, [clientX, clientY], start),
    );
    svg.append(path);
  };
  drag(press, move, (target) => {
    path.remove();
    state.heldPort = null;
    // Anywhere on the component will do.
    const buttons = [...(target?.closest(".node")?.querySelectorAll(".port") ?? [])];
    const ports = [target?.closest(".port") ?? [], buttons].flat().map(portOf);
    const other = ports.find((it) => !whyUnfit(port, it)) ?? ports.find((it) => it.end !== port.end) ?? ports[0];
    if (other && idOf(other) !== idOf(port)) connect(cycle, port, other);
    else redraw();
  });
}

/** @param {Element} element @returns {Port} */
function portOf(element) {
  const [cycle, name, end, service] = JSON.parse(element.id);
  return { cycle, name, end, service };
}

/** @param {Declared} declared @param {Cycle} cycle @param {string} name */
function node(declared, cycle, name) {
  const held = state.heldPort;
  /** @param {Port} port */
  const portButton = (port) =>
    button(port.service, () => choose(cycle, port), {
      id: idOf(port),
      class: `port ${port.end} ${held && !whyUnfit(held, port) ? "fits" : ""}`,
      "aria-label": `${name} ${ENDS[port.end]} ${port.service}`,
      "aria-pressed": held !== null && idOf(held) === idOf(port),
      onPointerDown: (/** @type {PointerEvent} */ press) => pull(cycle, port, press),
    });
  const ports = SIDES.flatMap((end) =>
    servicesOf(declared, name, end).map((service) => portButton({ cycle: cycle.$id, name, end, service })),
  );
  const list = drawnList(cycle);
  const remove = carefulButton("×", `Remove ${name}`, () => edit(() => removeFrom(cycle, name)), { class: "quiet" });
  const sense = list?.links.includes(name) ? list.sense : "";
  return h("div", { key: name, class: `node ${sense}` }, h("header", null, h("span", null, name), remove), ports);
}

/**
 * The one component that has this name, or whose name begins so. The scenario's own come before the shelves'.
 * @param {string} typed
 */
function meantBy(typed) {
  const declared = declaredIn();
  const begun = [...available().keys()].filter((it) => it.toLowerCase().startsWith(typed.toLowerCase()));
  const candidates = [
    begun.filter((it) => it === typed),
    begun.filter((it) => it.length === typed.length),
    begun.filter((it) => declared.has(it)),
    begun,
  ];
  return candidates.find((names) => new Set(names.map((it) => it.toLowerCase())).size === 1)?.[0];
}

/**
 * The field that adds a component by its name, or by the start of it. An unknown name is defined first.
 * @param {Cycle} cycle
 */
export function componentAdder(cycle) {
  /** @param {SubmitEvent} event */
  const onSubmit = async (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    const typed = String(new FormData(form).get("component")).trim();
    if (!typed) return;
    const name = meantBy(typed) ?? (await editComponent(null, typed));
    if (name === undefined) return;
    form.reset();
    place(name, available().get(name) ?? {}, cycle.$id);
  };
  const label = "Add a component";
  const input = h("input", {
    name: "component",
    list: "available",
    autocomplete: "off",
    placeholder: label,
    "aria-label": label,
  });
  return h("form", { onSubmit }, input);
}

/** @param {Declared} declared @param {Cycle} cycle */
export function board(declared, cycle) {
  /** Sources, then converters, then what only provides. @param {string} name */
  const column = (name) => {
    const [provides, requires] = SIDES.map((end) => servicesOf(declared, name, end).length > 0);
    return provides ? (requires ? 1 : 2) : 0;
  };
  const columns = [0, 1, 2].flatMap((at) => {
    const nodes = [...new Set(cycle.present)].filter((it) => column(it) === at).map((it) => node(declared, cycle, it));
    return nodes.length > 0 ? [h("div", { key: at }, nodes)] : [];
  });
  const wires = h("svg", { id: `${cycle.$id}/wires` });
  const empty = columns.length === 0 && h("p", { class: "soft" }, "Drag components here.");
  return h("div", { class: "scroll" }, h("div", { class: "board" }, wires, columns, empty));
}

/**
 * Draws the links of some cycles, once their boards have their places on the page.
 * @param {Cycle[]} cycles
 */
export function drawWires(cycles) {
  const declared = declaredIn();
  // All is measured before anything is changed, or the page would be laid out again for each board.
  const boards = cycles.map((cycle) => {
    const [svg, list] = [document.getElementById(`${cycle.$id}/wires`), drawnList(cycle)];
    const links = list?.links.flatMap((it) => resolve(declared, it) ?? []) ?? [];
    const curves = links.flatMap((link) => {
      const [to, from] = SIDES.map((end) => tip({ cycle: cycle.$id, name: link[end], end, service: link.service }));
      return svg && from && to ? [curve(svg, from, to)] : [];
    });
    return { svg, curves, sense: list?.sense ?? "" };
  });
  for (const { svg, curves, sense } of boards) {
    const paths = curves.map((d) => {
      const path = document.createElementNS(SVG, "path");
      path.setAttribute("d", d);
      path.setAttribute("class", sense);
      return path;
    });
    svg?.replaceChildren(...paths);
  }
}
