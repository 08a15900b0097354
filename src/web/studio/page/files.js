// Beginning, opening and saving scenarios, and keeping the work through a reload.

import { ask, input } from "./dialog.js";
import { showUnreadField, unreadField } from "./fields.js";
import { call, messageOf } from "./server.js";
import { fromFile, LISTS, load, redraw, say, state, toFile } from "./store.js";

/** @typedef {{scenario: object, stamp: string, library: Record<string, Declaration> | null}} Opened */

const MAX_STRETCH = 200;
const KEPT = "dollhouse-studio";

let isSaving = false;

/** @param {string} name */
const withExtension = (name) => (/\.jsonc?$/i.test(name) ? name : `${name}.json`);

export function isUnsaved() {
  const isRenamed = state.file !== null && withExtension(state.fileName) !== state.file.path;
  return (
    isRenamed ||
    JSON.stringify(toFile()) !== state.savedText ||
    Object.values(state.drafts).some((it) => it.error && unreadField())
  );
}

/** @param {Scenario} scenario */
function idsOf({ cycles, timeline, expect }) {
  /** @param {Item[]} items */
  const ids = (items) => items.map((it) => it.$id);
  return { cycles: ids(cycles), timeline: ids(timeline), expect: ids(expect) };
}

/** Another tab or program may have changed the folder. */
export async function listAgain() {
  state.listing = await call("list").catch(() => state.listing);
  redraw();
}

/** @param {string} stem */
function unusedName(stem) {
  const { cycles, timelines, worlds } = state.listing;
  const taken = new Set([...cycles, ...timelines, ...worlds]);
  let name = `${stem}.json`;
  for (let count = 2; taken.has(name); count++) name = `${stem}-${count}.json`;
  return name;
}

async function mayLeave() {
  if (!isUnsaved()) return true;
  const answer = await ask(`${state.fileName} has changes that are not saved.`, ["Save", "Discard them"]);
  return answer !== null && (answer.action !== "Save" || (await save()));
}

/** @param {string} title @param {unknown} error */
function tellOf(title, error) {
  return ask(`${title}: ${messageOf(error)}`, []);
}

function blankCycles() {
  return fromFile({ ...{ version: 1, components: {} }, cycles: [{ present: [], ideal: [] }] });
}

function blankTimeline() {
  const { worlds, familyHouse } = state.listing;
  const world = worlds.find((it) => it.endsWith("family.json")) ?? worlds[0] ?? familyHouse;
  return fromFile({ ...{ version: 1, world, days: 90 }, timeline: [], expect: [] });
}

/** @param {string} kind */
export async function begin(kind) {
  if (await mayLeave())
    load({ scenario: kind === "timeline" ? blankTimeline() : blankCycles(), fileName: unusedName("untitled") });
}

/** @param {string} path */
async function openStretch(path) {
  const fields = [
    input("From cycle", "first", { type: "number", min: 1, defaultValue: 1, required: true }),
    input("Cycles", "count", { type: "number", min: 1, max: MAX_STRETCH, defaultValue: 10, required: true }),
  ];
  const answer = await ask(`Open a stretch of ${path} as a scenario.`, ["Open"], { fields });
  if (!answer) return;
  const [first, count] = [Number(answer.values.first), Number(answer.values.count)];
  /** @type {Opened} */
  const { scenario } = await call("stretch", { path, first, count });
  load({ scenario: fromFile(scenario), fileName: unusedName(`${path.replace(/\.jsonl$/i, "")}-${first}`) });
}

/** @param {string} path */
async function openFile(path) {
  /** @type {Opened} */
  const { scenario, stamp, library } = await call("open", { path });
  const opened = fromFile(scenario);
  load({ scenario: opened, library: library ?? {}, fileName: path, file: { path, stamp, ids: idsOf(opened) } });
}

/** @param {string} path */
export async function open(path) {
  if (!(await mayLeave())) return;
  const opening = state.listing.traces.includes(path) ? openStretch(path) : openFile(path);
  await opening.catch((error) => tellOf("It cannot be opened", error));
  scrollTo(0, 0);
}

async function write() {
  const [path, scenario, { file }] = [withExtension(state.fileName), toFile(), state];
  const [savedText, ids] = [JSON.stringify(scenario), idsOf(state.scenario)];
  // Where each item is in the file, so that its comments can follow it.
  const placesIn = (/** @type {ListKey} */ list) => ids[list].map((id) => file?.ids[list].indexOf(id) ?? -1);
  const places = Object.fromEntries(LISTS.map((list) => [list, placesIn(list).map((at) => (at < 0 ? null : at))]));
  /** @type {(stamp: string | undefined) => Promise<{stamp: string, conflict?: string}>} */
  const attempt = (stamp) => call("save", { path, scenario: JSON.parse(savedText), origin: file?.path, places, stamp });
  let answer = await attempt(file?.path === path ? file.stamp : undefined);
  while (answer.conflict) {
    const why = file?.path === path ? "has been changed elsewhere since it was opened" : "is there already";
    if (!(await ask(`${path} ${why}. To keep both, cancel and give this one another name.`, ["Overwrite it"])))
      return false;
    answer = await attempt(answer.conflict);
  }
  Object.assign(state, { file: { path, stamp: answer.stamp, ids }, fileName: path, savedText });
  await listAgain();
  const hasFaults = state.problems.some((it) => it.level === "fault");
  say(`Saved ${path}${hasFaults ? ", with faults that are still to be put right" : ""}.`);
  return true;
}

/** Resolves to whether it was saved. */
export async function save() {
  if (isSaving || showUnreadField("Not saved")) return false;
  isSaving = true;
  try {
    return await write();
  } catch (error) {
    say(`Not saved: ${messageOf(error)}`);
    return false;
  } finally {
    isSaving = false;
  }
}

/** Notes what is on the page, for after a reload. */
export function remember() {
  const { scenario, library, fileName, file, savedText, drafts, choices } = state;
  const work = isUnsaved() || !file ? { scenario, library, fileName, file, savedText, drafts } : null;
  try {
    sessionStorage.setItem(KEPT, JSON.stringify({ work, choices }));
  } catch {
    // It is too large, and older work must not come back in its place. The browser's warning has to do.
    sessionStorage.removeItem(KEPT);
  }
}

/** The address names the open file, so that a reload or a bookmark opens it again. */
export function showInTheAddress() {
  const hash = state.file ? `#${encodeURI(state.file.path)}` : "";
  if (location.hash !== hash) history.replaceState(null, "", hash || location.pathname);
}

export function fileInTheAddress() {
  return decodeURI(location.hash.slice(1));
}

/** Goes on with the work from before a reload, or opens the file in the address, or else begins. */
export async function resume() {
  const { work, choices } = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
  const { learners } = state.listing;
  state.choices = learners.includes(choices?.learner) ? choices : { ...state.choices, learner: learners[0] };
  const path = fileInTheAddress();
  if (work && (work.file?.path ?? "") === path) {
    load(work);
    if (isUnsaved()) say("Your changes are still here, and are not saved yet.");
    return;
  }
  const failure = path ? await openFile(path).catch((error) => error) : undefined;
  if (!path || failure) load({ scenario: blankCycles(), fileName: unusedName("untitled") });
  if (failure) tellOf(`${path} cannot be opened`, failure);
}
