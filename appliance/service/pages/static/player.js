// Plays a list of clips as one stretch of channel time, and keeps the transcript and running order in step.

import { canStream, stream } from "./stream.js";

const video = document.getElementById("player");
const clips = JSON.parse(document.getElementById("clips").textContent);
const sequel = JSON.parse(document.getElementById("sequel")?.textContent ?? "[]"); // what follows a story
const isPhone = matchMedia("(max-width: 40rem)").matches;
const size = isPhone || navigator.connection?.saveData ? "small" : "normal";
const transcript = document.getElementById("transcript");
const findWords = () => [...document.querySelectorAll("#transcript [data-at]")];
export let words = findWords();
const LEAD = 1500; // a link to a word starts a little before it
const LONGEST_LIT = 3000; // a word does not stay lit through music or a gap
const track = video.querySelector("track");
const clock = document.getElementById("channel-time");
export const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: clock.dataset.zoneName });
const unplayable = document.getElementById("unplayable");
const warn = () => (unplayable.hidden = false);
const start = clips[0].start;
let current, spoken, opened;

// Without a Media Source, each clip is a file with a time 0 of its own.
const origin = () => (canStream ? start : current.start);
export const now = () => origin() + video.currentTime * 1000;
const clipAt = (instant) => clips.find((clip) => instant < clip.end) ?? clips.at(-1);
const slice = (from, to, name) => clips[0].slices.replace("/0-0/NAME", `/${from}-${to}/${name}`);

function load(clip) {
  if (canStream && !opened) {
    opened = true;
    stream(video, start, clips.at(-1).end, size, slice, warn).catch(warn);
  }
  if (clip === current) return;
  current = clip;
  if (!canStream) video.src = clip[size];
  track.src = clip.captions;
}

function seek(instant) {
  load(clipAt(instant));
  video.currentTime = (Math.max(instant, current.start) - origin()) / 1000;
}

export async function play(instant) {
  seek(instant);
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
  clock.textContent = timeOfDay.format(instant);
  if (canStream) load(clipAt(instant));
  if (instant < current.start - 100) seek(current.start); // past what was withdrawn
  for (const story of document.querySelectorAll("[data-from]")) {
    story.classList.toggle("now", story.dataset.from <= instant && instant < story.dataset.to);
  }
  const word = words.findLast((word) => word.dataset.at <= instant + 50);
  word?.classList.toggle("now", instant - word.dataset.at < LONGEST_LIT);
  if (word === spoken) return;
  spoken?.classList.remove("now");
  spoken = word;
  if (transcript?.querySelector("form:focus-within")) return; // somebody is typing there
  const below = word?.offsetParent ? word.offsetTop - transcript.scrollTop : 0;
  if (below < 0 || below > transcript?.clientHeight * 0.75) transcript.scrollTop += below - transcript.clientHeight / 4;
}

// Whoever is correcting a story, or marking a clip, stays with it.
const isAtWork = () => document.querySelector(".box[open], #marks [name=since][value]:not([value=''])");
const next = () => clips[clips.indexOf(current) + 1];

track.addEventListener("load", () => {
  const shift = (current.start - origin()) / 1000;
  for (const cue of [...track.track.cues]) {
    // In per cent, or the controls would push them up over the face. Where there is room, they clear the straps.
    Object.assign(cue, { snapToLines: false, line: isPhone ? 85 : 69 });
    cue.endTime += shift;
    cue.startTime += shift;
  }
});
document.addEventListener("parts", () => {
  words = findWords();
  follow();
  const address = new URL(current.captions, location); // they may have been corrected, or have grown
  address.searchParams.set("as-of", Date.now());
  track.src = address;
});
video.addEventListener("timeupdate", follow);
video.addEventListener("ended", () => {
  if (!next() && isAtWork()) return;
  if (!next() && sequel.length) {
    clips.push(...sequel.splice(0));
    opened = false;
  }
  if (next()) play(next().start);
  else if (video.dataset.onward) location.assign(video.dataset.onward);
});
video.addEventListener("error", warn);
video.addEventListener("playing", () => (unplayable.hidden = true));

document.addEventListener("click", ({ target }) => {
  const { seek, at, position, origin } = target.dataset;
  if (target !== video && (seek || at)) play(Number(seek ?? at));
  if (position) document.getElementById(position).value = ((now() - origin) / 1000).toFixed(1);
});

if ("autoplay" in video.dataset) play(video.dataset.at ? video.dataset.at - LEAD : start);
else load(clips[0]);
