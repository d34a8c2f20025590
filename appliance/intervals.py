"""Arithmetic on intervals of time. A span includes its start but not its end."""

import bisect
from collections.abc import Iterable
from typing import Protocol

Span = tuple[int, int]


class Timed(Protocol):
    """Any record that lasts from `start` to `end`."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def spans_of(records: Iterable[Timed]) -> list[Span]:
    return [(record.start, record.end) for record in records]


def length(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in spans)


def overlap(record: Timed, start: int, end: int) -> int:
    """How much of the record lies in the interval."""
    return max(min(record.end, end) - max(record.start, start), 0)


def within(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """The parts of the spans that lie in the interval."""
    clipped = ((max(since, start), min(until, end)) for since, until in spans)
    return [(since, until) for since, until in clipped if since < until]


def merge(spans: Iterable[Span]) -> list[Span]:
    """The same instants in order, with spans that touch or overlap as one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def gaps(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """The parts of the interval that no span covers."""
    covered = merge(within(spans, start, end))
    starts = [start, *(until for _, until in covered)]
    ends = [*(since for since, _ in covered), end]
    return [(since, until) for since, until in zip(starts, ends, strict=True) if since < until]


class IntervalSet:
    """Spans that are asked about many times."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = merge(spans)

    def overlaps(self, start: int, end: int) -> bool:
        following = bisect.bisect_left(self._spans, (end,))
        return following > 0 and self._spans[following - 1][1] > start
