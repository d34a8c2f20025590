// In the box that corrects a turn's words, the cursor stands for a time: to play from, or to start a new story at.

const video = document.getElementById("player");
const player = video && import("./player.js");
const LEAD_MS = 1000;
const isBox = (element) => element.matches?.(".words textarea");

/** The turn's words as the page shows them, each with the place where it ends in their text. */
function wordsOf(box) {
  let end = 0;
  const nodes = [...box.closest(".turn").querySelector(":scope > p").childNodes];
  return nodes.map((node) => ({ node, end: (end += node.textContent.length) })).filter(({ node }) => node.dataset);
}

// Text that was typed before the cursor has moved it, so it is then counted from the end.
function wordAtCursor(box) {
  const shown = box.closest(".turn").querySelector(":scope > p").textContent;
  const { value, selectionStart } = box;
  const isMoved = !shown.startsWith(value.slice(0, selectionStart)) && shown.endsWith(value.slice(selectionStart));
  const place = selectionStart + (isMoved ? shown.length - value.length : 0);
  const words = wordsOf(box);
  return (words.find(({ end }) => place < end) ?? words.at(-1)).node;
}

function offerSplit(box) {
  const word = wordAtCursor(box);
  const button = box.form.querySelector("[name=split]");
  button.value = word.dataset.at;
  button.querySelector("q").textContent = word.textContent;
  button.hidden = word === document.querySelector("#transcript [data-at]") || !document.getElementById("status").dataset.edges;
}

for (const name of ["selectionchange", "focusin", "keyup", "pointerup"]) {
  document.addEventListener(name, () => isBox(document.activeElement) && offerSplit(document.activeElement));
}

document.addEventListener("dblclick", ({ target }) => {
  const details = target.dataset.at && target.closest(".turn")?.querySelector(".words");
  if (!details) return;
  const box = details.querySelector("textarea");
  const { end } = wordsOf(box).find(({ node }) => node === target);
  video?.pause();
  details.open = true;
  box.focus();
  if (!box.form.matches(".typed")) box.setSelectionRange(end - target.textContent.length, end);
  offerSplit(box);
});

document.addEventListener("keydown", async (event) => {
  const box = event.target;
  if (event.key !== "Enter" || event.isComposing || !box.matches("form.draft [name=text]")) return;
  event.preventDefault();
  if (!event.ctrlKey && !event.metaKey) return box.form.requestSubmit();
  if (!video || !isBox(box)) return;
  if (video.paused) (await player).play(wordAtCursor(box).dataset.at - LEAD_MS);
  else video.pause();
});
