// Feeds a video element with slices of channel time, a little ahead of where it plays.

const SLICE_MS = 1920; // whole AAC frames, and whole pictures at 25 a second
const ORIGIN_MS = 10000; // the stamp at which each slice starts
const LONGEST_LEAD_IN_MS = 5000; // of a slice whose picture is copied
const AHEAD = 6; // slices
const MOST_KEPT = 36;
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
  const count = Math.ceil((end - start) / SLICE_MS);
  const loaded = new Set();
  const here = () => Math.min(Math.floor((video.currentTime * 1000) / SLICE_MS), count - 1);
  let failures = 0;

  function wanted() {
    const ahead = video.paused && !video.played.length ? 0 : AHEAD * Math.max(video.playbackRate / 2, 1);
    const last = Math.min(here() + ahead, count - 1);
    for (let number = here(); number <= last; number++) if (!loaded.has(number)) return number;
  }

  async function load(number) {
    const from = start + number * SLICE_MS;
    const name = size === "normal" && from - start >= LONGEST_LEAD_IN_MS ? "copy" : size;
    const response = await fetch(address(from, Math.min(from + SLICE_MS, end), name), { redirect: "error" });
    if (response.status === 204) return pause(1000); // it has not been recorded yet
    if (!response.ok) throw new Error(response.statusText);
    const data = await response.arrayBuffer();
    await forget();
    buffer.timestampOffset = (from - start - ORIGIN_MS) / 1000;
    buffer.appendBuffer(data);
    await next(buffer, "updateend");
    loaded.add(number);
  }

  // Drops what is far from the playhead, since the browser's own eviction would leave `loaded` wrong.
  async function forget() {
    if (loaded.size < MOST_KEPT) return;
    const first = Math.max(here() - 4, 0);
    for (const [from, to] of [[0, first], [here() + 4 * AHEAD, count + 1]]) {
      if (from >= Math.min(to, count)) continue;
      buffer.remove((from * SLICE_MS) / 1000, (to * SLICE_MS) / 1000);
      await next(buffer, "updateend");
      for (const number of loaded) if (from <= number && number < to + 3) loaded.delete(number);
    }
  }

  while (!video.error && video.src === own) {
    const number = wanted();
    if (number === undefined) {
      const isAtEnd = loaded.has(count - 1) && here() + AHEAD >= count - 1 && source.readyState === "open";
      if (isAtEnd) source.endOfStream();
      await pause(50);
      continue;
    }
    try {
      await load(number);
      failures = 0;
    } catch {
      if (++failures === TRIES) warn();
      await pause(Math.min(500 * failures, 10000));
    }
  }
}
