for (const field of document.querySelectorAll("[data-zone]")) {
  field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

document.addEventListener("click", (event) => {
  // The server counts a double click once too, but only its first answer can show a new token.
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") return event.preventDefault();
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Not `navigator.clipboard`, which a site without TLS lacks.
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.copied) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  if (document.execCommand("copy")) target.textContent = target.dataset.copied;
});
