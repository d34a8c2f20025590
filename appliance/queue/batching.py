"""Pieces from any channels, gathered into passes: live ones first, and only as many passes as there are cores.

Whoever submits keeps few pieces waiting, so a backlog stays on disk.
"""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from appliance.errors import Crashed
from appliance.pipeline import Heard, Request, hear
from appliance.queue import Workers

log = logging.getLogger(__name__)

FULL_MS = 30_000  # of speech
LARGEST_MS = 45_000
MOST_PIECES = 48
LONGEST_WAIT_S = 2.0
RETRY_S = 1.0
STRIKES = 3


@dataclass(eq=False)
class _Waiting:
    request: Request
    live: bool
    since: float = field(default_factory=time.monotonic)
    heard: Future[Heard] = field(default_factory=Future)
    alone: bool = False  # it was in a pass that failed
    strikes: int = 0
    not_before: float = 0.0

    @property
    def cost(self) -> int:
        return sum(end - start for start, end in self.request.piece.speech)


class Batcher:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.problem = ""  # why the last pass failed, if it did
        self.passes = 0
        self.busy_s = 0.0
        self._waiting: list[_Waiting] = []
        self._running = 0
        self.closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._dispatch, name="batcher", daemon=True).start()

    def submit(self, requests: Sequence[Request], live: bool) -> list[Future[Heard]]:
        """A future fails with Crashed only if its piece, all alone, has crashed a worker again and again."""
        waiting = [_Waiting(request, live) for request in requests]
        with self._changed:
            self._waiting += waiting
            self._changed.notify()
        return [piece.heard for piece in waiting]

    def age_s(self) -> float:
        """For how long the oldest piece has waited."""
        with self._changed:
            return max((time.monotonic() - piece.since for piece in self._waiting), default=0.0)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify()
        self.workers.close()

    def _dispatch(self) -> None:
        with self._changed:
            while not self.closed:
                if self._running < self.workers.slots() and (batch := self._next()):
                    self._running += 1
                    threading.Thread(target=self._run, args=[batch], name="pass", daemon=True).start()
                else:
                    self._changed.wait(0.2)

    def _next(self) -> list[_Waiting]:
        now = time.monotonic()
        self._waiting = [piece for piece in self._waiting if not piece.heard.cancelled()]
        ready = sorted((p for p in self._waiting if p.not_before <= now), key=lambda p: (not p.live, p.since))
        batch, cost = ready[:1], sum(piece.cost for piece in ready[:1])
        if batch and not batch[0].alone:
            for piece in ready[1:]:
                if not piece.alone and cost < LARGEST_MS and len(batch) < MOST_PIECES:
                    batch.append(piece)
                    cost += piece.cost
        # Only live speech waits for company. More backlog comes only once this is done, and silence needs no weights.
        has_room = 0 < cost < FULL_MS and len(batch) < MOST_PIECES
        if has_room and all(p.live and not p.alone and now - p.since < LONGEST_WAIT_S for p in batch):
            return []
        self._waiting = [piece for piece in self._waiting if piece not in batch]
        return batch

    def _run(self, batch: list[_Waiting]) -> None:
        began, again = time.monotonic(), []
        try:
            heard = self.workers.submit(hear, [piece.request for piece in batch], live=batch[0].live).result()
            self.problem = ""
            for piece, result in zip(batch, heard, strict=True):
                if piece.heard.set_running_or_notify_cancel():
                    piece.heard.set_result(result)
        except Exception as error:
            if str(error) != self.problem and not self.closed:
                log.warning("a pass of %d pieces will be sent again: %s", len(batch), error)
            self.problem = str(error)
            again = [piece for piece in batch if self._retry(piece, error, len(batch))]
        with self._changed:
            self._waiting += again
            self._running -= 1
            self.passes += 1
            self.busy_s += time.monotonic() - began
            self._changed.notify()

    def _retry(self, piece: _Waiting, error: Exception, company: int) -> bool:
        piece.alone = True
        if not isinstance(error, Crashed):
            piece.not_before = time.monotonic() + RETRY_S
        elif company == 1:
            piece.strikes += 1
        if piece.strikes >= STRIKES and piece.heard.set_running_or_notify_cancel():
            piece.heard.set_exception(error)
        return piece.strikes < STRIKES
