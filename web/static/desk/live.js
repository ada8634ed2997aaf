// Tells the page's live regions to fetch themselves again when something changes.

const address = new URL(document.body.dataset.socket ?? "", location.href);
address.protocol = address.protocol.replace("http", "ws");
let failures = 0;

function connect() {
  const socket = new WebSocket(address);
  socket.onmessage = () => {
    failures = 0;
    document.body.dispatchEvent(new Event("changed"));
  };
  socket.onclose = () => setTimeout(connect, Math.min(500 * 2 ** failures++, 15000));
}

/** What each region last held, so that an unchanged one keeps its focus, scroll and selection. */
const shown = new Map();

/** @param {Element} region */
const content = (region) => region.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

for (const region of document.querySelectorAll("[data-live]")) shown.set(region.id, content(region));

document.body.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  const id = detail.target.id;
  if (!shown.has(id)) return;
  const fresh = new DOMParser().parseFromString(detail.serverResponse, "text/html").getElementById(id);
  if (!fresh || shown.get(id) === content(fresh)) detail.shouldSwap = false;
  else shown.set(id, content(fresh));
});

connect();
