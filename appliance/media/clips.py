"""Clips and keyframes for browsers, on the same timeline as the transcript."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
from av import VideoCodecContext
from av.subtitles.codeccontext import SubtitleCodecContext

from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.media.demuxer import TimedPacket
from appliance.media.playback import MS, Part, Pictures, packets
from appliance.media.scaler import Scaler, aspect, fit
from appliance.media.slates import Slate, since
from appliance.media.writers import PLAIN, SIZES, PictureWriter, SoundWriter, frames_of, look_of

__all__ = ["Part", "cut", "keyframe"]

LONGEST_CLIP_MS = 6 * 3_600_000
SUBTITLE_STYLE = (
    b"[V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, Alignment\nStyle: Default,Arial,16,&Hffffff,2\n"
)
NEAR_MS = 5000  # in a gap, a keyframe may come from this much later


def cut(
    parts: Sequence[Part],
    start: int,
    end: int,
    target: Path,
    size: Literal["normal", "small"] = "normal",
    slates: Sequence[Slate] = (),
    clock: Callable[[int], str] | None = None,
) -> None:
    """Writes an MP4 whose time 0 is `start`. It ends with the media or the last slate.

    A gap with no slate is silence under a still picture. `clock` gives the text that is burnt in at a position.
    """
    if not 0 < end - start <= LONGEST_CLIP_MS:
        raise NewswatchError(f"a clip must last more than nothing and at most {LONGEST_CLIP_MS // 3_600_000} hours")
    look = look_of(packets(parts, start, end)) or (PLAIN if slates or clock else None)
    quality, length, slates = SIZES[size], end - start, since(slates, start)
    with replacing(target) as draft, av.open(str(draft), "w", "mp4", {"movflags": "faststart"}) as file:
        picture = PictureWriter(file, look, quality, length, slates, file.mux, clock) if look else None
        sound = SoundWriter(file, quality, length, slates, file.mux)
        if not (reached := _transcode(packets(parts, start, end), sound, picture)):
            raise NewswatchError("no recording covers that time")
        reached = max([reached, *(slate.end for slate in slates)])
        sound.finish(reached)
        if picture:
            picture.finish(reached)


def add_subtitles(clip: Path, subtitles: Sequence[tuple[int, int, str]], target: Path) -> None:
    """Copies a clip, with a track of timed text. Each subtitle is its start, end and text."""
    with (
        replacing(target) as draft,
        av.open(str(clip)) as source,
        av.open(str(draft), "w", "mp4", {"movflags": "faststart"}) as file,
    ):
        copies = [file.add_stream_from_template(stream, opaque=True) for stream in source.streams]
        track = file.add_stream("mov_text")
        assert isinstance(track.codec_context, SubtitleCodecContext)
        track.codec_context.subtitle_header, track.time_base = SUBTITLE_STYLE, MS
        file.start_encoding()
        for start, end, text in subtitles:
            cue = av.Packet(len(text.encode()).to_bytes(2) + text.encode())
            cue.stream, cue.time_base, cue.pts, cue.dts, cue.duration = track, MS, start, start, end - start
            file.mux(cue)
        for packet in source.demux():
            if packet.size:
                packet.stream = copies[packet.stream_index]
                file.mux(packet)


def keyframe(parts: Sequence[Part], instant: int, width: int = 640) -> bytes | None:
    """The picture at an instant as a JPEG, or None where there is none, as on radio."""
    pictures, frame = Pictures(), None
    for frame in frames_of(packets(parts, instant, instant + NEAR_MS), pictures):
        if (frame.pts or 0) >= -20:
            break
    if frame is None or pictures.decoder is None:
        return None
    shape = aspect(frame, pictures.decoder)
    scaler = Scaler(*fit(shape, width, width), still=True)
    (still,) = [*scaler.add(frame, shape), *scaler.finish()]
    encoder = av.CodecContext.create("mjpeg", "w")
    assert isinstance(encoder, VideoCodecContext)
    encoder.width, encoder.height = still.width, still.height
    encoder.pix_fmt, encoder.time_base = "yuvj420p", Fraction(1)
    encoder.qmin = encoder.qmax = 4
    still.pts = None
    return b"".join(map(bytes, encoder.encode(still) + encoder.encode(None)))


def _transcode(wanted: Iterable[TimedPacket], sound: SoundWriter, picture: PictureWriter | None) -> float:
    """How far the media reaches: 0 if there is none in the interval."""
    reached = 0.0
    for placed in wanted:
        if placed.is_sound:
            sound.add(placed)
        elif picture:
            picture.add(placed)
        if placed.position < sound.length:
            reached = max(reached, placed.position, sound.end)
        elif reached:
            reached = sound.length
    return reached
