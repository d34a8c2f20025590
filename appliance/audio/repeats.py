"""What a channel has aired in the last week, to know an advert or a report when it comes again.

The peaks of every frame are kept in blocks of 4 s, and a few keys a second point into them. Keys that agree on
a lag suggest an earlier airing, and the peaks then say where the two really are the same.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.audio.fingerprints import FRAME_MS, Fingerprints, frame_at
from appliance.audio.runs import bridged, runs
from appliance.errors import NewswatchError
from appliance.timeline import Repeat

WEEK_FRAMES = (7 * 24 + 2) * 3_600_000 // FRAME_MS  # with room for a weekly programme that runs late
BLOCK_FRAMES = 128
SHORTEST_FRAMES = 5000 // FRAME_MS
NEAREST_FRAMES = 20_000 // FRAME_MS  # anything that comes back sooner is music going round
CONTEXT_FRAMES = 2 * BLOCK_FRAMES
STRETCH_FRAMES = 8 * BLOCK_FRAMES  # searched at once
REACH_FRAMES = 6  # between the two halves of a key
MOST_AIRINGS = 16  # read for a key: a test tone has the same one all day
MOST_LAGS = 12  # checked for a stretch
WINDOW_FRAMES = 63  # 2 s
AGREEMENT = 0.78

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS blocks (number INTEGER PRIMARY KEY, peaks BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS keys (key INTEGER, frame INTEGER, PRIMARY KEY (key, frame)) WITHOUT ROWID;
"""


class FingerprintIndex:
    """One channel's index: a file, or memory if no path is given. Use it from one thread at a time."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        with self._reporting():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
            self._db.executescript(SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def add(self, prints: Fingerprints) -> None:
        """Remembers an interval, in place of whatever was known of it, and forgets some of what is too old."""
        first = frame_at(prints.start)
        numbers = range(first // BLOCK_FRAMES, -(-(first + len(prints.peaks)) // BLOCK_FRAMES))
        # One file given a future date must not empty the index.
        expired = (
            min(first, frame_at(int(time.time() * 1000))) - WEEK_FRAMES
        ) // BLOCK_FRAMES - 2 * STRETCH_FRAMES // BLOCK_FRAMES
        with self._reporting(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            peaks = self._read(numbers.start * BLOCK_FRAMES, numbers.stop * BLOCK_FRAMES)
            peaks[first % BLOCK_FRAMES :][: len(prints.peaks)] = prints.peaks
            for number, block in zip(numbers, peaks.reshape(-1, BLOCK_FRAMES, 4), strict=True):
                self._forget(number)
                if block.any():
                    self._db.execute("INSERT INTO blocks VALUES (?, ?)", (number, block.tobytes()))
                    self._db.executemany("INSERT INTO keys VALUES (?, ?)", _keys(block, number * BLOCK_FRAMES))
            old = "SELECT number FROM blocks WHERE number < ? ORDER BY number LIMIT ?"
            for (number,) in self._db.execute(old, (expired, 8 * len(numbers))).fetchall():
                self._forget(number)

    def find(self, start: int, end: int, heard: int | None = None) -> tuple[Repeat, ...]:
        """The parts of an interval that were aired in the week before. Each names the earliest airing found.

        Sound after `heard` is left out, so the result is the same whether or not it has been added yet.
        """
        first, last = start // FRAME_MS, frame_at(end)
        if end <= start:
            return ()
        with self._reporting():
            lags = np.concatenate(
                [self._lags(at, min(at + STRETCH_FRAMES, last), heard) for at in range(first, last, STRETCH_FRAMES)]
            )
        repeats = []
        for lag in np.unique(lags[lags > 0]).tolist():
            for begin, stop in runs(lags == lag):
                since, until = max((first + begin) * FRAME_MS, start), min((first + stop) * FRAME_MS, end)
                repeats.append(Repeat(since, until, since - lag * FRAME_MS))
        return _merged(repeats)

    def _lags(self, first: int, last: int, heard: int | None) -> np.ndarray:
        """For each frame, how many frames ago it was aired, or 0."""
        begin, stop = first - CONTEXT_FRAMES, last + CONTEXT_FRAMES
        peaks = self._read(begin, stop)
        if heard is not None:
            peaks[frame_at(heard) - begin :] = 0
        lags = np.zeros(len(peaks), np.int64)
        for lag in sorted(self._suggested(peaks, begin)):
            for since, until in _same(peaks, self._read(begin - lag - 1, stop - lag + 1)):
                lags[since:until] = lag
        return lags[CONTEXT_FRAMES:-CONTEXT_FRAMES]

    def _suggested(self, peaks: np.ndarray, first: int) -> list[int]:
        """Lags on which several keys agree. Each part of the stretch gets its say before any has a second."""
        query = "SELECT frame FROM keys WHERE key = ? AND frame BETWEEN ? AND ? ORDER BY frame LIMIT ?"
        hits = [
            (frame - earlier, frame)
            for key, frame in _keys(peaks, first, slack=1)
            for (earlier,) in self._db.execute(query, (key, frame - WEEK_FRAMES, frame - NEAREST_FRAMES, MOST_AIRINGS))
        ]
        if not hits:
            return []
        lags, frames = np.array(sorted(hits)).T
        groups = []
        for since, until in runs(np.diff(lags) <= 1):
            if np.ptp(seen := frames[since : until + 1]) > 2 * REACH_FRAMES:  # not all from one held sound
                groups.append((until + 1 - since, int(lags[(since + until) // 2]), int(seen.mean()) // CONTEXT_FRAMES))
        said: dict[int, int] = {}
        ranked = []
        for votes, lag, part in sorted(groups, reverse=True):
            said[part] = said.get(part, 0) + 1
            ranked.append((said[part], -votes, lag))
        return [lag for *_, lag in sorted(ranked)[:MOST_LAGS]]

    def _read(self, first: int, last: int) -> np.ndarray:
        """The peaks of these frames. What was never added reads as silence."""
        low, high = first // BLOCK_FRAMES, last // BLOCK_FRAMES
        peaks = np.zeros((high - low + 1, BLOCK_FRAMES, 4), np.uint8)
        for number, block in self._db.execute("SELECT * FROM blocks WHERE number BETWEEN ? AND ?", (low, high)):
            peaks[number - low] = np.frombuffer(block, np.uint8).reshape(BLOCK_FRAMES, 4)
        return peaks.reshape(-1, 4)[first % BLOCK_FRAMES :][: last - first]

    def _forget(self, number: int) -> None:
        """A block's keys follow from its peaks, which saves a second index by time."""
        if (block := self._read(number * BLOCK_FRAMES, (number + 1) * BLOCK_FRAMES)).any():
            self._db.executemany("DELETE FROM keys WHERE key = ? AND frame = ?", _keys(block, number * BLOCK_FRAMES))
            self._db.execute("DELETE FROM blocks WHERE number = ?", (number,))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise NewswatchError(f"{self._path}: cannot use the index of repeats: {error}") from error


