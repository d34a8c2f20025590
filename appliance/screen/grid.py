"""The picture as a grid of cells that count its vertical strokes. It is all that is needed to see where text may be."""

import functools
import threading
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

ROWS, COLUMNS = 72, 120
CELL_HEIGHT, CELL_WIDTH = 3, 8  # in samples; a cell's row of edges is one byte
HEIGHT, WIDTH = ROWS * CELL_HEIGHT, COLUMNS * CELL_WIDTH
CONTRAST = 44  # of an edge, in levels of luma
WORD_CELLS = 7
WORD_EDGES = 9  # of each sign in a word's cells: two strokes
LINE_CELLS = 15
LINE_EDGES = 33  # of each sign in so many cells, somewhere along any line of text
TALLEST_LINE_CELLS = 8
NEIGHBOUR_CELLS = 5


class Box(NamedTuple):
    """In cells, unless it is said to be in pixels."""

    top: float
    bottom: float
    left: float
    right: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        top, bottom, left, right = (max(round(edge), 0) for edge in self)
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))

    def grown(self, rows: float, columns: float) -> "Box":
        return Box(self.top - rows, self.bottom + rows, self.left - columns, self.right + columns)

    def scaled(self, rows: float, columns: float) -> "Box":
        return Box(self.top * rows, self.bottom * rows, self.left * columns, self.right * columns)

    def moved(self, rows: float, columns: float) -> "Box":
        return Box(self.top + rows, self.bottom + rows, self.left + columns, self.right + columns)

    def meet(self, other: "Box") -> "Box":
        """What both cover. Its height or width is negative where they are apart."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, min(self.bottom, other.bottom), left, min(self.right, other.right))

    def union(self, other: "Box") -> "Box":
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Box(top, max(self.bottom, other.bottom), left, max(self.right, other.right))

    def touches(self, other: "Box") -> bool:
        shared = self.meet(other)
        return shared.height > 0 and shared.width > 0


SCREEN = Box(0, ROWS, 0, COLUMNS)


def is_low(box: Box) -> bool:
    return box.bottom > 0.55 * ROWS


def is_at_edge(box: Box) -> bool:
    """Whether it is where straps are: the middle of a picture is its subject's."""
    return is_low(box) or box.top < 0.25 * ROWS


def edges(luma: np.ndarray) -> np.ndarray:
    """Where the picture turns lighter, and where darker, from left to right: bits as [2, HEIGHT, COLUMNS]."""
    one_field = (np.arange(HEIGHT) + 0.5) * len(luma) / HEIGHT // 2 * 2
    rows = resize(luma[one_field.astype(int)], HEIGHT, WIDTH).astype(np.int16).ravel()
    steps = np.zeros((HEIGHT, WIDTH), np.int16)
    np.subtract(rows[2:], rows[:-2], out=steps.ravel()[1:-1])
    steps[:, [0, -1]] = 0
    return np.stack([np.packbits(steps > CONTRAST, axis=1), np.packbits(steps < -CONTRAST, axis=1)])


def counts(bits: np.ndarray) -> np.ndarray:
    """How many edges of each sign each cell has."""
    rows = np.bitwise_count(bits)
    return (rows[:, 0::3] + rows[:, 1::3] + rows[:, 2::3]).astype(np.int16)


def total(bits: np.ndarray) -> np.ndarray:
    lighter, darker = counts(bits)
    return lighter + darker


def along(cells: np.ndarray, length: int) -> np.ndarray:
    """Sums over an odd number of cells of a row, around each."""
    width = cells.shape[-1]
    padded = np.zeros((*cells.shape[:-1], width + length), np.int16)
    padded[..., length // 2 : length // 2 + width] = cells
    flat, sums = padded.ravel(), padded.copy()
    for step in range(1, length):  # several times faster than a cumulative sum
        sums.ravel()[:-step] += flat[step:]
    return sums[..., :width]


def lettering(strokes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells that may hold text, and those among them that are as dense as only a line of text or a texture is.

    A line has calm above and below it, which foliage and crowds have not.
    """
    word = along(strokes, WORD_CELLS).min(axis=0)
    line = along(strokes, LINE_CELLS).min(axis=0)
    reach = TALLEST_LINE_CELLS
    padded = np.zeros((ROWS + 2 * reach, COLUMNS), np.int16)
    padded[reach:-reach] = line
    calmest = np.minimum.reduce([padded[row : row + ROWS + reach + 1] for row in range(reach)])
    stands_out = 3 * np.maximum(calmest[:ROWS], calmest[reach + 1 :]) < line
    possible = word >= WORD_EDGES
    return possible, possible & stands_out & (line >= LINE_EDGES)


def runs(mask: np.ndarray) -> list[tuple[int, int, int]]:
    """The row, start and end of each run of true values."""
    padded = np.zeros((len(mask), mask.shape[1] + 2), bool)
    padded[:, 1:-1] = mask
    rows, columns = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), mask.shape[1] + 1)
    return list(zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True))


def regions(found: list[tuple[int, int, int]]) -> list[Box]:
    """The bounds of each group of runs that touch."""
    closed: list[Box] = []
    growing: list[Box] = []
    for row, start, end in found:
        box, others = Box(row, row + 1, start, end), []
        for other in growing:
            if other.bottom < row:
                closed.append(other)
            elif other.left < end and start < other.right:
                box = box.union(other)
            else:
                others.append(other)
        growing = [*others, box]
    return closed + growing


def lines(possible: np.ndarray, seeds: np.ndarray) -> list[Box]:
    """The whole of each line, or stack of lines, that has a seed in it."""
    if not seeds.any():
        return []
    bridged = along(possible, 5) > 0
    has_seed = np.any(seeds, axis=1, keepdims=True)
    return regions([run for run in runs(bridged & has_seed) if seeds[run[0], run[1] : run[2]].any()])


def with_short_lines(boxes: list[Box], possible: np.ndarray, seeds: np.ndarray, new: np.ndarray) -> list[Box]:
    """Those lines, and new ones just above or below a low one that are too short for a seed, as a role may be."""
    if not (low := list(filter(is_low, boxes))):
        return boxes
    near = np.zeros_like(seeds)
    for box in low:
        near[box.grown(NEIGHBOUR_CELLS, 0).slices] = True
    return lines(possible, seeds | (near & (along(new, 3) == 3)))


def pixels(luma: np.ndarray, box: Box) -> np.ndarray:
    return luma[box.scaled(len(luma) / ROWS, luma.shape[1] / COLUMNS).slices]


def plainness(image: np.ndarray) -> float:
    """The share of an image that has one shade, as the plate behind a strap has."""
    return commonest(image[::2, ::2])[1]


def commonest(image: np.ndarray) -> tuple[int, float]:
    """That shade, and its share."""
    shades = np.convolve(np.bincount(image.ravel() >> 3, minlength=32), [1, 1, 1], "same")
    return 8 * int(shades.argmax()) + 4, float(shades.max() / max(image.size, 1))


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), "gray")
    scaler = _scaler(threading.get_ident(), image.shape, height, width)
    return scaler.reformat(frame, width, height, interpolation="BILINEAR", threads=1).to_ndarray()


@functools.lru_cache(32)
def _scaler(*use: object) -> VideoReformatter:
    """Setting one up costs more than using it, and threads cannot share it."""
    return VideoReformatter()
