// The page's state: the scenario, its history, and what is known of it. Every change ends in `redraw`.

import { call, messageOf } from "./server.js";

const MAX_UNDO = 200;
/** @type {ListKey[]} */
export const LISTS = ["cycles", "timeline", "expect"];

export const state = {
  listing: /** @type {Listing} */ (await call("list")),
  scenario: /** @type {Scenario} */ ({ cycles: [], timeline: [], expect: [] }),
  /** The components of its library. */
  library: /** @type {Record<string, Declaration>} */ ({}),
  /** The name to save it under. */
  fileName: "",
  /** The file that it came from or was last saved to, as it was then. */
  file: /** @type {{path: string, stamp: string, ids: Record<ListKey, number[]>} | null} */ (null),
  /** The scenario as it was opened, begun or saved. */
  savedText: "",
  past: /** @type {Scenario[]} */ ([]),
  future: /** @type {Scenario[]} */ ([]),
  /** What is being typed in each field, and why it cannot be read, if it cannot. */
  drafts: /** @type {Record<string, {text: string, error: string | null}>} */ ({}),
  /** The id of the cycle that new components go to, or of the event or expectation whose form is open. */
  selected: /** @type {number | undefined} */ (undefined),
  /** The list of links that is drawn in each cycle, by the cycle's id. */
  drawnLists: /** @type {Record<number, string>} */ ({}),
  heldPort: /** @type {Port | null} */ (null),
  problems: /** @type {Problem[]} */ ([]),
  /** What a timeline's fields can name, by key. */
  names: /** @type {Record<string, string[]>} */ ({}),
  choices: { learner: "", settings: "", repeats: 100 },
  run: /** @type {Run | null} */ (null),
  status: "",
};

/** The field or the drag that made the last change. More changes by it are undone as one. */
let lastAuthor = /** @type {string | undefined} */ (undefined);
let latestLint = 0;

export function redraw() {
  dispatchEvent(new Event("studio:redraw"));
}

/** @param {string} message */
export function say(message) {
  state.status = message;
  redraw();
  const clear = () => {
    if (state.status !== message) return;
    state.status = "";
    redraw();
  };
  setTimeout(clear, 4000 + 70 * message.length);
}

export function newId() {
  return Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
}

export function isTimeline() {
  return state.scenario.world !== undefined;
}

/** @param {object} keys In a file, null is the same as no key. */
function withoutNulls(keys) {
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== null));
}

/**
 * A file's scenario, made ready for the page.
 * @param {Partial<Record<ListKey, object[]>>} contents
 */
export function fromFile(contents) {
  const scenario = withoutNulls(contents);
  for (const list of LISTS)
    scenario[list] = (contents[list] ?? []).map((it) => ({ ...withoutNulls(it), $id: newId() }));
  // `propensity` is another name for it.
  for (const cycle of scenario.cycles.filter((/** @type {object} */ it) => "propensity" in it)) {
    cycle.probability = cycle.propensity;
    delete cycle.propensity;
  }
  return /** @type {Scenario} */ (scenario);
}

/** The reverse. */
export function toFile() {
  /** @type {Record<string, unknown>} */
  const contents = { ...state.scenario };
  for (const list of LISTS) {
    const items = state.scenario[list].map(({ $id: _, ...keys }) => keys);
    if (items.length > 0 || (list === "cycles" && !isTimeline())) contents[list] = items;
    else delete contents[list];
  }
  return contents;
}

/**
 * Starts on another scenario.
 * @param {Pick<typeof state, "scenario" | "fileName"> & Partial<typeof state>} start
 */
export function load(start) {
  const selected = start.scenario.cycles[0]?.$id;
  const blank = { library: {}, file: null, past: [], future: [], drafts: {}, problems: [], names: {}, run: null };
  Object.assign(state, { ...blank, selected, ...start });
  state.savedText = start.savedText ?? JSON.stringify(toFile());
  lastAuthor = undefined;
  changed();
}

/**
 * Makes a change that can be undone.
 * @param {(scenario: Scenario) => unknown} change
 * @param {string} [author]
 */
export function edit(change, author) {
  if (author === undefined || author !== lastAuthor) {
    state.past = [...state.past.slice(1 - MAX_UNDO), structuredClone(state.scenario)];
  }
  lastAuthor = author;
  state.future = [];
  change(state.scenario);
  changed();
}

/** The next change is a step of its own, whoever makes it. */
export function endStep() {
  lastAuthor = undefined;
}

export const undo = () => travel(state.past, state.future);
export const redo = () => travel(state.future, state.past);

/** @param {Scenario[]} from @param {Scenario[]} to */
function travel(from, to) {
  const scenario = from.pop();
  if (!scenario) return;
  to.push(state.scenario);
  Object.assign(state, { scenario, drafts: {} });
  endStep();
  changed();
}

async function changed() {
  const lint = ++latestLint;
  state.heldPort = null;
  redraw();
  /** @type {{problems: Problem[], names?: Record<string, string[]>}} */
  const { problems, names } = await call("lint", { scenario: toFile() }).catch((error) => ({
    problems: [{ level: "fault", cause: messageOf(error), remedy: "" }],
  }));
  if (lint !== latestLint) return;
  state.problems = problems.map((it) => ({
    ...it,
    id: it.item ? state.scenario[it.item[0]][it.item[1]].$id : undefined,
  }));
  state.names = names ?? state.names;
  redraw();
}
