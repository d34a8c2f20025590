"""One reading at work: pieces go out to be heard, and what comes back is stored, in order and exactly once."""

import logging
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import takewhile

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from msgspec import DecodeError, Struct, field
from msgspec.structs import replace

from appliance import pipeline, wire
from appliance.audio.repeats import Week
from appliance.capture.tape import Gap, Tape
from appliance.config.channels import Channel as ChannelSettings
from appliance.daemon.stages import timed
from appliance.errors import NewswatchError, Unavailable
from appliance.pipeline import Heard, Request
from appliance.queue.batching import LARGEST_MS, Batcher
from appliance.queue.spreading import outcome
from appliance.service.alerts import triggers
from appliance.service.clock import MINUTE
from appliance.service.live import cutting
from appliance.service.live.equipment import Equipment
from appliance.service.live.models import Fault, Reading
from appliance.service.publishing import storing
from appliance.service.setup import host
from appliance.timeline import Timeline

log = logging.getLogger(__name__)

LIVE_AHEAD = 2 * LARGEST_MS
LONGEST_STORY = 25 * MINUTE
CHECKPOINT_EVERY = MINUTE  # it is many times the size of the words, which can be heard again
STRIKES = 3
RETRY_S = 1
CRASHED = "a piece crashes its worker"
UNINDEXED = "speakers and stories could not be found"
UNALERTED = "alerts could not be raised"
UNSTORED = "the words could not be stored"

_storing = threading.Lock()  # SQLite's writers wait by sleeping, and Python's gain nothing by overlapping


class Overtaken(NewswatchError):
    """Something else has stored a reading's progress."""


class Checkpoint(Struct, frozen=True):
    tape: cutting.State
    follow: pipeline.State = field(default_factory=pipeline.State)
    index: pipeline.IndexState = field(default_factory=pipeline.IndexState)
    compared: int = 0  # with the week before, up to here
    afresh: int = 0  # where the steps last started again inside a stretch
    heard: int | None = None  # where the stored words ended when this was stored


@dataclass
class _Sent:
    cut: cutting.Cut
    requests: list[Request]
    futures: list[Future[Heard]]


