"""What every kind of subtitle is decoded to."""

import numpy as np
from msgspec import Struct


class Display(Struct, frozen=True):
    """What is shown from `start` on: lines, an image of them, or nothing."""

    start: int
    lines: tuple[str, ...] = ()
    end: int | None = None  # at the latest; the next display ends it too
    image: np.ndarray | None = None
