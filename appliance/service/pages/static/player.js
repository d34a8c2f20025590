// Plays a list of clips as one stretch of channel time, and keeps the transcript and running order in step.

const video = document.getElementById("player");
const clips = JSON.parse(document.getElementById("clips").textContent);
const size = matchMedia("(max-width: 40rem)").matches || navigator.connection?.saveData ? "small" : "normal";
const transcript = document.getElementById("transcript");
const words = [...document.querySelectorAll("#transcript [data-at]")];
const LEAD = 1500; // a link to a word starts a little before it
let current, spoken;

const now = () => current.start + video.currentTime * 1000;

function load(clip) {
  if (clip === current) return;
  current = clip;
  if (video.getAttribute("src") === clip[size]) return;
  video.src = clip[size];
  video.querySelector("track").src = clip.captions;
}

async function play(instant) {
  load(clips.find((clip) => instant < clip.end) ?? clips.at(-1));
  video.currentTime = Math.max(instant - current.start, 0) / 1000;
  try {
    await video.play();
  } catch (error) {
    if (error.name !== "NotAllowedError") return;
    video.muted = true; // browsers let a page start by itself only in silence; the captions are on
    video.play().catch(() => {});
  }
}

function follow() {
  const instant = now();
  for (const story of document.querySelectorAll("[data-from]")) {
    story.classList.toggle("now", story.dataset.from <= instant && instant < story.dataset.to);
  }
  const word = words.findLast((word) => word.dataset.at <= instant + 50);
  if (word === spoken) return;
  spoken?.classList.remove("now");
  spoken = word;
  word?.classList.add("now");
  const below = word ? word.offsetTop - transcript.scrollTop : 0;
  if (below < 0 || below > transcript.clientHeight * 0.75) transcript.scrollTop += below - transcript.clientHeight / 4;
}

const next = () => clips[clips.indexOf(current) + 1];

video.querySelector("track").addEventListener("load", ({ target }) => {
  for (const cue of target.track.cues) cue.line = -5; // above the names and headlines in the picture
});
video.addEventListener("timeupdate", follow);
video.addEventListener("ended", () => next() && play(next().start));
video.addEventListener("error", () => (document.getElementById("unplayable").hidden = false));
video.addEventListener("playing", () => {
  document.getElementById("unplayable").hidden = true;
  if (next()) fetch(next()[size], { method: "HEAD" }); // so that it has been cut by the time it is needed
});

document.addEventListener("click", ({ target }) => {
  const { seek, at, position, origin } = target.dataset;
  if (target !== video && (seek || at)) play(Number(seek ?? at));
  if (position) document.getElementById(position).value = ((now() - origin) / 1000).toFixed(1);
});

load(clips[0]);
if ("autoplay" in video.dataset) play(video.dataset.at ? video.dataset.at - LEAD : clips[0].start);