class Follower:
    """All that it holds can be had again from the database and the tape, so after any error it is thrown away."""

    def __init__(self, reading: Reading, batcher: Batcher) -> None:
        self.reading = reading
        self.settings: ChannelSettings | None = None
        self.equipment = Equipment(reading.channel)
        self.finished = False
        self._batcher = batcher
        self._checkpoint = _restore(reading)
        self._cutter = cutting.Cutter(Tape(host().data, reading.channel.name), self._checkpoint.tape, reading.end)
        self._week = Week(host().data / "repeats" / f"{reading.channel.name}.sqlite")
        self._sent: deque[_Sent] = deque()
        self._saved: int | None = None
        self._strikes = 0
        self._not_before = 0.0

    def advance(self) -> None:
        """Does what can be done without waiting for the tape or for a pass."""
        if (heard := self._heard()) and time.monotonic() >= self._not_before:
            self._keep(heard)
        self._send()
        if not self._sent and self._cutter.exhausted:
            Reading.objects.filter(pk=self.reading.pk).delete()
            self.finished = True

    def close(self) -> None:
        for future in (future for sent in self._sent for future in sent.futures):
            future.cancel()
        self._week.close()

    def _send(self) -> None:
        live = self.reading.end is None
        room = LIVE_AHEAD if live else LARGEST_MS * (self._batcher.workers.slots() + 2)
        room -= sum(piece.end - piece.start for sent in self._sent for piece in sent.cut.pieces)
        if room < LARGEST_MS:
            return
        self._cutter.wants_shots = not self.settings or self.settings.shots
        cuts = []
        with timed("cut"):
            for cut in self._cutter.cuts():
                cuts.append(cut)
                room -= sum(piece.end - piece.start for piece in cut.pieces)
                if room <= 0:
                    break
        if cuts:
            job = self.equipment.job(self.settings)
            vocabulary = str(job.vocabulary) if job.vocabulary else None
            requests = [[Request(piece, job.languages, vocabulary) for piece in cut.pieces] for cut in cuts]
            futures = iter(self._batcher.submit([request for group in requests for request in group], live))
            self._sent += [_Sent(c, r, [next(futures) for _ in r]) for c, r in zip(cuts, requests, strict=True)]

    def _heard(self) -> list[_Sent]:
        """What has come back, in order, up to the end of a stretch."""
        done = list(takewhile(lambda sent: all(future.done() for future in sent.futures), self._sent))
        return done[: next((n + 1 for n, sent in enumerate(done) if sent.cut.final), len(done))]

    def _keep(self, done: list[_Sent]) -> None:
        answers = [answer for sent in done for answer in zip(sent.requests, sent.futures, strict=True)]
        heard = [outcome(request, future) for request, future in answers]
        faults = [gap for sent in done for gap in sent.cut.damage]
        faults += [Gap(r.piece.start, r.piece.end, CRASHED) for r, future in answers if future.exception()]
        cuts = [sent.cut for sent in done]
        try:
            self._store(*self._understand(heard, cuts), faults, cuts[-1])
        except Unavailable:
            self._not_before = time.monotonic() + RETRY_S
            return
        except Exception as error:
            if _is_no_fault_of_the_input(error):
                raise
            self._strikes += 1
            if self._strikes < STRIKES:
                self._not_before = time.monotonic() + RETRY_S
                return
            log.exception("%s goes on with what can be saved", self.reading.channel.name)
            self._salvage(heard, cuts, faults)
        self._strikes = 0
        for _ in done:
            self._sent.popleft()

    def _salvage(self, heard: list[Heard], cuts: list[cutting.Cut], faults: list[Gap]) -> None:
        """Stores as much as will go, and lists the interval, so that one bad input cannot stop a channel for good."""
        afresh = Checkpoint(cuts[-1].after, afresh=heard[-1].end if heard else 0)

        def words() -> tuple[Checkpoint, Timeline]:
            return afresh, pipeline.words_alone(pipeline.State(), heard)[1]

        for reason, make, alerts in (
            (UNALERTED, lambda: self._understand(heard, cuts), False),
            (UNINDEXED, words, True),
            (UNINDEXED, words, False),
            (UNSTORED, lambda: (afresh, Timeline()), False),
        ):
            fault = Gap(max(self.reading.settled, cuts[-1].stretch), afresh.tape.position, reason)
            try:
                self._store(*make(), [*faults, fault], cuts[-1], alerts)
                return
            except Exception as error:
                if _is_no_fault_of_the_input(error) or reason == UNSTORED:
                    raise

    def _understand(self, heard: list[Heard], cuts: list[cutting.Cut]) -> tuple[Checkpoint, Timeline]:
        before, last, job = self._checkpoint, cuts[-1], self.equipment.job(self.settings)
        shots = [shot for cut in cuts for shot in cut.shots]
        with timed("follow"):
            follow, part = pipeline.follow(before.follow, heard, job, shots, last.final)
        try:
            for prints in (piece.prints for piece in heard if piece.prints):
                self._week.add(prints)
            part = replace(part, repeats=self._week.find(max(before.compared, self._run(last)), part.end))
        except NewswatchError as error:
            log.warning("%s", error)
        with timed("index"):
            index, stories = self._batcher.workers.submit(
                pipeline.index, before.index, part, job, last.final, live=True
            ).result()
        after = Checkpoint(last.after) if last.final else Checkpoint(last.after, follow, index, part.end, before.afresh)
        return after, replace(part, stories=tuple(stories))

    def _run(self, cut: cutting.Cut) -> int:
        """Since when the steps have run unbroken, and so speakers have kept their numbers."""
        return max(cut.stretch, self._checkpoint.afresh)

    def _store(
        self, checkpoint: Checkpoint, part: Timeline, faults: list[Gap], last: cutting.Cut, alerts: bool = True
    ) -> None:
        reading, channel, position = self.reading, self.reading.channel, checkpoint.tape.position
        heard = position if last.final else last.pieces[-1].end
        ends = [position] if last.final else [story.end for story in part.stories]
        settled = max(reading.settled, last.stretch, heard - LONGEST_STORY, *ends)
        # Only words and sounds are ever stored ahead of the checkpoint.
        due = self._saved is None or heard - self._saved >= CHECKPOINT_EVERY
        saves = due or last.final or part.stories or part.unheard or faults
        state = {"state": wire.pack(replace(checkpoint, heard=heard))} if saves else {}
        with _storing, timed("store"), transaction.atomic():
            if not Reading.objects.filter(pk=reading.pk, commits=reading.commits).update(
                commits=reading.commits + 1,
                heard=heard,
                settled=settled,
                unheard=F("unheard") + sum(end - start for start, end in part.unheard),
                **state,
            ):
                raise Overtaken(f"{channel.name}: its reading was moved on from elsewhere")
            storing.store(channel, part, run=f"{reading.pk}-{self._run(last)}")
            if alerts and reading.alerts:
                triggers.alert(channel, part)
            self.equipment.record(max(reading.heard, last.stretch))
            for fault in faults:
                log.error("%s: %s, from %d to %d", channel.name, fault.reason, fault.start, fault.end)
                Fault.note(channel, fault)
        reading.commits, reading.heard, reading.settled = reading.commits + 1, heard, settled
        self._checkpoint, self._saved = checkpoint, heard if saves else self._saved


def _is_no_fault_of_the_input(error: Exception) -> bool:
    """Whether waiting will help. A database that is away and a statement past its limits raise the same class."""
    if isinstance(error, OperationalError):
        cause = error.__cause__
        too_much = str(getattr(cause, "sqlstate", "")).startswith("54")
        return not too_much and getattr(cause, "sqlite_errorname", "") != "SQLITE_ERROR"
    return isinstance(error, InterfaceError | Unavailable | Overtaken)


def _restore(reading: Reading) -> Checkpoint:
    """The last checkpoint. What was stored after it is taken out, as it may not be heard quite the same again."""
    try:
        checkpoint = wire.unpack(bytes(reading.state), Checkpoint)
    except (DecodeError, ValueError):
        # It is new, or another version wrote it. The story on air is heard again from its start.
        checkpoint = Checkpoint(cutting.State(reading.settled), heard=reading.settled)
    if checkpoint.heard is not None and (since := max(checkpoint.heard, reading.settled)) < reading.heard:
        storing.clear(reading.channel, since, reading.heard)
    return checkpoint
