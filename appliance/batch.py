"""Files through the pipeline, with nothing stored. A pass may hold pieces of several."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from appliance.audio.repeats import FingerprintIndex
from appliance.driver import Driver
from appliance.driver.batcher import Batcher
from appliance.driver.crops import UNREAD
from appliance.driver.readers import INCOMPLETE, Fault, FileReader, is_transcript
from appliance.driver.threads import Threads, local_batcher
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.speech import recognition
from appliance.stories import vectors
from appliance.timeline import Timeline, join

log = logging.getLogger(__name__)

Watch = Callable[[Path, int, int | None], None]  # told how many milliseconds of a file are done, and of how many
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
    batcher: Batcher | None = None,
    watch: Watch | None = None,
) -> Iterator[Outcome]:
    """Each input's timeline, or why it has none, in order. A `batcher` takes the place of this machine's `threads`.

    A file with sound that cannot be decoded gives both: first what is missing, and then the timeline of the rest.
    """
    waiting = deque(paths)
    files: deque[_File] = deque()
    with ExitStack() as stack:
        batcher = batcher or stack.enter_context(closing(local_batcher(threads)))
        prepare(job, waiting, batcher, words_only)
        stack.callback(_close_all, files)
        # The stories of several inputs are found side by side, which is all the work that transcripts need.
        pool = stack.enter_context(ThreadPoolExecutor(batcher.workers.slots() or 1))
        while waiting or files:
            with batcher.turn:
                room_ms = batcher.backlog_room_ms() - sum(file.driver.held_ms for file in files)
                while room_ms > 0 and (waiting or not files[-1].all_read):
                    if not files or files[-1].all_read:
                        files.append(_File(waiting.popleft(), job, batcher, words_only))
                    room_ms -= files[-1].feed(room_ms)
            for file in files if batcher.by_turns else [files[0]]:
                file.driver.wait()
            list(pool.map(_File.collect, files))
            if watch and files[0].parts:
                watch(files[0].path, files[0].parts[-1].end, files[0].reader.duration)
            while files and (files[0].error or files[0].driver.finished):
                with closing(files.popleft()) as file:
                    if file.missing:
                        yield file.path, file.missing
                    yield file.path, file.error or join(file.parts)


def prepare(job: Job, paths: Iterable[Path], batcher: Batcher, words_only: bool = False) -> None:
    """Loads what a job needs. A fault in it is no one input's, so it is raised before any work is done."""
    recognition.check(job.languages)
    if isinstance(batcher.workers, Threads) and not all(map(is_transcript, paths)):
        recognition.prepare(job.languages, str(job.vocabulary) if job.vocabulary else None)
    if not words_only:
        _ = job.known_jingles, job.indexer, vectors.tokenizer()


class _File:
    """One input on its way through. Its result is whole or absent, so the first step that fails ends it."""

    def __init__(self, path: Path, job: Job, batcher: Batcher, words_only: bool) -> None:
        self.path = path
        self.parts: list[Timeline] = []
        self.error: NewswatchError | None = None
        self.missing: NewswatchError | None = None
        self.reader = FileReader(path, job, words_only=words_only)
        self._has_warned = False
        self._week = FingerprintIndex()
        self.driver = Driver(str(path), self.reader, batcher, job, week=self._week, words_only=words_only)

    @property
    def all_read(self) -> bool:
        return self.driver.all_read or self.error is not None

    def feed(self, room_ms: int) -> int:
        """Gives how much of the room it has taken."""
        held_ms = self.driver.held_ms
        try:
            self.driver.feed(held_ms + room_ms)
        except NewswatchError as error:
            self._fail(error)
        return max(self.driver.held_ms - held_ms, 0)

    def collect(self) -> None:
        if output := self.driver.collect():
            self.parts.append(output.part)
            for fault in output.faults:
                if fault.reason == INCOMPLETE:
                    self.missing = NewswatchError(f"{self.path}: {fault.detail}")
                elif fault.reason == UNREAD:
                    self._warn(fault)
                elif not self.error:
                    self._fail(
                        NewswatchError(f"{self.path}: at {fault.start // 1000} s, {fault.reason}: {fault.detail}")
                    )

    def close(self) -> None:
        self.driver.close()
        self._week.close()

    def _warn(self, unread: Fault) -> None:
        """The words and stories stand without the screen."""
        if not self._has_warned:
            log.warning("%s: at %d s, %s: %s", self.path, unread.start // 1000, UNREAD, unread.detail)
            self._has_warned = True

    def _fail(self, error: NewswatchError) -> None:
        self.error = error
        self.close()


def _close_all(files: Iterable[_File]) -> None:
    for file in files:
        file.close()


def _only(outcomes: Iterable[Outcome]) -> Timeline:
    *missing, outcome = (outcome for _, outcome in outcomes)
    for error in missing:
        log.warning("%s", error)
    if isinstance(outcome, NewswatchError):
        raise outcome
    return outcome
