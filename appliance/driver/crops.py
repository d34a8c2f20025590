"""Footage on its way to be read. It queues behind live sound, so on a channel the words never wait for it."""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from time import monotonic

from msgspec import Struct

from appliance import pipeline
from appliance.driver.batcher import Batcher
from appliance.driver.readers import Fault
from appliance.errors import Unavailable
from appliance.pipeline.screen import Read, without_pixels
from appliance.screen.footage import Footage

UNREAD = "the screen could not be read"
MOST_WAITING = 40  # tasks: some ten minutes of a channel
RETRY_S = 2
MOST_FAILURES, REST_S = 3, 300  # as when reading crashes its worker


class Unread(Struct, frozen=True):
    footage: Footage
    start: int
    end: int


@dataclass
class Task:
    unread: Unread
    result: Future[Read]
    sent: float = 0


class CropQueue:
    """Tasks are answered in order, and each is kept until its answer has been used."""

    def __init__(self, batcher: Batcher) -> None:
        self.tasks: deque[Task] = deque()
        self._batcher = batcher
        self._failures: list[Future[Read]] = []
        self._failed: Future[Read] | None = None
        self._rests_until = 0.0

    def add(self, unread: Unread) -> None:
        self.tasks.append(Task(unread, self._submit(unread.footage), monotonic()))

    def answered(self, count: int) -> int:
        """How many of the first so many tasks can be used. One that met an outage is sent again."""
        for number, task in enumerate(list(self.tasks)[:count]):
            is_given_up = count - number > MOST_WAITING
            if not is_given_up and not task.result.done():
                return number
            if not is_given_up and isinstance(task.result.exception(), Unavailable):
                if monotonic() - task.sent > RETRY_S:
                    task.result, task.sent = self._submit(task.unread.footage), monotonic()
                return number
        return count

    def reads(self, count: int) -> tuple[list[Read], list[Fault]]:
        reads, faults = [], []
        for task in list(self.tasks)[:count]:
            error = task.result.exception() if task.result.done() else "the processing boxes are too far behind"
            faults += [Fault(task.unread.start, task.unread.end, UNREAD, str(error))] if error else []
            reads.append(without_pixels(task.unread.footage) if error else task.result.result())
        return reads, faults

    def drop(self, count: int) -> None:
        for _ in range(count):
            task = self.tasks.popleft()
            if not task.result.cancel() and task.unread.footage.has_pixels and task.sent > self._rests_until:
                self._failures = (
                    [*self._failures, task.result] if task.result.done() and task.result.exception() else []
                )
            if len(self._failures) == MOST_FAILURES:
                self._failed, self._failures, self._rests_until = task.result, [], monotonic() + REST_S

    def _submit(self, footage: Footage) -> Future[Read]:
        if footage.has_pixels and self._failed and monotonic() < self._rests_until:
            return self._failed
        if footage.has_pixels:
            return self._batcher.workers.submit(pipeline.read, footage, live=False)
        done: Future[Read] = Future()
        done.set_result(pipeline.read(footage))
        return done
