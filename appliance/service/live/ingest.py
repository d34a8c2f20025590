"""A file into the archive: it is kept, placed on its channel's time, and given a cursor like any backlog."""

import errno
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from time import sleep
from typing import Literal, NamedTuple

import filelock
from django.db import transaction

from appliance import hub
from appliance.capture.tape import Tape
from appliance.driver import readers, sidecars
from appliance.driver.batcher import Batcher
from appliance.errors import NewswatchError, naming
from appliance.files import replacing
from appliance.formats import packing
from appliance.formats.captions import Cue
from appliance.intervals import Span
from appliance.job import Job
from appliance.media.inputs import is_playlist
from appliance.service import clock
from appliance.service.archive import scope
from appliance.service.archive.models import Channel, MediaFile, Story
from appliance.service.channels import reports
from appliance.service.live import backlog, recordings
from appliance.service.live.consumer import Consumer, database_outages
from appliance.service.live.models import Cursor, Sidecar
from appliance.service.publishing import storage
from appliance.service.setup import host

LONGEST_FILE_MS = 24 * clock.HOUR
OVERRUN_MS = 2 * clock.SECOND  # files that were cut by the clock are a few frames too long
LIVE_WAIT_S = 5  # live sound that has waited this long for a core is short of one
PAUSE_S = 1

Keeping = Literal["copy", "link", "take"]  # a master stays where it lies, and an upload is ours to take


class Options(NamedTuple):
    aired: int | None = None
    title: str | None = None
    language: str = ""  # in place of the channel's
    alert: bool = False
    again: bool = False  # a file that is already there is processed anew, at `aired`, and nobody is alerted
    replaces: MediaFile | None = None  # the first part of this one, which was taken for the whole
    house_id: str = ""
    subtitles: Path | None = None
    keeping: Keeping = "copy"
    imported: bool = True
    latest: int | None = None  # if only its day is known: it takes the first free time from `aired` to this
    followed: int | None = None  # when the next file of the run aired
    before: int | None = None  # with no `aired`, free time is sought from here back, in place of from now
    is_guess: bool = False  # `aired` is the file's own word, which never moves one that is stored
    name: str = ""  # in place of the path's, for the default title

    def allows(self, start: int) -> bool:
        return self.aired is None or self.aired <= start <= (self.latest or self.aired + OVERRUN_MS)


class Ingested(NamedTuple):
    file: MediaFile
    known: bool = False  # it was in the archive already, and was left alone
    alerts: int = 0
    unheard_ms: int = 0

    @property
    def stories(self) -> list[Story]:
        return list(Story.during(self.file.channel, self.file.start, self.file.end))


def ingest(
    path: Path, channel: Channel, job: Job, batcher: Batcher, options: Options, watch: Callable[[float], object] = bool
) -> Ingested:
    """Processes a file here and now, and tells `watch` what share is done. It goes on from any checkpoint."""
    with database_outages(), enqueued(path, channel, job, options) as file:
        if not (cursor := Cursor.of_file(file)):
            return Ingested(file, known=True)
        with closing(Consumer(cursor, batcher, job)) as consumer:
            while not consumer.finished:
                while _is_live_short_of_cores():
                    sleep(PAUSE_S)
                with batcher.turn:
                    consumer.advance()
                watch((cursor.heard - file.start) / file.duration)
                consumer.driver.wait()
        return Ingested(file, False, consumer.alerts, consumer.unheard_ms)


