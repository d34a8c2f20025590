"""Where someone may be speaking, by Silero's detector. It errs towards speech: sound classes confirm it later."""

import functools
from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.lib.stride_tricks import sliding_window_view

from appliance import hub
from appliance.audio import networks
from appliance.audio.features import HOP_SAMPLES
from appliance.audio.runs import runs
from appliance.timeline import Floats

FRAME, CONTEXT = 512, 64  # samples that the detector scores at a time, and that it sees before them
BLOCK = 60 * FRAME  # also a whole number of feature frames
LOUDNESS, MOST_GAIN = 0.15, 300.0  # the detector misses faint speech, so the loudest frame nearby is brought to this
BEHIND, AHEAD = 20, 4  # frames that are nearby
SURE, POSSIBLE = 0.4, 0.2  # a voiced run stays over the second chance, and somewhere passes the first
SHORTEST_FRAMES = 9  # of features


class DetectorState(Struct, frozen=True):
    cells: np.ndarray = field(default_factory=lambda: np.zeros((2, 1, 1, 128), np.float32))
    levels: np.ndarray = field(default_factory=lambda: np.zeros(BEHIND, np.float32))


def chances(memory: DetectorState, samples: Floats) -> tuple[DetectorState, Floats]:
    """The chance of speech in each 10 ms of a block, which comes with CONTEXT samples before it."""
    frames = sliding_window_view(samples, CONTEXT + FRAME)[::FRAME]
    levels = np.concatenate([memory.levels, np.sqrt(np.einsum("ij,ij->i", frames, frames) / frames.shape[1])])
    peaks = sliding_window_view(np.pad(levels, (0, AHEAD)), BEHIND + 1 + AHEAD).max(axis=1, keepdims=True)
    gains = LOUDNESS / np.maximum(peaks, LOUDNESS / MOST_GAIN)
    inputs = {"frames": frames * gains, "h": memory.cells[0], "c": memory.cells[1]}
    scores, *cells = _detector().run(["chances", "hn", "cn"], inputs)
    return DetectorState(np.stack(cells), levels[-BEHIND:]), scores.ravel()[
        np.arange(HOP_SAMPLES // 2, BLOCK, HOP_SAMPLES) // FRAME
    ]


def voiced(chances: Floats) -> list[tuple[int, int]]:
    """The runs of frames that may hold speech."""
    found = runs(chances > POSSIBLE)
    return [
        (first, last) for first, last in found if last - first >= SHORTEST_FRAMES and chances[first:last].max() > SURE
    ]


@functools.cache
def _detector() -> Any:
    return networks.session(hub.prepared("silero") / "silero.onnx")
