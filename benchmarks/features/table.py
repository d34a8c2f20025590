"""The rows in order, each timed at both sizes. Django serves one archive a process, so each size has its own."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from appliance import hub
from benchmarks.features import archive, desk, files, house
from benchmarks.features.rows import Bench, Timing, time

GROUPS = {group.__name__: group for group in (*files.GROUPS, *desk.GROUPS, *house.GROUPS, *archive.GROUPS)}

_timings: Iterator[Timing]  # of this process's size


def timings(names: list[str]) -> Iterator[tuple[Timing, Timing]]:
    """A name is a group, or `group: ` and the start of its rows' names."""
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = (
            ProcessPoolExecutor(1, get_context("spawn"), _begin, (Bench(Path(scratch), scale), names))
            for scale in (1, 10)
        )
        with usual, large:
            while (first := usual.submit(_next).result()) and (second := large.submit(_next).result()):
                yield first, second


def _begin(bench: Bench, names: list[str]) -> None:
    global _timings
    os.environ |= {"NEWSWATCH_MODELS": str(hub.store()), "XDG_CACHE_HOME": str(bench.folder / "cache")}
    starts = tuple(name if ":" in name else f"{name}:" for name in names)
    _timings = (
        time(f"{group}: {row.name}", row)
        for group, rows in GROUPS.items()
        if any(start.startswith(f"{group}:") for start in starts)
        for row in rows(bench)
        if f"{group}: {row.name}".startswith(starts)
    )


def _next() -> Timing | None:
    return next(_timings, None)
