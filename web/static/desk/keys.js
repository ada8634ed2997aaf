// Single-key shortcuts. A key only moves the focus to a button, so a stray one never decides anything.

const setting = /** @type {HTMLInputElement} */ (document.getElementById("use-shortcuts"));
setting.checked = localStorage.shortcuts !== "off";
setting.onchange = () => (localStorage.shortcuts = setting.checked ? "on" : "off");

/** @param {number} step */
function moveAlongList(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".list > li > a")]);
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(at + step, rows.length - 1))]?.focus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !setting.checked) return;
  if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return void (key === "Escape" && target.blur());

  const control = [...document.querySelectorAll("main [data-key], [data-opens][data-key]")].find((one) => one.getAttribute("data-key") === key);
  if (control instanceof HTMLElement) {
    if (control.matches("a, [data-opens]")) control.click();
    else control.closest("details")?.setAttribute("open", ""), control.focus();
  } else if (key === "j" || key === "k") {
    moveAlongList(key === "j" ? 1 : -1);
  } else {
    return;
  }
  event.preventDefault();
});
