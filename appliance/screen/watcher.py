"""Finding what has changed in the picture and come to rest, so that it is read once.

No network runs here. A cell's edges are remembered when it is cut out, and it is `known` for as long as it keeps them.
"""

import numpy as np
from msgspec import Struct

from appliance.screen import crawls, grid
from appliance.screen.crawls import Band, Crawl, Strip
from appliance.screen.grid import CELL_HEIGHT, SCREEN, Box

KEPT_SHARE = 0.6  # of a cell's edges, for it to be the same
SPARSE_MS = 1300  # with looks further apart, a strap may be seen only once
BREAK_MS = 15_000  # after so long with no picture, nothing is still on screen
PLATE_SHARE = 0.45
TALLEST_STRAP_CELLS = 20
MOST_GLIMPSES = 4
MOST_CRAWLS = 2
MARGIN_CELLS = 2, 2
# What may be cut out. What has the place and the plate of a strap may use it all, and the rest only the upper half.
CELLS_A_SECOND = 900
MOST_CELLS_SAVED = 12_000


class Crop(Struct, frozen=True):
    box: Box
    pixels: np.ndarray
    fresh: np.ndarray  # which of its cells are new
    moving: np.ndarray  # and which are not at rest
    since: int  # about when it appeared
    until: int | None = None  # if it has gone already


class Look(Struct, frozen=True):
    time: int
    changed: int  # about when any change since the last look took place
    lost: bytes = b""  # the cells that were known until then, as bits
    crops: tuple[Crop, ...] = ()
    strips: tuple[Strip, ...] = ()
    is_last: bool = False


class Glimpse(Struct, frozen=True):
    """What may be text, seen for the first time."""

    box: Box
    band: Band
    since: int

    def crop(self, until: int | None) -> Crop:
        whole = self.box.grown(*MARGIN_CELLS).meet(SCREEN)
        fresh = np.zeros((grid.ROWS, grid.COLUMNS), bool)
        fresh[self.box.slices] = True
        pixels = self.band.between(whole.left * grid.CELL_WIDTH, whole.right * grid.CELL_WIDTH)
        return Crop(whole, pixels, fresh[whole.slices].copy(), np.zeros_like(fresh[whole.slices]), self.since, until)


class State(Struct):
    time: int = 0
    changed: int = 0
    edges: np.ndarray | None = None
    known: np.ndarray | None = None  # edges
    glimpses: tuple[Glimpse, ...] = ()
    crawls: tuple[Crawl, ...] = ()
    doubts: tuple[Glimpse, ...] = ()  # each has begun a crawl, or else was a strap that has slid off
    allowance: float = MOST_CELLS_SAVED


def step(state: State, time: int, luma: np.ndarray) -> tuple[State, list[Look]]:
    edges = grid.edges(luma)
    ended = []
    if state.edges is None or state.known is None or time - state.time > BREAK_MS:
        ended = finish(state, state.time)
        state = State(time, time, np.zeros_like(edges), np.zeros_like(edges))
    watch = _Watch(state, time, luma, edges)
    lost = watch.forget()
    strips = watch.follow_crawls()
    crops = watch.crop_at_rest() + watch.crop_gone()
    look = Look(time, watch.changed, np.packbits(lost).tobytes() if lost.any() else b"", tuple(crops), tuple(strips))
    after = State(time, watch.changed, edges, watch.known, watch.glimpse(), tuple(watch.crawls))
    after.doubts, after.allowance = tuple(watch.doubts), watch.allowance
    return after, [*ended, look]


def finish(state: State, end: int) -> list[Look]:
    """The picture ends."""
    if state.edges is None:
        return []
    end = max(min(end, state.time + 2 * SPARSE_MS), state.time)
    crops = tuple(glimpse.crop(end) for glimpse in state.glimpses if end - state.changed > SPARSE_MS)
    return [Look(end, end, b"", crops, tuple(crawls.cut(crawl, is_last=True) for crawl in state.crawls), is_last=True)]


