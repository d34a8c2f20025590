"""Files through the pipeline. A file is a live stream that arrives fast, and a pass may hold pieces of several."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from appliance import pipeline, processor
from appliance.audio import pieces
from appliance.errors import NewswatchError
from appliance.formats import TRANSCRIPTS
from appliance.job import Job
from appliance.media.decoding import Recording
from appliance.pipeline import Heard, Request
from appliance.speech import recognition
from appliance.stories import vectors
from appliance.timeline import Piece, Shot, Timeline, join

PASS_MS = 48_000  # of speech: enough to hide the reading of the weights
SHORTEST_PASS_MS = 8_000
MOST_STEPS_A_PASS = 64  # so that an hour of music is not held back for want of speech

Hear = Callable[[Sequence[Request]], list[Heard]]
Watch = Callable[[Path, Heard, int | None], None]
Outcome = tuple[Path, Timeline | NewswatchError]


def process(path: Path | str, job: Job | None = None, threads: int | None = None) -> Timeline:
    """The words, speakers and stories of a recording or a transcript."""
    return _only(run([Path(path)], job or Job(), threads))


def transcribe(path: Path | str, job: Job | None = None, threads: int | None = None) -> Timeline:
    """The words of a recording."""
    return _only(run([Path(path)], job or Job(), threads, words_only=True))


def run(
    paths: Iterable[Path],
    job: Job,
    threads: int | None = None,
    words_only: bool = False,
    hear: Hear = pipeline.hear,
    watch: Watch | None = None,
) -> Iterator[Outcome]:
    """Each input's timeline, or why it has none, in order. `threads` calls of `hear` run at once."""
    paths = list(paths)
    threads = threads or processor.cores()
    vocabulary = str(job.vocabulary) if job.vocabulary else None
    # A fault in the job is no one input's fault, so it is raised here.
    recognition.check(job.languages)
    if hear is pipeline.hear and any(path.suffix.lower() not in TRANSCRIPTS for path in paths):
        recognition.prepare(job.languages, vocabulary)
    if not words_only:
        _ = job.known_jingles, job.indexer, vectors.tokenizer()

    def work(steps: list[_Step]) -> list[Heard]:
        for step in steps:
            if step.source.is_transcript:
                step.source.read_transcript()
        requests = [Request(step.piece, job.languages, vocabulary, words_only) for step in steps if step.piece]
        return hear(requests) if requests else []

    def finish(steps: list[_Step], future: Future[list[Heard]]) -> Iterator[Outcome]:
        results = iter(future.result())
        for step in steps:
            source = step.source
            if step.piece is None:
                yield source.path, source.close(step.shots)
            else:
                source.add(heard := next(results), step.shots)
                if watch:
                    watch(source.path, heard, source.duration)

    # Spare passes keep every thread busy. A lone thread gets none, so that it really is one core.
    ahead = 0 if threads == 1 else 2 * threads - 1
    pending: deque[tuple[list[_Step], Future[list[Heard]]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for steps in _passes((step for path in paths for step in _Source(path, job, words_only).steps()), threads):
            pending.append((steps, pool.submit(work, steps)))
            while len(pending) > ahead:
                yield from finish(*pending.popleft())
        while pending:
            yield from finish(*pending.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class _Step:
    source: "_Source"
    piece: Piece | None = None  # None ends the source
    shots: Sequence[Shot] = ()

    @property
    def cost(self) -> int:
        return sum(end - start for start, end in self.piece.speech) if self.piece else 0


def _passes(steps: Iterable[_Step], threads: int) -> Iterator[list[_Step]]:
    """Steps grouped a round at a time, so that the last round too is shared evenly between the threads."""
    held: list[_Step] = []
    cost, size = 0, 2 * SHORTEST_PASS_MS  # the first round is short: until it starts, the threads are idle
    for step in steps:
        held.append(step)
        cost += step.cost
        if cost >= size * threads or len(held) >= MOST_STEPS_A_PASS * threads:
            yield from _shares(held, threads)
            held, cost, size = [], 0, PASS_MS
    yield from _shares(held, threads if cost == 0 else min(threads, cost // SHORTEST_PASS_MS or 1))


def _shares(steps: list[_Step], count: int) -> list[list[_Step]]:
    shares: list[list[_Step]] = [[] for _ in range(count)]
    total, before = sum(step.cost + 1 for step in steps), 0
    for step in steps:
        shares[(before + step.cost // 2) * count // total].append(step)
        before += step.cost + 1
    return [share for share in shares if share]


@dataclass
class _Source:
    """One input on its way through."""

    path: Path
    job: Job
    words_only: bool
    duration: int | None = None
    error: NewswatchError | None = None
    parts: list[Timeline] = field(default_factory=list)
    state: pipeline.State = field(default_factory=pipeline.State)
    stories: pipeline.IndexState = field(default_factory=pipeline.IndexState)

    @property
    def is_transcript(self) -> bool:
        return self.path.suffix.lower() in TRANSCRIPTS

    def steps(self) -> Iterator[_Step]:
        shots: list[Shot] = []
        try:
            for event in () if self.is_transcript else self._cut():
                if isinstance(event, Shot):
                    shots.append(event)
                else:
                    yield _Step(self, event, shots)
                    shots = []
        except NewswatchError as error:
            self.error = error
        yield _Step(self, None, shots)

    def read_transcript(self) -> None:
        suffix = self.path.suffix.lower()
        try:
            timeline = TRANSCRIPTS[suffix](self.path, self.job.language)
        except NewswatchError as error:
            self.error = error
            return
        if self.words_only:
            self.parts.append(timeline)
        elif suffix == ".txt":
            self.parts.append(replace(timeline, stories=(self.job.indexer.index(timeline.turns, paragraphs=True),)))
        else:
            self._index(timeline, final=True)

    def add(self, heard: Heard, shots: Sequence[Shot]) -> None:
        if self.words_only:
            self.state, part = pipeline.words_alone(self.state, [heard])
            self.parts.append(part)
        else:
            self.state, part = pipeline.follow(self.state, [heard], self.job, shots)
            self._index(part)

    def close(self, shots: Sequence[Shot]) -> Timeline | NewswatchError:
        if not (self.error or self.words_only or self.is_transcript):
            self._index(pipeline.follow(self.state, [], self.job, shots, final=True)[1], final=True)
        return self.error or join(self.parts)

    def _cut(self) -> Iterator[Piece | Shot]:
        state = pieces.State()
        with Recording(self.path, self.job.service, self.job.track) as recording:
            self.duration = recording.duration
            for event in recording.read(shots=not self.words_only):
                if isinstance(event, Shot):
                    yield event
                else:
                    state, cut = pieces.step(state, event)
                    yield from cut
        yield from pieces.step(state, None, final=True)[1]

    def _index(self, part: Timeline, final: bool = False) -> None:
        self.stories, stories = pipeline.index(self.stories, part, self.job, final)
        self.parts.append(replace(part, stories=tuple(stories)))


def _only(outcomes: Iterable[Outcome]) -> Timeline:
    ((_, outcome),) = outcomes
    if isinstance(outcome, NewswatchError):
        raise outcome
    return outcome
