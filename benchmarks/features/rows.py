"""What a row of the table is, and how it is timed."""

import io
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from appliance import cli


class Bench(NamedTuple):
    shared: Path  # scratch for both sizes
    scale: int

    @property
    def folder(self) -> Path:
        (folder := self.shared / str(self.scale)).mkdir(exist_ok=True)
        return folder


class Row(NamedTuple):
    name: str
    size: str
    work: Callable[[], object]
    runs: int = 1  # of several, the median counts


class Timing(NamedTuple):
    name: str
    size: str
    elapsed: float
    processor: float


def time(name: str, row: Row) -> Timing:
    times = []
    for _ in range(row.runs):
        elapsed, processor = perf_counter(), _processor()
        row.work()
        times.append((perf_counter() - elapsed, _processor() - processor))
    return Timing(name, row.size, *map(median, zip(*times, strict=True)))


def newswatch(*arguments: object) -> str:
    """What the command prints. It must succeed."""
    with redirect_stdout(io.StringIO()) as printed:
        status = cli.main([str(argument) for argument in arguments])
    assert status == 0, arguments
    return printed.getvalue()


def launch(*arguments: object) -> None:
    """The command in a new process."""
    subprocess.run([sys.executable, "-m", "appliance", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _processor() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
