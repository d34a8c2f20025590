"""Following a ticker's crawl from look to look, so that each part of it is cut out once."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from appliance.screen import grid
from appliance.screen.grid import CELL_HEIGHT, CELL_WIDTH, COLUMNS, ROWS, WIDTH, Box

NARROWEST_CELLS = 24
SLOWEST_SHIFT = 6  # in samples, between two looks
FEWEST_MATCHES = 9  # cells
OVERLAP_HEIGHTS = 3.5  # of one strip with the next, so that some letters are whole in both


class Band(Struct, frozen=True):
    """Some rows of a picture, from side to side."""

    time: int
    top: int
    bottom: int
    pixels: np.ndarray

    @classmethod
    def of(cls, luma: np.ndarray, time: int, box: Box) -> "Band":
        top, bottom = max(int(box.top) - 2, 0), min(int(box.bottom) + 2, ROWS)
        return cls(time, top, bottom, grid.pixels(luma, Box(top, bottom, 0, COLUMNS)).copy())

    def around(self, box: Box) -> "Band":
        """The rows of it that `of` would have taken for a box."""
        top, bottom = max(int(box.top) - 2, self.top), min(int(box.bottom) + 2, self.bottom)
        scale = len(self.pixels) / (self.bottom - self.top)
        return Band(
            self.time, top, bottom, self.pixels[round((top - self.top) * scale) :][: round((bottom - top) * scale)]
        )

    def between(self, left: float, right: float) -> np.ndarray:
        """Its pixels between two samples of the grid."""
        scale = self.pixels.shape[1] / WIDTH
        return self.pixels[:, round(left * scale) : round(right * scale)].copy()


class Strip(Struct, frozen=True):
    """A length of a crawl. Places along it are in samples of the grid, from where it was first seen."""

    crawl: int  # its row, which tells it from any other on screen
    time: int
    left: int
    right: int
    pixels: np.ndarray | None  # None if the crawl has turned out to be none
    speed: float  # samples a millisecond
    is_last: bool


class Crawl(Struct, frozen=True):
    box: Box  # the window that it moves through, as far as that has been seen
    band: Band  # the latest look
    travelled: int = 0  # by then
    sent: int | None = None  # how far it has been cut out
    speed: float = 0
    moves: int = 0

    def keeps_pace(self, shift: int, time: int) -> bool:
        """A crawl moves evenly, unlike a strap that slides in."""
        return not self.speed or 0.7 < shift / (self.speed * max(time - self.band.time, 1)) < 1.4


def motion(before: np.ndarray, now: np.ndarray, box: Box, fixed: np.ndarray) -> tuple[int, Box] | None:
    """How far the edges in a box's rows have moved to the left, and through which window, if they have as one."""
    rows = slice(int(box.top) * CELL_HEIGHT, int(box.bottom) * CELL_HEIGHT)
    moving = np.where(fixed[box.slices[0]].any(axis=0), 0, 255).astype(np.uint8)
    old, new = (np.unpackbits(bits[:, rows] & moving, axis=2) for bits in (before, now))
    spectra = [np.fft.rfft((bits[0] - bits[1].astype(np.float32))[::2], 2 * WIDTH) for bits in (old, new)]
    likeness = np.fft.irfft((spectra[0] * spectra[1].conj()).sum(axis=0))[:WIDTH]
    shift = SLOWEST_SHIFT + int(likeness[SLOWEST_SHIFT:].argmax())
    expected = np.zeros_like(old)
    expected[..., :-shift] = old[..., shift:]
    present, matched = (bits.sum(axis=(0, 1)).reshape(COLUMNS, -1).sum(axis=1) for bits in (new, new & expected))
    agrees = (present >= 4) & (matched >= 0.6 * present)
    columns = np.flatnonzero(agrees & (grid.along(agrees, 5) >= 3))
    if len(columns) < FEWEST_MATCHES:
        return None
    first, last = int(columns[0]), int(columns[-1]) + 1
    if matched[first:last].sum() < 0.6 * present[first:last].sum():
        return None
    return shift, Box(box.top, box.bottom, first, min(last + shift / CELL_WIDTH, COLUMNS))


def is_pan(before: np.ndarray, now: np.ndarray, box: Box, shift: int) -> bool:
    """Whether the rest of the picture has moved in the same way."""
    outside = np.ones(grid.HEIGHT, bool)
    outside[int(box.top) * CELL_HEIGHT : int(box.bottom) * CELL_HEIGHT] = False
    old, new = (np.unpackbits(bits[:, outside][:, ::2], axis=2) for bits in (before, now))
    moved = new[..., :-shift] & ~old[..., :-shift]
    return bool(np.count_nonzero(moved & old[..., shift:]) > 0.4 * np.count_nonzero(moved) + 100)


def advance(crawl: Crawl, shift: int, window: Box, luma: np.ndarray, time: int) -> tuple[Crawl, list[Strip]]:
    """The look before is cut out only if some of what it showed has now left the window unread."""
    crawl = replace(crawl, box=crawl.box.union(window), speed=shift / max(time - crawl.band.time, 1))
    travelled = crawl.travelled + shift
    strips = [cut(crawl)] if _resumes(crawl) < travelled + crawl.box.left * CELL_WIDTH else []
    sent = strips[0].right if strips else crawl.sent
    return replace(
        crawl, band=Band.of(luma, time, crawl.box), travelled=travelled, sent=sent, moves=crawl.moves + 1
    ), strips


def cut(crawl: Crawl, is_last: bool = False) -> Strip:
    left, right = _resumes(crawl), crawl.travelled + round(crawl.box.right * CELL_WIDTH)
    pixels = crawl.band.between(left - crawl.travelled, right - crawl.travelled)
    is_false = is_last and crawl.moves < 2  # as when a strap gives way to another that shares a word with it
    return Strip(int(crawl.box.top), crawl.band.time, left, right, None if is_false else pixels, crawl.speed, is_last)


def _resumes(crawl: Crawl) -> int:
    """Where the next strip begins."""
    edge = crawl.travelled + round(crawl.box.left * CELL_WIDTH)
    if crawl.sent is None:
        return max(edge - CELL_WIDTH, 0)
    return max(crawl.sent - round(OVERLAP_HEIGHTS * (crawl.box.height + 0.5) * CELL_WIDTH), edge)
