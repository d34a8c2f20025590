"""Tallies of speech, and the odds that two of them are one voice (models/voices/fit_scoring.py).

A tally is a row of sums: the encoder's vector, the timbre, and three numbers, each weighted by seconds
of speech. The tally of two stretches together is the sum of their tallies.
"""

import functools
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from appliance import hub
from appliance.audio import encoder
from appliance.audio.timbre import unit
from appliance.errors import NewswatchError
from appliance.timeline import Floats

ENCODED, TIMBRE = slice(0, 128), slice(128, 192)
SECONDS, NOISE, FEMALE = 192, 193, 194
SIZE = 195
AMPLE = 30.0  # seconds, past which more of one recording says little more about the voice


class Measures(NamedTuple):
    """What the networks make of some stretches of speech, a row each."""

    encoded: Floats
    timbres: Floats
    seconds: Floats
    noise: Floats  # from 0 for clean speech to 1 for none


class Scoring(NamedTuple):
    """Affine maps have their offset as the last row."""

    encoded: Floats  # these two play down what varies within a voice
    timbre: Floats
    female: Floats  # log odds, from both raw vectors
    crowd: Floats  # unit vectors of the training voices
    weights: Floats  # of the terms

    @property
    def mark(self) -> int:
        """Tells apart tallies that were made with different models."""
        return zlib.crc32(self.encoded.tobytes() + self.timbre.tobytes()) % 2**16


def tallies(measures: Measures, model: Scoring) -> Floats:
    if measures.encoded.shape[1] != len(model.encoded) - 1:
        raise NewswatchError(f"the scoring.npz in {encoder.site_folder()} was fitted to another voice model")
    female = _mapped(np.hstack([measures.encoded, measures.timbres]), model.female).clip(-6, 6)
    vectors = unit(_mapped(measures.encoded, model.encoded)), unit(_mapped(measures.timbres, model.timbre))
    rows = np.column_stack([*vectors, np.ones_like(female), measures.noise, female])
    return (rows * measures.seconds[:, None]).astype(np.float32)


def odds(these: Floats, those: Floats) -> Floats:
    """By [these, those]: the log of how much likelier two such tallies are from one voice than from two."""
    return np.tensordot(scoring().weights, terms(these, those, scoring().crowd), 1)


def terms(these: Floats, those: Floats, crowd: Floats) -> Floats:
    """By [term, these, those].

    Short or noisy speech is less like the rest of its voice, so less is asked of it. More is asked of
    a common kind of voice.
    """
    (this, this_timbre), (that, that_timbre) = ((unit(x[:, ENCODED]), unit(x[:, TIMBRE])) for x in (these, those))
    encoded, timbre = this @ that.T, this_timbre @ that_timbre.T
    (this_doubt, this_noise), (that_doubt, that_noise) = _conditions(these[:, None]), _conditions(those)
    doubt, noise = this_doubt + that_doubt, this_noise + that_noise
    conditions = [np.ones_like(doubt), doubt, this_doubt * that_doubt, noise, np.abs(this_noise - that_noise)]
    common = _commonness(this, crowd)
    commonness = common[:, None] + (common if those is these else _commonness(that, crowd))
    return np.stack([encoded, timbre, encoded * doubt, timbre * doubt, commonness, *conditions])


def scoring() -> Scoring:
    return _read((encoder.site_folder() or hub.SHIPPED / "voices") / "scoring.npz")


@functools.cache
def _read(path: Path) -> Scoring:
    try:
        with np.load(path) as saved:
            return Scoring(*(saved[name] for name in Scoring._fields))
    except (OSError, ValueError, KeyError) as error:
        raise NewswatchError(f"cannot read {path}, which models/voices/fit_scoring.py writes: {error}") from error


def _conditions(tallies: Floats) -> tuple[np.ndarray, np.ndarray]:
    seconds = np.maximum(tallies[..., SECONDS], 1e-3)
    return seconds.clip(0.5, AMPLE) ** -0.5, tallies[..., NOISE] / seconds


def _commonness(vectors: Floats, crowd: Floats) -> Floats:
    return np.partition(vectors @ crowd.T, -10)[:, -10:].mean(axis=1)


def _mapped(rows: Floats, matrix: Floats) -> Floats:
    return rows @ matrix[:-1] + matrix[-1]
