// What the desk's buttons and fields do beyond plain HTML.

addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { opens = "", copies = "" } = button.dataset;
  const other = document.getElementById(opens || copies);
  if (other instanceof HTMLDialogElement) return other.showModal();
  if (!other) return;
  // Select it too, because the clipboard API is unavailable without HTTPS.
  getSelection()?.selectAllChildren(other);
  await navigator.clipboard?.writeText(other.innerText).then(
    () => button.firstChild?.replaceWith("Copied"),
    () => {},
  );
});

document.querySelector(".sidebar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// Focus the invalid field, or the correction would trigger keyboard shortcuts.
const wrong = document.querySelector("main [aria-invalid=true]");
if (wrong instanceof HTMLElement && !document.querySelector("[autofocus]")) wrong.focus();
