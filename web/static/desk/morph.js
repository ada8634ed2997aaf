// Updates a live region in place, keeping the user's input, the focus and error messages.
import { FIELDS, TOKENS, isTyped } from "./drafts.js";

const CONTROLS = `${FIELDS}, button, details[id]`;
/** Set by the user or by a refused post. A refetched page lacks them, so they are kept. */
const OWN_ATTRIBUTES = ["open", "aria-invalid", "aria-describedby"];
const FORM_GONE = "This changed while you were typing, so your text was not sent. It is here for you to copy.";

/** Errors and notices, which stay until the next page. */
const pinned = new WeakSet();
if (document.querySelector("meta[name=forms]")?.getAttribute("data-answers")) {
  for (const error of document.querySelectorAll("[role=alert]:not([hx-preserve]), .errorlist")) pinned.add(error);
}

/** Whether replacing the whole region could lose input, a scroll position or an error message. @param {Element} region */
export const isInUse = (region) => [...region.querySelectorAll("*")].some((one) => pinned.has(one) || one.matches(`form, details, .scroll, [data-holds], ${FIELDS}`));

/** @param {Element} element */
function identity(element) {
  const names = ["id", "name", "action", "formaction", "hx-post", ...(element.matches("button, [type=checkbox], [type=radio]") ? ["value"] : [])];
  return [element.tagName, ...names.map((name) => element.getAttribute(name))].join();
}

/** @param {Node} node */
const controlsIn = (node) => (node instanceof Element ? [...node.querySelectorAll(CONTROLS)].map(identity) : []);

/** Elements match if they have the same identity, and either share a control or contain none. @param {Node} old @param {Node} fresh */
function isSame(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) return old.nodeName === fresh.nodeName;
  if (identity(old) !== identity(fresh)) return false;
  const [before, after] = [controlsIn(old), controlsIn(fresh)];
  return before.some((one) => after.includes(one)) || before.length + after.length === 0;
}

/** @param {Element} old @param {Element} fresh @param {Node[]} removed */
function update(old, fresh, removed) {
  const isField = old.matches(FIELDS);
  const isHeld = isField && (old === document.activeElement || isTyped(/** @type {HTMLInputElement} */ (old)));
  if (isHeld || old.matches(`${TOKENS}, [hx-preserve]`)) return;
  if (isField && !old.isEqualNode(fresh) && !old.hasAttribute("aria-invalid")) return old.replaceWith(fresh);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh, removed);
}

/** No node is moved, because moving one makes it lose the focus. @param {Element} parent @param {Element} fresh @param {Node[]} removed */
function updateChildren(parent, fresh, removed) {
  const wanted = [...fresh.childNodes];
  const olds = [...parent.childNodes].filter((node) => !pinned.has(node) || wanted.some((one) => one.isEqualNode(node)));
  /** @param {Node} node */
  const isSingular = (node) => node instanceof Element && (node.matches(`[id], ${CONTROLS}, input`) || controlsIn(node).length > 0);
  wanted.forEach((node, position) => {
    // The search stops at a node that is wanted further on, so that it is not dropped on the way.
    const at = olds.findIndex((old) => isSame(old, node) || (isSingular(old) && wanted.slice(position).some((later) => isSame(old, later))));
    if (at < 0 || !isSame(olds[at], node)) return void parent.insertBefore(node, olds[0] ?? null);
    removed.push(...olds.splice(0, at));
    const old = /** @type {ChildNode} */ (olds.shift());
    if (old instanceof Element) update(old, /** @type {Element} */ (node), removed);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
  removed.push(...olds);
}

/** Keeps typed text and errors on the page when their form disappears, as when a colleague decides first. @param {Element} region @param {Element[]} gone */
function rescue(region, gone) {
  const texts = /** @type {HTMLInputElement[]} */ (gone.filter((one) => one.matches("textarea, input:not([type]), [type=text]")));
  const typed = texts.filter((field) => field.value && isTyped(field));
  region.prepend(...gone.filter((one) => pinned.has(one)));
  if (!typed.length) return;
  const notice = Object.assign(document.createElement("div"), { className: "notice warn stack" });
  notice.append(Object.assign(document.createElement("p"), { role: "alert", textContent: FORM_GONE }), ...typed);
  for (const field of typed) {
    for (const name of ["id", "name", "data-key", "data-submits", "aria-describedby"]) field.removeAttribute(name);
    field.ariaLabel = "What you typed";
  }
  pinned.add(notice);
  region.prepend(notice);
}

/** @param {Element} region @param {Element} fresh */
export function morph(region, fresh) {
  const focused = document.activeElement;
  /** @type {Node[]} */
  const removed = [];
  update(region, fresh, removed);
  for (const node of removed) node.parentNode?.removeChild(node);
  rescue(region, removed.flatMap((node) => (node instanceof Element ? [node, ...node.querySelectorAll("*")] : [])));
  if (focused instanceof HTMLElement && focused !== document.activeElement) (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
}
