// The form that defines a component, and that renames, changes or deletes one.

import { declaredIn, withComponent } from "./components.js";
import { ask, input, mayLose } from "./dialog.js";
import { datalist, pairs } from "./fields.js";
import { servicesOf } from "./links.js";
import { messageOf } from "./server.js";
import { edit, state } from "./store.js";

const CAPACITY = pairs("Level=2");
const DELETE = "Delete it";

/** @param {string} text */
const words = (text) => [...new Set(text.split(",").map((it) => it.trim()))].filter(Boolean);

/**
 * @param {Record<string, string>} values
 * @param {Declaration} old
 * @returns {Declaration}
 */
function read(values, old) {
  // A service may have a comma in its name, so a list that was not touched is not read again.
  const [provides, requires] = /** @type {const} */ (["provides", "requires"]).map((key) =>
    values[key] === old[key]?.join(", ") ? (old[key] ?? []) : words(values[key]),
  );
  const capacity = /** @type {Record<string, number> | undefined} */ (CAPACITY.read(values.capacity));
  for (const [service, links] of Object.entries(capacity ?? {})) {
    if (![...provides, ...requires].includes(service))
      throw new Error(`It has no service “${service}” to give a capacity.`);
    if (!Number.isInteger(links) || links < 1) throw new Error("A capacity is a whole number from 1.");
  }
  if (provides.length + requires.length === 0) throw new Error("Give a service that it provides or requires.");
  const [kind, replaces] = [values.kind.trim(), values.replaces.trim()];
  return {
    ...(kind && { kind }),
    ...(provides.length > 0 && { provides }),
    ...(requires.length > 0 && { requires }),
    ...(capacity && { capacity }),
    ...(replaces && { replaces }),
  };
}

/** @param {string} name @param {Declaration} declaration @param {Declared} declared */
function fields(name, declaration, declared) {
  /** @param {Port["end"]} end */
  const services = (end) => servicesOf(new Map([[name, declaration]]), name, end).join(", ");
  return [
    input("Name", "name", { defaultValue: name, placeholder: "Lamp", required: true }),
    input("Provides", "provides", { defaultValue: services("to"), placeholder: "Switch, Level" }),
    input("Requires", "requires", { defaultValue: services("from") }),
    input("Capacity", "capacity", {
      defaultValue: CAPACITY.show(declaration.capacity),
      placeholder: "Level=2, if not 1",
    }),
    input("Kind", "kind", { defaultValue: declaration.kind ?? "", placeholder: "lamp" }),
    input("Replaces", "replaces", { defaultValue: declaration.replaces ?? "", list: "replaceable" }),
    datalist(
      "replaceable",
      [...declared.keys()].filter((it) => it !== name),
    ),
  ];
}

/** @param {string} name */
async function remove(name) {
  const uses = state.scenario.cycles.flatMap((it, at) => (it.present.includes(name) ? [at + 1] : []));
  const { scenario, dropped } = withComponent(name, null, {});
  const places = uses.length > 0 ? [`its place in cycle ${uses.join(", ")}`] : [];
  if (await mayLose(`Deleting ${name}`, [...places, ...dropped])) edit((it) => Object.assign(it, scenario));
}

/**
 * Resolves to the component's name, unless it is deleted or nothing is done.
 * @param {string | null} old The one to change. With none, one is defined.
 * @param {string} suggestion The name of a new one.
 */
export async function editComponent(old, suggestion = "") {
  const declared = declaredIn();
  const declaration = (old !== null && declared.get(old)) || {};
  const isShared = old !== null && Object.hasOwn(state.library, old);
  /** @param {Record<string, string>} values @param {string} action */
  const objection = (values, action) => {
    const name = values.name.trim();
    if (action === DELETE) return undefined;
    if (!name) return "Give it a name.";
    if (name !== old && declared.has(name)) return `There is a ${name} already. Edit that one, or choose another name.`;
    try {
      read(values, declaration);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  };
  const shared = isShared
    ? " It is from the library, which stays as it is: a change holds in this scenario alone."
    : "";
  const question = old === null ? "Define a component." : `Edit ${old}.${shared}`;
  const actions = old === null ? ["Define"] : isShared ? ["Change"] : ["Change", DELETE];
  const answer = await ask(question, actions, { fields: fields(old ?? suggestion, declaration, declared), objection });
  if (!answer) return undefined;
  if (answer.action === DELETE && old !== null) return void (await remove(old));
  const name = answer.values.name.trim();
  const { scenario, dropped } = withComponent(old, name, read(answer.values, declaration));
  if (!(await mayLose(`That change to ${name}`, dropped))) return undefined;
  edit((it) => Object.assign(it, scenario));
  return name;
}
