"""Runs of like frames."""

import numpy as np


def runs(marks: np.ndarray) -> list[tuple[int, int]]:
    """Where each run of true values starts and ends."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def bridged(marks: np.ndarray, gap: int) -> np.ndarray:
    """The marks with every inner gap of at most `gap` frames filled."""
    filled = marks.copy()
    for start, end in runs(~marks):
        if start > 0 and end < len(marks) and end - start <= gap:
            filled[start:end] = True
    return filled
