"""From lines as they are read to texts with an interval and a kind.

A line waits one look before it is told, in case it is still being written or another is to join it. A text is told
again whenever it has lasted longer, or has turned out to be of another kind.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.screen import grid, likeness, straps, tickers
from appliance.screen.grid import Box
from appliance.screen.ocr import Line, Reading
from appliance.screen.watcher import Look
from appliance.timeline import ScreenText, latest

LOST_SHARE = 0.4  # of a line's columns, for it to be gone
RETURN_MS = 2500  # a text that is back so soon has not left: its plate has flashed, or the picture behind it changed
TOGETHER_MS = 2100  # the lines of a strap come on screen within this
STANDING_MS = 8 * 60_000  # no story's headline stays so long,
OUTLASTED = 3  # or through so many other headlines
LONGEST_MS = 30 * 60_000  # a text that stays longer is told as several
LONGEST_FLIP_MS = 10_500  # of a ticker that shows one item at a time
FLIPS = 3
FOOT_ROWS = 0.9 * grid.ROWS  # such a ticker reaches below this
MOST_LINES = 60
MOST_NAMES = 4

Names = tuple[tuple[Line, ...], ...]


class Shown(Struct, frozen=True):
    line: Line
    read: int  # the time of the look
    gone: int | None = None
    text: ScreenText | None = None  # if it is the first line of one that has been told
    is_sorted: bool = False
    outlasted: int = 0  # headlines


class State(Struct, frozen=True):
    shown: tuple[Shown, ...] = ()
    flips: tuple[tuple[Box, ScreenText], ...] = ()  # the last brief headlines at the foot of the picture
    ticker: tickers.State = field(default_factory=tickers.State)
    names: Names = ()  # the lines of the last name straps with a known role


def step(state: State, readings: Iterable[Reading], language: str) -> tuple[State, tuple[ScreenText, ...]]:
    told: list[ScreenText] = []
    for reading in readings:
        look = reading.look
        shown = [_after(entry, look) for entry in state.shown]
        for line in reading.lines:
            shown = _with(shown, line, look)
        shown, names = _sorted(shown, look, language, state)
        shown = _outlasting(shown, look)
        shown, flips, flipped = _flipping([_lasted(entry, look) for entry in shown], state.flips, look)
        ticker, items = tickers.step(state.ticker, reading.stretches, look.time, look.is_last)
        told += [*(entry.text for entry in shown if entry.text), *flipped, *items]
        kept = [_renewed(entry) for entry in shown if entry.gone is None or not _is_over(entry, look)]
        state = State(tuple(kept[-MOST_LINES:]), flips, ticker, names)
    return state, latest(told)


def _after(entry: Shown, look: Look) -> Shown:
    if entry.gone is not None or not (look.lost or look.is_last):
        return entry
    if not look.is_last:
        lost = np.unpackbits(np.frombuffer(look.lost, np.uint8)).reshape(grid.ROWS, -1)
        if lost[entry.line.box.slices].mean() < LOST_SHARE:
            return entry
    return replace(entry, gone=look.changed)


def _with(shown: list[Shown], line: Line, look: Look) -> list[Shown]:
    """A line goes on from one that it repeats or completes, and ends any other in its place."""
    new, others = Shown(line, look.time, line.until), []
    for entry in shown:
        old = entry.line
        shared = old.box.meet(line.box)
        is_in_place = shared.height > 0.4 * min(old.box.height, line.box.height) and shared.width > 0
        if is_in_place and likeness.same(old.text, line.text) and entry.is_sorted:
            new = replace(entry, gone=line.until)
        elif (is_in_place and _is_remnant(line, old)) or _is_passing(line, old):
            return shown
        elif not entry.is_sorted and _is_passing(old, line):
            new = replace(new, line=replace(line, since=min(old.since, line.since)))
        elif shared.height > 0 and not entry.is_sorted and likeness.contains(line.text, old.text[1:-1]):
            if shared.width > 0 or entry.gone is not None:
                new = replace(new, line=replace(line, since=min(old.since, line.since)))
            else:
                others.append(entry)
        elif is_in_place and entry.gone is None:
            others.append(replace(entry, gone=max(line.since, old.since + 1)))
        else:
            others.append(entry)
    return [*others, new]


def _is_passing(glimpsed: Line, line: Line) -> bool:
    """Whether one is only the other as it moved or faded, on its way in or out."""
    if glimpsed.until is None or not glimpsed.box.grown(grid.TALLEST_LINE_CELLS, 0).touches(line.box):
        return False
    is_lesser = line.until is None or glimpsed.box.top > line.box.top + 1  # straps come from below
    return is_lesser and likeness.contains(line.text, glimpsed.text)


def _is_remnant(line: Line, whole: Line) -> bool:
    """Whether it is what is left of a line that is being wiped or slid off."""
    box, was, rest = line.box, whole.box, likeness.key(line.text)
    is_head = abs(box.left - was.left) < 2 and likeness.key(whole.text).startswith(rest[:-1])
    is_tail = abs(box.right - was.right) < 2 or box.left < 3 or box.right > grid.COLUMNS - 3
    return len(line.text) < len(whole.text) and (is_head or (is_tail and likeness.contains(whole.text, rest[1:-1])))


def _sorted(shown: list[Shown], look: Look, language: str, state: State) -> tuple[list[Shown], Names]:
    """Gives a kind to the lines that are done waiting, and to any that came with them."""
    waiting = [entry for entry in shown if not entry.is_sorted]
    fresh = [entry.line for entry in waiting if entry.read == look.time and not look.is_last]
    ready = [
        entry.line
        for entry in waiting
        if entry.line not in fresh and not any(_came_together(entry.line, line) for line in fresh)
    ]
    if not ready:
        return shown, state.names
    texts, names = {}, state.names
    ended = {replace(entry.line, until=entry.gone): entry.line for entry in waiting if entry.line in ready}
    # An item of a ticker may come with a strap by chance.
    items = [line for line in ended if sum(box.touches(line.box) for box, _ in state.flips) > 1]
    groups = items, [line for line in ended if line not in items]
    for kind, text, lines in (strap for group in groups for strap in straps.sort(group, language, state.names)):
        start = min(line.since for line in lines)
        texts[ended[lines[0]]] = ScreenText(start, start, kind, text)
        if kind == "name" and straps.is_role(text.partition("\n")[2]):
            names = (*names, lines)[-MOST_NAMES:]
    shown = [replace(one, is_sorted=True, text=texts.get(one.line)) if one.line in ready else one for one in shown]
    return shown, names


def _outlasting(shown: list[Shown], look: Look) -> list[Shown]:
    """Counts, for each line that stays, the headlines below it that have just gone."""
    tops = [
        entry.line.box.top
        for entry in shown
        if entry.gone == look.changed and entry.text and entry.text.kind == "headline" and not _may_flip(entry)
    ]
    return [replace(one, outlasted=one.outlasted + any(top > one.line.box.top for top in tops)) for one in shown]


def _may_flip(entry: Shown) -> bool:
    is_brief = entry.text is not None and entry.text.end - entry.text.start <= LONGEST_FLIP_MS
    return is_brief and entry.line.box.bottom >= FOOT_ROWS


def _came_together(one: Line, other: Line) -> bool:
    is_stacked = straps.are_stacked(one, other) or straps.are_stacked(other, one)
    return is_stacked and abs(one.since - other.since) <= TOGETHER_MS


def _lasted(entry: Shown, look: Look) -> Shown:
    if not (text := entry.text):
        return entry
    end = max(look.time if entry.gone is None else entry.gone, text.start + 1)
    is_standing = text.kind in ("headline", "name") and (end - text.start > STANDING_MS or entry.outlasted >= OUTLASTED)
    return replace(entry, text=replace(text, end=end, kind="other" if is_standing else text.kind))


def _flipping(
    shown: list[Shown], flips: Sequence[tuple[Box, ScreenText]], look: Look
) -> tuple[list[Shown], tuple[tuple[Box, ScreenText], ...], list[ScreenText]]:
    """Brief headlines that follow each other without a pause, along the very foot of the picture, are a ticker."""
    flipped: list[ScreenText] = []
    for number, entry in enumerate(shown):
        text, box = entry.text, entry.line.box
        if not text or text.kind not in ("headline", "ticker") or box.bottom < FOOT_ROWS:
            continue
        before = [flip for flip in flips if flip[0].touches(box) and flip[1].start < text.start]
        run = before if before and text.start - before[-1][1].end < RETURN_MS else []
        if len(run) >= FLIPS and text.kind == "headline":
            shown[number] = replace(entry, text=replace(text, kind="ticker"))
            flipped += [replace(flip, kind="ticker") for _, flip in run]
        if entry.gone is not None and all(flip.start != text.start for _, flip in flips):
            flips = [*run[-FLIPS:], (box, text)] if _may_flip(entry) else []
    kinds = {(text.start, text.text): text for text in flipped}
    shown = [replace(one, text=one.text and kinds.get((one.text.start, one.text.text), one.text)) for one in shown]
    return shown, tuple(flips), flipped


def _is_over(entry: Shown, look: Look) -> bool:
    return look.is_last or (entry.is_sorted and entry.gone is not None and look.changed - entry.gone > RETURN_MS)


def _renewed(entry: Shown) -> Shown:
    text = entry.text
    return replace(entry, text=replace(text, start=text.end)) if text and text.end - text.start > LONGEST_MS else entry
