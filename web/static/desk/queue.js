// The queue's ticks and its scroll position. While a row is ticked, live.js leaves the rows alone.
import { refresh } from "./live.js";

const scroller = /** @type {HTMLElement} */ (document.querySelector(".queue-rows"));
const bar = /** @type {HTMLElement | null} */ (document.querySelector(".bulk"));
const boxes = () => /** @type {HTMLInputElement[]} */ ([...scroller.querySelectorAll("[name=ticked]")]);

function showTicks() {
  const count = boxes().filter((box) => box.checked).length;
  if (!bar || (bar.hidden && !count)) return;
  if (!count && bar.contains(document.activeElement)) /** @type {HTMLElement | null} */ (scroller.querySelector("[aria-current]") ?? scroller.querySelector("a"))?.focus();
  bar.hidden = !count;
  bar.querySelector("#ticked-count")?.replaceChildren(`${count} ticked`);
  if (!count) refresh();
}

/** @param {boolean} isTicked */
function tickAll(isTicked) {
  for (const box of boxes()) box.checked = isTicked;
  showTicks();
}

scroller.addEventListener("change", showTicks);
addEventListener("pageshow", showTicks); // Ticks are restored after a refused post, and by Back.
document.getElementById("tick-all")?.addEventListener("click", () => tickAll(true));
document.getElementById("tick-none")?.addEventListener("click", () => tickAll(false));
addEventListener("keydown", ({ key, target }) => key === "Escape" && target instanceof Element && !target.closest("dialog, .dropdown[open], textarea, [type=search]") && tickAll(false), true);

// Opening a conversation loads a new page, in which the queue should not have moved.
try {
  const [search, top] = JSON.parse(sessionStorage.getItem("queue-scroll") ?? "[]");
  if (search === location.search) scroller.scrollTop = top;
  scroller.addEventListener("scroll", () => sessionStorage.setItem("queue-scroll", JSON.stringify([location.search, scroller.scrollTop])));
} catch (error) {
  if (!(error instanceof DOMException)) throw error; // Storage is off.
}
scroller.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
