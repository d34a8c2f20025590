"""Workers within this process, for a command that has no broker."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from appliance import pipeline, processor
from appliance.driver.batcher import Batcher


class Threads:
    def __init__(self, count: int, niceness: int = 0) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count, initializer=os.nice, initargs=(niceness,))  # a thread has its own

    def slots(self) -> int:
        return self._count

    def submit(self, step: Callable[..., Any], *arguments: object, live: bool) -> Future[Any]:
        if step is pipeline.hear or (step is pipeline.read and self._count > 1):
            return self._pool.submit(step, *arguments)
        done: Future[Any] = Future()
        try:
            done.set_result(step(*arguments))  # it costs less than the wait for a thread would
        except Exception as error:
            done.set_exception(error)
        return done

    def close(self) -> None:
        self._pool.shutdown()


def local_batcher(threads: int | None = None, niceness: int = 0) -> Batcher:
    """A lone thread reads and hears by turns, so that it really is one core."""
    count = threads or processor.cores()
    return Batcher(Threads(count, niceness), by_turns=count == 1)
