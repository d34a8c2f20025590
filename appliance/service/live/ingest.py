"""A file into the archive: it is kept, placed on its channel's time, and given a cursor like any backlog."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
from django.db import transaction
from msgspec import to_builtins
from msgspec.structs import replace

from appliance import hub
from appliance.audio import fingerprints
from appliance.capture.tape import Tape
from appliance.driver import readers
from appliance.driver.batcher import Batcher
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.formats import packing
from appliance.job import Job
from appliance.service import clock
from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Channel, Correction, MediaFile, Programme, Story, Turn
from appliance.service.live import backlog
from appliance.service.live.consumer import Consumer, database_outages, open_week
from appliance.service.live.models import Cursor, Fault
from appliance.service.publishing import media, storage
from appliance.service.setup import host

LONGEST_FILE_MS = 24 * clock.HOUR


class Options(NamedTuple):
    aired: int | None = None
    title: str | None = None
    language: str = ""  # in place of the channel's
    alert: bool = False
    again: bool = False  # a file that is already there is processed anew in its place, and nobody is alerted
    replaces: MediaFile | None = None  # the first part of this one, which was taken for the whole


class Ingested(NamedTuple):
    file: MediaFile
    known: bool = False  # it was in the archive already, and was left alone
    alerts: int = 0
    unheard_ms: int = 0

    @property
    def stories(self) -> list[Story]:
        return list(Story.during(self.file.channel, self.file.start, self.file.end))


def ingest(path: Path, channel: Channel, job: Job, batcher: Batcher, options: Options) -> Ingested:
    """Processes a file here and now. One that was interrupted goes on from its checkpoint."""
    with database_outages(), enqueued(path, channel, job, options) as file:
        if not (cursor := Cursor.of_file(file)):
            return Ingested(file, known=True)
        with closing(Consumer(cursor, batcher, job)) as consumer:
            while not consumer.finished:
                with batcher.turn:
                    consumer.advance()
                consumer.driver.wait()
        return Ingested(file, False, consumer.alerts, consumer.unheard_ms)


@contextmanager
def enqueued(path: Path, channel: Channel, job: Job, options: Options) -> Iterator[MediaFile]:
    """The file's row, with a cursor if there is work to do. The live loop leaves that alone until the block ends."""
    length = readers.length(path, job, LONGEST_FILE_MS)
    if not 0 < length <= LONGEST_FILE_MS:
        raise NewswatchError(f"{path}: the archive takes recordings of up to 24 hours, and no empty ones")
    checksum = hub.checksum(path)
    same = MediaFile.objects.filter(channel=channel, checksum=checksum)
    if (known := same.first()) and not (options.again or Cursor.of_file(known)):
        yield known
        return
    suffix = "".join(packing.suffixes(path))
    name = f"media/{channel.name}/{checksum}{legible(suffix[:10])}"
    if known and known.path:
        name = known.path
    with _keep(path, host().data / name).open("ab") as copy:
        fcntl.flock(copy, fcntl.LOCK_EX)
        try:
            # Files take their places one at a time.
            with filelock.FileLock(host().data / ".ingest.lock"), transaction.atomic():
                channel.lock()
                known = same.first()
                file = known or _add(path, channel, checksum, length, options)
                file.path = "" if readers.is_transcript(path) else name
                file.save()
                if options.again or not known:
                    backlog.add_file(file, name, options.alert and not known, options.language)
                if options.title:
                    Programme.during(channel, file.start, file.end).update(title=legible(options.title)[:300])
        except Exception:
            if not known:
                (host().data / name).unlink(missing_ok=True)
            raise
        yield file


def is_being_ingested(cursor: Cursor) -> bool:
    """Whether a command is at work on it."""
    with suppress(OSError), (host().data / cursor.path).open("rb") as copy:
        try:
            fcntl.flock(copy, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def legible(text: str) -> str:
    """The name of a file need not be UTF-8, and what goes into the database must."""
    return os.fsencode(text).decode(errors="replace")


def _keep(path: Path, target: Path) -> Path:
    try:
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as draft:
                shutil.copyfile(path, draft)
    except OSError as error:
        raise NewswatchError(f"{path}: cannot copy it to {target.parent}: {error.strerror}") from error
    return target


def _add(path: Path, channel: Channel, checksum: str, length: int, options: Options) -> MediaFile:
    """A channel airs one thing at a time. With no time given, a file takes the latest free one."""
    start = clock.now() - length if options.aired is None else options.aired
    if part := options.replaces:
        _remove(part)
        # In the same place, the links of alerts that were sent still lead to their stories.
        start = part.start if _first_taken(channel, part.start, part.start + length) is None else start
    while (taken := _first_taken(channel, start, start + length)) is not None:
        if options.aired is not None:
            when = f"{clock.local(taken):%Y-%m-%d %H:%M:%S %Z}"
            raise NewswatchError(f"{path}: {channel.name} already has a recording at {when}: give another --aired")
        start = taken - length
    if part and start != part.start:
        _move_alerts_and_corrections(part, start - part.start)
    storage.programme(channel, legible(path.stem), start, start + length)
    return MediaFile(channel=channel, checksum=checksum, start=start, end=start + length)


def _first_taken(channel: Channel, start: int, end: int) -> int | None:
    rows = [model.during(channel, start, end).first() for model in (MediaFile, Programme, Turn)]
    segment = next(Tape(host().data, channel.name).scan(start, end), None)
    return min((one.start for one in (*rows, segment) if one), default=None)


def _remove(file: MediaFile) -> None:
    channel, start, end = file.channel, file.start, file.end
    paths = [path for path, since, _ in media.cached(channel) if file.covers(since)]
    cursor = Cursor.of_file(file)
    if name := cursor.path if cursor else file.path:
        paths.append(host().data / name)
    for path in paths:
        transaction.on_commit(partial(path.unlink, missing_ok=True))
    storage.clear(channel, start, end)
    Fault.clear(channel, start, end)
    for row in (cursor, *Programme.during(channel, start, end), file):
        if row:
            row.delete()
    with open_week(channel) as week:  # or the whole would be a repeat of its part
        silence = np.zeros((fingerprints.frame_at(end) - fingerprints.frame_at(start), 4), np.uint8)
        week.add(fingerprints.Fingerprints(start, end, silence, silence))


def _move_alerts_and_corrections(part: MediaFile, by: int) -> None:
    for alert in Alert.objects.filter(channel=part.channel, instant__range=(part.start, part.end - 1)):
        alert.instant, alert.heard = alert.instant + by, alert.heard + by
        alert.hits = to_builtins([replace(hit, start=hit.start + by, end=hit.end + by) for hit in alert.mentions])
        alert.news = [[start + by, end + by] for start, end in alert.news]
        alert.save()
    for correction in Correction.during(part.channel, part.start, part.end):
        correction.start, correction.end = correction.start + by, correction.end + by
        if "edges" in correction.change:
            correction.change["edges"] = [edge + by for edge in correction.change["edges"]]
        correction.save()
