"""The material of synthetic programmes: our own scripts, and openly licensed texts cast as news items."""

import functools
import json
import random
import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from appliance import phrases
from appliance.stories import terms

SCRIPTS = Path(__file__).parent / "scripts"
LANGUAGES = ("pt", "en", "es", "gl", "ja")
FOLDS = 4  # fold 0 is never trained on

Lines = tuple[tuple[str, str], ...]  # (role, sentence): A anchor, R reporter, G and H guests


class Item(NamedTuple):
    layout: str  # report, brief, interview, advert or teaser
    language: str
    lines: Lines
    fold: int
    source: str = "scripts"


def records(data: Path, name: str) -> list[dict]:
    return [json.loads(line) for line in (data / "text" / f"{name}.jsonl").read_text("utf-8").splitlines()]


def fold_of(key: str) -> int:
    return zlib.crc32(key.encode()) % FOLDS


@functools.cache
def frames(language: str) -> dict[str, list[str]]:
    """Greetings, hand-overs and the like, which fit any story."""
    return {head.split()[1]: lines for head, lines in _sections(language) if head.startswith("frame")}


def scripted() -> list[Item]:
    items = []
    for language in LANGUAGES:
        counts: dict[str, int] = defaultdict(int)
        for layout, turns in _sections(language):
            if not layout.startswith("frame"):
                counts[layout] += 1
                lines = tuple((turn[0], sentence) for turn in turns for sentence in _sentences(turn[3:]))
                items.append(Item(layout, language, lines, counts[layout] % FOLDS))
    return items


@functools.cache
def borrowed(data: Path) -> list[Item]:
    return [*_bosque(data), *_wikipedia(data)]


def _bosque(data: Path) -> list[Item]:
    """Press extracts are short, so a report is an extract and those most like it."""
    extracts = []
    for row in records(data, "topics-bosque-pt"):
        lines = [_sentence(line) for line in row["text"].splitlines() if len(line.split()) > 3]
        while lines and "sequel" in phrases.cues(lines[0], "pt"):
            del lines[0]
        if len(lines) > 1:
            extracts.append((fold_of(row["id"]), lines, terms.weighted(" ".join(lines), "pt")))
    items, rng = [], random.Random(0)
    while extracts:
        fold, lines, stems = extracts.pop()
        for _ in range(rng.choice((0, 1, 2, 3, 4, 6))):
            shared = [
                sum(stems[stem] ** 2 for stem in stems.keys() & other.keys()) / (len(other) + 20) * (own == fold)
                for own, _, other in extracts
            ]
            if shared and max(shared) > 0.04:
                _, more, other = extracts.pop(shared.index(max(shared)))
                lines, stems = lines + more, stems | other
        items.append(_cast(lines, "pt", fold, "bosque", rng))
    return items


def _wikipedia(data: Path) -> list[Item]:
    """An entry of several sentences is a brief, and the entries of one running story are a report."""
    running, items, rng = defaultdict(list), [], random.Random(0)
    for row in records(data, "topics-wikipedia-events-en"):
        running[row["story"][-1] if row["story"] else row["id"]].append(_sentences(row["text"]))
    for story, entries in running.items():
        lines = [sentence for entry in entries[:6] for sentence in entry]
        if len(lines) > 1 and (len(entries) == 1 or len(lines) > 5):
            items.append(_cast(lines, "en", fold_of(story), "wikipedia", rng))
    return items


def _cast(sentences: list[str], language: str, fold: int, source: str, rng: random.Random) -> Item:
    if len(sentences) < 6:
        return Item("brief", language, tuple(("A", sentence) for sentence in sentences), fold, source)
    roles = ["A"] * rng.randint(1, 3)
    while len(roles) < len(sentences):
        roles += ["R"] * rng.randint(2, 4) + [rng.choice("GH")] * rng.randint(1, 3)
    return Item("report", language, tuple(zip(roles, sentences, strict=False)), fold, source)


def _sections(language: str) -> list[tuple[str, list[str]]]:
    sections = (SCRIPTS / f"{language}.txt").read_text("utf-8").split("\n# ")[1:]
    return [(head, lines) for head, *lines in (section.strip().split("\n") for section in sections)]


def _sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[a-zà-ú\d]{2}[.?!])\s+|(?<=。)", text) if part]


def _sentence(line: str) -> str:
    return re.sub(r"[«»]|\([^)]*\)", "", line).rstrip(" ;:.") + "."
