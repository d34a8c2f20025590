// "Add to a report" opens its page's form in a dialog, so that a reader keeps their place in a list.

const dialog = document.createElement("dialog");

async function page(url, request) {
  const response = await fetch(url, request);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function show(form, link) {
  form.querySelector("[data-close]").hidden = false;
  form.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    add(form, link).catch(() => form.submit());
  });
  document.body.append(dialog);
  dialog.replaceChildren(form);
  dialog.close();
  dialog.showModal();
}

async function add(form, link) {
  const body = new URLSearchParams(new FormData(form));
  body.set("next", link.getAttribute("href")); // a light page, which tells what was done
  const answer = await page(link.href, { method: "POST", body });
  const done = answer.querySelector("main > .notice");
  if (!done) return show(answer.getElementById("collect"), link);
  dialog.close();
  const status = link.querySelector("span");
  link.querySelector("use").href.baseVal = link.querySelector("use").href.baseVal.replace("#plus", "#tick");
  link.classList.add("done");
  link.title = status.textContent = done.textContent;
  link.focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.collect");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  page(link.href)
    .then((answer) => show(answer.getElementById("collect"), link))
    .catch(() => location.assign(link.href));
});