def _edges_in(edges: np.ndarray, box: Box) -> int:
    rows, columns = box.scaled(CELL_HEIGHT, 1).slices
    return int(np.bitwise_count(edges[:, rows, columns]).sum())


def _is_placed(box: Box) -> bool:
    return grid.is_low(box) or (grid.is_at_edge(box) and box.left > 1 and box.right < grid.COLUMNS - 1)


def _is_foot_line(box: Box) -> bool:
    """Such a one may be a strap though it has no plate."""
    return grid.is_low(box) and box.height <= 4 and box.width >= 5 * box.height


class _Watch:
    """One look, beside the one before."""

    def __init__(self, state: State, time: int, luma: np.ndarray, edges: np.ndarray) -> None:
        assert state.edges is not None and state.known is not None
        self.state, self.time, self.luma = state, time, luma
        self.before, self.edges, self.known = state.edges, edges, state.known.copy()
        self.changed = (state.time + time) // 2
        self.allowance = min(state.allowance + CELLS_A_SECOND * (time - state.time) / 1000, MOST_CELLS_SAVED)
        self.crawls: list[Crawl] = []
        self.doubts: list[Glimpse] = []
        strokes = grid.counts(edges)
        self.possible, self.dense = grid.lettering(strokes)
        self.still = edges & self.before
        self.still_counts = grid.total(self.still)
        word = grid.WORD_CELLS
        self.at_rest = grid.along(self.still_counts, word) >= KEPT_SHARE * grid.along(strokes[0] + strokes[1], word)
        self.arrivals = grid.lines(self.possible, self.dense & ~self.at_rest)

    def forget(self) -> np.ndarray:
        known_counts = grid.total(self.known)
        lost = grid.total(self.known & self.edges) < KEPT_SHARE * known_counts
        self.known *= ~lost.repeat(CELL_HEIGHT, axis=0)
        self.is_known = (known_counts > 0) & ~lost
        return lost

    def follow_crawls(self) -> list[Strip]:
        strips: list[Strip] = []
        fixed = self.at_rest & self.possible & (self.is_known | (grid.along(self.at_rest, 9) == 9))
        for crawl in self.state.crawls:
            moved = crawls.motion(self.before, self.edges, crawl.box, fixed)
            if moved and crawl.keeps_pace(moved[0], self.time):
                strips += self._advance(crawl, *moved)
            else:
                strips.append(crawls.cut(crawl, is_last=True))
        wide = [box for box in self.arrivals if box.width >= crawls.NARROWEST_CELLS]
        for box in sorted(wide, key=lambda box: -box.width)[:MOST_GLIMPSES]:
            box = self._moving_rows(box)
            if len(self.crawls) == MOST_CRAWLS or self._crawls_in(box) or not self.before.any():
                continue
            moved = crawls.motion(self.before, self.edges, box, fixed)
            if moved and not crawls.is_pan(self.before, self.edges, box, moved[0]):
                bands = [g.band for g in self.state.glimpses if g.band.top < box.top and box.bottom < g.band.bottom]
                if bands:
                    strips += self._advance(Crawl(moved[1], bands[0].around(box)), *moved)
                else:
                    self.crawls.append(Crawl(moved[1], Band.of(self.luma, self.time, box), moves=1))
        return strips

    def crop_at_rest(self) -> list[Crop]:
        new = grid.total(self.still & ~self.known)
        fresh = self.at_rest & (new >= 4) & (2 * new > self.still_counts)
        possible = self.possible.copy()
        for crawl in self.crawls:
            possible[crawl.box.grown(1, 2).slices] = False
        is_in_line = grid.along(self.is_known, 9) >= 5  # where a figure or two may change alone
        seeds = fresh & possible & self.dense & (grid.along(fresh, 5) >= 3 - is_in_line)
        if not seeds.any():
            return []
        moving = self.dense & ~self.at_rest
        boxes = grid.with_short_lines(grid.lines(possible, seeds), possible, seeds, fresh & possible)
        found = [(grid.plainness(grid.pixels(self.luma, box)), box) for box in boxes]
        crops = []
        for plainness, box in sorted(found, key=lambda pair: -pair[0] * pair[1].width):
            whole = box.grown(*MARGIN_CELLS).meet(SCREEN)
            if self._afford(whole, plainness >= PLATE_SHARE and grid.is_at_edge(box)):
                pixels, at = grid.pixels(self.luma, whole).copy(), whole.slices
                crop = Crop(whole, pixels, fresh[at].copy(), moving[at].copy(), self.state.changed)
                fuller = next((one for one in self.state.glimpses if self._is_leaving(one, box)), None)
                crops.append(fuller.crop(None) if fuller else crop)
                rows, columns = box.grown(1, 0).scaled(CELL_HEIGHT, 1).slices
                self.known[:, rows, columns] = self.still[:, rows, columns]
        return crops

    def crop_gone(self) -> list[Crop]:
        """Straps that stayed for one look only, where looks are far apart."""
        gone = [(glimpse, self.state.changed) for glimpse in self.state.doubts if not self._crawls_in(glimpse.box)]
        for glimpse in self.state.glimpses if self.time - self.state.time > SPARSE_MS else ():
            if self._crawls_in(glimpse.box):
                self.doubts.append(glimpse)
            elif _edges_in(self.still, glimpse.box) <= 0.5 * _edges_in(self.before, glimpse.box):
                gone.append((glimpse, self.changed))
        return [glimpse.crop(until) for glimpse, until in gone if self._afford(glimpse.box.grown(*MARGIN_CELLS), True)]

    def glimpse(self) -> tuple[Glimpse, ...]:
        boxes = [box for box in self.arrivals if not self._crawls_in(box)]
        boxes = grid.with_short_lines(boxes, self.possible, self.dense & ~self.at_rest, self.possible & ~self.at_rest)
        boxes = [box for box in boxes if _is_placed(box) and not self._crawls_in(box)]
        widest = sorted(boxes, key=lambda box: -box.width)[: 3 * MOST_GLIMPSES]
        plated = [box for box in widest if box.height <= TALLEST_STRAP_CELLS]
        plated = [
            box for box in plated if grid.plainness(grid.pixels(self.luma, box)) >= PLATE_SHARE or _is_foot_line(box)
        ]
        return tuple(Glimpse(box, Band.of(self.luma, self.time, box), self.changed) for box in plated[:MOST_GLIMPSES])

    def _is_leaving(self, glimpse: Glimpse, box: Box) -> bool:
        """Whether what is at rest in a box is already being wiped or faded off, so that the glimpse had more of it."""
        is_within = glimpse.box.grown(1, 2).meet(box) == box and box.width > glimpse.box.width / 2
        return is_within and _edges_in(self.edges, glimpse.box) < 0.92 * _edges_in(self.before, glimpse.box)

    def _advance(self, crawl: Crawl, shift: int, window: Box) -> list[Strip]:
        crawl, strips = crawls.advance(crawl, shift, window, self.luma, self.time)
        self.crawls.append(crawl)
        return strips

    def _moving_rows(self, box: Box) -> Box:
        """The line of a box in which most has changed."""
        changes = (self.dense & ~self.at_rest)[box.slices].sum(axis=1)
        busiest = int(changes.argmax())
        busy = (changes > 0.4 * changes[busiest])[None]
        top, bottom = next((start, end) for _, start, end in grid.runs(busy) if start <= busiest < end)
        return Box(box.top + top, box.top + min(bottom, top + grid.TALLEST_LINE_CELLS), box.left, box.right)

    def _crawls_in(self, box: Box) -> bool:
        return any(box.meet(crawl.box).height >= min(box.height, crawl.box.height) / 2 for crawl in self.crawls)

    def _afford(self, box: Box, is_like_strap: bool) -> bool:
        cost = box.height * box.width
        if self.allowance - cost < (0 if is_like_strap else MOST_CELLS_SAVED / 2):
            return False
        self.allowance -= cost
        return True
