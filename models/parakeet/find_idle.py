"""Finds the units of Parakeet's feed-forward layers that never fire, which the conversion then leaves out.

usage: python -m models.parakeet.find_idle DATA DOWNLOADS

DOWNLOADS holds the model as published. It listens to Common Voice, FLEURS and LibriSpeech (CC0 and CC BY 4.0), clean
and over synthetic sound, and needs no transcripts. Portuguese is left out, as a check on other languages.
"""

import random
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from appliance import hub
from appliance.speech.parakeet import conversion, encoder
from models import recordings
from models.voices.beds import beds

HEARD = ("cv6-en", "cv6-es", "cv6-ja", "fleurs-en", "fleurs-es", "librispeech-gender")
UNHEARD = ("fleurs-pt",)
CLIPS = 12  # of each set
# Root mean square. Hardly any unit lies between a tenth of this and three times this, and eight bits round it to zero.
IDLE = 0.003


def clips(data: Path, sets: tuple[str, ...]) -> list[np.ndarray]:
    rng, sounds = random.Random(0), beds(20, np.random.default_rng(0))
    rows = [row for row in recordings.rows(data, "speech") if float(row["seconds"]) < 18]
    clean = [recordings.load(row["path"]) for name in sets for row in [r for r in rows if r["set"] == name][:CLIPS]]
    return [(x + rng.choice([0, 0, 0.3, 0.8]) * recordings.bed(sounds, len(x), rng)).astype(np.float32) for x in clean]


def levels(weights: encoder.Weights, sounds: list[np.ndarray]) -> np.ndarray:
    """The root mean square of each unit, by [block, half, unit]."""
    powers = []

    class Metered(encoder.Linear):
        def __call__(self, x, activation="none", residual=None):
            y = super().__call__(x, activation, residual)
            if activation == "silu":
                powers.append(np.square(y).mean(axis=0))
            return y

    with mock.patch.object(encoder, "Linear", Metered):
        for sound in sounds:
            encoder.encode(weights, [sound])
    return np.sqrt(np.reshape(powers, (len(sounds), encoder.LAYERS, 2, -1)).mean(axis=0))


def main(data: Path, downloads: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        conversion.convert(downloads, Path(folder), idle=np.zeros((encoder.LAYERS, 2, 4 * encoder.SIZE), bool))
        heard, unheard = (levels(hub.arrays(Path(folder)), clips(data, sets)) for sets in (HEARD, UNHEARD))
    idle = heard < IDLE
    np.save(Path(__file__).with_name("idle.npy"), np.packbits(idle, axis=-1))
    print(f"{idle.mean():.1%} are idle. In Portuguese the most active of them is at {unheard[idle].max():.3f},")
    print(f"and the median of the others is at {np.median(unheard[~idle]):.3f}. Now raise `layout` in the manifest.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
