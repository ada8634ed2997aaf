// Offers saved replies after "/" in a reply, and colleagues after "@" in a note.
import { announce, box, form, isNote, make, part } from "./parts.js";

/** @typedef {{ name: string, text: string }} Choice */

const FRESH_MS = 30000;
const BLANK = /\{\{ *\w+ *\}\}/g;
const [panel, list, status] = [part("picker"), part("choices"), part("picker-status")];
/** @type {Map<string, { at: number, choices?: Choice[], hasFailed?: boolean }>} By URL. */
const loaded = new Map();
/** @type {Choice[]} */
let shown = [];
let active = 0;
/** Where the sign is that Escape closed the list for. */
let dismissedAt = -1;

const sign = () => (isNote() ? "@" : "/");
/** @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The sign that begins a word before the cursor, and what follows it. */
function typed() {
  const found = box.value.slice(0, box.selectionStart).match(new RegExp(`(?<=^|\\s)${sign()}((?:\\S[^\\n]{0,40})?)$`));
  return found && box.selectionStart === box.selectionEnd ? { start: found.index ?? 0, query: found[1] } : null;
}

/** @param {boolean} mayReload */
function source(mayReload) {
  const url = (isNote() ? form.dataset.mentions : form.dataset.savedReplies) ?? "";
  const known = loaded.get(url);
  if (known && !(mayReload && (known.hasFailed || Date.now() > known.at + FRESH_MS))) return known;
  /** @type {{ at: number, choices?: Choice[], hasFailed?: boolean }} */
  const fresh = { at: Date.now() };
  loaded.set(url, fresh);
  fetch(url, { redirect: "error" })
    .then(async (response) => (fresh.choices = (await response.json()).choices))
    .catch(() => (fresh.hasFailed = true))
    .then(() => panel.hidden || update());
  return fresh;
}

/** Those with every typed word in their name, and then those with each in their text. @param {Choice[]} choices @param {string} query */
function matching(choices, query) {
  const words = fold(query).split(" ").filter(Boolean);
  const named = choices.filter(({ name }) => words.every((word) => fold(name).includes(word)));
  const others = choices.filter((one) => !named.includes(one) && words.every((word) => word.length > 2 && fold(` ${one.text}`).includes(` ${word}`)));
  return [...named, ...others];
}

function close() {
  panel.hidden = true;
  shown = [];
  box.removeAttribute("aria-activedescendant");
}

function update() {
  const at = typed();
  if (at?.start !== dismissedAt) dismissedAt = -1;
  if (!at || at.start === dismissedAt) return close();
  const { choices, hasFailed } = source(panel.hidden && !at.query);
  shown = matching(choices ?? [], at.query);
  // What matches nothing is ordinary text, and so is a name with the space that follows it.
  const isComplete = shown.some(({ text }) => text === sign() + at.query);
  if (at.query && (choices || hasFailed) && (isComplete || !shown.length)) return close();
  const what = isNote() ? "colleagues" : "saved replies";
  const empty = hasFailed ? `The ${what} could not be loaded.` : choices ? `No ${what} yet.` : "Loading…";
  const hint = matchMedia("(pointer: coarse)").matches ? "Tap one to insert it" : "↑ ↓ to choose, Enter to insert";
  status.textContent = shown.length ? hint : empty;
  if (panel.hidden || !at.query) announce(shown.length ? `${shown.length} ${what}` : empty);
  list.replaceChildren(...shown.map(option));
  list.hidden = !shown.length;
  panel.hidden = false;
  activate(0);
}

/** @param {Choice} choice @param {number} position */
function option(choice, position) {
  const preview = isNote() ? "" : make("span", { className: "clip", dir: "auto" }, choice.text.slice(0, 200));
  return make("li", { id: `choice-${position}`, role: "option", onclick: () => insert(choice) }, make("strong", {}, choice.name), preview);
}

/** @param {number} position */
function activate(position) {
  if (!shown.length) return box.removeAttribute("aria-activedescendant");
  active = (position + shown.length) % shown.length;
  [...list.children].forEach((one, at) => (one.ariaSelected = String(at === active)));
  box.setAttribute("aria-activedescendant", `choice-${active}`);
  list.children[active].scrollIntoView({ block: "nearest" });
}

/** Unlike setting the value, this can be undone with Ctrl+Z. @param {string} text */
function type(text) {
  box.focus();
  if (document.execCommand("insertText", false, text)) return;
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {Choice} choice */
function insert({ text }) {
  const start = typed()?.start ?? box.selectionStart;
  box.setSelectionRange(start, box.selectionEnd);
  type(text);
  close();
  selectBlank(start);
}

/** Selects the next variable that has no value, to be typed over. @param {number} from */
export function selectBlank(from) {
  const blank = [...box.value.matchAll(BLANK)].find(({ index }) => index >= from);
  if (blank) box.setSelectionRange(blank.index, blank.index + blank[0].length);
  return Boolean(blank);
}

/** @param {KeyboardEvent} event @returns {boolean} Whether the list took the key. */
export function handleKey({ key, shiftKey, ctrlKey, metaKey }) {
  if (key === "Tab" && !shiftKey && !shown.length) return selectBlank(box.selectionEnd);
  if (panel.hidden || shiftKey || ctrlKey || metaKey) return false;
  if (key === "Escape") (dismissedAt = typed()?.start ?? -1), close();
  else if (key === "ArrowDown" || key === "ArrowUp") activate(active + (key === "ArrowDown" ? 1 : -1));
  else if ((key === "Enter" || key === "Tab") && shown.length) insert(shown[active]);
  // Enter must not send "/refund" while the list is loading.
  else return key === "Enter";
  return true;
}

function open() {
  dismissedAt = -1;
  if (typed()) return box.focus(), update();
  type(/\S$/.test(box.value.slice(0, box.selectionStart)) ? ` ${sign()}` : sign());
}

box.addEventListener("input", update);
box.addEventListener("click", close);
box.addEventListener("keyup", ({ key }) => panel.hidden || !/^(ArrowLeft|ArrowRight|Home|End)$/.test(key) || update());
box.parentElement?.addEventListener("focusout", ({ relatedTarget }) => box.parentElement?.contains(/** @type {Node | null} */ (relatedTarget)) || close());
form.addEventListener("change", close);
panel.addEventListener("mousedown", (event) => event.preventDefault()); // The text keeps the focus.
part("pick-saved").onclick = part("pick-mention").onclick = open;
