// The reply box of a conversation: its keys, and its modules. Only a page that has one loads this.
import "./composer/collisions.js";
import { box, form, isNote, part, setMode } from "./composer/parts.js";
import { handleKey } from "./composer/picker.js";
import "./composer/sending.js";

/** A mail has paragraphs, and a phone has no Shift+Enter. */
const entersNewLine = () => part("reply-hint").dataset.channel === "email" || matchMedia("(pointer: coarse)").matches;

function showPlaceholder() {
  const keys = matchMedia("(pointer: coarse)").matches ? "" : entersNewLine() ? " Ctrl+Enter sends." : " Enter sends.";
  box.placeholder = isNote() ? "Type @ to notify a colleague." : `Type / for a saved reply.${keys}`;
}

/** @param {KeyboardEvent} event @returns {boolean} Whether the key was handled. */
function onKey(event) {
  if (handleKey(event)) return true;
  const isDeliberate = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && (isDeliberate || !(event.shiftKey || entersNewLine()))) {
    if (box.value && !event.repeat) form.requestSubmit(part(event.shiftKey && !isNote() ? "send-and-resolve" : "send"));
    return true;
  }
  // A Mac types letters with Option, such as ñ and å, and those are left alone.
  if (!event.altKey || event.metaKey || event.getModifierState("AltGraph")) return false;
  if (event.key === "n") setMode(isNote() ? "reply" : "note");
  else if (event.key === "a" && !isNote()) part("attach").click();
  else return false;
  return true;
}

box.addEventListener("keydown", (event) => {
  // An input method uses Enter to pick a word. Safari shows that only by the key code.
  if (event.isComposing || event.keyCode === 229 || !onKey(event)) return;
  event.preventDefault();
  event.stopPropagation();
});

// These are what R and N follow. What was typed as a note does not become a reply by one key.
part("write-reply").onclick = () => (box.value || setMode("reply"), box.focus(), false);
part("write-note").onclick = () => (setMode("note"), box.focus(), false);
form.addEventListener("change", showPlaceholder);
addEventListener("load", showPlaceholder); // A saved draft may have changed the mode.
showPlaceholder();
