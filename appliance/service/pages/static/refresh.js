// Keeps the page's #fresh part up to date. A transcript stays at its end, unless the reader has scrolled back.
const part = document.getElementById("fresh");
const transcript = () => part.querySelector(".transcript");
const toEnd = () => transcript()?.scrollTo(0, transcript().scrollHeight);
let shown;

function busy() {
  const box = transcript();
  const reading = box && box.scrollHeight - box.scrollTop - box.clientHeight > 40;
  return document.hidden || reading || !getSelection().isCollapsed || part.querySelector(":focus-visible");
}

async function refresh() {
  if (!busy()) {
    try {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const fresh = page.getElementById("fresh");
      if (fresh && fresh.innerHTML !== shown) {
        shown = fresh.innerHTML;
        part.replaceChildren(...fresh.childNodes);
        toEnd();
      }
    } catch {
      // The service is restarting; the next try will tell.
    }
  }
  setTimeout(refresh, part.dataset.every * 1000);
}

toEnd();
setTimeout(refresh, part.dataset.every * 1000);
