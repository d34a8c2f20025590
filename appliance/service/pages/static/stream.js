// Feeds a video element with slices of channel time, a little ahead of where it plays.

const STEP_MS = 640; // whole AAC frames, and whole pictures at 25 a second
const SLICE_STEPS = 3;
const ORIGIN_MS = 10000; // the stamp at which each slice starts
const LONGEST_LEAD_IN_MS = 5000; // of a slice whose picture is copied
const AHEAD = 18; // steps
const MOST_KEPT = 108;
const TRIES = 3;
const Source = window.ManagedMediaSource ?? window.MediaSource;

export const canStream = Boolean(Source);

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const next = (target, name) => new Promise((done) => target.addEventListener(name, done, { once: true }));

/** The video's time 0 is `start`. `address(from, to, name)` gives a slice's. It keeps trying after `warn()`. */
export async function stream(video, start, end, size, address, warn) {
  const source = new Source();
  video.disableRemotePlayback = true; // or an iPhone does not open the source
  video.preload = "auto";
  const own = (video.src = URL.createObjectURL(source));
  await next(source, "sourceopen");
  source.duration = (end - start) / 1000;
  const buffer = source.addSourceBuffer('video/mp4; codecs="avc1.640028, mp4a.40.2"');
  const count = Math.ceil((end - start) / STEP_MS);
  const loaded = new Set(); // of steps
  const here = () => Math.min(Math.floor((video.currentTime * 1000) / STEP_MS), count - 1);
  let failures = 0;

  function wanted() {
    const ahead = video.paused && !video.played.length ? 1 : AHEAD * Math.max(video.playbackRate / 2, 1);
    const last = Math.min(here() + ahead, count - 1);
    for (let step = here(); step <= last; step++) if (!loaded.has(step)) return step;
  }

  // The step that somebody waits for comes alone, which is sooner. Other slices end where every viewer's do.
  async function load(first) {
    const after = first === here() ? first + 1 : first - (first % SLICE_STEPS) + SLICE_STEPS;
    const from = start + first * STEP_MS;
    const name = size === "normal" && from - start >= LONGEST_LEAD_IN_MS ? "copy" : size;
    const response = await fetch(address(from, Math.min(start + after * STEP_MS, end), name), { redirect: "error" });
    if (response.status === 204) return pause(1000); // it has not been recorded yet
    if (!response.ok) throw new Error(response.statusText);
    const data = await response.arrayBuffer();
    await forget();
    buffer.timestampOffset = (from - start - ORIGIN_MS) / 1000;
    buffer.appendBuffer(data);
    await next(buffer, "updateend");
    for (let step = first; step < after; step++) loaded.add(step);
    loaded.delete(after); // the browser drops what leant on a key frame that this has replaced
  }

  // Drops what is far from the playhead, since the browser's own eviction would leave `loaded` wrong.
  async function forget() {
    if (loaded.size < MOST_KEPT) return;
    const first = Math.max(here() - AHEAD, 0);
    for (const [from, to] of [[0, first], [here() + 4 * AHEAD, count + 1]]) {
      if (from >= Math.min(to, count)) continue;
      buffer.remove((from * STEP_MS) / 1000, (to * STEP_MS) / 1000);
      await next(buffer, "updateend");
      for (const step of loaded) if (from <= step && step < to + LONGEST_LEAD_IN_MS / STEP_MS) loaded.delete(step);
    }
  }

  while (!video.error && video.src === own) {
    const step = wanted();
    if (step === undefined) {
      const isAtEnd = loaded.has(count - 1) && here() + AHEAD >= count - 1 && source.readyState === "open";
      if (isAtEnd) source.endOfStream();
      await pause(50);
      continue;
    }
    try {
      await load(step);
      failures = 0;
    } catch {
      if (++failures === TRIES) warn();
      await pause(Math.min(500 * failures, 10000));
    }
  }
}