@contextmanager
def enqueued(path: Path, channel: Channel, job: Job, options: Options) -> Iterator[MediaFile]:
    """The file's row, with a cursor if there is work to do. The live loop leaves that alone until the block ends.

    Whatever can be refused is refused before the one transaction that changes the archive.
    """
    if options.keeping != "link":
        check_whole(path)
    known = seen_before(path, channel)
    length = known.duration if known else measure(path, job)
    checksum = known.checksum if known else hub.checksum(path)
    same = MediaFile.objects.filter(channel=channel, checksum=checksum)
    known, cues = same.first(), subtitles_of(path, length, job, options)
    name, signature = _name(path, channel, checksum, known), origin(path)
    is_transcript = readers.is_transcript(path)
    if not known:
        place(path, channel, length, options)  # before gigabytes are copied
    with _at_work(name):
        is_due = not known or options.again or Cursor.of_file(known) or (cues and cues != Sidecar.of(known))
        is_wanted = is_due or (options.imported and not is_transcript)  # media that was lost comes back
        is_new = is_wanted and _keep(path, host().data / name, "copy" if is_transcript else options.keeping)
        try:
            # Files take their places one at a time.
            with filelock.FileLock(host().data / ".ingest.lock"), transaction.atomic():
                channel.lock()
                known = same.first()
                file = known or _add(path, channel, checksum, length, options)
                file.path = name if is_wanted and not is_transcript else file.path
                file.origin, file.imported = signature, file.imported or options.imported
                file.save()
                if known and options.again and not options.is_guess:
                    _redate(path, file, options)
                if known and not (options.is_guess or options.allows(file.start)):
                    options = options._replace(title=None, house_id="")  # they are another airing's
                has_new_subtitles = bool(cues) and Sidecar.keep(file, cues)
                if options.again or has_new_subtitles or not known:
                    backlog.add_file(file, name, options.alert and not known, options.language)
                recordings.label(file, options.title and legible(options.title), options.house_id or None)
        except Exception:
            if is_new and not (known and known.path):
                (host().data / name).unlink(missing_ok=True)
            raise
        yield file


def check_whole(path: Path) -> None:
    if path.is_file() and is_playlist(path):
        raise NewswatchError(f"{path}: a playlist is nothing without its segments: ingest it with --in-place")


def origin(path: Path) -> str:
    """A digest of a file's place, size and time. By it a run that is resumed passes over terabytes unread."""
    status = path.stat()
    return hashlib.sha256(b"%d %d %b" % (status.st_size, status.st_mtime_ns, bytes(path.resolve()))).hexdigest()


def seen_before(path: Path, channel: Channel) -> MediaFile | None:
    return MediaFile.objects.filter(channel=channel, origin=origin(path)).first() if path.is_file() else None


def stored(path: Path, channel: Channel) -> MediaFile | None:
    """Under whatever name it came. That may take reading all of it."""
    files = MediaFile.objects.filter(channel=channel)
    if not (path.is_file() and files.exists()):
        return None
    return seen_before(path, channel) or files.filter(checksum=hub.checksum(path)).first()


def measure(path: Path, job: Job, as_stated: bool = False) -> int:
    length = readers.length(path, job, LONGEST_FILE_MS, as_stated)
    if not 0 < length <= LONGEST_FILE_MS:
        raise NewswatchError(f"{path}: the archive takes recordings of up to 24 hours, and no empty ones")
    return length


def subtitles_of(path: Path, length: int, job: Job, options: Options) -> list[Cue]:
    if options.subtitles and readers.is_transcript(path):
        raise NewswatchError(f"{path}: subtitles go with a recording, and this is a transcript")
    return sidecars.read(options.subtitles, path, length, job.language) if options.subtitles else []


