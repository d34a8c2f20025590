// Keeps the page's #fresh part up to date, and says so when it is not.
// A transcript stays at its end, unless the reader has scrolled back.
const part = document.getElementById("fresh");
const notice = document.getElementById("stale");
const every = part.dataset.every * 1000;
const PATIENCE_MS = 10_000;
const transcript = () => part.querySelector(".transcript");
const toEnd = () => transcript()?.scrollTo(0, transcript().scrollHeight);
const controls = () => [...part.querySelectorAll("a, button, summary, [tabindex]")];
const identity = (control) => control.href ?? control.form?.action ?? control.ariaLabel ?? control.textContent;
let shown;
let updated = new Date();

function busy() {
  const box = transcript();
  const reading = box && box.scrollHeight - box.scrollTop - box.clientHeight > 40;
  return document.hidden || reading || !getSelection().isCollapsed;
}

// The focus stays on the same control.
function show(fresh) {
  const focused = controls().includes(document.activeElement) && identity(document.activeElement);
  shown = fresh.innerHTML;
  part.replaceChildren(...fresh.childNodes);
  if (focused) controls().find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  toEnd();
}

async function refresh() {
  if (!busy()) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("fresh");
      if (fresh && fresh.innerHTML !== shown) show(fresh);
      if (fresh) updated = new Date();
    } catch {
      // The service is away, which the notice tells if it lasts.
    }
  }
  const isStale = new Date() - updated > every + PATIENCE_MS;
  if (isStale && notice.hidden) notice.querySelector("time").textContent = updated.toLocaleTimeString(document.documentElement.lang);
  notice.hidden = !isStale;
  part.classList.toggle("stale", isStale);
  setTimeout(refresh, every);
}

toEnd();
setTimeout(refresh, every);
