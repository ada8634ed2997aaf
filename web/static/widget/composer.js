// The message box. A message that was not accepted stays in it.
import { byId } from "./dom.js";

const form = byId("composer", HTMLFormElement);
const box = byId("text", HTMLTextAreaElement);
const error = byId("send-error", HTMLElement);

/** @type {(text: string, id: string) => Promise<void>} */
let deliver;
let queue = Promise.resolve();
/** The message that last failed keeps its id, so that sending it again cannot double it. */
let unsent = { text: "", id: "" };

/** Counts the people who have had the box, so that one's unsent words never reach the next. */
let writer = 0;

/** @param {string} text */
export function send(text) {
  const id = text === unsent.text ? unsent.id : crypto.getRandomValues(new Uint32Array(4)).join("-");
  const author = writer;
  unsent = { text: "", id: "" };
  error.textContent = "";
  queue = queue
    .then(() => (author === writer ? deliver(text, id) : undefined))
    .catch((refusal) => {
      if (author !== writer) return;
      unsent = { text, id };
      box.value = box.value ? `${text}\n${box.value}` : text;
      error.textContent = refusal.message;
    });
}

export function reset() {
  writer += 1;
  queue = Promise.resolve();
  unsent = { text: "", id: "" };
  box.value = error.textContent = "";
}

/** The box is disabled until now: a message sent before the page has said who this is would be a stranger's. */
export function focus() {
  box.disabled = false;
  box.focus();
}

/** @param {typeof deliver} handler */
export function connect(handler) {
  deliver = handler;
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!box.value.trim()) return;
    send(box.value.trim());
    box.value = "";
  };
  box.onkeydown = (event) => {
    // An input method uses Enter to pick a word. Safari shows that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };
}