def place(path: Path, channel: Channel, length: int, options: Options, taken: recordings.Taken | None = None) -> Span:
    """A channel airs one thing at a time. With no time given, a file takes the latest free one."""
    taken = taken or recordings.Taken(channel, options.replaces)
    if (part := options.replaces) and not taken.first(part.start, part.start + length):
        return part.start, part.start + length  # the links of alerts that were sent still lead to their stories
    if options.aired is None:
        start = (options.before or clock.now()) - length
        while other := taken.first(start, start + length):
            start = other[0] - length
        return start, start + length
    start, spare = options.aired, 0 if readers.is_transcript(path) else min(OVERRUN_MS, length // 2)
    while (other := taken.first(start, start + length)) and other[0] < start + length - spare:
        if not options.allows(other[1]):
            raise NewswatchError(f"{path}: {taken.refusal(other)}")
        start = other[1]
    following = [other[0]] if other else []
    following += [options.followed] if options.followed and options.followed >= start + length - spare else []
    return start, min([start + length, *following])


def is_being_ingested(cursor: Cursor) -> bool:
    """Whether a command is at work on it."""
    with suppress(OSError), _lock(cursor.path).open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def room(folder: Path) -> int:
    """In bytes. Past its reserve, retention would make more by deleting what the channels have recorded."""
    data = host().data
    is_shared = Tape.all(data) and folder.stat().st_dev == (data / "recordings").stat().st_dev
    return shutil.disk_usage(folder).free - round(host().retention.free_gb * 1e9 if is_shared else 0)


def legible(text: str) -> str:
    """The name of a file need not be UTF-8, and what goes into the database must."""
    return os.fsencode(text).decode(errors="replace")


def _is_live_short_of_cores() -> bool:
    live = reports.read(host().data, reports.Live)
    return live.fresh and live.cores > 0 and live.queue_age_s > LIVE_WAIT_S


def _lock(name: str) -> Path:
    return host().data / "ingesting" / hashlib.sha256(name.encode()).hexdigest()


@contextmanager
def _at_work(name: str) -> Iterator[None]:
    """The lock is a file of its own, since a master is never opened for writing."""
    _lock(name).parent.mkdir(exist_ok=True)
    while True:
        with _lock(name).open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock.fileno()).st_nlink:  # or else it went with its last holder
                try:
                    yield
                finally:
                    _lock(name).unlink(missing_ok=True)
                return


def _name(path: Path, channel: Channel, checksum: str, known: MediaFile | None) -> str:
    """Within the data folder. A recording that was moved to another channel has kept its name."""
    if known and (name := known.path or getattr(Cursor.of_file(known), "path", "")):
        return name
    name = f"media/{channel.name}/{checksum}{legible(''.join(packing.suffixes(path))[:10])}"
    with scope.unlimited():
        while MediaFile.objects.filter(path=name).exclude(channel=channel).exists():
            name = name.replace(checksum, f"{checksum}+")
    return name


def _keep(path: Path, target: Path, keeping: Keeping) -> bool:
    """Whether it was not there yet. A master gets a link, so whatever deletes media can reach only that."""
    if target.exists():
        return False
    keeping = "link" if target.is_symlink() and keeping == "copy" else keeping  # a master that has been found again
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            if keeping == "link":
                draft.symlink_to(path.resolve())
            elif keeping == "take":
                shutil.move(path, draft)
            elif path.stat().st_size > room(target.parent) and not readers.is_transcript(path):
                raise OSError(errno.ENOSPC, "No space left for it: make room, or use --in-place")
            else:
                shutil.copyfile(path, draft)
            if keeping != "link":  # once the database names it, the sender may delete the original
                with draft.open("rb") as written:
                    os.fsync(written.fileno())
    except OSError as error:
        raise NewswatchError(f"{path}: cannot copy it to {target.parent}: {error.strerror}") from error
    return True


def _add(path: Path, channel: Channel, checksum: str, length: int, options: Options) -> MediaFile:
    start, end = place(path, channel, length, options)
    if part := options.replaces:
        recordings.make_way(part, start)
    storage.programme(channel, legible(PurePath(options.name or path).stem), start, end)
    return MediaFile(channel=channel, checksum=checksum, start=start, end=end)


def _redate(path: Path, file: MediaFile, options: Options) -> None:
    if options.aired is not None and not (options.latest and options.allows(file.start)):
        start, _ = place(path, file.channel, file.duration, options, recordings.Taken(file.channel, file))
        with naming(path):
            recordings.move(file, file.channel, start)
