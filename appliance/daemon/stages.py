"""Where this process's time goes."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

_seconds: dict[str, float] = defaultdict(float)
_lock = threading.Lock()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    finally:
        with _lock:
            _seconds[stage] += time.monotonic() - began


def seconds() -> dict[str, float]:
    """Since the process started, summed over its threads."""
    with _lock:
        return dict(_seconds)
