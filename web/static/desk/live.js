// Keeps the page's live regions up to date, and tells colleagues what this tab is looking at.
import { isSending, reopen } from "./forms.js";
import { isInUse, morph } from "./morph.js";

const address = new URL(document.body.dataset.socket ?? "", location.href);
address.protocol = address.protocol.replace("http", "ws");
const PRESENCE_MS = 25000;
const BUSY_MS = 700;
const PAUSE_MS = 400;
const signedOut = document.getElementById("signed-out");
signedOut?.querySelector("button")?.addEventListener("click", reopen);
let failures = 0;
let hasChanges = false;
/** @type {WebSocket} */
let socket;

function connect() {
  socket = new WebSocket(address);
  socket.onopen = () => reportPresence();
  socket.onmessage = () => {
    failures = 0;
    hasChanges = true;
    refresh();
  };
  // The server ends it with a 44xx once this person may no longer see the desk.
  socket.onclose = ({ code }) => (code >= 4400 && code < 4500 ? isSending() || reopen() : setTimeout(connect, Math.min(500 * 2 ** failures++, 15000)));
}

/** The server announces changes slowly in a busy shop, unless this person is `active`, and never to a hidden tab. */
export function reportPresence(typing = false, active = false) {
  const { hidden } = document;
  const on = (!hidden && document.body.dataset.subject) || null;
  const replying = Boolean(document.querySelector("[data-replying]"));
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ on, typing, replying, hidden, active }));
}

/** Each region's last HTML. An unchanged region is not replaced, so it keeps its focus, scroll and selection. */
const shown = new WeakMap();

/** @param {Element} region */
const content = (region) => region.outerHTML.replace(/name="(csrfmiddlewaretoken|form_token)" value="\w+"| class="htmx-\w+"/g, "");
const regions = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-live]")]);
const remember = () => regions().forEach((region) => shown.has(region) || shown.set(region, content(region)));

/** A form must not change while it is being confirmed or sent. */
const isHeld = () => isSending() || Boolean(document.querySelector("#confirmation[open]"));

/** @param {string} url */
async function update(url) {
  const response = await fetch(url, { headers: { "Makegood-Live": "yes" }, redirect: "error" });
  if (signedOut) signedOut.hidden = response.status !== 401;
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isHeld()) return void (isStale = true);
  for (const region of regions().filter((region) => region.dataset.live === url)) {
    const fresh = page.getElementById(region.id);
    if (!fresh || shown.get(region) === content(fresh)) continue;
    // Rows must not move, leave or change unseen while some are ticked.
    if (region.querySelector("[data-holds] :checked")) continue;
    const [htmx, html] = [Reflect.get(window, "htmx"), content(fresh)];
    if (isInUse(region)) morph(region, fresh), htmx.process(region);
    else htmx.swap(region, fresh.outerHTML, { swapStyle: "outerHTML", settleDelay: 0 });
    shown.set(document.getElementById(region.id) ?? region, html);
  }
}

let isRefreshing = false;
let isStale = false;
const pause = () => new Promise((resume) => setTimeout(resume, PAUSE_MS));

/** Refetches the live regions: once for each URL, one round at a time, with a pause between rounds, and only while the tab is visible. */
export async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale && !document.hidden) {
    while (isHeld()) await pause();
    isStale = false;
    if (hasChanges) document.body.dispatchEvent(new Event("changed"));
    hasChanges = false;
    await Promise.allSettled([...new Set(regions().map((region) => region.dataset.live ?? ""))].map(update));
    await pause();
  }
  isRefreshing = false;
}

remember();
document.body.addEventListener("htmx:afterSwap", remember);
document.body.addEventListener("htmx:beforeRequest", (event) => /** @type {CustomEvent} */ (event).detail.requestConfig.verb === "get" || reportPresence(false, true));
document.addEventListener("visibilitychange", () => {
  reportPresence(false, !document.hidden);
  hasChanges = true;
  refresh();
});
setInterval(() => document.hidden || reportPresence(), PRESENCE_MS);
setInterval(() => document.querySelector("[data-live][data-busy]") && refresh(), BUSY_MS);
connect();
