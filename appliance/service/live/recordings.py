"""What can be done with an ingested recording as a whole: labelling it, moving it and removing it."""

import bisect
from collections.abc import Iterable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Self

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet
from msgspec import to_builtins
from msgspec.structs import replace

from appliance import intervals
from appliance.audio import fingerprints
from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.intervals import Span
from appliance.service import clock
from appliance.service.alerts.models import Alert
from appliance.service.archive import scope
from appliance.service.archive.models import (
    Channel,
    Clip,
    Correction,
    Finding,
    Hold,
    Interval,
    MediaFile,
    Programme,
    Repeat,
    ScreenText,
    Sound,
    Speaker,
    Story,
    Turn,
)
from appliance.service.events import linker
from appliance.service.live import backlog
from appliance.service.live.consumer import open_week
from appliance.service.live.models import Cursor, Fault, Provenance
from appliance.service.publishing import journal, media, publisher, storage
from appliance.service.setup import host


class Taken:
    """The time that a channel has something for, less that of a file which is about to leave it."""

    def __init__(self, channel: Channel, leaving: MediaFile | None = None) -> None:
        self.channel = channel
        self._planned: list[Span] = []  # both in order, since a plan has thousands
        self._free: list[Span] = []
        self.without(leaving)

    def without(self, leaving: MediaFile | None) -> Self:
        if leaving and leaving.channel_id == self.channel.pk:
            bisect.insort(self._free, (leaving.start, leaving.end))
        return self

    def plan(self, start: int, end: int) -> None:
        """For a run that stores nothing."""
        bisect.insort(self._planned, (start, end))

    def first(self, start: int, end: int) -> Span | None:
        found = _overlapping(self._planned, start, end)
        for since, until in intervals.gaps(_overlapping(self._free, start, end), start, end):
            rows = [model.during(self.channel, since, until).first() for model in (MediaFile, Programme, Turn)]
            segment = next(Tape(host().data, self.channel.name).scan(since, until), None)
            found += [(one.start, one.end) for one in (*rows, segment) if one]
        return min(found, key=lambda span: (span[0], -span[1]), default=None)

    def refusal(self, other: Span) -> str:
        since, until = map(clock.local, other)
        return f"{self.channel.name} already has a recording from {since:%Y-%m-%d %H:%M:%S} to {until:%H:%M:%S %Z}"


def title(file: MediaFile) -> str:
    return Programme.during(*_place(file)).values_list("title", flat=True).first() or ""


@transaction.atomic
def label(file: MediaFile, title: str | None = None, house_id: str | None = None) -> None:
    """What is None stays as it is."""
    _lock(file)
    renamed = title and Programme.during(*_place(file)).exclude(title=title[:300]).update(title=title[:300])
    if house_id not in (None, file.house_id):
        file.house_id = house_id
        file.save(update_fields=["house_id"])
        publisher.publish(*_place(file))  # its stories are filed under it
    elif renamed:
        journal.note(Story.during(*_place(file)))


@transaction.atomic
def move(file: MediaFile, channel: Channel, start: int) -> None:
    """To another time or channel, with its words, corrections, clips, holds and alerts. Nothing is heard again."""
    _lock(file, channel)
    old, by = _place(file), start - file.start
    if (channel, by) == (file.channel, 0):
        return
    if MediaFile.objects.filter(channel=channel, checksum=file.checksum).exclude(pk=file.pk).exists():
        raise NewswatchError(f"{channel.name} has the same recording already")
    taken = Taken(channel, file)
    if other := taken.first(start, start + file.duration):
        raise NewswatchError(taken.refusal(other))
    _check_corrections(file)
    if cursor := Cursor.of_file(file):  # its checkpoint is of the old time, so it starts afresh
        cursor.delete()
    _forget_repeats(file)
    with scope.unlimited():
        linker.move(*old, channel.pk, by)
    stories = Story.during(*old)
    emptied = intervals.merge(intervals.spans_of(stories))  # an unfinished one may have run on from its neighbour
    journal.note(stories)
    stories.delete()
    _move_marks(file, channel, by)
    _move_findings(file, channel, by)
    for path, since, until in _cached(file):
        is_whole = file.start <= since and until <= file.end and "-clock" not in path.name
        transaction.on_commit(partial(media.refile, path, channel, by) if is_whole else partial(path.unlink, True))
    file.channel, file.start, file.end = channel, start, file.end + by
    file.save()
    for span in emptied:
        publisher.publish(old[0], *span)
    publisher.publish(*_place(file))
    if cursor:
        backlog.add_file(file, cursor.path, alerts=False, language=cursor.language)


@transaction.atomic
def remove(file: MediaFile) -> None:
    """With all that was made of it or refers to it. Of a master, only our link goes."""
    _lock(file)
    if Hold.during(*_place(file)).filter(released=None).exists():
        raise NewswatchError("it is on hold: release that first")
    _check_corrections(file)
    _alerts(file).delete()
    for model in (Correction, Clip):
        _within(model, file).delete()
    linker.forget(*_place(file))
    _erase(file)


