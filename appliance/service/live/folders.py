"""Watched folders. A file is a programme: it becomes backlog, with alerts, once it has stopped growing."""

import hashlib
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.db import close_old_connections, transaction

from appliance import hub
from appliance.capture import inbox
from appliance.config.channels import Channel as ChannelSettings
from appliance.driver import sidecars
from appliance.errors import NewswatchError
from appliance.service import clock
from appliance.service.archive.models import Channel, MediaFile, Turn
from appliance.service.channels import jobs
from appliance.service.live import backlog, ingest
from appliance.service.live.models import Cursor, Fault, Sidecar, WatchedFile
from appliance.service.publishing import storage

log = logging.getLogger(__name__)

STILL_S = 5
PATIENCE_S = 1800  # for one file to be measured and copied
MOST_ATTEMPTS = 3
ENDING_BYTES = 1 << 20

State, Reason = WatchedFile.State, WatchedFile.Reason


class Watcher:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}  # by channel
        self._seen: dict[tuple[str, str], float] = {}  # since when a file has been as it is

    def look(self, channels: Mapping[str, ChannelSettings]) -> None:
        """Gives the finished files their verdicts, and takes in new ones for a few seconds."""
        close_old_connections()
        for record in WatchedFile.objects.filter(state=State.RUNNING).select_related("file__channel"):
            if not (record.file and Cursor.of_file(record.file)):
                record.state, record.reason, record.detail = _verdict(record)
                record.save()
        found: dict[tuple[str, str], Path] = {}
        problems = {}
        for name, settings in channels.items():
            try:
                if settings.folder and not settings.paused and settings.folder.is_dir():
                    found |= {(name, signature): path for signature, path in inbox.files(settings.folder).items()}
            except OSError as error:
                problems[name] = f"cannot read its folder: {error}"
        self.problems = problems
        self._seen = {key: self._seen.get(key, time.monotonic()) for key in found}
        taken = WatchedFile.objects.exclude(state=State.DUE).values_list("channel__name", "signature") if found else ()
        new = found.keys() - set(taken)
        still = [key for key in new if time.monotonic() - self._seen[key] >= STILL_S]
        waiting = {(key[0], found[key]) for key in new}
        unsettled = waiting - {(key[0], found[key]) for key in still}
        names = {name for name, _ in still}
        folders = {one: sidecars.Folder(path for (name, _), path in found.items() if name == one) for one in names}
        began = time.monotonic()
        for name, signature in sorted(still, key=self._seen.__getitem__):
            channel, path = storage.channel(name), found[name, signature]
            if not (owners := folders[name].owners.get(path)):
                sidecar = folders[name].best(path, jobs.job(channel).languages)
                _take(channel, path, signature, sidecar if (name, sidecar) not in unsettled else None)
            elif any((name, owner) in waiting for owner in owners):
                continue
            else:
                _take_subtitles(channel, path, signature, folders[name])
            if time.monotonic() - began > STILL_S:
                return


@transaction.atomic
def run_again(record: WatchedFile) -> None:
    record.state, record.reason, record.detail, record.attempts = State.DUE, "", "", 0
    if record.file and backlog.is_kept(record.file):
        backlog.run_again(record.channel, record.file.start, record.file.end)
        record.state = State.RUNNING
    record.save()


