"""The one driver: it takes a file or a tape through the steps of the pipeline, and owns all their state.

    reader -> feed: cut into pieces -> batcher -> workers: hear
                               crops -> workers: read |
                                                      v
    output <- collect: follow, repeats, annotate, index

Neither `feed` nor `collect` waits for the reader or for a pass, so one thread can run many drivers.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent import futures
from concurrent.futures import Future
from itertools import pairwise, takewhile
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance import pipeline
from appliance.audio import pieces
from appliance.audio.repeats import FingerprintIndex
from appliance.daemon.stages import timed
from appliance.driver.batcher import PASS_MS, Batcher
from appliance.driver.crops import CropQueue, Unread
from appliance.driver.readers import Bookmark, Chunk, Fault, Reader
from appliance.driver.retry import Retry, cause_of
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.pipeline import Heard, Request, analysis, screen
from appliance.screen.footage import Footage
from appliance.timeline import SAMPLES_A_MS, Audio, Piece, Shot, Timeline, concatenate

log = logging.getLogger(__name__)

LONGEST_STORY_MS = 25 * 60_000
BLIND_PIECE_MS = 15_000
UNCUT = "the sound could not be cut at its pauses"
UNHEARD = "a piece crashes its worker"
UNINDEXED = "speakers and stories could not be found"

T = TypeVar("T")
_Pending = Generator[None, None, T]  # it yields for as long as a worker has not answered


class Checkpoint(Struct, frozen=True):
    """All that a new driver needs to go on as the old one would have."""

    bookmark: Bookmark
    heard: int  # words have been given out up to here,
    settled: int  # and stories are final up to here
    cutter: pieces.State = field(default_factory=pieces.State)  # less its samples, which are read again
    follow: pipeline.State = field(default_factory=pipeline.State)
    written: screen.State = field(default_factory=screen.State)
    unread: tuple[Unread, ...] = ()  # footage whose words have gone out ahead of it
    index: pipeline.IndexState = field(default_factory=pipeline.IndexState)
    compared: int = 0  # with the week before, up to here
    run: int = 0  # since when the steps have run unbroken, and so speakers have kept their numbers

    @classmethod
    def at(cls, instant: int) -> "Checkpoint":
        return cls(Bookmark(instant), instant, instant)


class Output(NamedTuple):
    part: Timeline
    faults: list[Fault]
    run: int
    checkpoint: Checkpoint  # to be stored with the rest, or not at all

    @property
    def final(self) -> bool:
        """Whether it ends a stretch."""
        return self.checkpoint.bookmark.stretch is None


class _Sent(NamedTuple):
    """The pieces that a chunk completed, with whatever else was read since the pieces before."""

    chunk: Chunk
    cutter: pieces.State
    pieces: list[Piece]
    results: list[Future[Heard]]


class Driver:
    """`job` may be replaced at any time. With no `week`, repeats are not looked for."""

    def __init__(
        self,
        name: str,
        reader: Reader,
        batcher: Batcher,
        job: Job,
        checkpoint: Checkpoint | None = None,
        week: FingerprintIndex | None = None,
        live: bool = False,
        words_only: bool = False,
    ) -> None:
        self.job = job
        self.all_read = False
        self.retry = Retry(name, "finding speakers and stories")
        self._name = name
        self._batcher = batcher
        self._week = week
        self._live = live
        self._words_only = words_only
        self._checkpoint = checkpoint or Checkpoint.at(0)
        bookmark, cutter = self._checkpoint.bookmark, self._checkpoint.cutter
        since = bookmark.position if cutter.start is None else cutter.start
        self._chunks = reader.read(bookmark, since)
        self._position = bookmark.position
        self._cutter = replace(cutter, samples=np.zeros((self._position - since) * SAMPLES_A_MS, np.float32))
        self._footage = Footage()
        self._crops = CropQueue(batcher)  # those of the checkpoint, then a task for each of `_sent`
        for unread in self._checkpoint.unread:
            self._crops.add(unread)
        self._used = 0  # how many of them are in the output that is being made
        self._faults: tuple[Fault, ...] = ()
        self._sent: deque[_Sent] = deque()
        self._task: Future[Any] | None = None  # the heavy step that `collect` has got to
        self._outputs = self._produce()

    @property
    def finished(self) -> bool:
        return self.all_read and not self._sent

    @property
    def held_ms(self) -> int:
        """How much has been fed and not yet collected. A transcript counts as a pass."""
        sound_ms = sum(piece.end - piece.start for sent in self._sent for piece in sent.pieces)
        return sound_ms + PASS_MS * sum(sent.chunk.transcript is not None for sent in self._sent)

    def feed(self, room_ms: int) -> None:
        """Sends pieces to be heard, until so much is held or the reader has no more."""
        room_ms -= self.held_ms
        with timed("cut"):
            for chunk in self._chunks if room_ms > 0 else [None]:
                if chunk is None:
                    return
                room_ms -= sum(piece.end - piece.start for piece in self._send(chunk))
                if room_ms <= 0:
                    return
        self.all_read = True

    def wait(self) -> None:
        """For a command: until there may be something to collect. It raises Unavailable after a long outage."""
        awaited = list(self._sent)[: None if self._batcher.by_turns else 1]
        results: list[Future[Any]] = (
            [self._task] if self._task else [result for sent in awaited for result in sent.results]
        )
        results += [] if self._task else [task.result for task in self._crops.tasks][: self._late + len(awaited)]
        while futures.wait(results, 1).not_done:
            self._batcher.outage.check_outage()
        self.retry.check_outage()
        if not (awaited and self.retry.due and self._crops.answered(1)):
            time.sleep(0.01)

    def collect(self) -> Output | None:
        """What has been heard, in order, up to the end of a stretch."""
        return next(self._outputs, None)

    def close(self) -> None:
        for sent in self._sent:
            for result in sent.results:
                result.cancel()
        self._sent.clear()
        self._crops.drop(len(self._crops.tasks))
        self._chunks.close()
        self._outputs.close()

    @property
    def _late(self) -> int:
        return len(self._crops.tasks) - len(self._sent)

    def _send(self, chunk: Chunk) -> list[Piece]:
        self._footage += chunk.footage
        self._faults += chunk.faults
        cut = self._cut(chunk.audio, chunk.final)
        if cut or chunk.final:
            job = self.job
            vocabulary = str(job.vocabulary) if job.vocabulary else None
            requests = [Request(piece, job.languages, vocabulary, self._words_only) for piece in cut]
            self._crops.add(Unread(self._footage, cut[0].start if cut else chunk.audio.start, chunk.audio.end))
            results = self._batcher.submit(requests, self._live, self._name)
            cutter = replace(self._cutter, samples=np.zeros(0, np.float32))
            self._sent.append(
                _Sent(replace(chunk, footage=Footage(self._footage.shots), faults=self._faults), cutter, cut, results)
            )
            self._footage, self._faults = Footage(), ()
        return cut

    def _cut(self, audio: Audio, final: bool) -> list[Piece]:
        if audio.start < self._position and self._cutter.start is not None:
            # After a restart, the sound since the last cut is put back.
            again = audio.between(self._cutter.start, self._position)
            held = Audio(self._cutter.start, self._cutter.samples)
            held.between(audio.start, self._position)[: len(again)] = again
        start = max(audio.start, self._position)
        fresh = Audio(start, audio.between(start, audio.end))
        self._position = fresh.end
        try:
            self._cutter, cut = pieces.step(self._cutter, fresh, final)
        except Exception as error:  # the same sound would fail again, so it is cut by the clock
            samples = np.concatenate([self._cutter.samples, fresh.samples])
            held = Audio(fresh.end - len(samples) // SAMPLES_A_MS, samples)
            spans = pairwise([*range(held.start, held.end, BLIND_PIECE_MS), held.end])
            self._cutter, cut = pieces.State(), [Piece(span[0], held.between(*span), (span,)) for span in spans]
            self._faults += (Fault(held.start, held.end, UNCUT, cause_of(error)),)
        return cut

    def _produce(self) -> Generator[Output | None, None, None]:
        while True:
            ready = list(takewhile(lambda sent: all(result.done() for result in sent.results), self._sent))
            ready = ready[: next((n + 1 for n, sent in enumerate(ready) if sent.chunk.final), None)]
            self._used = self._crops.answered(self._late + len(ready))
            if not self._live or (ready and ready[-1].chunk.final):
                ready = ready[: max(self._used - self._late, 0)]
            output = (yield from self._output(ready)) if ready and self.retry.due else None
            if output:
                self.retry.reset()
                self._checkpoint = output.checkpoint
                self._crops.drop(self._used)
                for _ in ready:
                    self._sent.popleft()
            yield output

    def _output(self, ready: Sequence[_Sent]) -> _Pending[Output | None]:
        """None if it has failed, and is to be tried again."""
        last, before = ready[-1].chunk, self._checkpoint
        before = replace(before, run=max(before.run, last.stretch), settled=max(before.settled, last.stretch))
        heard, faults = self._results(ready)
        shots = [shot for sent in ready for shot in sent.chunk.footage.shots]
        reads, unreadable = self._crops.reads(self._used)
        unread = tuple(task.unread for task in list(self._crops.tasks)[self._used : self._late + len(ready)])
        faults += unreadable
        try:
            after, part = yield from self._steps(before, heard, shots, reads, last)
        except Exception as error:
            self.retry.fail(error)
            if not self.retry.given_up:
                return None
            # The words are kept, and the steps start afresh.
            part = last.transcript or pipeline.words_alone(pipeline.State(), heard)[1]
            end = part.end or last.after.position
            faults.append(Fault(before.settled, end, UNINDEXED, self.retry.cause))
            after = replace(Checkpoint.at(end), run=end)
        after = replace(after, bookmark=last.after, cutter=ready[-1].cutter, unread=unread)
        return Output(part, faults, before.run, Checkpoint.at(last.after.position) if last.final else after)

    def _on_worker(self, step: Callable[..., T], *arguments: object) -> _Pending[T]:
        task = self._task = self._batcher.workers.submit(step, *arguments, live=True)
        while not task.done():
            yield None
        self._task = None
        return task.result()

    def _results(self, ready: Sequence[_Sent]) -> tuple[list[Heard], list[Fault]]:
        heard: list[Heard] = []
        faults: list[Fault] = []
        for sent in ready:
            faults += sent.chunk.faults
            for piece, result in zip(sent.pieces, sent.results, strict=True):
                if error := result.exception():
                    faults.append(Fault(piece.start, piece.end, UNHEARD, str(error)))
                heard.append(analysis.unheard(piece, self.job.language) if error else result.result())
        return heard, faults

    def _steps(
        self,
        state: Checkpoint,
        heard: Sequence[Heard],
        shots: Sequence[Shot],
        reads: Sequence[screen.Read],
        last: Chunk,
    ) -> _Pending[tuple[Checkpoint, Timeline]]:
        """The steps in order. A new one keeps its state in the checkpoint, and goes by `_on_worker` if it is heavy."""
        if last.transcript:
            part = last.transcript
        elif self._words_only:
            follow, part = pipeline.words_alone(state.follow, heard)
            state = replace(state, follow=follow)
        else:
            state, part = self._follow(state, heard, shots, last.final)
        if self._words_only:
            return replace(state, heard=part.end), part
        if last.one_story:
            return state, replace(part, stories=(self.job.indexer.index(part.turns, paragraphs=True),))
        with timed("follow"):
            seen, part = pipeline.annotate(state.written, part, reads, self.job.language, last.final)
        state = replace(state, written=seen)
        with timed("index"):
            known = replace(part, end=seen.settled)  # a story waits for its straps
            index, stories = yield from self._on_worker(pipeline.index, state.index, known, self.job, last.final)
        heard_until = max(state.heard, state.follow.heard_until)
        settled = max(state.settled, heard_until - LONGEST_STORY_MS, index.settled)
        return replace(state, index=index, heard=heard_until, settled=settled), replace(part, stories=tuple(stories))

    def _follow(
        self, state: Checkpoint, heard: Sequence[Heard], shots: Sequence[Shot], final: bool
    ) -> tuple[Checkpoint, Timeline]:
        """A piece at a time, so that the repeats do not depend on how many came back together."""
        parts = []
        groups = [[piece] for piece in heard] or [[]]
        with timed("follow"):
            for group in groups:
                follow, part = pipeline.follow(state.follow, group, self.job, shots, final and group is groups[-1])
                since = max(state.compared, state.run)
                parts.append(self._with_repeats(part, group, since, follow.heard_until))
                state, shots = replace(state, follow=follow, compared=max(since, part.end)), ()
        return state, concatenate(parts)

    def _with_repeats(self, part: Timeline, heard: Sequence[Heard], since: int, heard_until: int) -> Timeline:
        if not self._week:
            return part
        try:
            for piece in heard:
                if piece.prints:
                    self._week.add(piece.prints)
            return replace(part, repeats=self._week.find(since, part.end, heard_until))
        except NewswatchError as error:  # the words matter more
            log.warning("%s", error)
            return part
