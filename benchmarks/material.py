"""Test material with known answers, assembled from a data folder as docs/benchmarks/README.md describes."""

import json
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

from models.recordings import RATE, STEP, bed, load, rows


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def pause(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 2e-4, round(seconds * 100) * STEP).astype("f")


def save(path, parts):
    soundfile.write(path, np.concatenate(parts).clip(-1, 1), RATE)
    return path


def reading(data, lang):
    """All transcribed clips of a language, each followed by a quarter-second pause, and their text."""
    clips = [row for row in rows(data, "speech") if row["lang"].startswith(lang) and row["text"]]
    return [np.r_[load(row["path"]), pause(0.25)] for row in clips], " ".join(row["text"] for row in clips)


def show(data, seed, folder):
    """A bulletin of real voices, music and noise. Returns its path and its labels every 10 ms.

    One anchor opens eight stories. Each has a reporter and a guest, some over music or noise 12 dB
    down. Jingles, music and noise stand between stories; folder/jingles gets the jingle samples.
    """
    rng = random.Random(seed)
    music = [x for row in rows(data, "music") if len(x := load(row["path"])) > 20 * RATE]
    noise = [load(row["path"]) for row in rows(data, "noise")]
    voices = defaultdict(list)
    for row in rows(data, "speech"):
        if row["set"] in ("librispeech-clean", "librispeech-other"):
            voices[row["speaker"]].append(row)
    anchor, *others = rng.sample(sorted(voices), 17)
    (folder / "jingles").mkdir(exist_ok=True)
    jingles = {
        name: music[0][at * RATE : (at + 3) * RATE] for name, at in (("opening", 4), ("filler", 10), ("closing", 16))
    }
    for name, samples in jingles.items():
        save(folder / f"jingles/{name}.wav", [samples])
    parts, labels = [], []

    def add(samples, kind, speaker="", gender="", background=""):
        parts.append(samples)
        labels.extend([(kind, speaker, gender, background)] * (len(samples) // STEP))

    def say(speaker, background="clean"):
        row = voices[speaker].pop(rng.randrange(len(voices[speaker])))
        x = load(row["path"])
        if background != "clean":
            x = x + 0.25 * bed(music[1:] if background == "music" else noise, len(x), rng)
        add(
            x,
            "speech",
            "anchor" if speaker == anchor else speaker,
            {"m": "male", "f": "female"}[row["gender"]],
            background,
        )
        add(pause(rng.uniform(0, 0.4), len(parts)), "gap")

    def play(name):
        add(jingles[name] * rng.uniform(0.4, 1.5) + 20 * pause(3, len(parts)), "jingle")

    add(bed(music[1:], 12 * RATE, rng), "music")
    play("opening")
    for story in range(8):
        reporter, guest = others[2 * story : 2 * story + 2]
        say(anchor, "music" if story == 0 else "clean")
        behind = ("clean", "noise", "music", "clean")[story % 4]
        for speaker, background in (
            (reporter, behind),
            (reporter, behind),
            (guest, "clean"),
            (guest, "clean"),
            (reporter, "clean"),
        ):
            say(speaker, background)
        if story % 3 == 0:
            add(bed(noise, 5 * RATE, rng), "noise")
        if story % 3 == 1:
            add(bed(music[1:], 8 * RATE, rng), "music")
        if story in (2, 5):
            play("filler")
    play("closing")
    add(pause(4), "silence")
    return save(folder / f"show{seed}.wav", parts), np.array(labels)


def subtitles(programme, path):
    """Write a programme's transcript as WebVTT. Returns the times at which its stories change."""
    cues, changes = programme.get("cues"), []
    if cues is None:  # no times in the source: a cue a sentence, evenly paced, with no telling gaps
        cues, now = [], 0.0
        for story in programme["stories"]:
            for n, text in enumerate(re.split(r"(?<=[.?!])\s+", story["text"].strip())):
                end = now + len(text.split()) / 2.8
                cues.append({"start": now, "end": end, "text": text, "new_story": n == 0})
                now = end

    def clock(t):
        ms = round(t * 1000)
        return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"

    lines = ["WEBVTT\n"]
    for n, cue in enumerate(cues):
        text = " ".join(cue["text"].split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        lines.append(f"{clock(cue['start'])} --> {clock(max(cue['end'], cue['start'] + 0.1))}\n{text}\n")
        if cue["new_story"] and n:
            changes.append(cue["start"])
    Path(path).write_text("\n".join(lines), "utf-8")
    return changes
