"""PP-OCR: one network finds the lines in an image, and another spells a line."""

import threading
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from appliance import hub
from appliance.audio.networks import session
from appliance.errors import NewswatchError
from appliance.native.mlp import Linear
from appliance.screen import grid
from appliance.screen.grid import Box

MODEL = "ppocr"
STEP_PIXELS = 8  # the recogniser gives a character, or none, for each
WIDEST_PIXELS = 2400
SPACE_BONUS = 1.5  # over no character at all, in log odds: spaces are the first to go in a squeezed line
SURE_OF_TEXT = 0.6
SURE_OF_LATIN = 18  # a score that no Latin character gets in the place of any other
NOTHING, SPACE = 0, 1
RETRY_S = 300  # after a failed download, which holds up a core


class Letter(Struct, frozen=True, array_like=True):
    text: str
    place: float  # along its line: a share of the image's width, until the caller says otherwise
    confidence: float


class _Networks(NamedTuple):
    detector: Any
    stages: list[Any]  # of the recogniser
    layers: dict[str, Linear]
    characters: list[str]


class _Model:
    def __init__(self) -> None:
        self._networks: _Networks | None = None
        self._failure: tuple[str, float] | None = None  # and when
        self._lock = threading.Lock()

    def loaded(self) -> _Networks:
        with self._lock:
            self._networks = self._networks or self._load()
            return self._networks

    def _load(self) -> _Networks:
        if self._failure and monotonic() < self._failure[1] + RETRY_S:
            raise NewswatchError(self._failure[0])
        try:
            folder = hub.prepared(MODEL)
        except NewswatchError as error:
            self._failure = str(error), monotonic()
            raise
        stages = [session(folder / f"stage{number}.onnx") for number in range(len(list(folder.glob("stage*.onnx"))))]
        layers = {name: Linear(packed) for name, packed in hub.arrays(folder).items()}
        characters = (folder / "characters.txt").read_text("utf-8").split("\n")
        return _Networks(session(folder / "detector.onnx"), stages, layers, characters)


_model = _Model()


def find_lines(image: np.ndarray, height: int, width: int) -> list[Box]:
    """The core of each line, in the image's pixels. It is searched at the size given."""
    padded = np.pad(grid.resize(image, height, width), ((0, -height % 32), (0, -width % 32)), "edge")
    (chances,) = _model.loaded().detector.run(None, {"x": np.repeat(_centred(padded)[None, None], 3, axis=1)})
    chances = chances[0, 0, :height, :width]
    boxes = grid.regions(grid.runs(chances > 0.3))
    found = [box for box in boxes if 3 <= box.height < box.width and chances[box.slices].mean() > SURE_OF_TEXT]
    return [box.scaled(len(image) / height, image.shape[1] / width) for box in found]


def spell(image: np.ndarray, height: int, width: int) -> list[Letter]:
    """The letters of one line, which is stretched or squeezed to a size. Its cost is its area."""
    _, stages, layers, characters = _model.loaded()
    steps = min(max(width, 4 * STEP_PIXELS), WIDEST_PIXELS) // STEP_PIXELS
    x = np.repeat(_centred(grid.resize(image, height, steps * STEP_PIXELS))[None, :, :, None], 3, axis=3)
    for number, stage in enumerate(stages[:-1]):
        (x,) = stage.run(None, {"input": x})
        rows = x.reshape(-1, x.shape[-1])
        mixed = layers[f"narrow{number}"](layers[f"widen{number}"](rows, "gelu"))
        if mixed.shape == rows.shape:
            mixed += rows
        x = mixed.reshape(*x.shape[:-1], -1)
    rows = stages[-1].run(None, {"input": x.mean(axis=1, keepdims=True)})[0][0]
    scores = layers["latin"](rows)
    best, confidences = _choose(scores)
    if (is_unsure := scores.max(axis=1) < SURE_OF_LATIN).any():
        best[is_unsure], confidences[is_unsure] = _choose(layers["head"](rows[is_unsure]))
    places = np.flatnonzero((best != NOTHING) & (np.diff(best, prepend=NOTHING) != 0)).tolist()
    return [Letter(characters[best[place]], (place + 0.5) / steps, float(confidences[place])) for place in places]


def _choose(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's character, and its chance."""
    scores[:, SPACE] += SPACE_BONUS * (scores.argmax(axis=1) == NOTHING)
    return scores.argmax(axis=1), 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)


def _centred(image: np.ndarray) -> np.ndarray:
    return image.astype(np.float32) / 127.5 - 1
