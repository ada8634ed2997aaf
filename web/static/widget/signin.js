// The form that trades an email address or an order number for a code, and the code for a sign-in.
import { byId, onSubmit, say } from "./dom.js";

const panel = byId("sign-in");
const askForm = byId("ask-form");
const codeForm = byId("code-form");
const who = byId("who", HTMLInputElement);
const code = byId("code", HTMLInputElement);

export function open() {
  panel.hidden = false;
}

export function reset() {
  panel.hidden = true;
  who.value = "";
  step(askForm);
}

/** @param {HTMLElement} form */
function step(form) {
  askForm.hidden = form !== askForm;
  codeForm.hidden = form !== codeForm;
  code.value = "";
  form.lastElementChild?.replaceChildren();
}

/** @param {{ request(who: string): Promise<void>, verify(code: string): Promise<void> }} on */
export function connect(on) {
  onSubmit(askForm, async () => {
    await on.request(who.value);
    byId("sent").textContent = say(who.value.includes("@") ? "codeSent" : "codeMaybeSent", who.value);
    step(codeForm);
    code.focus();
  });
  onSubmit(codeForm, () => on.verify(code.value));
  byId("again").onclick = () => (step(askForm), who.focus());
}
