// Forms that have been typed in and not saved. They outlast a new copy of the page, a reload and a visit elsewhere.
// Each goes back to the place that holds its time; one whose place is not in this page is shown at the top.

const KEY = "drafts";
const strays = document.getElementById("strays");
const asMarkup = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content.firstChild;

export const drafts = new Set(JSON.parse(sessionStorage.getItem(KEY) ?? "[]").map(asMarkup));

function withValues(form) {
  const copy = form.cloneNode(true);
  const typed = form.querySelectorAll("input, textarea, option");
  copy.querySelectorAll("input, textarea, option").forEach((field, number) => {
    const { value, checked, selected } = typed[number];
    if (field.matches("option")) field.defaultSelected = selected;
    else if (field.type === "checkbox") field.defaultChecked = checked;
    else field.defaultValue = value;
  });
  copy.inert = false;
  return copy.outerHTML;
}

const store = () => sessionStorage.setItem(KEY, JSON.stringify([...drafts].map(withValues)));

export function keep(form) {
  drafts.add(form);
  form.classList.add("typed");
  store();
}

export function drop(form) {
  drafts.delete(form);
  form.classList.remove("typed");
  store();
}

export function placeOf({ dataset }) {
  const middle = (Number(dataset.start) + Number(dataset.end)) / 2;
  const holds = (other) => other.place === dataset.place && other.start <= middle && middle < other.end;
  return [...document.querySelectorAll(".box > .draft")].find((form) => holds(form.dataset));
}

export function putBack() {
  for (const form of drafts) {
    if (form.isConnected && form.parentElement !== strays) continue;
    const place = placeOf(form);
    if (place && !drafts.has(place)) place.replaceWith(form);
    else strays.append(form);
    form.closest("details")?.setAttribute("open", "");
  }
}