def _keys(peaks: np.ndarray, first: int, slack: int = 0) -> list[tuple[int, int]]:
    """(key, frame): five peaks of a pair of frames, wherever the pair is louder than those around it.

    In a week of speech, a key has about 0.3 twins by chance. With four peaks it would have 20.
    Another airing lies differently on the grid, so a search also tries `slack` frames at each side.
    """
    wide = peaks.astype(np.int64)
    level = np.minimum(wide[:-REACH_FRAMES, 3], wide[REACH_FRAMES:, 3])
    around = sliding_window_view(np.pad(level, 3), 7)
    frames = np.flatnonzero((around.argmax(1) == 3) & (level > 0))
    frames = np.unique((frames[:, None] + np.arange(-slack, slack + 1)).clip(0, len(level) - 1))
    lower = wide[:, 0] << 6 | wide[:, 1]
    keys = wide[frames, 2] << 24 | lower[frames] << 12 | lower[frames + REACH_FRAMES]
    return list(zip(keys.tolist(), (frames + first).tolist(), strict=True))


def _same(now: np.ndarray, then: np.ndarray) -> Iterator[tuple[int, int]]:
    """The long runs of frames that are the same sound. `then` has one more frame at each end.

    Loud frames count most, so an old bed that shows in the pauses of a new voice counts for little.
    """
    peaks, earlier, level = now[:, :3].astype(np.int16), then[:, :3].astype(np.int16), now[:, 3]
    near = [(np.abs(peaks - earlier[n : n + len(now)]) <= 1) & (then[n : n + len(now), 3:] > 0) for n in range(3)]
    agreement = np.any(near, 0) @ [0.4, 0.35, 0.25] * (level > 0)
    weight = 10 ** (np.maximum(level, 1) / 80)  # the square root of the amplitude
    same = np.convolve(weight * (agreement - AGREEMENT), np.ones(WINDOW_FRAMES), "same") > 0
    gains = weight * (agreement - 0.5)
    for first, last in runs(bridged(same, WINDOW_FRAMES)):
        # The window wears the ends of a run away, so each moves out for as long as that pays.
        first -= int(np.r_[0, gains[:first][::-1][:WINDOW_FRAMES].cumsum()].argmax())
        last += int(np.r_[0, gains[last:][:WINDOW_FRAMES].cumsum()].argmax())
        if last - first >= SHORTEST_FRAMES and same[first:last].mean() > 0.5:
            yield first, last


def _merged(repeats: list[Repeat]) -> tuple[Repeat, ...]:
    """In order, and joined where the lag wavers by a frame or two."""
    merged: list[Repeat] = []
    for repeat in sorted(repeats, key=lambda repeat: repeat.start):
        last = merged[-1] if merged else None
        if last and last.end == repeat.start and abs(repeat.first - last.first - last.end + last.start) <= 2 * FRAME_MS:
            merged[-1] = Repeat(last.start, repeat.end, last.first)
        else:
            merged.append(repeat)
    return tuple(merged)
