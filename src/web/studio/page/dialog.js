// Questions that must be answered before anything else.

import { button, row } from "./fields.js";
import { h, render } from "./preact/preact.js";

/**
 * Resolves to the action that was chosen, with the fields by name, or to null if it is cancelled.
 * @param {string} question
 * @param {string[]} actions Enter chooses the first.
 * @param {object} [form]
 * @param {Child} [form.fields]
 * @param {(values: Record<string, string>, action: string) => string | undefined} [form.objection]
 * @returns {Promise<{action: string, values: Record<string, string>} | null>}
 */
export function ask(question, actions, { fields, objection } = {}) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  return new Promise((resolve) => {
    /** @param {Awaited<ReturnType<typeof ask>>} answer */
    const end = (answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    /** @param {SubmitEvent} event */
    const onSubmit = (event) => {
      event.preventDefault();
      const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
      const values = Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
      const action = event.submitter?.textContent ?? actions[0];
      const why = objection?.(values, action);
      if (why) draw(why);
      else end({ action, values });
    };
    const buttons = actions.map((it, at) => h("button", { class: at === 0 ? "primary" : "" }, it));
    /** @param {string} [why] */
    const draw = (why) => {
      const fault = h("p", { class: "fault", role: "alert" }, why);
      const cancel = button(actions.length > 0 ? "Cancel" : "Close", () => end(null));
      render(h("form", { onSubmit }, h("p", null, question), fields, fault, row(buttons, cancel)), dialog);
    };
    draw();
    dialog.addEventListener("cancel", () => end(null));
    dialog.showModal();
  });
}

/**
 * A field of such a question.
 * @param {string} label @param {string} name @param {object} attributes
 */
export function input(label, name, attributes) {
  return h("label", { class: "line" }, label, h("input", { name, autocomplete: "off", ...attributes }));
}

/**
 * Whether to go on with a change. It asks only if the change would lose something.
 * @param {string} change @param {string[]} losses
 */
export async function mayLose(change, losses) {
  const SHOWN = 6;
  const more = losses.length > SHOWN ? `, and ${losses.length - SHOWN} more` : "";
  const question = `${change} would drop ${losses.slice(0, SHOWN).join("; ")}${more}.`;
  return losses.length === 0 || (await ask(question, ["Go on"])) !== null;
}
