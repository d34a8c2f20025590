"""Slices, clips and pictures, cut from a channel's recordings on first request and then kept."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from django.utils import timezone

from appliance import intervals
from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.formats.subtitles import subtitles
from appliance.intervals import Span, overlap, spans_of, within
from appliance.languages import codes
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Hold, Interval, MediaFile, Story
from appliance.service.channels import versions
from appliance.service.clock import SECOND, now
from appliance.service.publishing.encoders import Encoders
from appliance.service.setup import host
from appliance.timeline import shifted

if TYPE_CHECKING:
    from appliance.media.clips import Part
    from appliance.media.slates import Slate

Size = Literal["normal", "small"]
SIZES: tuple[Size, ...] = ("normal", "small")
LONGEST_SLICE_MS = 2 * SECOND
SLICE_MARGIN_MS = 6 * SECOND  # no copied picture lies further outside its slice
STILL_MARGIN_MS = 7 * SECOND
ABANDONED_S = 3600
SHORTEST_GAP_MS = 250
LATEST_SEGMENT_MS = 30 * SECOND  # a recorder that has written nothing for longer has a gap

# The other cores are for live channels and pages. A player never queues behind a download.
_slices: Encoders[bytes] = Encoders(2, remembered=64)
_stills: Encoders[bytes] = Encoders(2, remembered=256)
_clips: Encoders[None] = Encoders(2)
_exports: Encoders[None] = Encoders(1)


def parts(channel: Channel, start: int, end: int) -> list["Part"]:
    from appliance.media.clips import Part

    settings = versions.settings(channel.name)
    choice = (settings.service, settings.track, codes(settings.language)) if settings else (None, None, ())
    found = [Part(file.location, file.start, *choice) for file in MediaFile.playing(channel, start, end)]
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
    files = MediaFile.playing(channel, start, end)
    recorded = sum(overlap(file, start, end) for file in files)
    recorded += sum(overlap(segment, start, end) for segment in Tape(host().data, channel.name).scan(start, end))
    return recorded >= end - start - SECOND


def gaps(channel: Channel, start: int, end: int) -> list[Span]:
    """What is not recorded of an interval."""
    since, until = start - SHORTEST_GAP_MS, end + SHORTEST_GAP_MS  # a long gap may only just reach into it
    files = MediaFile.playing(channel, since, until)
    recorded = spans_of([*files, *Tape(host().data, channel.name).scan(since, until)])
    missing = [(a, b) for a, b in intervals.gaps(recorded, since, until) if b - a > SHORTEST_GAP_MS]
    return within(missing, start, end)


def live_edge(channel: Channel) -> int:
    """After this instant, what is not recorded may yet be."""
    return _recording_at(channel) or now()


def is_on_air(channel: Channel, instant: int) -> bool:
    """Whether the recorder is at work, and has yet to pass the instant."""
    edge = _recording_at(channel)
    return edge is not None and instant >= edge


def _recording_at(channel: Channel) -> int | None:
    status = Tape(host().data, channel.name).status()
    return status.end if status.state == "recording" and status.end > now() - LATEST_SEGMENT_MS else None


def is_to_come(channel: Channel, instant: int) -> bool:
    return instant > live_edge(channel) and bool(gaps(channel, instant - 1, instant))


def slates(missing: Sequence[Span], withdrawn: Sequence[Span] = ()) -> list["Slate"]:
    from appliance.media.slates import NOT_RECORDED, WITHDRAWN, Slate

    return [*(Slate(*span, WITHDRAWN) for span in withdrawn), *(Slate(*span, NOT_RECORDED) for span in missing)]


def slice_of(
    channel: Channel, start: int, end: int, size: Size, hidden: Sequence[Span], may_copy: bool
) -> bytes | None:
    """None if it is still to come. `hidden` has to reach SLICE_MARGIN_MS beyond it on each side."""
    from appliance.media import clips, slices
    from appliance.media.inputs import LANDMARKS_APART_MS

    missing = gaps(channel, start, end)
    if is_to_come(channel, end):
        return None
    sources = parts(channel, start - LANDMARKS_APART_MS, end + SECOND)
    if missing and not Tape(host().data, channel.name).gaps(start, end):  # a clip outlives its recording
        for path, since, until in sorted(cached(channel)):
            if since <= start and end <= until and path.name.endswith(("-normal.mp4", "-small.mp4")):
                sources, missing = [clips.Part(path, since)], []
                break
    shown = slates(missing, within(hidden, start - SECOND, end + SECOND))
    arguments = (sources, start, end, size, shown, may_copy and not hidden)
    return _slices.result(repr(arguments), lambda: slices.cut(*arguments))


def clip(channel: Channel, start: int, end: int, size: Size) -> Path:
    """A clip outlives its recording, and then either size stands in for the other."""
    path = _cached(channel, start, end, f"{size}.mp4")
    if not path.exists():
        from appliance.media import clips

        if not (sources := parts(channel, start, end)):
            for other in SIZES:
                if (kept := _cached(channel, start, end, f"{other}.mp4")).exists():
                    return kept
            raise NewswatchError("there is no recording of this")
        shown = slates(gaps(channel, start, min(end, live_edge(channel))))
        _make(path, _clips, lambda: clips.cut(sources, start, end, path, size, shown))
    os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
    return path


def subtitled(channel: Channel, start: int, end: int) -> Path:
    """The normal clip with its words as they now stand, as subtitles."""
    from appliance.media import clips

    plain = clip(channel, start, end, "normal")
    said = shifted(transcripts.read(channel, start, end), -start)
    cues = [(cue.start, cue.end, "\n".join(cue.lines)) for cue in subtitles(said) if cue.end > cue.start]
    if not cues:
        return plain
    path = _cached(channel, start, end, f"subtitled{_digest(cues)}.mp4")
    if not path.exists():
        _make(path, _clips, lambda: clips.add_subtitles(plain, cues, path))
    return path


def with_clock(channel: Channel, start: int, end: int, hidden: Sequence[Span]) -> Path:
    """An MP4 of the whole interval, with the channel and the reader's time of day burnt in."""
    from appliance.media import clips

    zone = timezone.get_current_timezone()
    shown = slates(gaps(channel, start, end), hidden)
    sources = parts(channel, start, end)
    path = _cached(channel, start, end, f"clock{_digest(sources, shown, str(zone))}.mp4")

    def clock(position: int) -> str:
        return f"{channel.name}  {datetime.fromtimestamp((start + position) // SECOND, zone):%Y-%m-%d %H:%M:%S %z}"

    if not path.exists():
        _make(path, _exports, lambda: clips.cut(sources, start, end, path, "normal", shown, clock))
    return path


