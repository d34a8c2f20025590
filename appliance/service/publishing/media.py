"""Clips and pictures, cut from a channel's recordings on first request and then kept."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.intervals import overlap
from appliance.languages import codes
from appliance.service.archive.models import Channel, Interval, MediaFile, Story
from appliance.service.channels import versions
from appliance.service.clock import SECOND
from appliance.service.setup import host

if TYPE_CHECKING:
    from appliance.media.clips import Part

Size = Literal["normal", "small"]
SIZES: tuple[Size, ...] = ("normal", "small")
LONGEST_WAIT_S = 90  # of a request, for its turn

_encoders = threading.BoundedSemaphore(2)  # the other cores and threads are for live channels and pages
_locks = [threading.Lock() for _ in range(64)]  # a browser asks for one clip several times at once


class Busy(Exception):
    """Too many clips are being made."""


def parts(channel: Channel, start: int, end: int) -> list["Part"]:
    from appliance.media.clips import Part

    settings = versions.settings(channel.name)
    choice = (settings.service, settings.track, codes(settings.language)) if settings else (None, None, ())
    files = MediaFile.during(channel, start, end).exclude(path="")
    found = [Part(host().data / file.path, file.start, *choice) for file in files]
    found += [Part(segment.path, segment.start) for segment in Tape(host().data, channel.name).scan(start, end)]
    return sorted(found, key=lambda part: part.start)


def playable(interval: Interval) -> bool:
    channel, start, end = interval.channel, interval.start, interval.end
    return (
        MediaFile.during(channel, start, end).exclude(path="").exists()
        or any(Tape(host().data, channel.name).scan(start, end))
        or any(_cached(channel, start, end, f"{size}.mp4").exists() for size in SIZES)
    )


def is_recorded(channel: Channel, start: int, end: int) -> bool:
    """Whether all of the interval is, so that its clip can be cut again."""
    files = MediaFile.during(channel, start, end).exclude(path="")
    recorded = sum(overlap(file, start, end) for file in files)
    recorded += sum(overlap(segment, start, end) for segment in Tape(host().data, channel.name).scan(start, end))
    return recorded >= end - start - SECOND


def clip(channel: Channel, start: int, end: int, size: Size) -> Path:
    """A clip outlives its recording, and then either size stands in for the other."""
    path = _cached(channel, start, end, f"{size}.mp4")
    if not path.exists():
        from appliance.media import clips

        if not (sources := parts(channel, start, end)):
            for kept in path.parent.glob(f"{start}-{end}-*.mp4"):
                return kept
            raise NewswatchError("there is no recording of this")
        with _acquired(_locks[hash(path) % len(_locks)]):
            if not path.exists():
                with _acquired(_encoders):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    clips.cut(sources, start, end, path, size)
                _trim(keep=path)
    os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
    return path


def picture(interval: Interval) -> bytes:
    """A frame from the middle, where the report is and not its introduction. Empty for radio."""
    path = _cached(interval.channel, interval.start, interval.end, "picture.jpg")
    if not path.exists():
        from appliance.media import clips

        sources = parts(interval.channel, interval.middle, interval.middle + 1)
        if not sources:
            return b""
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(clips.keyframe(sources, interval.middle) or b"")
    return path.read_bytes()


def cached(channel: Channel) -> Iterator[tuple[Path, int, int]]:
    """The channel's clips and pictures, each with its interval."""
    for path in (host().data / "clips" / channel.name).glob("[0-9]*"):
        yield path, *_span(path)


def _cached(channel: Channel, start: int, end: int, name: str) -> Path:
    return host().data / "clips" / channel.name / f"{start}-{end}-{name}"


@contextmanager
def _acquired(lock: "threading.Lock | threading.Semaphore") -> Iterator[None]:
    if not lock.acquire(timeout=LONGEST_WAIT_S):
        raise Busy
    try:
        yield
    finally:
        lock.release()


def _trim(keep: Path) -> None:
    """A clip whose recording has gone is no mere copy: it goes last, and never if it is pinned."""
    with suppress(FileNotFoundError):  # retention is at work in the same folder; the next clip trims again
        clips = {path: path.stat() for path in (host().data / "clips").glob("*/[0-9]*.mp4")}
        excess = sum(stat.st_size for stat in clips.values()) - host().web.clip_cache_gb * 1e9
        spare = _spare(sorted(clips.keys() - {keep}, key=lambda path: clips[path].st_atime_ns))
        while excess > 0 and (path := next(spare, None)):
            path.unlink()
            excess -= clips[path].st_size


def _spare(clips: list[Path]) -> Iterator[Path]:
    channels = {channel.name: channel for channel in Channel.objects.all()}
    only_copies = []
    for path in clips:
        channel, (start, end) = channels.get(path.parent.name), _span(path)
        if not channel or is_recorded(channel, start, end):
            yield path
        elif not Story.during(channel, start, end).filter(pinned=True).exists():
            only_copies.append(path)
    yield from only_copies


def _span(path: Path) -> tuple[int, int]:
    start, end, _ = path.name.split("-")
    return int(start), int(end)
