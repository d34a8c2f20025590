"""Speaker scoring: the log-likelihood ratio that two sets of speech are one voice (models/voices/fit_scoring.py).

Speech is kept as a row of statistics: the two embeddings and three numbers, each weighted by seconds of speech.
The row of two stretches together is the sum of their rows.
"""

import functools
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from appliance import hub
from appliance.audio.embeddings import Embeddings, site_folder
from appliance.audio.timbre import unit
from appliance.errors import NewswatchError
from appliance.timeline import Floats

ENCODED, TIMBRE = slice(0, 128), slice(128, 192)
SECONDS, NOISE, FEMALE = 192, 193, 194
SIZE = 195
AMPLE_SECONDS = 30.0  # more of one recording says little more about the voice
NEAREST_IN_COHORT = 10


class Scoring(NamedTuple):
    """Affine maps have their offset as the last row."""

    encoded: Floats  # these two play down what varies within a voice
    timbre: Floats
    female: Floats  # log odds, from both raw embeddings
    crowd: Floats  # the cohort: unit vectors of the training voices
    weights: Floats  # of the terms: a row for any two sessions, and a row for one session

    @property
    def mark(self) -> int:
        """Tells apart statistics that were made with different models."""
        return zlib.crc32(self.encoded.tobytes() + self.timbre.tobytes()) % 2**16


def statistics(embeddings: Embeddings, model: Scoring) -> Floats:
    if embeddings.encoded.shape[1] != len(model.encoded) - 1:
        raise NewswatchError(f"the scoring.npz in {site_folder()} was fitted to another voice model")
    female = _mapped(np.hstack([embeddings.encoded, embeddings.timbres]), model.female).clip(-6, 6)
    encoded = unit(_mapped(embeddings.encoded, model.encoded))
    timbres = unit(_mapped(embeddings.timbres, model.timbre))
    rows = np.column_stack([encoded, timbres, np.ones_like(female), embeddings.noise, female])
    return (rows * embeddings.seconds[:, None]).astype(np.float32)


def odds(these: Floats, those: Floats) -> Floats:
    """By [these, those]: one voice, wherever it was recorded, against two voices."""
    return session_odds(these, those)[0]


def session_odds(these: Floats, those: Floats) -> tuple[Floats, Floats]:
    """`odds`, and the same for one voice in one session: at the same microphone, in the same room."""
    ratios = np.tensordot(np.atleast_2d(load().weights), terms(these, those, load().crowd), 1)
    return ratios[0], ratios[-1]  # a site's file may have the first row alone


def terms(these: Floats, those: Floats, cohort: Floats) -> Floats:
    """By [term, these, those].

    Short or noisy speech is less like the rest of its voice, so less is asked of it. More is asked of
    a common kind of voice.
    """
    this, that = unit(these[:, ENCODED]), unit(those[:, ENCODED])
    encoded = this @ that.T
    timbre = unit(these[:, TIMBRE]) @ unit(those[:, TIMBRE]).T
    this_doubt, this_noise = _conditions(these[:, None])
    that_doubt, that_noise = _conditions(those)
    doubt, noise = this_doubt + that_doubt, this_noise + that_noise
    conditions = [np.ones_like(doubt), doubt, this_doubt * that_doubt, noise, np.abs(this_noise - that_noise)]
    common = _commonness(this, cohort)
    commonness = common[:, None] + (common if those is these else _commonness(that, cohort))
    return np.stack([encoded, timbre, encoded * doubt, timbre * doubt, commonness, *conditions])


def load() -> Scoring:
    return _read((site_folder() or hub.SHIPPED / "voices") / "scoring.npz")


@functools.cache
def _read(path: Path) -> Scoring:
    try:
        with np.load(path) as saved:
            return Scoring(*(saved[name] for name in Scoring._fields))
    except (OSError, ValueError, KeyError) as error:
        raise NewswatchError(f"cannot read {path}, which models/voices/fit_scoring.py writes: {error}") from error


def _conditions(stats: Floats) -> tuple[np.ndarray, np.ndarray]:
    seconds = np.maximum(stats[..., SECONDS], 1e-3)
    return seconds.clip(0.5, AMPLE_SECONDS) ** -0.5, stats[..., NOISE] / seconds


def _commonness(vectors: Floats, cohort: Floats) -> Floats:
    return np.partition(vectors @ cohort.T, -NEAREST_IN_COHORT)[:, -NEAREST_IN_COHORT:].mean(axis=1)


def _mapped(rows: Floats, matrix: Floats) -> Floats:
    return rows @ matrix[:-1] + matrix[-1]
