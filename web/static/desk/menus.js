// The inbox's dropdown menus. Each is a <details>, which this closes, fits on screen and gives arrow keys.

/** @param {EventTarget | null} target */
const menuOf = (target) => /** @type {HTMLDetailsElement | null} */ (target instanceof Element ? target.closest(".dropdown[open]") : null);

/** @param {Event} event */
function closeOthers({ target }) {
  for (const menu of document.querySelectorAll(".dropdown[open]")) if (menu !== menuOf(target)) menu.removeAttribute("open");
}

/** @param {HTMLElement} menu @param {number} step */
function move(menu, step) {
  const options = /** @type {HTMLElement[]} */ ([...menu.querySelectorAll(".options > button:not([hidden], .primary), [data-narrows]")]);
  const at = options.findIndex((option) => option === document.activeElement);
  options.at((Math.max(at, step < 0 ? 0 : -1) + step) % options.length)?.focus();
}

/** Shows only the options that contain what is typed. @param {Element} field */
function narrow(field) {
  const typed = /** @type {HTMLInputElement} */ (field).value.trim().toLowerCase();
  for (const option of field.closest(".options")?.querySelectorAll(":scope > button") ?? []) option.toggleAttribute("hidden", !option.getAttribute("value")?.includes(typed));
}

addEventListener("pointerdown", closeOthers);
addEventListener("focusin", closeOthers);
addEventListener("input", ({ target }) => target instanceof Element && target.matches("[data-narrows]") && narrow(target));

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const menu = menuOf(target);
  if (!menu || event.isComposing || !(target instanceof HTMLElement)) return;
  if (key === "Escape") {
    menu.open = false;
    menu.querySelector("summary")?.focus();
  } else if (key === "Enter" && target.matches("select, .entry input")) {
    const isGuarded = target.hasAttribute("data-reached") && !(event.ctrlKey || event.metaKey);
    if (!isGuarded && !event.repeat) target.parentElement?.querySelector("button")?.click();
  } else if (/^Arrow(Up|Down)$/.test(key) && !target.matches("select, [type=datetime-local]")) {
    move(menu, key === "ArrowUp" ? -1 : 1);
  } else return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

// A menu near the pane's edge would be cut off.
addEventListener("toggle", ({ target }) => {
  const options = /** @type {HTMLElement | null | undefined} */ (menuOf(target)?.querySelector(".options"));
  const pane = options?.closest(".inbox > *");
  if (!options || !pane) return;
  options.style.translate = "";
  const overflow = options.getBoundingClientRect().right - pane.getBoundingClientRect().right + 8;
  if (overflow > 0) options.style.translate = `${-overflow}px`;
  pane.scrollLeft = 0;
}, true);
