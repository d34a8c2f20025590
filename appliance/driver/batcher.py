"""Pieces from any channels and files, gathered into passes: live ones first, and one pass for each core."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from appliance import pipeline
from appliance.driver.retry import Retry
from appliance.errors import Crashed, Unavailable
from appliance.pipeline import Heard, Request

PASS_MS = 28_000  # of speech: enough to hide the reading of the weights, and little enough to stay in the cache
LIVE_PASS_MS = 12_000  # live speech waits for this much company,
LONGEST_WAIT_S = 2.0  # but no longer than this
SHORTEST_PASS_MS = 8_000  # worth a core that would be idle
MOST_PIECES = 64


class Workers(Protocol):
    """Where heavy steps run."""

    def slots(self) -> int:
        """How many passes can run at once just now."""

    def submit(self, step: Callable[..., Any], *arguments: object, live: bool) -> Future[Any]:
        """Runs one of `queue.steps.STEPS`, live tasks first. The future may fail with Unavailable or Crashed."""

    def close(self) -> None: ...


@dataclass(eq=False)
class _Entry:
    request: Request
    live: bool
    retry: Retry
    since: float = field(default_factory=time.monotonic)
    result: Future[Heard] = field(default_factory=Future)
    suspect: bool = False  # it was in a pass that crashed, so it goes alone

    @property
    def speech_ms(self) -> int:
        return sum(end - start for start, end in self.request.piece.speech)


class Batcher:
    def __init__(self, workers: Workers, by_turns: bool = False, spare: int = 0) -> None:
        """With `by_turns`, no pass starts while a driver holds `turn`, and the driver then waits for them all.

        `spare` passes are sent ahead, so that a core far away does not wait for its next.
        """
        self.workers = workers
        self.by_turns = by_turns
        self.outage = Retry("the queue", "sending work")
        self.passes = 0
        self.busy_s = 0.0
        self._changed = threading.Condition()
        self.turn: AbstractContextManager[object] = self._changed if by_turns else nullcontext()
        self._waiting: list[_Entry] = []
        self._running = 0
        self._spare = spare
        self._closed = False
        threading.Thread(target=self._dispatch, name="batcher", daemon=True).start()

    def submit(self, requests: Sequence[Request], live: bool, owner: str) -> list[Future[Heard]]:
        """A future fails, with Crashed, only if its piece has failed all alone until the deadline."""
        entries = [_Entry(request, live, Retry(owner, "hearing a piece")) for request in requests]
        with self._changed:
            self._waiting += entries
            self._changed.notify()
        return [entry.result for entry in entries]

    def backlog_room_ms(self) -> int:
        """The sound, with its pauses, that gives every core a pass and one to follow. The rest stays on disk."""
        return (2 * self.workers.slots() + 1) * PASS_MS * 5 // 4

    def age_s(self) -> float:
        """For how long the oldest piece has waited."""
        with self._changed:
            return max((time.monotonic() - entry.since for entry in self._waiting), default=0.0)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self.workers.close()

    def _dispatch(self) -> None:
        while not self._closed:
            slots = self.workers.slots()
            with self._changed:
                self._waiting = [entry for entry in self._waiting if not entry.result.cancelled()]
                if self._waiting and not slots:
                    self.outage.fail(Unavailable("no worker is running"))
                has_room = slots and self._running < slots + self._spare
                batch = self._next(slots) if has_room and self.outage.due else []
                if not batch:
                    self._changed.wait(0.2)
                    continue
                self._waiting = [entry for entry in self._waiting if entry not in batch]
                self._running += 1
            self._send(batch)

    def _next(self, slots: int) -> list[_Entry]:
        ready = [entry for entry in self._waiting if entry.retry.due]
        ready.sort(key=lambda entry: (not entry.live, entry.since))
        if not ready or ready[0].suspect:
            return ready[:1]
        ready = [entry for entry in ready if not entry.suspect]
        speech_ms = sum(entry.speech_ms for entry in ready)
        # More backlog comes only once this is done, and silence needs no weights: only live speech waits.
        is_young = time.monotonic() - ready[0].since < LONGEST_WAIT_S
        if is_young and 0 < speech_ms < LIVE_PASS_MS and all(entry.live for entry in ready):
            return []
        # Even shares, so that at the end of a file too the cores finish together.
        spread = 1 if ready[0].live else min(slots, speech_ms // SHORTEST_PASS_MS)
        room_ms = speech_ms / max(round(speech_ms / PASS_MS), spread, 1)
        batch: list[_Entry] = []
        for entry in ready[:MOST_PIECES]:
            if batch and entry.speech_ms / 2 > room_ms:
                break
            batch.append(entry)
            room_ms -= entry.speech_ms
        return batch

    def _send(self, batch: list[_Entry]) -> None:
        began = time.monotonic()
        try:
            future = self.workers.submit(pipeline.hear, [entry.request for entry in batch], live=batch[0].live)
        except Exception as error:
            future = Future()
            future.set_exception(Unavailable(str(error)))
        future.add_done_callback(partial(self._receive, batch, began))

    def _receive(self, batch: list[_Entry], began: float, future: Future[list[Heard]]) -> None:
        with self._changed:
            self._running -= 1
            self.passes += 1
            self.busy_s += time.monotonic() - began
            self._changed.notify()
            if self._closed:
                return
            error = future.exception()
            if isinstance(error, Unavailable):
                self.outage.fail(error)
                self._waiting += batch
                return
            self.outage.reset()
            if error:
                self._blame(batch, error)
                return
            for entry, heard in zip(batch, future.result(), strict=True):
                with suppress(InvalidStateError):  # its driver has been closed
                    entry.result.set_result(heard)

    def _blame(self, batch: list[_Entry], error: BaseException) -> None:
        for entry in batch:
            entry.suspect = True
            if len(batch) == 1:
                entry.retry.fail(error)
            if entry.retry.given_up:
                with suppress(InvalidStateError):
                    entry.result.set_exception(Crashed(entry.retry.cause))
            else:
                self._waiting.append(entry)
