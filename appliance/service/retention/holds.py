"""What retention leaves alone."""

from collections.abc import Iterator
from pathlib import Path

from appliance.capture.tape import Tape
from appliance.intervals import IntervalSet, Span, spans_of
from appliance.service.archive.models import Channel, Clip, Correction, Hold, MediaFile, Story
from appliance.service.live.models import Cursor, Fault
from appliance.service.publishing import media
from appliance.service.setup import host


def kept(channel: Channel) -> list[Span]:
    """What editors have pinned or put on hold. Not even a low disk takes it."""
    return [*pinned(channel), *spans_of(Hold.in_force().filter(channel=channel))]


def clipped(channel: Channel) -> list[Span]:
    """Users' clips that are in use. Age does not take them, and a low disk takes them last."""
    return spans_of(Clip.in_use().filter(channel=channel))


def pinned(channel: Channel) -> list[Span]:
    """The stories that now stand for what was pinned, or while there are none, the pin itself."""
    spans = set()
    pins = Correction.objects.filter(channel=channel, kind=Correction.Kind.PIN, undone=None)
    for pin in pins.only("kind", "start", "end"):
        stories = Story.during(channel, pin.start, pin.end).filter(pinned=True).only("start", "end")
        spans.update(spans_of(story for story in stories if pin.concerns(story)) or spans_of([pin]))
    return sorted(spans)


def pinned_media() -> Iterator[Path]:
    """For backups. It reads only columns that every version has, since a backup may come before an upgrade."""
    data = host().data
    for channel in Channel.objects.only("name"):
        spans = pinned(channel)
        for start, end in spans:
            files = MediaFile.during(channel, start, end).exclude(path="")
            yield from (data / path for path in files.values_list("path", flat=True))
            yield from (segment.path for segment in Tape(data, channel.name).scan(start, end))
        held = IntervalSet(spans)
        yield from (path for path, start, end in media.cached(channel) if held.overlaps(start, end))


def ingested_since(channel: Channel, instant: int) -> list[Span]:
    """An old programme's age counts from when it was stored."""
    files = MediaFile.objects.filter(channel=channel, start__lt=instant)
    return spans_of(file for file in files if max(file.stored, copied_at(file)) > instant)


def copied_at(file: MediaFile) -> int:
    """When its media came into the data folder, or 0 if there is none."""
    path = host().data / file.path
    return path.stat().st_mtime_ns // 1_000_000 if file.path and not file.is_master and path.exists() else 0


def unprocessed(channel: Channel) -> list[Span]:
    return Cursor.outstanding(channel)


def failed(channel: Channel) -> list[Span]:
    """Recorded but not processed: an operator may still run it again."""
    return spans_of(Fault.objects.filter(channel=channel))
