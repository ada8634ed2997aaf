// A reply's files. Each is uploaded as it is chosen, pasted or dropped, and the reply names it by its id.
import { outbox } from "../drafts.js";
import { announce, box, form, isNote, make, part, showProblem } from "./parts.js";

/** An upload's id is empty until it has arrived. @typedef {{ id: string, name: string, size: number }} Upload */

const KEY = `files ${form.dataset.draft}`;
const MAX_BYTES = Number(form.dataset.maxBytes);
const [list, input] = [part("attached"), /** @type {HTMLInputElement} */ (part("attach-files"))];
/** @type {Upload[]} */
let files = outbox(KEY);

export const isUploading = () => files.some((file) => !file.id);

/** @param {Upload[]} now */
function show(now) {
  files = now;
  outbox(KEY, files.filter((file) => file.id));
  list.hidden = !files.length;
  list.replaceChildren(...files.map(chip));
}

/** @param {Upload} file */
function chip(file) {
  const size = file.size < 2 ** 20 ? `${Math.ceil(file.size / 1024)} KB` : `${(file.size / 2 ** 20).toFixed(1)} MB`;
  const onclick = () => (show(files.filter((one) => one !== file)), box.focus());
  const remove = make("button", { type: "button", className: "quiet", ariaLabel: `Remove ${file.name}`, onclick }, "×");
  return make("li", { className: "file" }, make("bdi", {}, file.name), make("span", { className: "muted" }, file.id ? size : "Uploading…"), remove);
}

/** @param {File} chosen */
async function upload(chosen) {
  const file = { id: "", name: chosen.name, size: chosen.size };
  const total = files.reduce((sum, one) => sum + one.size, file.size);
  if (total > MAX_BYTES) return showProblem(`${file.name} was not attached. A reply's files have at most ${MAX_BYTES / 2 ** 20} MB in all.`);
  show([...files, file]);
  const body = new FormData();
  body.set("csrfmiddlewaretoken", String(new FormData(form).get("csrfmiddlewaretoken")));
  body.set("file", chosen);
  let problem = `${file.name} could not be uploaded. Check your connection, and attach it again.`;
  try {
    // With htmx's header, a refusal comes as plain text.
    const response = await fetch(form.dataset.upload ?? "", { method: "POST", body, headers: { "HX-Request": "true" }, redirect: "error" });
    if (response.ok) Object.assign(file, await response.json());
    else if (response.headers.get("Content-Type")?.startsWith("text/plain")) problem = await response.text();
  } catch {
    // It has no id, which is reported next.
  }
  if (file.id) announce(`Attached ${file.name}`);
  else showProblem(problem);
  show(files.filter((one) => one !== file || file.id));
}

/** @param {FileList | null | undefined} chosen */
function add(chosen) {
  showProblem(isNote() ? "A note cannot have files. Switch to Reply to attach one." : "");
  if (!isNote()) for (const file of chosen ?? []) upload(file);
}

/** Empties the list, for a reply that is being sent. */
export function take() {
  const taken = files;
  show([]);
  return taken;
}

/** @param {Upload[]} unsent */
export const giveBack = (unsent) => show([...unsent, ...files]);

show(files);
part("attach").onclick = () => input.click();
input.onchange = () => (add(input.files), (input.value = ""), box.focus());
box.addEventListener("paste", (event) => {
  // Text copied from a document comes with a picture of itself.
  if (event.clipboardData?.files.length && !event.clipboardData.types.includes("text/plain")) event.preventDefault(), add(event.clipboardData.files);
});
form.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
form.addEventListener("drop", (event) => event.dataTransfer?.files.length && (event.preventDefault(), add(event.dataTransfer.files)));
