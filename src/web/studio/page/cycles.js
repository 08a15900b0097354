// What a cycle is for, the lists of links in it, and what a change of either would lose.

import { inWords, resolve } from "./links.js";
import { newId } from "./store.js";

/** @typedef {keyof Expect} Measure */

export const ROLES = [
  ["lesson", "Lesson"],
  ["expectation", "Expectation"],
  ["acceptance", "Accepted"],
  ["rejection", "Rejected"],
  ["rating", "Rated"],
  ["thumbs", "Thumbs, for one assembly"],
  ["chances", "Thumbs, by chance"],
  ["silence", "Silence"],
];

/** @type {[Measure, string][]} */
export const MEASURES = [
  ["assembly", "Like this assembly"],
  ["any_of", "Like any of these"],
  ["mean_of", "Like all of these, on average"],
  ["includes", "With"],
  ["excludes", "Without"],
  ["either", "Either"],
];

const USUAL_REWARD = 0.5;
const USUAL_CHANCE = 0.9;

/** @returns {Cycle} */
export function newCycle() {
  return { $id: newId(), present: [], ideal: [] };
}

/** @param {Cycle} cycle */
export function roleOf(cycle) {
  if (cycle.expect) return "expectation";
  if (cycle.ideal) return cycle.feedback === "reject" && cycle.reward === undefined ? "thumbs" : "lesson";
  if (cycle.accepts) return "chances";
  if (cycle.feedback === "accept") return "acceptance";
  if (cycle.feedback === "reject") return "rejection";
  return cycle.reward === undefined ? "silence" : "rating";
}

/**
 * In the order of the file.
 * @param {Expect} expect
 */
export function measuresOf(expect) {
  return /** @type {Measure[]} */ (Object.keys(expect)).filter((key) => Array.isArray(expect[key]));
}

/**
 * The lists of one condition.
 * @param {Expect} expect @param {Measure} measure @param {string} key What the condition is known by in its cycle.
 * @returns {LinkList[]}
 */
export function listsOfCondition(expect, measure, key) {
  switch (measure) {
    case "either":
      return (expect.either ?? []).flatMap((inner, at) => listsOfExpect(inner, `${key}/${at}`));
    case "any_of":
    case "mean_of":
      return (expect[measure] ?? []).map((links, at) => ({ key: `${key}/${at}`, links, sense: "wanted" }));
    default:
      return [{ key, links: expect[measure] ?? [], sense: measure === "assembly" ? "wanted" : measure }];
  }
}

/** @param {Expect} expect @param {string} key */
function listsOfExpect(expect, key) {
  return measuresOf(expect).flatMap((measure) => listsOfCondition(expect, measure, `${key}/${measure}`));
}

/**
 * @param {Cycle} cycle
 * @returns {LinkList[]}
 */
export function listsOf({ expect, ideal, accepts = [], served }) {
  /** @type {LinkList[]} */
  const lists = listsOfExpect(expect ?? {}, "expect");
  if (ideal) lists.push({ key: "ideal", links: ideal, sense: "wanted" });
  for (const [at, it] of accepts.entries()) lists.push({ key: `accepts/${at}`, links: it.assembly, sense: "wanted" });
  if (served) lists.push({ key: "served", links: served, sense: "served" });
  return lists;
}

/**
 * The assemblies that some lists make, at least one. What is excluded must not turn into what is wanted.
 * @param {Declared} declared @param {LinkList[]} lists
 */
function assembliesIn(declared, lists) {
  const wanted = lists.filter((list) => list.sense !== "excludes");
  const assemblies = wanted.map((list) => list.links.filter((it) => resolve(declared, it)));
  return assemblies.length > 0 ? assemblies : [[]];
}

/**
 * A copy in another role, with as much as that role can hold.
 * @param {Declared} declared @param {Cycle} cycle @param {string} role
 * @returns {Cycle}
 */
