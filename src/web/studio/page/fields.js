// Buttons and fields. A field changes the scenario as it is typed in, and keeps any text that it cannot read.

import { h } from "./preact/preact.js";
import { messageOf } from "./server.js";
import { edit, endStep, redraw, say, state } from "./store.js";

/**
 * How a value is shown as text, and read back. `read` throws the reason if it cannot, and gives undefined for no value.
 * @typedef {{show: (value: unknown) => string, read: (text: string) => unknown, size?: string}} Format
 */

/** @type {Format} */
export const TEXT = { show: (value) => String(value ?? ""), read: (text) => text.trim() || undefined };

/**
 * @param {{least?: number, most?: number, isWhole?: boolean, isNeeded?: boolean}} limits
 * @returns {Format}
 */
export function number({ least = -Infinity, most = Infinity, isWhole = false, isNeeded = false }) {
  const range = `${least > -Infinity ? ` from ${least}` : ""}${most < Infinity ? ` to ${most}` : ""}`;
  /** @param {string} text */
  const read = (text) => {
    if (!text.trim() && !isNeeded) return undefined;
    // In a whole number a comma could as well be marking thousands.
    const value = text.trim() ? Number(isWhole ? text : text.replace(",", ".")) : Number.NaN;
    if (Number.isFinite(value) && value >= least && value <= most && (!isWhole || Number.isInteger(value)))
      return value;
    throw new Error(`Give a ${isWhole ? "whole " : ""}number${range}.`);
  };
  return { show: TEXT.show, read, size: "narrow" };
}

export const SHARE = number({ least: 0, most: 1 });

