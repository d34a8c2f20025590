"""The recogniser's own errors, for synthetic programmes to repeat.

usage: python -m models.boundaries.mishearings DATA

It hears the Common Voice (CC0) and FLEURS (CC BY 4.0) recordings of DATA in noise, and writes mishearings.tsv.
"""

import functools
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import soundfile

from appliance import batch
from appliance.job import Job
from appliance.timeline import Timeline
from models import recordings

TABLE = Path(__file__).with_suffix(".tsv")  # language, the words said, the words heard
LANGUAGES = {"pt": "pt", "en": "en", "es": "es", "gl": "es"}  # whose errors each is given
NOISE_GAIN = 1.4  # 3 dB over the speech, so that ten minutes of it give errors enough
MOST_WORDS = 3  # on each side of one error


def garbled(words: Sequence[str], language: str, rate: float, rng: random.Random) -> list[str]:
    """A word that was misheard in the recordings is misheard so again. Any other gets another word's error."""
    known, every = _errors(LANGUAGES[language])
    heard = []
    for word in words:
        is_wrong = rng.random() < rate
        heard += rng.choice(known.get(recordings.plain(word), every)).split() if is_wrong else [word]
    return heard


@functools.cache
def _errors(language: str) -> tuple[dict[str, list[str]], list[str]]:
    known = defaultdict(list)
    for line in TABLE.read_text("utf-8").splitlines():
        own, said, heard = line.split("\t")
        if own == language:
            known[said].append(heard)
    return dict(known), [heard for errors in known.values() for heard in errors]


def differences(said: str, heard: str) -> Iterator[tuple[str, str]]:
    one, other = recordings.plain(said).split(), recordings.plain(heard).split()
    for change, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if change != "equal" and max(b - a, d - c) <= MOST_WORDS:
            yield " ".join(one[a:b]), " ".join(other[c:d])


def hear(data: Path, language: str, folder: Path) -> Iterator[tuple[str, str]]:
    rows = [row for row in recordings.rows(data, "speech") if row["set"] in (f"cv6-{language}", f"fleurs-{language}")]
    noises, rng = [recordings.load(row["path"]) for row in recordings.rows(data, "noise")], random.Random(0)
    texts = {folder / f"{n}.wav": row["text"] for n, row in enumerate(rows)}
    for path, row in zip(texts, rows, strict=True):
        speech = np.pad(recordings.load(row["path"]), recordings.RATE // 4)
        noise = recordings.bed(noises, len(speech), rng) * NOISE_GAIN
        soundfile.write(path, np.clip(speech + noise, -1, 1), recordings.RATE)
    for path, heard in batch.run(texts, Job((language,)), threads=1, words_only=True):
        assert isinstance(heard, Timeline)
        yield from differences(texts[path], " ".join(word.text for turn in heard.turns for word in turn.words))


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = [(code, *error) for code in set(LANGUAGES.values()) for error in hear(data, code, Path(folder))]
    TABLE.write_text("".join("\t".join(row) + "\n" for row in sorted(found)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
