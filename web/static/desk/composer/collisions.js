// Tells colleagues that a reply is being written here, and its writer that the conversation has moved on.
import { reportPresence } from "../live.js";
import { announce, box, form, isNote, part } from "./parts.js";

const TYPING_MS = 3000;
const notice = part("newer");
const myName = form.dataset.name?.split(" ")[0];
let typedAt = -TYPING_MS;
/** The last message of somebody else's when the reply was begun, or -1 while there is none being written. */
let begunAt = -1;

function latest() {
  const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#transcript [data-seq]")]);
  return all.filter(({ dataset }) => dataset.author !== "staff" || dataset.name !== myName).at(-1);
}
const latestSeq = () => Number(latest()?.dataset.seq ?? 0);

function update() {
  const isReplying = Boolean(box.value.trim()) && !isNote();
  if (isReplying !== form.hasAttribute("data-replying")) {
    form.toggleAttribute("data-replying", isReplying);
    begunAt = isReplying ? latestSeq() : -1;
    reportPresence();
  }
  const { author, name } = latest()?.dataset ?? {};
  const who = author === "staff" ? `${name || "A colleague"} replied` : author === "agent" ? "The AI agent replied" : "The customer wrote again";
  const words = isReplying && latestSeq() > begunAt ? `${who} while you were typing.` : "";
  if (words === part("newer-text").textContent) return;
  part("newer-text").textContent = announce(words);
  notice.hidden = !words;
}

part("show-newer").onclick = () => {
  latest()?.scrollIntoView({ block: "end" });
  begunAt = latestSeq();
  update();
  box.focus();
};
box.addEventListener("input", ({ timeStamp }) => {
  update();
  if (!isNote() && timeStamp > typedAt + TYPING_MS) (typedAt = timeStamp), reportPresence(true);
});
form.addEventListener("change", update);
addEventListener("load", update); // For a saved draft.
// A refresh may replace the transcript's own element.
new MutationObserver(update).observe(part("transcript").parentElement ?? document.body, { childList: true, subtree: true });
