// Sends editors' forms without leaving the page, so that the player plays on and other typing stays.

import "./words.js";
import { drafts, drop, keep, placeOf, putBack } from "./drafts.js";
import { parse, takeParts } from "./parts.js";

const status = document.getElementById("status");
const answer = document.getElementById("answer");
const here = () => location.pathname + location.search;
const notices = (page) => [...page.querySelectorAll("main > .notice")];
const firstField = (box) => box.querySelector("textarea, input:not([type=hidden])");
let isLeaving = false;
let queue = Promise.resolve(); // one at a time, so that an older answer never follows a newer one

function dismiss() {
  for (const part of status.querySelectorAll("#answer, #undo")) part.replaceChildren();
}

function enter(field) {
  if (field.form.contains(document.activeElement)) return;
  field.focus();
  if (field.name === "name") field.select();
}

// A box that was opened meanwhile stays as it is, since typing may be about to start there.
function show(page, done) {
  const focused = document.activeElement;
  const opened = [...document.querySelectorAll(".box[open] > .draft")].filter((form) => form !== done && !drafts.has(form));
  takeParts(page, true);
  for (const form of opened) {
    placeOf(form)?.replaceWith(form);
    form.closest("details").open = true;
  }
  putBack();
  if (focused.isConnected) focused.focus({ preventScroll: true });
  document.title = page.title;
}

// A story with other edges needs another player. The answer goes along.
function leave(url, page) {
  const told = [notices(page).map((notice) => notice.outerHTML).join(""), page.getElementById("undo")?.innerHTML ?? ""];
  sessionStorage.setItem("told", JSON.stringify(told));
  isLeaving = true;
  location.replace(url);
}

function fail() {
  const notice = Object.assign(document.createElement("p"), { className: "notice error" });
  notice.textContent = status.dataset.failed;
  dismiss();
  answer.append(notice);
}

// The token comes from the latest copy of the page: a draft may be older than the session, and to try again after a
// lost answer sends the same request, which counts once.
async function send(form, body) {
  body.set("csrfmiddlewaretoken", document.querySelector("#token input").value);
  const response = await fetch(form.getAttribute("action"), { method: "POST", body });
  const page = parse(await response.text());
  const refused = page.querySelector("#refused form");
  if (refused) {
    drop(form);
    form.replaceWith(refused);
    if (refused.matches(".draft")) keep(refused);
    dismiss();
    return refused.querySelector("[role=alert]").focus();
  }
  if (!response.redirected || new URL(response.url).pathname === "/sign-in/") return fail();
  drop(form);
  if (form.parentElement?.id === "strays") form.remove();
  if (page.getElementById("status")?.dataset.edges !== status.dataset.edges) return leave(response.url, page);
  answer.replaceChildren(...notices(page));
  show(page, form);
  if (document.activeElement !== document.body) return;
  const place = placeOf(form)?.parentElement.querySelector("summary") ?? document.querySelector("#undo button");
  place?.focus({ preventScroll: true });
}

// An untouched copy of the form takes its place.
async function cancel(form) {
  drop(form);
  const box = form.closest("details");
  if (form.parentElement.id === "strays") return form.remove();
  box?.removeAttribute("open");
  show(parse(await (await fetch(here())).text()), form);
  placeOf(form)?.parentElement.querySelector("summary").focus({ preventScroll: true });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("sent" in form.dataset)) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  if (form.matches(".draft")) body.set("next", here());
  form.inert = true;
  dismiss();
  queue = queue.then(() => send(form, body).catch(fail).finally(() => (form.inert = false)));
});

document.addEventListener("reset", (event) => {
  event.preventDefault();
  queue = queue.then(() => cancel(event.target).catch(() => {}));
});

for (const name of ["input", "change"]) {
  document.addEventListener(name, ({ target: { form } }) => {
    if (form?.matches(".draft") && !form.inert && (name === "input" || drafts.has(form))) keep(form);
  });
}

document.addEventListener("click", ({ target }) => {
  const box = target.closest(".box > summary")?.parentElement;
  if (box && !box.open) setTimeout(() => enter(firstField(box)));
  if (target.closest("#answer")) dismiss();
});

// It only folds the box away. What was typed stays, and is marked.
document.addEventListener("keydown", ({ key, target, isComposing }) => {
  const box = target.closest(".box[open]");
  if (key !== "Escape" || isComposing || !box) return;
  box.open = false;
  box.querySelector("summary").focus();
});

addEventListener("beforeunload", (event) => drafts.size && !isLeaving && event.preventDefault());

answer.append(...notices(document));
const told = JSON.parse(sessionStorage.getItem("told"));
sessionStorage.removeItem("told");
if (told) [answer.innerHTML, document.getElementById("undo").innerHTML] = told;
putBack();
