// The form that trades an email address or an order number for a code, and the code for a sign-in.
import { byId } from "./dom.js";

const panel = byId("sign-in", HTMLElement);
const askForm = byId("ask-form", HTMLFormElement);
const codeForm = byId("code-form", HTMLFormElement);
const who = byId("who", HTMLInputElement);
const code = byId("code", HTMLInputElement);
const sent = byId("sent", HTMLElement);
const error = byId("sign-in-error", HTMLElement);

export function open() {
  panel.hidden = false;
}

export function reset() {
  panel.hidden = true;
  who.value = "";
  step(askForm);
}

/** @param {HTMLFormElement} form */
function step(form) {
  askForm.hidden = form !== askForm;
  codeForm.hidden = form !== codeForm;
  code.value = error.textContent = "";
}

/** @param {HTMLFormElement} form @param {() => Promise<void>} work */
function onSubmit(form, work) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await work().catch((refusal) => (error.textContent = refusal.message));
    form.ariaBusy = null;
  };
}

/** @param {{ request(who: string): Promise<void>, verify(code: string): Promise<void> }} on */
export function connect(on) {
  onSubmit(askForm, async () => {
    await on.request(who.value);
    sent.textContent = who.value.includes("@")
      ? `We've sent a code to ${who.value}.`
      : "If that order exists, we've sent a code to its email address.";
    step(codeForm);
    code.focus();
  });
  onSubmit(codeForm, () => on.verify(code.value));
  byId("again", HTMLButtonElement).onclick = () => (step(askForm), who.focus());
}
