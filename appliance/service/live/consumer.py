"""A cursor at work: what its driver gives is stored, in order and exactly once, and then its alerts are raised."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from msgspec import DecodeError

from appliance import intervals, timeline, wire
from appliance.audio.repeats import FingerprintIndex
from appliance.capture.reader import TapeReader
from appliance.capture.tape import Tape
from appliance.daemon.stages import timed
from appliance.driver import Checkpoint, Driver, Output, readers
from appliance.driver.batcher import Batcher
from appliance.driver.retry import Retry
from appliance.errors import Unavailable
from appliance.job import Job
from appliance.queue import identity
from appliance.service.alerts import triggers
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, MediaFile, Programme, Story
from appliance.service.clock import MINUTE
from appliance.service.live.models import Cursor, Fault, Provenance, Sidecar
from appliance.service.publishing import storage
from appliance.service.setup import host
from appliance.timeline import Timeline

LIVE_ROOM_MS = 90_000
CHECKPOINT_EVERY_MS = MINUTE  # it is many times the size of the words, which can be heard again
MOST_DEATHS = 3
UNALERTED = "alerts could not be raised"
UNSTORED = "the words could not be stored"


class Consumer:
    """All that it holds can be had again from the database and the recording, so after an error it is thrown away."""

    def __init__(
        self,
        cursor: Cursor,
        batcher: Batcher,
        job: Job,
        writing: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """Each transaction is made within `writing`."""
        self.cursor = cursor
        self.finished = False
        self.alerts = 0
        self.unheard_ms = 0
        name = cursor.channel.name
        self._batcher = batcher
        self._writing = writing
        self._storing, self._alerting = Retry(name, "storing"), Retry(name, "raising alerts")
        self._output: Output | None = None
        self._saved: int | None = None  # where the words ended at the last checkpoint
        self._provenance: Job | None = None
        self._week = open_week(cursor.channel)
        checkpoint = self._resume()
        self.reader = _reader(cursor, job)
        self.driver = Driver(name, self.reader, batcher, job, checkpoint, self._week, live=cursor.end is None)

    @property
    def problems(self) -> list[str]:
        return [*self.driver.retry.problems, *self._storing.problems, *self._alerting.problems]

    @property
    def has_stored(self) -> bool:
        return self._saved is not None

    def advance(self) -> None:
        """Does what can be done without waiting for the recording or for a pass."""
        cursor = self.cursor
        if cursor.deaths > MOST_DEATHS and cursor.end:
            detail = f"processing it was cut short {MOST_DEATHS} times"
            Fault.note(cursor.channel, readers.Fault(cursor.heard, cursor.end, readers.UNREADABLE, detail))
            self._finish()
            return
        self._output = self._output or self.driver.collect()
        if self._output and self._storing.due:
            self._store_or_skip(self._output)
        self.driver.feed(LIVE_ROOM_MS if cursor.end is None else self._batcher.backlog_room_ms())
        all_stored = self.driver.finished and not self._output
        # A file is soon done, so its alerts can wait for whole stories.
        if cursor.unalerted is not None and self._alerting.due and (all_stored or not cursor.path):
            self._alert_or_skip(cursor.unalerted)
        if all_stored and cursor.unalerted is None:
            self._finish()

    def close(self) -> None:
        self.driver.close()
        self._week.close()
        if self.cursor.deaths:
            with suppress(Unavailable), self._transaction(deaths=0):
                pass

    def _resume(self) -> Checkpoint:
        """The last checkpoint. What was stored after it is taken out, as the job may have changed since."""
        cursor = self.cursor
        checkpoint = _unpacked(bytes(cursor.state)) or Checkpoint.at(cursor.settled)
        # A decoder that kills this process must not do so for ever, so each start is counted until it has got on.
        with self._transaction(deaths=cursor.deaths + bool(cursor.path)):
            since = max(checkpoint.heard, cursor.settled)
            if since < cursor.heard and cursor.path:
                storage.clear(cursor.channel, since, cursor.heard)
            elif since < cursor.heard:
                storage.clear_recorded(cursor.channel, since, cursor.heard)
        return checkpoint

    def _store_or_skip(self, output: Output) -> None:
        try:
            self._store(output)
        except Unavailable:
            raise
        except Exception as error:
            self._storing.fail(error)
            if not self._storing.given_up:
                return
            since = max(self.cursor.settled, output.run)
            fault = readers.Fault(since, output.checkpoint.heard, UNSTORED, self._storing.cause)
            output = output._replace(faults=[*output.faults, fault])
            try:
                self._store(output._replace(part=Timeline(output.part.end, turns=output.part.turns)))
            except Unavailable:
                raise
            except Exception:
                self._store(output._replace(part=Timeline()))
        self._storing.reset()
        self._output = None

    def _store(self, output: Output) -> None:
        cursor, part, checkpoint = self.cursor, output.part, output.checkpoint
        changes: dict[str, object] = {"heard": checkpoint.heard, "settled": max(cursor.settled, checkpoint.settled)}
        # Only words and sounds are ever stored ahead of the checkpoint.
        is_due = self._saved is None or checkpoint.heard - self._saved >= CHECKPOINT_EVERY_MS
        if is_due or output.final or part.stories or part.unheard or output.faults:
            changes |= {"state": wire.pack((identity.build(), wire.pack(checkpoint))), "deaths": 0}
        starts = [turn.start for turn in part.turns] + [story.start for story in part.stories]
        starts += [max(text.start, part.end - MINUTE) for text in part.written]
        if checkpoint.settled > cursor.settled:  # some alerts have waited for that
            starts.append(max(cursor.settled, output.run))
        if cursor.alerts and starts:
            changes["unalerted"] = min(starts if cursor.unalerted is None else [*starts, cursor.unalerted])
        unheard_ms = intervals.length(part.unheard)
        with timed("store"), self._transaction(**changes):
            storage.store(cursor.channel, part, run=f"{cursor.pk}-{output.run}")
            if unheard_ms:
                Channel.objects.filter(pk=cursor.channel_id).update(unheard=F("unheard") + unheard_ms)
            if self._provenance is not self.driver.job:
                Provenance.note(cursor.channel, max(cursor.heard, output.run), cursor.end, _made_with(self.driver.job))
            for fault in output.faults:
                Fault.note(cursor.channel, fault)
            _close_scraps(cursor.channel, cursor.settled, checkpoint.settled)
        self.unheard_ms += unheard_ms
        self._provenance = self.driver.job
        self._saved = checkpoint.heard if "state" in changes else self._saved

    def _alert_or_skip(self, since: int) -> None:
        channel, until = self.cursor.channel, self.cursor.heard
        try:
            with timed("store"), self._transaction(unalerted=None):
                self.alerts += triggers.alert(channel, since, until, self.cursor.settled)
        except Unavailable:
            raise
        except Exception as error:
            self._alerting.fail(error)
            if not self._alerting.given_up:
                return
            with self._transaction(unalerted=None):
                Fault.note(channel, readers.Fault(since, until, UNALERTED, self._alerting.cause))
        self._alerting.reset()

    def _finish(self) -> None:
        cursor = self.cursor
        with self._transaction(deaths=0):
            if cursor.path and cursor.end:
                storage.trim_programme(cursor.channel, cursor.start, cursor.end)
            Cursor.objects.filter(pk=cursor.pk).delete()
        if cursor.path and readers.is_transcript(path := host().data / cursor.path):
            path.unlink(missing_ok=True)  # its words are in the archive, and go when they expire
        self.finished = True

    @contextmanager
    def _transaction(self, **changes: object) -> Iterator[None]:
        """Changes the cursor together with the block's own writes, unless another consumer has taken it."""
        cursor = self.cursor
        changes["commits"] = cursor.commits + 1
        with self._writing(), database_outages(), transaction.atomic():
            cursor.channel.lock()
            if not Cursor.objects.filter(pk=cursor.pk, commits=cursor.commits).update(**changes):
                raise Unavailable(f"{cursor.channel.name}: something else has taken over this work")
            yield
        for name, value in changes.items():
            setattr(cursor, name, value)