export function inRole(declared, cycle, role) {
  const { ideal, served, probability, feedback, reward, accepts, expect, repeat, ...situation } =
    structuredClone(cycle);
  const lists = listsOf(cycle);
  const wanted = lists.filter((list) => list.sense !== "served");
  const assemblies = assembliesIn(declared, wanted.length > 0 ? wanted : lists);
  const [first] = assemblies;
  if (role === "expectation") {
    return { ...situation, expect: assemblies.length > 1 ? { any_of: assemblies } : { assembly: first } };
  }
  // A cycle that has only an answer keeps its links as what was served, and any other as what is wanted.
  const asServed = served ? { served, probability } : first.length > 0 ? { served: first } : {};
  const besideWanted = wanted.length > 0 || probability !== undefined ? { served, probability } : {};
  /** @type {Record<string, Partial<Cycle>>} */
  const keys = {
    lesson: { ideal: first, ...besideWanted },
    thumbs: { ideal: first, feedback: "reject", ...besideWanted },
    chances: { accepts: assemblies.map((assembly) => ({ assembly, chance: USUAL_CHANCE })), ...besideWanted },
    acceptance: { ...asServed, feedback: "accept" },
    rejection: { ...asServed, feedback: "reject" },
    rating: { ...asServed, reward: USUAL_REWARD },
    silence: { ...asServed, feedback: "silence" },
  };
  // This also drops the keys that have no value.
  return JSON.parse(JSON.stringify({ ...situation, ...keys[role], repeat }));
}

/**
 * A copy in which one condition has another measure, in the same place.
 * @param {Declared} declared @param {Expect} expect @param {Measure} old @param {Measure} measure
 * @returns {Expect}
 */
export function withMeasure(declared, expect, old, measure) {
  const lists = listsOfCondition(expect, old, "");
  // Here the user has asked for just these links under another measure, excluded or not.
  const assemblies = assembliesIn(declared, old === "either" ? lists : lists.map((it) => ({ ...it, sense: "wanted" })));
  const values = {
    assembly: assemblies[0],
    any_of: assemblies,
    mean_of: assemblies,
    includes: lists[0]?.links ?? [],
    excludes: lists[0]?.links ?? [],
    either: [{ [old]: expect[old] }, { assembly: [] }],
  };
  const entries = Object.entries(expect).map((entry) => (entry[0] === old ? [measure, values[measure]] : entry));
  return structuredClone(Object.fromEntries(entries));
}

/**
 * An empty condition.
 * @param {Measure} measure
 */
export function emptyCondition(measure) {
  if (measure === "either") return [{ assembly: [] }, { assembly: [] }];
  return measure === "any_of" || measure === "mean_of" ? [[]] : [];
}

/**
 * In words, what the `old` lists have and the `new` ones lack.
 * @param {Declared} declared @param {LinkList[]} old @param {LinkList[]} kept
 */
export function lostLinks(declared, old, kept) {
  /** @param {LinkList} list */
  const words = (list) => list.links.map((it) => inWords(declared, it));
  const [wholes, parts] = [kept.map((list) => words(list).join()), kept.flatMap(words)];
  return old
    .filter((list) => list.links.length > 0 && !wholes.includes(words(list).join()))
    .map((list) => {
      const missing = words(list).filter((it) => !parts.includes(it));
      return (missing.length > 0 ? missing : words(list)).join(", ");
    });
}

/**
 * In words, all that an `old` cycle has and its `changed` copy lacks.
 * @param {Declared} declared @param {Cycle} old @param {Cycle} changed
 */
export function lostFrom(declared, old, changed) {
  const hasChances = old.accepts?.some((it) => it.chance !== USUAL_CHANCE);
  const others = [
    (old.repeat ?? 1) > 1 && !changed.repeat && `its ${old.repeat} repeats`,
    old.reward !== undefined && old.reward !== USUAL_REWARD && `its reward of ${old.reward}`,
    old.probability !== undefined && changed.probability === undefined && `its probability of ${old.probability}`,
    hasChances && "its chances",
  ];
  return [...lostLinks(declared, listsOf(old), listsOf(changed)), ...others.filter((it) => typeof it === "string")];
}

/** @param {Cycle} cycle */
export function addChance(cycle) {
  cycle.accepts?.push({ assembly: [], chance: USUAL_CHANCE });
}
