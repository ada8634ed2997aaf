// Single-key shortcuts. Someone who thinks that they are in a text box types these keys too, so no
// run of typed keys presses a button: one that a shortcut has reached needs Ctrl or ⌘ with Enter.

const setting = /** @type {HTMLInputElement} */ (document.getElementById("use-shortcuts"));
setting.checked = localStorage.shortcuts !== "off";
setting.onchange = () => (localStorage.shortcuts = setting.checked ? "on" : "off");

/** The key of the button that a shortcut has focused. A live refresh can replace the button itself. */
let reached = "";

/** @param {string} key */
const controlFor = (key) => [...document.querySelectorAll("main [data-key], [data-opens][data-key]")].find((one) => one.getAttribute("data-key") === key);

/** @param {number} step */
function moveAlongList(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".list > li > a")]);
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(at + step, rows.length - 1))]?.focus();
}

/** @param {KeyboardEvent} event @param {HTMLElement} button */
function guard(event, button) {
  event.preventDefault();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) button.click();
}

// It stays guarded for as long as it has the focus, wherever else a key or the mouse has been.
addEventListener("focusin", ({ target }) => target !== controlFor(reached) && (reached = ""));
// Some browsers press a button when Space comes up, whatever became of its going down.
addEventListener("keyup", (event) => event.key === " " && event.target === controlFor(reached) && event.preventDefault());

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.isComposing || target.closest("dialog")) return;
  const isGuarded = target.dataset.key === reached || (target.matches("button[data-key]") && (event.ctrlKey || event.metaKey));
  if ((key === "Enter" || key === " ") && isGuarded) return guard(event, target);
  const submitter = document.getElementById(target.dataset.submits ?? "");
  if (key === "Enter" && submitter) return guard(event, submitter);

  if (event.ctrlKey || event.metaKey || event.altKey || !setting.checked) return;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return void (key === "Escape" && target.blur());

  const control = controlFor(key);
  if (control instanceof HTMLElement) {
    if (control.matches("button:not([data-opens])")) reached = key;
    if (control.matches("a, [data-opens]")) control.click();
    else control.closest("details")?.setAttribute("open", ""), control.focus();
  } else if (key === "j" || key === "k") {
    moveAlongList(key === "j" ? 1 : -1);
  } else {
    // Any other letter is the start of a note, and lands there with all that follows.
    if (/^\p{L}$/u.test(key)) document.getElementById("note")?.focus();
    return;
  }
  event.preventDefault();
});
