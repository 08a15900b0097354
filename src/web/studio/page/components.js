// A scenario's components: declaring, changing and removing them, so that every link still means what it did.

import { listsOf, newCycle } from "./cycles.js";
import { describe, fits, isSame, resolve, spell } from "./links.js";
import { edit, say, state } from "./store.js";

/**
 * Its library's, and its own.
 * @returns {Declared}
 */
export function declaredIn(scenario = state.scenario) {
  return new Map(Object.entries({ ...state.library, ...scenario.components }));
}

/**
 * Those that could be added: the declared ones, and then those on the shelves.
 * @returns {Declared}
 */
export function available() {
  const shelved = Object.values(state.listing.shelves).flatMap((shelf) => Object.entries(shelf));
  const declared = declaredIn();
  return new Map([...declared, ...shelved.filter(([name]) => !declared.has(name))]);
}

/**
 * Puts a component into the cycle with this `id`, or else the last. It is declared if it is from a shelf.
 * @param {string} name @param {Declaration} declaration @param {number | undefined} id
 */
export function place(name, { replaces: _, ...declaration }, id) {
  const { cycles } = state.scenario;
  const cycle = cycles.find((it) => it.$id === id) ?? cycles.at(-1) ?? newCycle();
  if (cycle.present.includes(name)) return say(`${name} is in cycle ${cycles.indexOf(cycle) + 1} already.`);
  edit((scenario) => {
    // A computed key is an own property whatever its name, even `__proto__`.
    if (!declaredIn().has(name)) scenario.components = { ...scenario.components, [name]: declaration };
    if (!cycles.includes(cycle)) cycles.push(cycle);
    cycle.present.push(name);
    state.selected = cycle.$id;
  });
  say(`Added ${name} to cycle ${cycles.indexOf(cycle) + 1}.`);
}

/**
 * Takes a component out of one cycle, with its links.
 * @param {Cycle} cycle @param {string} name
 */
export function removeFrom(cycle, name) {
  const declared = declaredIn();
  relink(cycle, declared, declared, (it) => (it === name ? null : it));
}

/**
 * A copy of the scenario in which a component has this `name` and `declaration`, or with no name is gone.
 * It also tells of the links that no longer fit, which are left out.
 * @param {string | null} old Its name so far, unless it is new.
 * @param {string | null} name
 * @param {Declaration} declaration
 */
export function withComponent(old, name, declaration) {
  const scenario = structuredClone(state.scenario);
  /** @param {string} it */
  const rename = (it) => (it === old ? name : it);
  // What replaces it in the library must follow a new name too, and so becomes the scenario's own.
  const heirs = Object.entries(structuredClone(state.library)).filter(([, it]) => it.replaces === old && name !== old);
  const own = Object.entries({ ...Object.fromEntries(heirs), ...scenario.components });
  const place = own.findIndex(([it]) => it === old);
  own.splice(
    place < 0 ? own.length : place,
    1,
    ...(name === null ? [] : [/** @type {[string, Declaration]} */ ([name, declaration])]),
  );
  for (const [, other] of own.filter(([, it]) => it.replaces === old)) {
    if (name === null) delete other.replaces;
    else other.replaces = name;
  }
  scenario.components = Object.fromEntries(own);
  const [before, after] = [declaredIn(), declaredIn(scenario)];
  const dropped = scenario.cycles.flatMap((cycle, at) =>
    relink(cycle, before, after, rename).map((link) => `${describe(link)} in cycle ${at + 1}`),
  );
  return { scenario, dropped };
}

/**
 * Renames the components of a cycle, or removes those that `rename` gives null for. Returns the links that had to go.
 * @param {Cycle} cycle @param {Declared} before @param {Declared} after @param {(name: string) => string | null} rename
 */
function relink(cycle, before, after, rename) {
  /** @type {Link[]} */
  const dropped = [];
  /** @param {Spelling} spelling @returns {Spelling[]} */
  const respell = (spelling) => {
    const link = resolve(before, spelling);
    if (!link) return [rename(String(spelling)) ?? []].flat();
    const [from, to] = [rename(link.from), rename(link.to)];
    const moved = from !== null && to !== null && { ...link, from, to };
    if (moved && fits(after, moved)) return [isSame(resolve(after, spelling), moved) ? spelling : spell(after, moved)];
    // One that never fitted is left for the lint to point at.
    if (moved && !fits(before, link)) return [moved];
    dropped.push(link);
    return [];
  };
  cycle.present = cycle.present.flatMap((it) => rename(it) ?? []);
  for (const { links } of listsOf(cycle)) links.splice(0, links.length, ...links.flatMap(respell));
  return dropped;
}