def still(channel: Channel, instant: int) -> bytes:
    """A JPEG of the picture then, or at most STILL_MARGIN_MS later. Empty where there is none."""
    from appliance.media import clips

    sources = parts(channel, instant, instant + 1)
    return _stills.result(repr((sources, instant)), lambda: clips.keyframe(sources, instant) or b"") if sources else b""


def picture(interval: Interval) -> bytes:
    """A frame from the middle, where the report is and not its introduction. Empty for radio."""
    path = _cached(interval.channel, interval.start, interval.end, "picture.jpg")
    if not path.exists():
        if not parts(interval.channel, interval.middle, interval.middle + 1):
            return b""
        jpeg = still(interval.channel, interval.middle)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(jpeg)
    return path.read_bytes()


def cached(channel: Channel) -> Iterator[tuple[Path, int, int]]:
    """The channel's clips and pictures, each with its interval."""
    for path in (host().data / "clips" / channel.name).glob("[0-9]*"):
        yield path, *_span(path)


def refile(path: Path, channel: Channel, by: int) -> None:
    """A clip follows its recording to another time, since it may be all that is left of it."""
    start, end = _span(path)
    target = _cached(channel, start + by, end + by, path.name.split("-")[-1])
    target.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        path.replace(target)


def _cached(channel: Channel, start: int, end: int, name: str) -> Path:
    return host().data / "clips" / channel.name / f"{start}-{end}-{name}"


def _digest(*contents: object) -> str:
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def _make(path: Path, encoders: Encoders[None], write: Callable[[], None]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    encoders.result(path, lambda: None if path.exists() else write())
    _trim(keep=path)


def _trim(keep: Path) -> None:
    """A clip whose recording has gone is no mere copy: it goes last, and never if it is pinned."""
    with suppress(FileNotFoundError):  # retention is at work in the same folder; the next clip trims again
        for draft in (host().data / "clips").glob("*/.*.part"):  # left by a restart in mid-export
            if draft.stat().st_mtime < time.time() - ABANDONED_S:
                draft.unlink()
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
        if not channel or "-clock" in path.name or is_recorded(channel, start, end):
            yield path
        elif (
            not Story.during(channel, start, end).filter(pinned=True).exists()
            and not Hold.during(channel, start, end).filter(released=None).exists()
        ):
            only_copies.append(path)
    yield from only_copies


def _span(path: Path) -> tuple[int, int]:
    start, end, _ = path.name.split("-")
    return int(start), int(end)
