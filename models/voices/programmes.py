"""Reports and bulletins assembled from real voices, with the speaker of every 10 ms."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.signal import resample_poly

from appliance.timeline import RATE, Floats
from models.voices import corpus
from models.voices.beds import coloured
from models.voices.corpus import Person
from models.voices.station import aired, coded

HOP_SAMPLES = RATE // 100
T = TypeVar("T")


@dataclass(frozen=True)
class Programme:
    samples: Floats
    speakers: np.ndarray  # empty in a gap

    @property
    def changes(self) -> np.ndarray:
        """The frames at which the speaker changes."""
        spoken = np.flatnonzero(self.speakers != "")
        last = np.flatnonzero(self.speakers[spoken[1:]] != self.speakers[spoken[:-1]])
        return (spoken[last] + spoken[last + 1]) // 2


class Studio:
    """Puts together the voices and the recorded backgrounds of one part of the data."""

    def __init__(self, data: Path, part: str, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.people = corpus.people(data, part)
        self.regulars = [person for person in self.people if len(person.paths) >= 7]
        self.music, self.noise = ([*map(load, corpus.sounds(data, kind, part))] for kind in ("music", "noise"))
        self._unsaid: dict[str, list[Path]] = {}

    def report(self) -> Programme:
        """About 45 s: a voice-over, and quotes of 1 to 5 s cut in hard, mostly outdoors. Coded for broadcast."""
        reporter = self.pick(self.regulars)
        guests = self.some([person for person in self.people if person != reporter], self.rng.integers(1, 4))
        places = [self.pick([self.noise, self.noise, self.noise, []]) for _ in guests]
        behind, parts = self.pick([[], [], self.noise, self.music]), []
        while sum(len(samples) for _, samples in parts) < 40 * RATE:
            parts.append((reporter.id, self.over(self.clip(reporter)[: 10 * RATE], behind, 14, 24)))
            guest = self.rng.integers(len(guests))
            quote = self.excerpt(self.clip(guests[guest]), self.rng.uniform(1, 5))
            parts.append((guests[guest].id, self.over(quote, places[guest], 8, 20) * self.rng.uniform(0.7, 1.4)))
        programme = self.joined(parts)
        return Programme(coded(programme.samples), programme.speakers)

    def bulletin(self, stories: int) -> Programme:
        """An anchor who hands over to reporters, each with a guest. Half of the reports have a background."""
        anchor, *reporters = self.some(self.regulars, stories + 1)
        guests = self.some([person for person in self.people if person not in (anchor, *reporters)], stories)
        parts = []
        for reporter, guest in zip(reporters, guests, strict=True):
            behind = self.pick([[], [], self.noise, self.music])
            script = [(anchor, self.pick([[], [], [], self.music])), *[(reporter, behind)] * 2]
            for person, sounds in [*script, *[(guest, [])] * min(len(guest.paths), 2), (reporter, [])]:
                gap = self.rng.normal(0, 2e-4, self.rng.integers(40) * HOP_SAMPLES)
                parts += [(person.id, self.over(self.clip(person), sounds, 10, 14)), ("", gap)]
        return self.joined(parts)

    def two_way(self) -> Programme:
        """About a minute in which two people of one gender take turns, each from one recording. Processed for air."""
        first = self.pick(self.regulars)
        second = self.pick([other for other in self.regulars if other != first and other.gender == first.gender])
        sessions = [self.pick(person.sessions) for person in (first, second)]
        speech = [np.concatenate([load(path) for path in paths]) for paths in sessions]
        parts = []
        for turn in range(6):
            length = HOP_SAMPLES * self.pick([200, 400, 800, 1200, 1600])
            said, speech[turn % 2] = np.split(speech[turn % 2], [length])
            gap = self.rng.normal(0, 2e-4, self.rng.integers(40) * HOP_SAMPLES)
            parts += [((first, second)[turn % 2].id, said), ("", gap)]
        programme = self.joined([(id, samples) for id, samples in parts if len(samples)])
        return Programme(aired(programme.samples), programme.speakers)

    def montage(self) -> Programme:
        """Any voices at any speeds, cut together hard or with pauses; at times over one bed, or between silences."""
        parts, floor = [], self.pick([0, 1e-4, 1e-3])
        for person in self.some(self.people, 12):
            x = self.excerpt(self.clip(person), self.rng.uniform(1.5, 12))
            x = self.recoloured(resample_poly(x, 20, self.rng.integers(18, 25))) * self.rng.uniform(0.7, 1.4)
            x, gap = (
                x[: len(x) // HOP_SAMPLES * HOP_SAMPLES],
                np.zeros(self.pick([0, self.rng.integers(70)]) * HOP_SAMPLES),
            )
            if len(x) > RATE and self.rng.random() < 0.3:  # a pause in which the voice stays the same
                at = HOP_SAMPLES * (
                    50 + np.convolve(x.reshape(-1, HOP_SAMPLES).std(axis=1), np.ones(8), "same")[50:].argmin()
                )
                x = np.insert(x, at, np.zeros(self.rng.integers(20, 70) * HOP_SAMPLES))
            parts += [(person.id, x), ("", gap)]
        programme = self.joined(parts)
        samples = self.over(programme.samples, self.pick([[], [], [], self.music, self.noise]), 8, 22)
        return Programme((samples + self.rng.normal(0, floor, len(samples))).astype(np.float32), programme.speakers)

    def clip(self, person: Person) -> Floats:
        """None comes twice until all have come once."""
        if not self._unsaid.get(person.id):
            self._unsaid[person.id] = self.some(person.paths, len(person.paths))
        return load(self._unsaid[person.id].pop())

    def excerpt(self, samples: Floats, seconds: float) -> Floats:
        length = min(round(seconds * 100) * HOP_SAMPLES, len(samples))
        start = self.rng.integers(len(samples) - length + 1)
        return samples[start : start + length]

    def over(self, samples: Floats, sounds: list[Floats], low: float, high: float) -> Floats:
        """Speech over one of the sounds, if there are any, between `low` and `high` decibels down."""
        if not sounds:
            return samples
        sound = self.pick(sounds)
        bed = sound.take(np.arange(len(samples)) + self.rng.integers(len(sound)), mode="wrap")
        return samples + bed * 10 ** (-self.rng.uniform(low, high) / 20)

    def recoloured(self, samples: Floats) -> Floats:
        """As through another microphone."""
        return corpus.levelled(coloured(samples, 3, self.rng))

    def pick(self, options: list[T]) -> T:
        return options[self.rng.integers(len(options))]

    def some(self, options: list[T], count: int) -> list[T]:
        return [options[n] for n in self.rng.permutation(len(options))[:count]]

    def joined(self, parts: list[tuple[str, Floats]]) -> Programme:
        self._unsaid.clear()
        labels = np.repeat([id for id, _ in parts], [len(samples) // HOP_SAMPLES for _, samples in parts])
        return Programme(np.concatenate([samples for _, samples in parts], dtype=np.float32), labels)


load = functools.cache(corpus.load)
