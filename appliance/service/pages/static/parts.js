// Takes the parts of a newer copy of this page, and leaves the rest alone, so that a player plays on.

const controls = (part) => [...part.querySelectorAll("a, button, summary, [tabindex]")];
const identity = (control) => control.href ?? control.ariaLabel ?? control.form?.getAttribute("action") + control.textContent;
const shown = new Map();

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** False if it is another page. The focus stays on the same control, and what was scrolled stays where it was. */
export function takeParts(page, always = false) {
  const pairs = [...document.querySelectorAll("[data-part]")].map((part) => [part, page.getElementById(part.id)]);
  if (!pairs.every(([, fresh]) => fresh)) return false;
  for (const [part, fresh] of pairs) {
    if (!always && shown.get(part) === fresh.innerHTML) continue;
    shown.set(part, fresh.innerHTML);
    const { scrollTop } = part;
    const focused = controls(part).includes(document.activeElement) && identity(document.activeElement);
    part.replaceChildren(...fresh.childNodes);
    part.scrollTop = scrollTop;
    if (focused) controls(part).find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("parts"));
  return true;
}
