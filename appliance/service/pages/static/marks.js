// A clip's in and out points, from the playhead or from the words that are selected.

import { now, timeOfDay, words } from "./player.js";

const form = document.getElementById("marks");
const LONGEST_WORD_MS = 1200;

function mark(name, instant) {
  form[name].value = Math.round(instant);
  document.getElementById(`${name}-shown`).value = timeOfDay.format(instant);
  form.make.disabled = !(form.since.value && Number(form.since.value) < Number(form.until.value));
}

form.addEventListener("click", ({ target }) => target.dataset.mark && mark(target.dataset.mark, now()));

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const chosen = selection.isCollapsed ? [] : words.filter((word) => selection.containsNode(word.firstChild, true));
  if (!chosen.length) return;
  const following = words[words.indexOf(chosen.at(-1)) + 1];
  mark("since", Number(chosen[0].dataset.at));
  mark("until", Math.min(Number(chosen.at(-1).dataset.at) + LONGEST_WORD_MS, following?.dataset.at ?? Infinity));
});