@contextmanager
def database_outages() -> Iterator[None]:
    """A database that is away, or full, and a statement past its limits raise the same class. This parts them."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        cause = error.__cause__
        past_limits = str(getattr(cause, "sqlstate", "")).startswith("54")
        if past_limits or getattr(cause, "sqlite_errorname", "") == "SQLITE_ERROR":
            raise
        raise Unavailable(f"cannot use the database: {error}") from error


def open_week(channel: Channel) -> FingerprintIndex:
    return FingerprintIndex(host().data / "repeats" / f"{channel.name}.sqlite")


def _close_scraps(channel: Channel, start: int, end: int) -> None:
    """The pipeline makes no story of a stray word or two. Once it has gone past them, they are a filler."""
    for story in Story.during(channel, start, end).filter(kind=Story.Kind.OPEN, end__lte=end):
        if not Fault.during(channel, story.start, story.end).exists():
            title = transcripts.text(transcripts.read(channel, story.start, story.end))[:90]
            filler = timeline.Story(story.start, story.end, "filler", title)
            storage.store(channel, Timeline(stories=(filler,)), run="")


def _reader(cursor: Cursor, job: Job) -> readers.FileReader | TapeReader:
    if not (cursor.path and cursor.end):
        return TapeReader(Tape(host().data, cursor.channel.name), cursor.end, job.languages)
    file = MediaFile.at(cursor.channel, cursor.start)
    path = file.location if file and file.path else host().data / cursor.path
    reader = readers.FileReader(path, job, (cursor.start, cursor.end), subtitles=Sidecar.of(file))
    if programme := Programme.during(cursor.channel, cursor.start, cursor.end).first():
        reader.name = programme.title
    return reader


def _unpacked(state: bytes) -> Checkpoint | None:
    """None if there is none, or if another build wrote it: the story on air is then heard again from its start."""
    try:
        build, checkpoint = wire.unpack(state, tuple[dict[str, str], bytes])
        return wire.unpack(checkpoint, Checkpoint) if build == identity.build() else None
    except (DecodeError, ValueError):
        return None


def _made_with(job: Job) -> dict[str, str]:
    files = {"vocabulary": job.vocabulary, "thesaurus": job.thesaurus, "weights": job.weights}
    files["calibration"] = job.calibration
    return identity.build() | {name: identity.site_name(path) for name, path in files.items() if path}
