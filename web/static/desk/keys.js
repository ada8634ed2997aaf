// Single-key shortcuts. People sometimes type without noticing that no field has the focus, so a
// shortcut only focuses a button. Pressing that button then takes Ctrl+Enter or ⌘+Enter.

const WORD_MS = 300;
const SENTENCE_MS = 1000;
const setting = /** @type {HTMLInputElement} */ (document.getElementById("use-shortcuts"));
setting.checked = localStorage.shortcuts !== "off";
setting.onchange = () => (localStorage.shortcuts = setting.checked ? "on" : "off");

/** The key of the button that a shortcut has focused. A live refresh can replace the button itself. */
let reached = "";

/** The buttons for ticked rows come before the page's own. @param {string} key */
function controlFor(key) {
  const controls = ["[data-keys-first]:not([hidden]) [data-key]", "main [data-key]:not([data-keys-first] *), [data-opens][data-key]"].flatMap((some) => [...document.querySelectorAll(some)]);
  return controls.find((one) => one.getAttribute("data-key") === key);
}

const rows = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".list > li > a")]);
/** The row that has the focus, or else the one that is open. */
const currentRow = () => rows().find((row) => row.parentElement?.contains(document.activeElement)) ?? rows().find((row) => row.ariaCurrent);
const currentTick = () => /** @type {HTMLElement | null | undefined} */ ((currentRow() ?? rows()[0])?.parentElement?.querySelector("[type=checkbox]"));

/** @param {number} step */
function moveAlongList(step) {
  const [all, current] = [rows(), currentRow()];
  all[current ? Math.max(0, Math.min(all.indexOf(current) + step, all.length - 1)) : 0]?.focus();
}

/** @param {string} key */
function follow(key) {
  const control = controlFor(key);
  if (key === "*") return document.getElementById("tick-all")?.click();
  if (!(control instanceof HTMLElement)) return key === "x" ? currentTick()?.click() : moveAlongList(key === "j" ? 1 : -1);
  if (control.matches("a, [data-opens]")) return control.click();
  if (control.matches("button")) reached = key;
  control.closest("details")?.setAttribute("open", "");
  control.focus();
  if (control.closest(".options") && !control.matches("select")) control.dataset.reached = "";
}

/** When the last key that was part of a word was pressed, and when the last shortcut was. */
let [typedAt, followedAt] = [-Infinity, -Infinity];
/** Whether the message box was reached by the first letter of a word, and so lacks that letter. */
let isStray = false;

/** On a page with a note, a letter waits a moment to see whether it begins a word. */
let waiting = { key: "", timer: 0 };

/** Cancels the wait, and returns the pending letter if there is one. */
function stopWaiting() {
  const { key, timer } = waiting;
  clearTimeout(timer);
  waiting = { key: "", timer: 0 };
  return key;
}

/** @param {KeyboardEvent} event @returns {boolean} Whether the key was handled here. */
function guard(event) {
  const target = document.activeElement;
  if (!(target instanceof HTMLElement) || !["Enter", " "].includes(event.key)) return false;
  const isDeliberate = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  const isGuarded = target.dataset.key === reached || (isDeliberate && target.matches("button[data-key]"));
  const submitter = event.key === "Enter" && document.getElementById(target.dataset.submits ?? "");
  const button = isGuarded ? target : submitter;
  if (!button) return false;
  event.preventDefault();
  if (isDeliberate && !event.repeat) button.click();
  return true;
}

// A button that a shortcut focused stays guarded until the focus moves elsewhere.
addEventListener("focusin", ({ target }) => target !== controlFor(reached) && (reached = ""));
addEventListener("focusout", ({ target }) => {
  if (target instanceof Element) target.removeAttribute("data-reached");
  isStray = false;
});
// "refund sent", typed at the page, must not go out as "efund sent". Its first Enter only ends the line.
addEventListener("keydown", (event) => {
  const { key, target, timeStamp } = event;
  if (!(target instanceof HTMLTextAreaElement && target.closest(".composer"))) return;
  isStray ||= timeStamp < followedAt + WORD_MS && /^\p{Ll}$/u.test(key);
  followedAt = -Infinity;
  if (key === "Enter" && isStray && !event.ctrlKey && !event.metaKey) event.stopImmediatePropagation(), (isStray = false);
}, true);
// Some browsers press a button on Space's keyup, even if its keydown was cancelled.
addEventListener("keyup", (event) => event.key === " " && event.target === controlFor(reached) && event.preventDefault());

addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.isComposing || document.activeElement?.closest("dialog")) return;
  if (key === "Escape") typedAt = -Infinity;
  const note = document.querySelector("textarea#note");
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
  const before = stopWaiting();
  if (before && isPlain && /^[\p{L} ]$/u.test(key) && note instanceof HTMLTextAreaElement) {
    note.value += before;
    return note.focus();
  }
  if (before) follow(before);
  if (guard(event) || !isPlain || !setting.checked) return;

  const target = document.activeElement;
  if (target instanceof HTMLElement && target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return void (key === "Escape" && target.blur());
  const isShortcut = controlFor(key) || (!note && (key === "j" || key === "k" || ((key === "x" || key === "*") && currentTick())));
  const isTyping = event.timeStamp < typedAt + SENTENCE_MS && (key.length === 1 || key === "Enter");
  if (!note && (isTyping || (!isShortcut && /^\p{L}$/u.test(key)))) {
    // A letter that is no shortcut begins a sentence. Nothing in it is one, nor is its Enter.
    event.preventDefault();
    if (!isShortcut) typedAt = event.timeStamp;
  } else if (isShortcut) {
    event.preventDefault();
    followedAt = event.timeStamp;
    if (note && key !== "?") waiting = { key, timer: setTimeout(() => follow(stopWaiting()), WORD_MS) };
    else follow(key);
  } else if (/^\p{L}$/u.test(key) && note instanceof HTMLElement) {
    note.focus(); // The letter lands there, with all that follows.
  }
});
