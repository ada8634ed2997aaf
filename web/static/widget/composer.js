// The message box, and what has been written but has not arrived. Each message keeps one id, so
// sending it again cannot double it. One that is refused goes back into the box.
/** @import { Unsent } from "./types" */
import { button, byId, make, say, setup } from "./dom.js";

const form = byId("composer", HTMLFormElement);
const box = byId("text", HTMLTextAreaElement);
const file = byId("file", HTMLInputElement);
const error = byId("send-error");
const pending = byId("pending");
const stuck = make("p", "aside", say("unsent"), button(say("retry"), "quiet", flush));
stuck.role = "status";

/** @type {(path: string, body: object) => Promise<void>} */
let deliver;
let onAdded = () => {};
/** Replaced when the person changes, so that one's unsent words never reach the next. @type {Unsent[]} */
let queue = [];
/** @type {Unsent | undefined} */
let sending;
let timer = 0;
let failures = 0;

/** @param {string} label @param {(id: string) => object} body @param {() => void} putBack For when it is refused. */
function add(label, body, putBack = () => {}, path = "messages") {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const bubble = Object.assign(make("div", "message customer", label), { id, dir: "auto" });
  error.textContent = "";
  pending.insertBefore(bubble, stuck.parentNode && stuck);
  queue.push({ id, path, body: body(id), putBack });
  onAdded();
  flush();
}

/** @param {{ text: string } | { pick: object }} choice @param {string} label @param {() => void} putBack */
export const choose = (choice, label, putBack) => add(label, (id) => ({ ...choice, id, chosen: true }), putBack);

export async function flush() {
  const [next] = queue;
  if (!next || sending) return;
  clearTimeout(timer);
  sending = next;
  const refusal = await deliver(next.path, next.body).catch((refusal) => refusal);
  if (sending !== next) return;
  sending = undefined;
  if (refusal && queue[0] === next && (!refusal.status || refusal.status >= 500)) {
    pending.append(stuck);
    onAdded();
    timer = setTimeout(flush, Math.min(1000 * 2 ** failures++, 15000));
    return;
  }
  if (refusal && queue[0] === next) {
    next.putBack();
    error.textContent = refusal.message;
    arrived(next.id);
  }
  queue = queue.filter((one) => one !== next);
  failures = 0;
  stuck.remove();
  flush();
}

/** The feed has it, whatever became of the request. @param {string} id */
export function arrived(id) {
  for (const bubble of pending.children) if (bubble.id === id) bubble.remove();
  queue = queue.filter((one) => one.id !== id);
  if (!queue.length) stuck.remove();
}

export function reset() {
  queue = [];
  sending = undefined;
  pending.replaceChildren();
  box.value = error.textContent = "";
}

/** The box is disabled until now: a message sent before the page has said who this is would be a stranger's. */
export function focus() {
  box.disabled = false;
  box.focus();
}

/** @param {typeof deliver} handler @param {() => void} added */
export function connect(handler, added) {
  deliver = handler;
  onAdded = added;
  form.onsubmit = (event) => {
    const text = box.value.trim();
    event.preventDefault();
    box.value = "";
    if (text) add(text, (id) => ({ text, id }), () => (box.value = [text, box.value].filter(Boolean).join("\n")));
  };
  box.onkeydown = (event) => {
    // An input method uses Enter to pick a word. Safari shows that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };
  byId("attach").onclick = () => box.disabled || file.click();
  file.onchange = () => {
    for (const photo of file.files ?? []) {
      const body = new FormData();
      body.set("file", photo);
      if (photo.size > setup.mostPhotoBytes) error.textContent = say("photoTooLarge");
      else add(`${say("photo")}…`, (id) => (body.set("id", id), body), undefined, "photos");
    }
    file.value = "";
  };
  addEventListener("online", flush);
}
