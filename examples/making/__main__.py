"""usage: python -m examples.making VOICES CACHE      (see examples/README.md)"""

import functools
import json
import sys
import tomllib
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from .. import BULLETIN, JINGLES, TRUTH
from .music import BARS, jingle
from .pictures import SIZE, picture
from .voices import RATE, Kokoro, sentences

FPS = 25
Record = dict[str, Any]


class Bulletin:
    """The sound so far, and the truth about it."""

    def __init__(self, kokoro: Kokoro, speakers: Record) -> None:
        self.kokoro, self.speakers = kokoro, speakers
        self.sound = np.zeros(0, np.float32)
        self.turns: list[Record] = []
        self.stories: list[Record] = []
        self.jingles: list[Record] = []
        self.views: list[Record] = []

    @property
    def now(self) -> float:
        return round(len(self.sound) / RATE, 3)

    def add(self, samples: np.ndarray, pause: float = 0) -> Record:
        start = self.now
        self.sound = np.concatenate([self.sound, samples])
        span = {"start": start, "end": self.now}
        self.sound = np.pad(self.sound, (0, round(pause * RATE)))
        return span

    def story(self, story: Record) -> None:
        first = len(self.turns)
        for speaker, view, *text in story["lines"]:
            self.sound = np.pad(self.sound, (0, -len(self.sound) % (RATE // FPS)))
            shown = "titles" if speaker == "jingle" else view
            self.views.append({"start": self.now, "view": shown, "speaker": speaker, "caption": story["title"]})
            if speaker == "jingle":
                self.jingles.append(self.add(jingle(view), pause=0.2) | {"kind": view})
            else:
                self.turn(speaker, text[0])
        self.add(self.sound[:0], pause=0.4)
        span = {"start": self.turns[first]["start"], "end": self.turns[-1]["end"]}
        self.stories.append(
            span | {"kind": story.get("kind", "story"), "title": story["title"], "topic": story.get("topic")}
        )

    def turn(self, speaker: str, text: str) -> None:
        self.add(self.sound[:0], pause=0.15)
        voice = self.speakers[speaker]["voice"]
        said = [self.add(self.kokoro.say(s, voice, "pt"), pause=0.35) | {"text": s} for s in sentences(text)]
        span = {"start": said[0]["start"], "end": said[-1]["end"]}
        self.turns.append(span | {"speaker": speaker, "text": text, "sentences": said})

    def truth(self) -> Record:
        return {
            "language": "pt",
            "duration": self.now,
            "speakers": [{"id": name} | speaker for name, speaker in self.speakers.items()],
            "jingles": self.jingles,
            "stories": self.stories,
            "shots": [
                {"start": b["start"], "view": b["view"]}
                for a, b in zip(self.views, self.views[1:], strict=False)
                if a["view"] != b["view"]
            ],
            "turns": self.turns,
        }


def encode(path: Path, sound: np.ndarray, views: list[Record]) -> None:
    @functools.cache
    def frame(view: str, speaker: str, caption: str, mouth_open: bool) -> av.VideoFrame:
        return av.VideoFrame.from_image(picture(view, speaker, caption, mouth_open)).reformat(format="yuv420p")

    with av.open(path, "w", options={"movflags": "faststart"} if views else {}) as file:
        audio = file.add_stream("aac" if views else "flac", RATE, layout="mono", format="fltp" if views else "s16")
        audio.bit_rate = 48_000
        if views:
            video = file.add_stream("libx264", FPS, {"crf": "27", "preset": "veryfast", "g": "100", "threads": "1"})
            video.width, video.height = SIZE
        step = RATE // FPS
        for number, at in enumerate(range(0, len(sound), step)):
            samples = av.AudioFrame.from_ndarray(sound[None, at : at + step], "fltp", "mono")
            samples.sample_rate, samples.pts = RATE, at
            file.mux(audio.encode(samples))
            if views:
                view = [view for view in views if view["start"] <= number / FPS + 0.001][-1]
                loud = sound[at - at % (3 * step) :][: 3 * step].std() > 0.07
                shown = frame(view["view"], view["speaker"], view["caption"], bool(loud))
                shown.pts, shown.time_base = number, Fraction(1, FPS)
                file.mux(video.encode(shown))
        for stream in file.streams:
            file.mux(stream.encode(None))  # type: ignore[attr-defined]


def main(voices: str, cache: str) -> None:
    script = tomllib.loads(Path(__file__).with_name("script.toml").read_text("utf-8"))
    bulletin = Bulletin(Kokoro(Path(voices), Path(cache)), script["speakers"])
    for story in script["stories"]:
        bulletin.story(story)
    room = np.random.default_rng(0).normal(0, 0.0003, len(bulletin.sound)).astype(np.float32)
    encode(BULLETIN, bulletin.sound + room, bulletin.views)
    for kind in BARS:
        encode(JINGLES / f"{kind}.flac", jingle(kind), [])
    TRUTH.write_text(json.dumps(bulletin.truth(), ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
