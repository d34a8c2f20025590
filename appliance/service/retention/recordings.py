"""Deleting sound and pictures: the tape, ingested files and clips."""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from appliance.capture.tape import Tape, TapeSegment
from appliance.config.values import FOREVER
from appliance.intervals import IntervalSet, Span
from appliance.service.archive.models import Channel, MediaFile, Story
from appliance.service.clock import MINUTE
from appliance.service.live.models import Cursor
from appliance.service.publishing import media
from appliance.service.retention import disk, holds
from appliance.service.setup import host

JUST_AIRED_MS = 10 * MINUTE  # its alerts are being opened


class Deletable(NamedTuple):
    """Something that may be deleted to make room."""

    since: int
    delete: Callable[[], None]


def expire_tape(channel: Channel, before: int) -> None:
    _delete_segments(channel, 0, before, [])


def thin_tape(channel: Channel, start: int, end: int) -> None:
    """Leave only the stories. A story's clip is its part of the tape, so it outlives the recording with no encoding."""
    stories = Story.during(channel, start, end).filter(kind=Story.Kind.STORY)
    _delete_segments(channel, start, end, list(stories.values_list("start", "end")))


def expire_files(channel: Channel, before: int, imported: bool) -> None:
    for file in _old_files(channel, before, holds.clipped(channel), [imported]):
        file.delete()


def expire_clips(channel: Channel, before: int) -> None:
    """Those of an old file that still plays are left to the cache's limit, or they would be cut at each view."""
    files = MediaFile.objects.filter(channel=channel).exclude(path="").values_list("start", "end")
    kept = IntervalSet([*holds.kept(channel), *files])
    for path, start, end in media.cached(channel):
        if end <= before and not kept.overlaps(start, end):
            path.unlink(missing_ok=True)


def copies(channel: Channel) -> Iterator[Deletable]:
    """The clips that can be cut again, so that deleting them loses nothing."""
    if disk.makes_room(host().data, host().data / "clips"):
        for path, start, end in media.cached(channel):
            if media.is_recorded(channel, start, end):
                yield Deletable(end, partial(path.unlink, missing_ok=True))


def candidates(channel: Channel, now: int, spare_failed: bool) -> Iterator[Deletable]:
    """What may go before its time when the disk is low, oldest first."""
    data = host().data
    tape = Tape(data, channel.name)
    before = max(now, tape.status().end) - JUST_AIRED_MS  # after the clock is put back, channel time stays ahead
    spared = holds.failed(channel) + holds.clipped(channel) if spare_failed else []
    segments = (Deletable(one.end, partial(tape.remove, one)) for one in _removable(channel, 0, before, spared))
    kinds = [False] if host().retention.imports == FOREVER else [False, True]
    files = _old_files(channel, now - JUST_AIRED_MS, spared, kinds) if disk.makes_room(data, data / "media") else []
    return heapq.merge(segments, files, key=lambda candidate: candidate.since)


def delete_file(file: MediaFile) -> None:
    """The row stays with the text, so that the file is still known if it comes again."""
    (host().data / file.path).unlink(missing_ok=True)
    MediaFile.objects.filter(pk=file.pk).update(path="")


def _delete_segments(channel: Channel, start: int, end: int, spared: list[Span]) -> None:
    tape = Tape(host().data, channel.name)
    for segment in _removable(channel, start, end, spared + holds.failed(channel) + holds.clipped(channel)):
        tape.remove(segment)


def _removable(channel: Channel, start: int, end: int, spared: list[Span]) -> Iterator[TapeSegment]:
    held = IntervalSet([*holds.kept(channel), *holds.unprocessed(channel), *spared])
    for segment in Tape(host().data, channel.name).scan(start, end):
        if segment.end <= end and not held.overlaps(segment.start, segment.end):
            yield segment


def _old_files(channel: Channel, before: int, spared: list[Span], imported: list[bool]) -> list[Deletable]:
    """Unpinned copies, oldest first. An old programme's age counts from when it was ingested."""
    kept = IntervalSet(holds.kept(channel) + spared)
    found = []
    for file in MediaFile.objects.filter(channel=channel, end__lte=before, imported__in=imported).exclude(path=""):
        since = max(file.end, holds.copied_at(file))
        if since <= before and not (file.is_master or kept.overlaps(file.start, file.end) or Cursor.of_file(file)):
            found.append(Deletable(since, partial(delete_file, file)))
    return sorted(found, key=lambda candidate: candidate.since)
