// One cycle's card: what it is for, its components and links, its situation, and what came of it.

import { board, componentAdder } from "./board.js";
import { inRole, lostFrom, ROLES, roleOf } from "./cycles.js";
import { mayLose } from "./dialog.js";
import { button, carefulButton, choice, keyField, number, pairs, row } from "./fields.js";
import { linkLists, servedAdder } from "./link-lists.js";
import { outcome } from "./outcome.js";
import { Component, h } from "./preact/preact.js";
import { problems } from "./problems.js";
import { isStale } from "./running.js";
import { edit, newId, redraw, state } from "./store.js";

const CONTEXT = pairs("room=kitchen");
const REPEATS = number({ least: 1, most: 10_000, isWhole: true });

/** @param {Cycle} cycle */
function situation(cycle) {
  const { $id, user, time, context, repeat = 1 } = cycle;
  const facts = [user, time, CONTEXT.show(context), repeat > 1 && `${repeat} times`].filter(Boolean);
  const hasUnread = ["context", "repeat"].some((key) => state.drafts[`${$id}/${key}`]?.error);
  return h(
    "details",
    null,
    h(
      "summary",
      { class: hasUnread ? "fault" : "" },
      facts.length > 0 ? facts.join(", ") : "Resident, time and context",
    ),
    row(
      keyField("Resident", $id, cycle, "user"),
      keyField("Time", $id, cycle, "time", { placeholder: "2026-01-05 07:10" }),
      keyField("Context", $id, cycle, "context", { format: CONTEXT, placeholder: "room=kitchen, dark=true" }),
      !cycle.expect && keyField("Times", $id, cycle, "repeat", { format: REPEATS, placeholder: "1" }),
      servedAdder(cycle),
    ),
  );
}

/** @param {Cycle} cycle @param {number} at */
function tools(cycle, at) {
  const { cycles } = state.scenario;
  /** A button that is disabled would lose the focus. @param {string} text @param {string} label @param {number} to */
  const mover = (text, label, to) => {
    const canMove = to >= 0 && to < cycles.length;
    const move = () => canMove && edit(() => cycles.splice(to, 0, ...cycles.splice(at, 1)));
    return carefulButton(text, label, move, { "aria-disabled": !canMove });
  };
  const copy = () => {
    state.selected = newId();
    cycles.splice(at + 1, 0, { ...structuredClone(cycle), $id: state.selected });
  };
  return h(
    "div",
    { class: "row end" },
    mover("↑", "Move up", at - 1),
    mover("↓", "Move down", at + 1),
    button("Duplicate", () => edit(copy)),
    carefulButton("Delete", "Delete", () => edit(() => cycles.splice(at, 1))),
  );
}

/** @param {Declared} declared @param {Cycle} cycle @param {number} at */
function card(declared, cycle, at) {
  /** @param {string} role */
  const changeRole = async (role) => {
    const changed = inRole(declared, cycle, role);
    if (await mayLose("That role", lostFrom(declared, cycle, changed)))
      edit(({ cycles }) => cycles.splice(at, 1, changed));
  };
  // Only the pointer selects, so that tabbing through a cycle does not.
  const onPointerDown = () => {
    if (state.selected === cycle.$id) return;
    state.selected = cycle.$id;
    redraw();
  };
  const name = `Cycle ${at + 1}`;
  const classes = `cycle ${roleOf(cycle)} ${cycle.$id === state.selected ? "selected" : ""}`;
  return h(
    "section",
    { class: classes, "data-item": cycle.$id, "aria-label": name, tabIndex: -1, onPointerDown },
    row(h("h2", null, name), choice("Role", roleOf(cycle), ROLES, changeRole), componentAdder(cycle), tools(cycle, at)),
    board(declared, cycle),
    linkLists(declared, cycle),
    situation(cycle),
    problems(cycle.$id),
    outcome(cycle),
  );
}

/** The cycles whose cards have been drawn since they were last taken. @type {Cycle[]} */
const redrawn = [];

export function takeRedrawnCycles() {
  return redrawn.splice(0);
}

/** @type {typeof Component<{declared: Declared, cycle: Cycle, at: number, inputs: unknown[]}>} */
const CycleComponent = Component;

/** A card that is drawn again only if one of its `inputs` has changed. Drawing 200 would hold up every key. */
class Card extends CycleComponent {
  /** @param {{inputs: unknown[]}} next */
  shouldComponentUpdate({ inputs }) {
    return inputs.some((it, place) => it !== this.props.inputs[place]);
  }

  render() {
    const { declared, cycle, at } = this.props;
    redrawn.push(cycle);
    return card(declared, cycle, at);
  }
}

/** @param {Declared} declared */
export function cycleCards(declared) {
  const { scenario, selected, heldPort, drawnLists, run } = state;
  const order = scenario.cycles.map((it) => it.$id);
  // An outcome names other cycles by their numbers.
  const shared = [JSON.stringify([...declared]), scenario.cycles, run?.result, run?.result && `${isStale()} ${order}`];
  return scenario.cycles.map((cycle, at) => {
    const { $id } = cycle;
    const drafts = Object.entries(state.drafts).filter(([field]) => field.startsWith(`${$id}/`));
    const problems = state.problems.filter((it) => it.id === $id);
    const held = heldPort?.cycle === $id && heldPort;
    const own = JSON.stringify([
      cycle,
      at,
      at === order.length - 1,
      selected === $id,
      held,
      drawnLists[$id],
      drafts,
      problems,
    ]);
    return h(Card, { key: $id, declared, cycle, at, inputs: [...shared, cycle, own] });
  });
}