/** @param {string} text */
function jsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {string} text */
const needsQuotes = (text) => /[,="]|^\s|\s$|^$/.test(text);

/**
 * As in `room=kitchen, dark=true`.
 * @param {string} example
 * @returns {Format}
 */
export function pairs(example) {
  /** @param {unknown} it */
  const spell = (it) => (typeof it === "string" && jsonOrText(it) === it && !needsQuotes(it) ? it : JSON.stringify(it));
  /** @param {string} part */
  const readPair = (part) => {
    const [, name, value] = part.match(/^\s*("(?:\\.|[^"])*"|[^=]+?)\s*=\s*(.*\S)\s*$/s) ?? [];
    if (!name?.trim()) throw new Error(`“${part.trim()}” needs a name and a value, as in ${example}.`);
    return [name.startsWith('"') ? jsonOrText(name) : name, jsonOrText(value)];
  };
  /** @param {string} text */
  const read = (text) => {
    const entries = (text.match(/(?:"(?:\\.|[^"\\])*"|[^,])+/g) ?? []).filter((it) => it.trim()).map(readPair);
    const twice = entries.find(([name], at) => entries.findIndex(([other]) => other === name) < at);
    if (twice) throw new Error(`“${twice[0]}” is given twice.`);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  /** @param {unknown} value */
  const show = (value) =>
    Object.entries(value ?? {})
      .map(([name, it]) => `${spell(name)}=${spell(it)}`)
      .join(", ");
  return { show, read, size: "wide" };
}

/**
 * Sets a key, or removes it if there is no value.
 * @param {object} owner @param {string} key @param {unknown} value
 */
export function setKey(owner, key, value) {
  if (value === undefined) Reflect.deleteProperty(owner, key);
  else Reflect.set(owner, key, value);
}

/**
 * @typedef {object} FieldOptions
 * @property {Format} [format]
 * @property {string} [size]
 * @property {string} [placeholder]
 * @property {string[]} [suggestions]
 */

/**
 * @param {string} label
 * @param {string} id
 * @param {unknown} value
 * @param {(value: unknown) => void} change
 * @param {FieldOptions} options
 */
export function field(label, id, value, change, { format = TEXT, size = format.size, placeholder, suggestions } = {}) {
  const draft = state.drafts[id];
  /** @param {Event} event */
  const onInput = ({ target }) => {
    const text = /** @type {HTMLInputElement} */ (target).value;
    let read;
    try {
      read = format.read(text);
    } catch (error) {
      state.drafts[id] = { text, error: messageOf(error) };
      return redraw();
    }
    state.drafts[id] = { text, error: null };
    change(read);
  };
  const onBlur = () => {
    endStep();
    if (!state.drafts[id]?.error) delete state.drafts[id];
  };
  const input = h("input", {
    id,
    value: draft?.text ?? format.show(value),
    placeholder,
    autocomplete: "off",
    list: suggestions && `${id}/suggestions`,
    "aria-invalid": Boolean(draft?.error),
    "aria-describedby": draft?.error ? `${id}/error` : undefined,
    onInput,
    onBlur,
  });
  return h(
    "span",
    { class: `field ${size ?? ""}`, key: id },
    h("label", null, label, input),
    suggestions && datalist(`${id}/suggestions`, suggestions),
    draft?.error && h("span", { id: `${id}/error`, class: "fault" }, draft.error),
  );
}

/**
 * A field for one key of the scenario or of a part of it, which `scope` tells from all others.
 * @param {string} label @param {string | number} scope @param {object} owner @param {string} key
 * @param {FieldOptions} [options]
 */
export function keyField(label, scope, owner, key, options) {
  const id = `${scope}/${key}`;
  return field(label, id, Reflect.get(owner, key), (value) => edit(() => setKey(owner, key, value), id), options);
}

/** @param {string} id @param {string[]} words */
export function datalist(id, words) {
  return h(
    "datalist",
    { id },
    words.map((value) => h("option", { value })),
  );
}

/** The first field whose text cannot be read. */
export function unreadField() {
  return /** @type {HTMLInputElement | null} */ (document.querySelector('#page [aria-invalid="true"]'));
}

/**
 * Takes the user to a field whose text cannot be read, if there is one, since the scenario lacks that text.
 * @param {string} refusal
 */
export function showUnreadField(refusal) {
  const input = unreadField();
  if (!input) return false;
  input.closest("details")?.setAttribute("open", "");
  const item = /** @type {HTMLElement | null} */ (input.closest("[data-item]"));
  if (item) state.selected = Number(item.dataset.item);
  say(`${refusal}: ${input.labels?.[0].textContent} cannot be read. ${state.drafts[input.id].error}`);
  input.focus();
  return true;
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string[][]} options Each is a value and its words. With no words, the value is shown.
 * @param {(value: string) => unknown} change
 */
export function choice(label, value, options, change) {
  /** @param {Event} event */
  const onChange = ({ target }) => {
    const chosen = /** @type {HTMLSelectElement} */ (target).value;
    // It shows the scenario, and the change may yet be called off.
    Object.assign(target ?? {}, { value });
    change(chosen);
  };
  const shown = options.map(([it, words]) => option(it, words));
  return h("select", { "aria-label": label, title: label, value, onChange }, shown);
}

/**
 * A list of things to do, which goes back to its `title` after each.
 * @param {string} label @param {string} title @param {Child} options @param {(value: string) => unknown} act
 */
export function menu(label, title, options, act) {
  /** @param {Event} event */
  const onChange = ({ target }) => {
    const { value } = /** @type {HTMLSelectElement} */ (target);
    Object.assign(target ?? {}, { value: "" });
    act(value);
  };
  // While it is closed, an arrow would choose the first at once.
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    /** @type {HTMLSelectElement} */ (event.target).showPicker?.();
  };
  return h("select", { "aria-label": label, onChange, onKeyDown }, h("option", { value: "" }, title), options);
}

/** @param {string} value @param {string} [words] */
export function option(value, words = value) {
  return h("option", { value }, words);
}

/**
 * @param {Child} text
 * @param {(event: MouseEvent) => unknown} onClick
 * @param {object} attributes
 */
export function button(text, onClick, attributes = {}) {
  return h("button", { type: "button", onClick, ...attributes }, text);
}

/**
 * A button that takes a double click as one. The second click would land on whatever took its place.
 * @param {Child} text @param {string} label @param {() => unknown} act @param {object} attributes
 */
export function carefulButton(text, label, act, attributes = {}) {
  return button(text, (click) => click.detail > 1 || act(), { "aria-label": label, title: label, ...attributes });
}

/** @param {Child[]} children */
export function row(...children) {
  return h("div", { class: "row" }, ...children);
}

/**
 * Markup that the server has made, and in which it has escaped every name.
 * @param {string | undefined} html
 */
export function fromServer(html) {
  return h("div", { dangerouslySetInnerHTML: { __html: html ?? "" } });
}
