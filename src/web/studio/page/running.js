// Runs the scenario, and knows whether the last run is still of what is on the page.

import { showUnreadField } from "./fields.js";
import { call, messageOf } from "./server.js";
import { isTimeline, redraw, state, toFile } from "./store.js";

function request() {
  const { name: _name, if: _if, then: _then, ...scenario } = toFile();
  return { scenario, ...state.choices };
}

/** What `request` gave at the last redraw, as text. It is asked for by every cycle. */
let inputs = "";

export function noteInputs() {
  inputs = state.run ? JSON.stringify(request()) : "";
}

export function isStale() {
  return state.run !== null && state.run.inputs !== inputs;
}

/** A run that is started later takes the place of one that has not ended. */
export async function run() {
  if (showUnreadField("Not run")) return;
  const { learner, settings } = state.choices;
  /** @type {Run} */
  const started = {
    learner: settings.trim() ? `${learner} (${settings.trim()})` : learner,
    inputs: JSON.stringify(request()),
    ids: state.scenario[isTimeline() ? "expect" : "cycles"].map((it) => it.$id),
  };
  state.run = started;
  redraw();
  try {
    started.result = await call("run", request());
  } catch (error) {
    started.error = messageOf(error);
  }
  redraw();
}
