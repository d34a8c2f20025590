"""What a driver is fed with, and the reader of a file. A channel's is in `capture/reader.py`."""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec import Struct, field

from appliance.driver.retry import cause_of
from appliance.errors import NewswatchError
from appliance.formats import TRANSCRIPTS, packing
from appliance.formats.captions import Cue
from appliance.job import Job
from appliance.media import viewer
from appliance.media.decoding import Recording
from appliance.media.subtitles.display import Display
from appliance.screen import footage, watcher
from appliance.screen.footage import Footage
from appliance.timeline import Audio, Span, Timeline, shifted

log = logging.getLogger(__name__)

UNREADABLE = "a segment cannot be read"
INCOMPLETE = "some of the file's sound could not be heard"
SKIPPED_AT_ONCE_MS = 120_000  # on the way back to a bookmark: hours of it in one turn would look like a hang


class Fault(Struct, frozen=True):
    """An interval that could not be processed."""

    start: int
    end: int
    reason: str  # one of a few, which the pages translate
    detail: str = ""


class Bookmark(Struct, frozen=True):
    """Where a reader has got to."""

    position: int
    stretch: int | None = None  # where the unbroken recording began, if it goes on
    picture: viewer.State = field(default_factory=viewer.State)
    text: watcher.State = field(default_factory=watcher.State)
    watched: int = 0  # the picture has been read up to here


class Chunk(Struct, frozen=True):
    audio: Audio  # it follows on from the chunk before, within a stretch
    after: Bookmark
    stretch: int
    footage: Footage = field(default_factory=Footage)
    faults: tuple[Fault, ...] = ()
    transcript: Timeline | None = None  # in place of sound
    one_story: bool = False  # the transcript is not to be cut

    @property
    def final(self) -> bool:
        return self.after.stretch is None


class Reader(Protocol):
    def read(self, bookmark: Bookmark, since: int) -> Generator[Chunk | None, None, None]:
        """The chunks after a bookmark, and None whenever there is no more yet.

        Before them comes the sound from `since` to the bookmark, sample for sample as it was first read.
        """


def is_transcript(path: Path) -> bool:
    return packing.suffixes(path)[0] in TRANSCRIPTS


def length(path: Path, job: Job, limit_ms: int, as_stated: bool = False) -> int:
    """How long a file lasts, or anything over the limit. It refuses a file that has no sound to hear.

    Nothing is decoded but the start. With `as_stated`, the rest is not even read.
    """
    _check(path)
    if is_transcript(path):
        return TRANSCRIPTS[packing.suffixes(path)[0]](path, job.language).end
    with _open(path, job) as recording:
        next(recording.read(), None)
        if as_stated and recording.duration:
            return recording.duration
    with _open(path, job) as recording:
        return recording.length(limit_ms)


def no_sound(instant: int) -> Audio:
    return Audio(instant, np.zeros(0, np.float32))


class FileReader:
    """A recording or a transcript. `span` is its place on a channel's time, if it has one.

    `subtitles` come from a file beside it, and take the place of its own.
    """

    def __init__(
        self, path: Path, job: Job, span: Span | None = None, words_only: bool = False, subtitles: Sequence[Cue] = ()
    ) -> None:
        self.duration: int | None = None  # an estimate, once reading has begun
        self.name = str(path)  # in warnings
        self._dropped: list[str] = []
        self._path = path
        self._job = job
        self._span = span
        self._subtitles = [Display(cue.start, cue.lines, cue.end if cue.end > cue.start else None) for cue in subtitles]
        self._start = span[0] if span else 0
        self.viewer = viewer.Viewer(job.languages, not words_only, job.screen and not words_only)
        self._text = watcher.State()
        self._rest = Footage()  # seen after the last sound

    def read(self, bookmark: Bookmark, since: int) -> Generator[Chunk | None, None, None]:
        position, faults = bookmark.position, []
        stretch = position if bookmark.stretch is None else bookmark.stretch
        try:
            _check(self._path)
            if is_transcript(self._path):
                yield self._transcript()
                return
            # From the very start, since a decoder that has sought gives other samples.
            for audio, seen in self._sound():
                if audio.end > since:
                    position = max(position, audio.end)
                    is_new = audio.end > bookmark.position
                    yield Chunk(audio, Bookmark(position, stretch), stretch, seen if is_new else Footage())
                elif audio.start // SKIPPED_AT_ONCE_MS < audio.end // SKIPPED_AT_ONCE_MS:
                    yield None
        except Exception as error:
            if self._span:
                faults.append(Fault(position, self._span[1], UNREADABLE, self._cause(cause_of(error))))
            elif isinstance(error, NewswatchError):
                raise
            else:
                raise NewswatchError(f"{self._path}: {cause_of(error)}") from error
        if self._dropped:
            faults.append(Fault(self._start, position, INCOMPLETE, "; ".join(self._dropped)))
        seen = self._rest + footage.finish(self._text, position)
        yield Chunk(no_sound(position), Bookmark(position), stretch, seen, tuple(faults))

    def _transcript(self) -> Chunk:
        suffix, _ = packing.suffixes(self._path)
        timeline = shifted(TRANSCRIPTS[suffix](self._path, self._job.language), self._start)
        end = timeline.end
        return Chunk(no_sound(end), Bookmark(end), self._start, transcript=timeline, one_story=suffix == ".txt")

    def _sound(self) -> Iterator[tuple[Audio, Footage]]:
        seen = Footage()
        self.viewer.begin(viewer.State())
        self._text = watcher.State()
        with _open(self._path, self._job) as recording:
            self.duration = recording.duration
            for event in self._with_subtitles(recording.view(self.viewer)):
                if not isinstance(event, Audio):
                    self._text, more = footage.step(self._text, [event], self._start)
                    seen += more
                    continue
                audio = Audio(self._start + event.start, event.samples)
                if self._span:
                    audio = Audio(audio.start, audio.between(*self._span))
                if len(audio.samples):
                    yield audio, seen
                    seen = Footage()
        self._rest = seen
        for warning in recording.warnings:
            log.warning("%s: %s", self.name, self._cause(warning))
        self._dropped = [self._cause(line) for line in recording.dropped]

    def _with_subtitles(self, events: Iterable[Audio | viewer.Seen]) -> Iterator[Audio | viewer.Seen]:
        waiting = deque(self._subtitles)
        for event in events:
            while waiting and isinstance(event, Audio) and waiting[0].start < event.end:
                yield waiting.popleft()
            if not (self._subtitles and isinstance(event, Display)):
                yield event

    def _cause(self, message: str) -> str:
        """The archive's copy has a name that would mean nothing to anyone."""
        return message.removeprefix(f"{self._path}: ")


def _open(path: Path, job: Job) -> Recording:
    return Recording(path, job.service, job.track, job.languages)


def _check(path: Path) -> None:
    """Opening a pipe would wait for ever."""
    if path.is_dir():
        raise NewswatchError(f"{path}: this folder holds no recordings or transcripts")
    if path.exists() and not path.is_file():
        raise NewswatchError(f"{path}: this is not a file")
