// A timeline as a strip of days, with a lane for each event and expectation.

import { drag } from "./drag.js";
import { h } from "./preact/preact.js";
import { problems } from "./problems.js";
import { isStale } from "./running.js";
import { edit, endStep, redraw, state } from "./store.js";
import { eventForm, expectationForm, inShort, lastDay } from "./timeline-forms.js";

const USUAL_DAYS = 365;
const MAX_TICKS = 12;
const MAX_ECHOES = 100;

/**
 * @typedef {object} Lane
 * @property {TimelineEvent | Expectation} item
 * @property {number} first
 * @property {number} length In days.
 * @property {string} when
 * @property {string} look
 * @property {number[]} echoes The days on which it comes again.
 * @property {number} latest The last day that it can be moved to.
 * @property {((day: number) => void) | null} moveTo
 * @property {Child} form
 */

export function days() {
  return Math.max(1, state.scenario.days ?? USUAL_DAYS);
}

/** @param {number} day */
const share = (day) => `${(100 * Math.min(day, days())) / days()}%`;

/** @param {TimelineEvent} event @returns {Lane} */
function eventLane(event) {
  const { day, every, per_year: rate } = event;
  const common = { item: event, form: eventForm(event), latest: days() - 1 };
  if (day === undefined) {
    return {
      ...common,
      first: 0,
      length: days(),
      when: `${rate ?? 0} a year`,
      look: "event drawn",
      echoes: [],
      moveTo: null,
    };
  }
  const count = every ? Math.min(MAX_ECHOES, Math.floor((days() - 1 - day) / every)) : 0;
  return {
    ...common,
    first: day,
    length: event.days ?? 1,
    when: `day ${day}${event.days ? `, for ${event.days}` : ""}${every ? `, every ${every}` : ""}`,
    look: "event",
    echoes: Array.from({ length: count }, (_, at) => day + (at + 1) * (every ?? 0)),
    moveTo: (to) => Object.assign(event, { day: to }),
  };
}

/** @param {Expectation} expectation @returns {Lane} */
function expectationLane(expectation) {
  const [first, last] = [expectation.from ?? 0, lastDay(expectation)];
  const length = (last ?? days() - 1) - first + 1;
  const outcome = state.run?.result?.expect?.[state.run.ids.indexOf(expectation.$id)];
  const when = last === undefined ? `from day ${first}` : `days ${first} to ${last}`;
  return {
    item: expectation,
    form: expectationForm(expectation),
    first,
    length,
    when: outcome ? `${when}: ${outcome.verdict}, ${outcome.found}` : when,
    look: `expectation ${outcome?.verdict ?? ""} ${outcome && isStale() ? "stale" : ""}`,
    echoes: [],
    latest: days() - (last === undefined ? 1 : length),
    moveTo: (from) => Object.assign(expectation, { from }, expectation.to !== undefined && { to: from + length - 1 }),
  };
}

/** @param {Lane} lane */
function drawLane({ item, first, length, when, look, echoes, latest, moveTo, form }) {
  const isOpen = state.selected === item.$id;
  /** @param {number} day */
  const move = (day) =>
    moveTo && edit(() => moveTo(Math.max(0, Math.min(Math.round(day), latest))), `${item.$id}/move`);
  /** @param {PointerEvent} press */
  const onPointerDown = (press) => {
    const { clientWidth } = /** @type {HTMLElement} */ (press.currentTarget);
    drag(press, (event) => move(first + ((event.clientX - press.clientX) / clientWidth) * days()), endStep);
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    move(first + step * (event.shiftKey ? 7 : 1));
  };
  const onClick = () => {
    state.selected = isOpen ? undefined : item.$id;
    redraw();
  };
  const bars = [first, ...echoes].map((day) =>
    h("span", { class: "span", style: { left: share(day), width: share(Math.min(length, days() - day)) } }),
  );
  // Words begin where the bar does, unless that leaves them too little room.
  const side =
    first < days() / 2
      ? { paddingLeft: share(first) }
      : { paddingRight: share(Math.max(0, days() - first - length)), textAlign: "right" };
  const words = h("span", { class: "words", style: side }, h("b", null, inShort(item)), ` ${when}`);
  const track = h(
    "button",
    {
      type: "button",
      class: `track ${look}`,
      "aria-expanded": isOpen,
      onPointerDown,
      onKeyDown,
      onClick,
      onBlur: endStep,
    },
    words,
    bars,
  );
  return h(
    "div",
    { key: item.$id, class: `lane ${isOpen ? "selected" : ""}`, "data-item": item.$id, tabIndex: -1 },
    track,
    h("div", { class: "form", hidden: !isOpen }, form),
    problems(item.$id),
  );
}

function ruler() {
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000].find((it) => days() / it <= MAX_TICKS) ?? days();
  const ticks = Array.from({ length: Math.ceil(days() / step) }, (_, at) => at * step);
  return h(
    "div",
    { class: "ruler", "aria-hidden": true },
    ticks.map((day) => h("span", { style: { left: share(day) } }, day === 0 ? "day 0" : day)),
  );
}

export function strip() {
  const { timeline, expect } = state.scenario;
  return h(
    "div",
    { class: "strip" },
    ruler(),
    timeline.map(eventLane).map(drawLane),
    expect.map(expectationLane).map(drawLane),
  );
}
