"""The inputs. All are synthetic, and the same on every run."""

import json
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from appliance.formats.subtitles import clock
from appliance.formats.words import spread
from appliance.timeline import Entity, Segment, Speaker, Story, Timeline, Topic, Turn
from examples import BULLETIN, TRUTH

# A moving pattern with noise, which is as dear to decode as a filmed picture at the same bit rate.
PICTURES = {
    "sd": "testsrc2=720x576:25,noise=alls=6:allf=t -c:v mpeg2video -b:v 4M -g 12 -bf 2 -aspect 16:9",
    "hd": "testsrc2=1920x1080:25,noise=alls=3:allf=t -c:v libx264 -preset superfast -b:v 8M -g 25 -flags +ildct",
}
SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
TURN_MS, TURNS_A_STORY = 4000, 25


def stream(path: Path, seconds: int, picture: str | None, shared: Path) -> Path:
    """The example bulletin's sound, over and over, as a broadcaster sends it."""
    video = []
    if picture:
        if not (loop := shared / f"{picture}.mkv").exists():
            _ffmpeg("-f", "lavfi", "-i", *PICTURES[picture].split(), "-t", 2, loop)
        video = ["-stream_loop", -1, "-i", loop, "-map", "1:v", "-c:v", "copy"]
    coding = ["-map", "0:a", "-ar", 48_000, "-ac", 2, "-c:a", "mp2", "-b:a", "192k"]
    _ffmpeg("-stream_loop", -1, "-i", BULLETIN, *video, *coding, "-t", seconds, path)
    return path


def looped(path: Path, source: Path, seconds: int) -> Path:
    _ffmpeg("-stream_loop", -1, "-i", source, "-vn", "-t", seconds, path)
    return path


def names(count: int) -> list[str]:
    rng = random.Random(count)
    return [" ".join("".join(rng.choices(SYLLABLES, k=k)) for k in (3, 4)).title() for _ in range(count)]


def talk(minutes: int) -> Timeline:
    """Turns as short as subtitles, with a story every 100 s."""
    end, words, people = minutes * 60_000, _babble(minutes), names(50)
    turns = [
        Turn(at, at + TURN_MS, f"S{n // 4 % 50}", "pt", spread([next(words) for _ in range(10)], at, at + TURN_MS))
        for n, at in enumerate(range(0, end, TURN_MS))
    ]
    topics, entities = (Topic("medtop:03000000", "desastre", 0.9),), tuple(Entity(p, "person") for p in people[:5])
    stories = [
        Story(turn.start, turn.start + TURN_MS * TURNS_A_STORY, "story", turn.text, turn.text, topics, entities)
        for turn in turns[::TURNS_A_STORY]
    ]
    speakers = tuple(Speaker(f"S{n}", name) for n, name in enumerate(people))
    return Timeline(end, (Segment(0, end, "speech"),), speakers, tuple(turns), tuple(stories))


def subtitles(path: Path, minutes: int) -> Path:
    cues = (f"{clock(t.start)} --> {clock(t.end)}\n<v {t.speaker}>{t.text}\n" for t in talk(minutes).turns)
    path.write_text("\n".join(["WEBVTT\n", *cues]), "utf-8")
    return path


def thesaurus(path: Path, count: int) -> Path:
    """Ten topics under each."""
    rows = (f"{n},{n // 10 or ''},{label}" for n, label in enumerate(names(count), 1))
    path.write_text("\n".join(["id,parent,label_pt", *rows]), "utf-8")
    return path


def guide(path: Path, channels: int) -> Path:
    """A week of half-hour programmes, of which every sixth is news."""
    first, words = int(time.time()) // 1800 * 1800, _babble(channels)
    stamps = [time.strftime("%Y%m%d%H%M%S +0000", time.gmtime(first + 1800 * n)) for n in range(7 * 48 + 1)]
    with path.open("w", encoding="utf-8") as file:
        print("<tv>", *(f'<channel id="c{n}"/>' for n in range(channels)), file=file)
        for channel in range(channels):
            for n, (start, stop) in enumerate(pairwise(stamps)):
                about = " ".join(next(words) for _ in range(30))
                inside = f"<title>{'Filme' if n % 6 else 'Jornal'}</title><desc>{about}</desc>"
                print(f'<programme start="{start}" stop="{stop}" channel="c{channel}">{inside}</programme>', file=file)
        print("</tv>", file=file)
    return path


def _babble(seed: int) -> Iterator[str]:
    """Each word follows one that it follows in the bulletin, so the text is new and yet reads like Portuguese."""
    said = " ".join(turn["text"] for turn in json.loads(TRUTH.read_bytes())["turns"]).split()
    rng, following, word = random.Random(seed), defaultdict(list), said[0]
    for before, after in pairwise([*said, word]):
        following[before].append(after)
    while True:
        yield (word := rng.choice(following[word]))


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
