// Asks before a submit whose button or form has `data-asks`.

/** @param {string} name */
const part = (name) => /** @type {HTMLElement} */ (document.getElementById(`confirmation-${name}`));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("confirmation"));
let isConfirmed = false;

/** The chosen files whose names are already in use. @param {HTMLInputElement} field */
const takenFiles = (field) => [...(field.files ?? [])].map((file) => file.name).filter((name) => JSON.parse(field.dataset.taken ?? "[]").includes(name));

/** What a field holds, or the labels of its ticked boxes. @param {HTMLFormElement} form @param {string} name */
function entered(form, name) {
  const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll(`[name="${name}"]`)]);
  if (fields[0]?.type === "file") return takenFiles(fields[0]).join(", ");
  const values = fields.map((field) => (field.type === "checkbox" ? field.checked && field.labels?.[0].innerText.trim() : field.value.trim()));
  return values.filter(Boolean).join(", ");
}

/** @param {SubmitEvent} event */
function ask(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = event.submitter ?? form.querySelector("button");
  const { asks, about, consequence = "" } = button?.dataset.asks ? button.dataset : form.dataset;
  const subject = about && entered(form, about);
  // With nothing entered there is nothing to ask about, and the server says what is missing.
  if (!asks || subject === "" || isConfirmed || event.defaultPrevented) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  part("question").textContent = subject ? asks.replace("{}", () => subject) : asks;
  part("consequence").textContent = consequence;
  part("yes").textContent = button?.textContent ?? "Continue";
  part("yes").className = button?.hasAttribute("data-is-routine") ? "primary" : "destructive";
  part("yes").onclick = () => {
    dialog.close();
    isConfirmed = true;
    form.requestSubmit(event.submitter);
    isConfirmed = false;
  };
  // The focus goes to "Go back", so a second Enter or Space confirms nothing.
  dialog.showModal();
}

part("no").onclick = () => dialog.close();
addEventListener("submit", ask, { capture: true });
