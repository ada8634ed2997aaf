// Ctrl+Enter or ⌘+Enter sends a suggested reply, and with Shift also resolves. Enter alone starts a new line, as in an email.
addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.key !== "Enter" || !(target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement)) return;
  if (!target.form?.matches(".suggestion") || event.isComposing) return;
  const isDeliberate = event.ctrlKey || event.metaKey;
  if (isDeliberate || target instanceof HTMLInputElement) event.preventDefault();
  if (isDeliberate && !event.repeat) target.form.requestSubmit(event.shiftKey ? document.getElementById("send-suggestion-and-resolve") : null);
});
