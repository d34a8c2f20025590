"""A file into the archive: processed, placed on its channel's time, and kept for clips."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import filelock
from django.db import transaction
from msgspec.structs import replace

from appliance import formats, hub
from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.service import clock
from appliance.service.alerts import triggers
from appliance.service.archive.models import Channel, MediaFile, Programme, Story, Turn
from appliance.service.channels import jobs
from appliance.service.publishing import storing
from appliance.service.setup import host
from appliance.timeline import Span, Timeline

if TYPE_CHECKING:
    from appliance.audio.fingerprints import Prints
    from appliance.job import Job

LONGEST = 24 * clock.HOUR
Process = Callable[[Path, "Job"], "tuple[Timeline, list[Prints]]"]


class Ingested(NamedTuple):
    file: MediaFile
    stories: list[Story]
    alerts: int = 0
    known: bool = False  # it was in the archive already, and was left alone


def processed(path: Path, job: "Job", **options: Any) -> "tuple[Timeline, list[Prints]]":
    """A file's timeline and its fingerprints. The options are those of `batch.run`."""
    from appliance import batch

    prints = []
    ((_, result),) = batch.run([path], job, watch=lambda _path, heard, _: prints.append(heard.prints), **options)
    if isinstance(result, NewswatchError):
        raise result
    return result, list(filter(None, prints))


def ingest(
    path: Path,
    channel: Channel,
    aired: int | None = None,
    title: str | None = None,
    alert: bool = False,
    again: bool = False,
    job: "Job | None" = None,
    process: Process = processed,
) -> Ingested:
    """With `again`, a file that is already there is processed anew in its place, and nobody is alerted."""
    checksum = hub.checksum(path)
    same = MediaFile.objects.filter(channel=channel, checksum=checksum)
    if not again and (known := same.first()):
        return _known(known)
    timeline, prints = process(path, job or jobs.job(channel))
    if not 0 < timeline.end <= LONGEST:
        raise NewswatchError(f"{path}: the archive takes recordings of up to 24 hours, and no empty ones")
    # Files take their places one at a time. The database, which live channels share, is held only for the storing.
    with filelock.FileLock(host().data / ".ingest.lock"):
        known = same.first()
        if known and not again:
            return _known(known)
        start = known.start if known else _place(path, channel, aired, timeline.end)
        file = known or MediaFile(channel=channel, checksum=checksum, start=start, end=start + timeline.end)
        file.path = _keep(path, Path("media", channel.name, checksum + path.suffix.lower()[:10]))
        timeline = storing.shifted(timeline, start)
        timeline = replace(timeline, repeats=_repeats(channel, prints, start, timeline.end) or timeline.repeats)
        with transaction.atomic():
            file.save()
            storing.clear(channel, file.start, file.end)
            if earlier := Programme.during(channel, file.start, file.end).first():
                earlier.delete()
            title = title or (earlier.title if earlier else path.stem)
            title = os.fsencode(title).decode(errors="replace")  # the name of an old file need not be UTF-8
            storing.programme(channel, title, *true_edges(timeline, start))
            stories = storing.store(channel, timeline, run=checksum)
            return Ingested(file, stories, triggers.alert(channel, timeline) if alert and not known else 0)


def true_edges(timeline: Timeline, start: int) -> Span:
    """From the opening jingle to the closing one; where there is none, without the silence at that end."""
    sounds = [segment for segment in timeline.segments if segment.kind != "silence"]
    openings = [segment for segment in sounds if segment.jingle == "opening"] or sounds
    closings = [segment for segment in sounds if segment.jingle == "closing"] or sounds
    if sounds and openings[0].start < closings[-1].end:
        return openings[0].start, closings[-1].end
    return start, timeline.end


def _known(file: MediaFile) -> Ingested:
    return Ingested(file, list(Story.during(file.channel, file.start, file.end)), known=True)


def _keep(path: Path, name: Path) -> str:
    if path.suffix.lower() in formats.TRANSCRIPTS:
        return ""
    target = host().data / name
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            shutil.copyfile(path, draft)
    return str(name)


def _place(path: Path, channel: Channel, aired: int | None, duration: int) -> int:
    """A channel airs one thing at a time. With no time given, a file takes the latest free one."""
    start = clock.now() - duration if aired is None else aired
    while (taken := _first_taken(channel, start, start + duration)) is not None:
        if aired is not None:
            when = f"{clock.local(taken):%Y-%m-%d %H:%M:%S %Z}"
            raise NewswatchError(f"{path}: {channel.name} already has a recording at {when}: give another --aired")
        start = taken - duration
    return start


def _first_taken(channel: Channel, start: int, end: int) -> int | None:
    rows = [model.during(channel, start, end).first() for model in (MediaFile, Programme, Turn)]
    segment = next(Tape(host().data, channel.name).scan(start, end), None)
    return min((one.start for one in (*rows, segment) if one), default=None)


def _repeats(channel: Channel, prints: "list[Prints]", start: int, end: int) -> tuple:
    if not prints:
        return ()
    from appliance.audio import fingerprints, repeats

    (host().data / "repeats").mkdir(exist_ok=True)
    with repeats.Week(host().data / "repeats" / f"{channel.name}.sqlite") as week:
        for piece in prints:
            week.add(fingerprints.shifted(piece, start))
        return week.find(start, end)
