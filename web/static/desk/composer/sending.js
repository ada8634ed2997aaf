// Sends replies and notes in order, without leaving the page, so that typing is never interrupted.
// A message keeps its form token until the server answers, so a retry never posts it twice.
import { outbox, receiptFor } from "../drafts.js";
import { newToken } from "../forms.js";
import { refresh } from "../live.js";
import * as attachments from "./attachments.js";
import { box, changed, form, isNote, part, setMode, showProblem } from "./parts.js";
import { selectBlank } from "./picker.js";

/** @typedef {{ text: string, as: string, form_token: string, files?: attachments.Upload[], resolve?: string, seen?: string }} Message */

/** Without the queue's filters, so that the same messages are found from any view. */
const KEY = new URL(form.action).pathname;
const [sending, unsent] = [part("sending"), part("unsent")];
/** @type {Message[]} */
let queue = outbox(KEY);
/** Another form's submit, held back until the queue is empty. @type {{ form: HTMLFormElement, button: HTMLElement | null } | undefined} */
let deferred;

/** @param {boolean} isSending */
function show(isSending) {
  outbox(KEY, queue);
  sending.hidden = !isSending;
  unsent.hidden = isSending || !queue.length;
  part("unsent-text").textContent = queue.map((one) => (one.as === "note" ? `Private note: ${one.text}` : one.text)).join("\n");
  if (isSending || !deferred) return;
  const { form: other, button } = deferred;
  deferred = undefined;
  other.removeAttribute("aria-busy");
  if (!queue.length) other.requestSubmit(button);
}

function sendNext() {
  show(queue.length > 0);
  if (!queue.length) return;
  sending.dataset.token = queue[0].form_token;
  // `forms.js` reports a failure. htmx takes the next request only once this one has ended.
  const next = () => setTimeout(() => sending.hidden || sendNext());
  const values = { resolve: "", ...queue[0], files: (queue[0].files ?? []).map(({ id }) => id).join(" ") };
  Reflect.get(window, "htmx").ajax("POST", form.action, { source: sending, values, swap: "none" }).then(next, () => {});
}

function putBack() {
  box.value = [...queue.map((one) => one.text), box.value].filter(Boolean).join("\n");
  // A note must never come back as a reply.
  if (queue.some((one) => one.as === "note")) setMode("note");
  attachments.giveBack(queue.flatMap((one) => one.files ?? []));
  queue = [];
  deferred?.form.removeAttribute("aria-busy");
  deferred = undefined;
  show(false);
  changed();
  selectBlank(0);
}

/** @param {SubmitEvent} event */
function submit(event) {
  const { target, submitter } = event;
  if (!(target instanceof HTMLFormElement) || (target !== form && sending.hidden)) return;
  event.preventDefault();
  if (target !== form) {
    // Mark it busy, so that a live update cannot change the form while it waits.
    deferred?.form.removeAttribute("aria-busy");
    deferred = { form: target, button: submitter };
    target.ariaBusy = "true";
    return;
  }
  if (!isNote() && attachments.isUploading()) return showProblem("A file is still uploading. Send the reply when it has finished.");
  const message = { text: box.value, as: isNote() ? "note" : "reply", form_token: newToken() };
  const resolving = submitter?.id === "send-and-resolve" && { resolve: "yes", seen: String(new FormData(form).get("seen")) };
  queue.push(isNote() ? message : { ...message, files: attachments.take(), ...resolving });
  box.value = "";
  changed();
  box.focus();
  if (sending.hidden) sendNext();
  else show(true);
}

show(false);
addEventListener("submit", submit, true);
sending.addEventListener("htmx:beforeOnLoad", (event) => {
  const { status } = /** @type {CustomEvent} */ (event).detail.xhr;
  if (status === 204 || receiptFor(queue[0].form_token)) queue.shift(), show(true), refresh();
  else if (status >= 500) show(false); // It may have been saved, so keep its token.
  else putBack();
});
for (const name of ["sendError", "timeout"]) sending.addEventListener(`htmx:${name}`, () => show(false));
part("send-again").onclick = sendNext;
part("edit-unsent").onclick = () => (putBack(), box.focus());
addEventListener("beforeunload", (event) => sending.hidden || !queue.length || event.preventDefault());
