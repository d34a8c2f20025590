"""usage: python -m examples.making VOICES CACHE      (see examples/README.md)"""

import io
import sys
from pathlib import Path

import av
import numpy as np

from .. import JINGLES
from . import video
from .music import BARS, jingle
from .video import FPS, SCRIPT, Record
from .voices import RATE, Kokoro, sentences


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
            self.views.append({"start": self.now, "view": shown})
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


def encoded(sound: np.ndarray, container: str) -> bytes:
    codec, sample_format = ("aac", "fltp") if container == "mp4" else ("flac", "s16")
    with av.open(data := io.BytesIO(), "w", container) as file:
        audio = file.add_stream(codec, RATE, layout="mono", format=sample_format)
        audio.bit_rate = 48_000
        samples = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        samples.sample_rate, samples.pts = RATE, 0
        file.mux(audio.encode(samples) + audio.encode(None))
    return data.getvalue()


def main(voices: str, cache: str) -> None:
    bulletin = Bulletin(Kokoro(Path(voices), Path(cache)), SCRIPT["speakers"])
    for story in SCRIPT["stories"]:
        bulletin.story(story)
    room = np.random.default_rng(0).normal(0, 0.0003, len(bulletin.sound)).astype(np.float32)
    video.write(encoded(bulletin.sound + room, "mp4"), bulletin.truth())
    for kind in BARS:
        (JINGLES / f"{kind}.flac").write_bytes(encoded(jingle(kind), "flac"))


if __name__ == "__main__":
    main(*sys.argv[1:])