def make_way(part: MediaFile, start: int) -> None:
    """For a better file of the same programme, which starts then and inherits what people have done with this one."""
    if start != part.start:
        _move_marks(part, part.channel, start - part.start)
    _erase(part)


def _overlapping(spans: list[Span], start: int, end: int) -> list[Span]:
    return spans[bisect.bisect_right(spans, start, key=itemgetter(1)) : bisect.bisect_left(spans, (end,))]


def _place(file: MediaFile) -> tuple[Channel, int, int]:
    return file.channel, file.start, file.end


def _within(model: type[Interval], file: MediaFile) -> QuerySet:
    return model.objects.filter(channel=file.channel, start__gte=file.start, start__lt=file.end)


def _alerts(file: MediaFile) -> QuerySet[Alert]:
    return Alert.objects.filter(channel=file.channel, instant__range=(file.start, file.end - 1))


def _cached(file: MediaFile) -> Iterable[tuple[Path, int, int]]:
    return [one for one in media.cached(file.channel) if intervals.overlap(file, *one[1:])]


def _lock(file: MediaFile, *others: Channel) -> None:
    """Channels are locked in one order, so that two moves never wait for each other."""
    for channel in sorted({file.channel, *others}, key=lambda channel: channel.pk):
        channel.lock()
    if not MediaFile.objects.filter(pk=file.pk, channel=file.channel, start=file.start).exists():
        raise NewswatchError("it has just been moved or removed")
    file.refresh_from_db(fields=["path", "house_id"])


def _check_corrections(file: MediaFile) -> None:
    for correction in Correction.in_force(*_place(file)):
        if correction.start < file.start or correction.end > file.end:
            raise NewswatchError("a correction joins it to what aired beside it: undo that first")


def _erase(file: MediaFile) -> None:
    cursor = Cursor.of_file(file)
    paths = [path for path, _, _ in _cached(file)]
    if name := cursor.path if cursor else file.path:
        paths.append(host().data / name)
    for path in paths:
        transaction.on_commit(partial(path.unlink, missing_ok=True))
    _forget_repeats(file)
    storage.clear(*_place(file))
    Fault.clear(*_place(file))
    for row in (cursor, *Programme.during(*_place(file)), file):
        if row:
            row.delete()


def _forget_repeats(file: MediaFile) -> None:
    """Nothing else is a repeat of it any more, nor will be, and it is a repeat of nothing else."""
    channel, start, end = _place(file)
    inside = start, end - 1
    _within(Repeat, file).exclude(first__range=inside).delete()
    for repeat in Repeat.objects.filter(channel=channel, start__gte=end, first__range=inside):
        repeat.delete()
        publisher.publish(channel, repeat.start, repeat.end)
    transaction.on_commit(partial(_forget_sound, channel, start, end))


def _forget_sound(channel: Channel, start: int, end: int) -> None:
    silence = np.zeros((fingerprints.frame_at(end) - fingerprints.frame_at(start), 4), np.uint8)
    with open_week(channel) as week:
        week.add(fingerprints.Fingerprints(start, end, silence, silence))


def _shift(rows: QuerySet, channel: Channel, by: int, *more: str) -> None:
    rows.update(channel=channel, **{field: F(field) + by for field in ("start", "end", *more)})


def _move_findings(file: MediaFile, channel: Channel, by: int) -> None:
    """What the machine made of it."""
    runs = set(_within(Turn, file).values_list("run", flat=True))
    Speaker.objects.filter(channel=file.channel, run__in=runs).update(channel=channel, last_heard=F("last_heard") + by)
    for model in (Turn, Finding, Sound, Programme, Fault):
        _shift(_within(model, file), channel, by)
    _shift(_within(Repeat, file), channel, by, "first")
    _shift(_within(ScreenText, file), channel, by, "counted")
    if made := Provenance.objects.filter(channel=file.channel, start__lte=file.start).order_by("start", "pk").last():
        Provenance.note(channel, file.start + by, file.end + by, made.made_with)


def _move_marks(file: MediaFile, channel: Channel, by: int) -> None:
    """What people have done with it, and what they were told."""
    for alert in _alerts(file).order_by("-instant" if by > 0 else "instant"):  # no two may meet on the way
        alert.channel, alert.instant, alert.heard = channel, alert.instant + by, alert.heard + by
        alert.hits = to_builtins([replace(hit, start=hit.start + by, end=hit.end + by) for hit in alert.mentions])
        alert.news = [[start + by, end + by] for start, end in alert.news]
        alert.save()
    for correction in _within(Correction, file).filter(change__has_key="edges"):
        correction.change["edges"] = [edge + by for edge in correction.change["edges"]]
        correction.save()
    for model in (Correction, Clip):
        _shift(_within(model, file), channel, by)
    for hold in Hold.during(*_place(file)).filter(released=None):
        if hold.start < file.start or hold.end > file.end:  # it stays for the rest, and a copy goes along
            hold.pk = None
        hold.channel, hold.start, hold.end = channel, max(hold.start, file.start) + by, min(hold.end, file.end) + by
        hold.save()