def _take(channel: Channel, path: Path, signature: str, sidecar: Path | None) -> None:
    name = ingest.legible(path.name)
    namesakes = WatchedFile.objects.filter(channel=channel, name=name)
    record = namesakes.filter(signature=signature).last() or namesakes.last()
    grew = bool(record and record.file and record.signature != signature and _has_grown(record, path))
    if not record or (record.file and record.signature != signature and not grew):
        record = WatchedFile(channel=channel, name=name)
    # Counted beforehand: a file that kills this process must not do so for ever.
    record.state, record.seen, record.attempts = State.DUE, clock.now(), record.attempts + 1
    record.signature = record.signature if grew else signature  # a part stays known as such until it is replaced
    record.save()
    # Subtitles that came well ahead of their recording were taken for a transcript.
    early = WatchedFile.objects.filter(channel=channel, name=ingest.legible(sidecar.name)).last() if sidecar else None
    stand_in = early.file if sidecar and early and not record.file and _is_made_of(early.file, sidecar) else None
    replaces = record.file if grew else stand_in
    options = ingest.Options(alert=True, again=bool(record.file) and not grew, replaces=replaces, imported=False)
    try:
        if record.attempts > MOST_ATTEMPTS:
            raise NewswatchError(f"{path}: processing it was cut short {MOST_ATTEMPTS} times")
        length = _length_written(path)
        ending = _ending(path, length)
        with ingest.enqueued(path, channel, jobs.job(channel), options) as file:
            record.file, record.length, record.ending = file, length, ending
            with suppress(NewswatchError):  # the news goes on without them, and their own entry says why
                _subtitle(file, path, sidecar)
        if early:
            early.delete()  # they are listed anew, as this recording's
        record.state, record.reason, record.detail = State.RUNNING, "", ""
    except (NewswatchError, OSError) as error:
        log.error("%s", error)
        record.refresh_from_db(fields=["file"])
        record.state, record.reason, record.detail = State.FAILED, Reason.UNREADABLE, ingest.legible(str(error))
    record.signature, record.attempts = signature, 0
    record.save()


def _take_subtitles(channel: Channel, path: Path, signature: str, folder: sidecars.Folder) -> None:
    """After their recording. If they are late or have changed, it is processed again with them."""
    name = ingest.legible(path.name)
    record = WatchedFile.objects.filter(channel=channel, name=name).last() or WatchedFile(channel=channel, name=name)
    record.signature, record.seen = signature, clock.now()
    record.state, record.reason, record.detail = State.RUNNING, "", ""
    try:
        for owner in folder.owners[path]:
            taken = WatchedFile.objects.filter(channel=channel, name=ingest.legible(owner.name)).last()
            if not (taken and taken.file):
                raise NewswatchError(f"{path}: its recording is not in the archive")
            record.file = taken.file
            if folder.best(owner, jobs.job(channel).languages) == path:
                _subtitle(taken.file, owner, path)
    except (NewswatchError, OSError) as error:
        log.error("%s", error)
        record.file = None
        record.state, record.reason, record.detail = State.FAILED, Reason.UNREADABLE, ingest.legible(str(error))
    record.save()


def _subtitle(file: MediaFile, path: Path, sidecar: Path | None) -> None:
    cues = sidecars.read(sidecar, path, file.duration, jobs.job(file.channel).language) if sidecar else []
    with transaction.atomic():
        file.channel.lock()
        if cues and Sidecar.keep(file, cues) and backlog.is_kept(file):
            backlog.add_file(file, file.path, alerts=clock.now() - file.end < backlog.STILL_NEWS_MS)


def _verdict(record: WatchedFile) -> tuple[str, str, str]:
    file = record.file
    fault = file and Fault.during(file.channel, file.start, file.end).first()
    detail = fault.detail or fault.reason if fault else ""
    if not (file and Turn.during(file.channel, file.start, file.end).exists()):
        return State.FAILED, Reason.WORDLESS, detail
    return (State.PARTIAL, Reason.FAULTS, detail) if fault else (State.DONE, "", "")


def _is_made_of(file: MediaFile | None, path: Path) -> bool:
    """Its name does not tell: a sender may use the same one every day."""
    try:
        return file is not None and file.checksum == hub.checksum(path)
    except OSError:
        return False


def _has_grown(record: WatchedFile, path: Path) -> bool:
    """Whether a file goes on from what was taken in. Its header is not compared, since writers come back to that."""
    try:
        return _length_written(path) > record.length and _ending(path, record.length) == record.ending
    except OSError:
        return False


def _length_written(path: Path) -> int:
    """Without the zeros at the end: a copy over the network may claim all its room at the start."""
    with path.open("rb") as file:
        for start in reversed(range(0, path.stat().st_size, ENDING_BYTES)):
            file.seek(start)
            if written := len(file.read(ENDING_BYTES).rstrip(b"\0")):
                return start + written
    return 0


def _ending(path: Path, length: int) -> str:
    """A digest of the bytes before `length`."""
    count = min(ENDING_BYTES, length // 2)
    with path.open("rb") as file:
        file.seek(length - count)
        return hashlib.sha256(file.read(count)).hexdigest()
