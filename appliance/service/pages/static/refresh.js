// Keeps the page's parts up to date, and says so when they are not.
// A running transcript stays at its end, unless the reader has scrolled back.

import { parse, takeParts } from "./parts.js";

const notice = document.getElementById("stale");
const every = document.querySelector("[data-every]").dataset.every * 1000;
const PATIENCE_MS = 10_000;
const transcript = () => document.querySelector(".transcript.running");
const toEnd = () => transcript()?.scrollTo(0, transcript().scrollHeight);
let updated = new Date();

function busy() {
  const box = transcript();
  const reading = box && box.scrollHeight - box.scrollTop - box.clientHeight > 40;
  return document.hidden || reading || !getSelection().isCollapsed;
}

async function refresh() {
  if (!busy()) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (takeParts(parse(await response.text()))) updated = new Date();
    } catch {
      // The service is away, which the notice tells if it lasts.
    }
  }
  const isStale = new Date() - updated > every + PATIENCE_MS;
  if (isStale && notice.hidden) notice.querySelector("time").textContent = updated.toLocaleTimeString(document.documentElement.lang);
  notice.hidden = !isStale;
  for (const part of document.querySelectorAll("[data-part]")) part.classList.toggle("stale", isStale);
  setTimeout(refresh, every);
}

document.addEventListener("parts", toEnd);
toEnd();
setTimeout(refresh, every);
