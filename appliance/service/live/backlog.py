"""Cursors that have an end: files, what is processed again, and what a live one fell too far behind on."""

from django.db import transaction
from django.utils.translation import gettext as _

from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.intervals import IntervalSet
from appliance.service import clock
from appliance.service.archive.models import Channel, MediaFile, Story
from appliance.service.live.models import Cursor, Fault, WatchedFile
from appliance.service.publishing import storage
from appliance.service.setup import host

FAR_BEHIND_MS = 10 * clock.MINUTE
STILL_NEWS_MS = clock.DAY


@transaction.atomic
def run_again(channel: Channel, start: int, end: int) -> None:
    """Whole stories, as far as they are still on the tape, or a whole file. Corrections stay; nobody is told twice."""
    channel.lock()
    if (file := MediaFile.at(channel, start)) and is_kept(file):
        if Cursor.of_file(file):
            raise NewswatchError(_("This is still being processed."))
        is_news = WatchedFile.objects.filter(file=file, seen__gt=clock.now() - STILL_NEWS_MS).exists()
        add_file(file, file.path, alerts=is_news)
        return
    first, last = Story.at(channel, start), Story.at(channel, end - 1)
    start, end = first.start if first else start, last.end if last else end
    segments = Tape(host().data, channel.name).segments(start, end)
    if not segments:
        raise NewswatchError(_("There is no recording of this."))
    start, end = max(start, segments[0].start), min(end, segments[-1].end)
    if IntervalSet(Cursor.outstanding(channel)).overlaps(start, end):
        raise NewswatchError(_("This is still being processed."))
    storage.clear_recorded(channel, start, end)
    Fault.clear(channel, start, end)
    alerts = clock.now() - end < STILL_NEWS_MS
    Cursor.objects.create(channel=channel, start=start, end=end, heard=start, settled=start, alerts=alerts)


def is_kept(file: MediaFile) -> bool:
    """A restored backup may name media that it did not hold."""
    return file.media in ("copy", "master")


def add_file(file: MediaFile, path: str, alerts: bool, language: str = "") -> None:
    """In place of whatever was made of it before."""
    channel, start, end = file.channel, file.start, file.end
    storage.clear(channel, start, end)
    Fault.clear(channel, start, end)
    if unfinished := Cursor.of_file(file):
        unfinished.delete()
    Cursor.objects.create(
        channel=channel, start=start, end=end, heard=start, settled=start, alerts=alerts, path=path, language=language
    )


def is_far_behind(cursor: Cursor) -> bool:
    """With one backlog already waiting, it would only cut more stories in two."""
    tape = Tape(host().data, cursor.channel.name)
    end = tape.status().end
    return (
        cursor.end is None
        and end - cursor.heard > FAR_BEHIND_MS
        and any(tape.scan(cursor.heard + 1000, end - FAR_BEHIND_MS))
        and not Cursor.objects.filter(channel=cursor.channel, path="", end__isnull=False).exists()
    )


@transaction.atomic
def jump_to_air(cursor: Cursor) -> None:
    """What is on air now matters more than what was: the rest becomes backlog."""
    tape = Tape(host().data, cursor.channel.name)
    start = tape.status().end - clock.MINUTE
    Cursor.objects.filter(pk=cursor.pk).update(end=start)
    Cursor.objects.create(channel=cursor.channel, start=start, heard=start, settled=start)
