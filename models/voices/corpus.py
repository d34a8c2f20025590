"""The voices of a data folder, split by speaker into those to train on, to tune on and to test on.

The scripts here make timbre.npz, mask.npz, changes.npz and scoring.npz, in that order, from the corpora's own speaker
and gender labels. Half of the ESC-10 clips and of librosa's examples serve as backgrounds.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from appliance.timeline import RATE, Floats

TRAINING = ("cv6-en", "cv6-es", "cv6-ja", "fleurs-en", "fleurs-es", "fleurs-pt", "librispeech-gender")
BULLETINS = ("librispeech-clean", "librispeech-other")
TESTED = 17  # speakers of the bulletin sets: as many as one of the scorer's bulletins needs


@dataclass(frozen=True)
class Person:
    id: str
    gender: str  # "f", "m" or unknown
    paths: list[Path]

    @property
    def sessions(self) -> list[list[Path]]:
        """The clips, grouped by sitting. LibriSpeech names them reader-chapter-number; other sets do not tell."""
        chapters = defaultdict(list)
        for path in self.paths:
            chapters[path.name.rsplit("-", 1)[0] if "librispeech" in path.parent.name else path.name].append(path)
        return list(chapters.values())


def people(data: Path, part: str) -> list[Person]:
    """The speakers of "train", "tune" or "test". A clip with no speaker id counts as a speaker of its own."""
    sets: dict[str, dict[str, Person]] = defaultdict(dict)
    for row in rows(data, "speech"):
        id = row["speaker"] or row["path"]
        sets[row["set"]].setdefault(id, Person(id, row["gender"], [])).paths.append(data / "audio" / row["path"])
    readers = sorted((person for name in BULLETINS for person in sets[name].values()), key=lambda person: person.id)
    readers = [readers[n] for n in np.random.default_rng(0).permutation(len(readers))]
    return {
        "train": [person for name in TRAINING for person in sets[name].values()],
        "tune": [*readers[TESTED:], *sets["cv6-pt"].values()],
        "test": readers[:TESTED],
    }[part]


def rows(data: Path, kind: str) -> list[dict[str, str]]:
    with (data / "audio/manifest.tsv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["kind"] == kind]


def load(path: Path) -> Floats:
    """A clip without the silence at its ends, at -26 dB, in whole 10 ms."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as media:
        x = np.concatenate([f.to_ndarray()[0] for frame in media.decode(audio=0) for f in resampler.resample(frame)])
    frames = x[: len(x) // 160 * 160].reshape(-1, 160)
    loud = np.flatnonzero(frames.std(axis=1) > frames.std(axis=1).max() / 20)
    return levelled(frames[max(loud[0] - 5, 0) : loud[-1] + 8].ravel())


def levelled(x: np.ndarray) -> Floats:
    return (x * 0.05 / (x.std() + 1e-9)).astype(np.float32)


def sounds(data: Path, kind: str, part: str) -> list[Path]:
    """Recorded "music" or "noise": every other file is for testing only."""
    return [data / "audio" / row["path"] for row in rows(data, kind)][part == "test" :: 2]
