"""The wall clock and the steady one, which tests replace."""

import threading
import time


class Timer:
    """Times are milliseconds."""

    def wall(self) -> float:
        return time.time() * 1000

    def steady(self) -> float:
        return time.monotonic() * 1000

    def sleep(self, length: float, unless: threading.Event | None = None) -> None:
        (unless or threading.Event()).wait(length / 1000)
