// Puts a variable into a saved reply's text, where the cursor is.

const box = /** @type {HTMLTextAreaElement} */ (document.getElementById("id_text"));

for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-variable]"))) {
  button.onclick = () => {
    box.setRangeText(`{{${button.dataset.variable}}}`, box.selectionStart, box.selectionEnd, "end");
    box.focus();
  };
}
