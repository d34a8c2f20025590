"""Straps and tickers in five languages, on programmes with no sound."""

import json
import random
import tomllib
from pathlib import Path
from time import process_time
from typing import NamedTuple

import av

from appliance import pipeline
from appliance.media.viewer import Viewer
from appliance.screen import footage, tracker, watcher
from appliance.timeline import ScreenText
from benchmarks.screen.layouts import Layout
from benchmarks.screen.programmes import Script, Strap, render

LANGUAGES = ["pt", "en", "pt", "es", "gl", "en", "ja"]
TEXTS = tomllib.loads(Path(__file__).with_name("texts.toml").read_text("utf-8"))
STORY_S = 16
STORIES = 3


def texts(language: str, part: str, kind: str) -> list[str]:
    listed = TEXTS[language][kind]
    return listed[len(listed) // 2 :] if part == "held-out" else listed[: len(listed) // 2]


def script(number: int, part: str, language: str) -> Script:
    dice = random.Random(number)
    names = texts(language, part, "names")
    straps, cuts = [], []
    for story, headline in enumerate(dice.sample(texts(language, part, "headlines"), STORIES)):
        start = story * STORY_S
        speaks = start + dice.uniform(6, 8)
        name = names[(number + story) % len(names)].replace("|", "\n")
        straps.append(Strap(start + dice.uniform(0.5, 1.5), start + STORY_S - dice.uniform(0, 1), "headline", headline))
        straps.append(Strap(speaks + 0.7, speaks + 0.7 + dice.uniform(3.5, 6), "name", name))
        cuts += [speaks, start + STORY_S]
    words = TEXTS[language]
    return Script(STORIES * STORY_S, cuts[:-1], straps, texts(language, part, "ticker"), words["flag"], words["banner"])


def made(path: Path, layout: Layout, script: Script, data: Path | None, sound: Path | None = None) -> list[Strap]:
    """The straps of a programme, which is generated unless it is there already."""
    truth = path.with_suffix(".json")
    if not truth.exists():
        truth.write_text(json.dumps(render(path, layout, script, sound, _stills(data) if data else [])))
    return [Strap(*strap) for strap in json.loads(truth.read_text())]


def _stills(data: Path) -> list:
    """Real pictures, without their foot, where they have graphics of their own."""
    stills = []
    for path in sorted(data.glob("*.mp4")):
        with av.open(path) as container:
            image = next(container.decode(video=0)).to_image().convert("L")
            stills.append(image.crop((0, 0, image.width, image.height * 7 // 8)))
    return stills


class Screen(NamedTuple):
    texts: tuple[ScreenText, ...]  # with each lap of the ticker
    decoding_s: float  # of processor time, for the picture
    reading_s: float


def read_screen(path: Path, language: str) -> Screen:
    """The product's steps for the picture alone."""
    viewer, state, seen = Viewer([language]), watcher.State(), footage.Footage()
    decoding_s = reading_s = end = 0.0
    with av.open(path) as container:
        stream = container.streams.video[0]
        for packet in container.demux(stream):
            began = process_time()
            if packet.size:
                shown = float(1000 * (packet.pts - stream.start_time) * stream.time_base)
                end = max(end, shown)
            pictures = viewer.see(shown, shown, packet) if packet.size else viewer.finish()
            decoded = process_time()
            state, more = footage.step(state, pictures)
            seen += more
            decoding_s += decoded - began
            reading_s += (process_time() - decoded) * bool(pictures)
    began = process_time()
    _, texts = tracker.step(tracker.State(), pipeline.read(seen + footage.finish(state, round(end))).readings, language)
    return Screen(texts, decoding_s, reading_s + process_time() - began)
