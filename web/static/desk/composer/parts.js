// What the composer's modules share.

export const form = /** @type {HTMLFormElement} */ (document.querySelector("form.composer"));
/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const box = /** @type {HTMLTextAreaElement} */ (part("text"));

/** @param {string} mode */
const radio = (mode) => /** @type {HTMLInputElement} */ (form.querySelector(`[name=as][value=${mode}]`));
export const isNote = () => radio("note").checked;

/** Tells the other modules that a script changed the text or the mode. */
export const changed = () => form.dispatchEvent(new Event("change"));

/** @param {"reply" | "note"} mode */
export function setMode(mode) {
  radio(mode).checked = true;
  changed();
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** For screen readers. @param {string} words */
export const announce = (words) => (part("composer-news").textContent = words);

/** It takes the place of `forms.js`'s notice, and the next post clears it. @param {string} words */
export function showProblem(words) {
  document.getElementById("post-failure")?.remove();
  if (words) part("sending").after(make("p", { id: "post-failure", className: "notice bad", role: "alert" }, words));
}
