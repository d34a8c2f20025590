"""Clips and keyframes for browsers, on the same timeline as the transcript."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal, NamedTuple

import av
import numpy as np
from av import AudioFrame, VideoCodecContext, VideoFrame
from av.container import OutputContainer
from av.video.frame import PictureType

from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.media.demuxer import TimedPacket
from appliance.media.playback import LEAD_IN_MS, Part, Pictures, packets
from appliance.media.scaler import Scaler, aspect, fit, is_on_its_side
from appliance.media.soundtrack import Soundtrack
from appliance.media.tracks import Track
from appliance.timeline import Floats

__all__ = ["Part", "cut", "keyframe"]

LONGEST_CLIP_MS = 6 * 3_600_000
SOUND_RATE = 48_000
NEAR_MS = 5000  # in a gap, a keyframe may come from this much later


class Quality(NamedTuple):
    width: int
    height: int
    pictures_a_second: int
    crf: int
    sound_bits: int


class Look(NamedTuple):
    """What a recording's picture is like."""

    shape: Fraction
    lines: int
    rate: Fraction


SIZES = {"normal": Quality(1280, 720, 30, 24, 96_000), "small": Quality(426, 240, 15, 29, 40_000)}


def cut(parts: Sequence[Part], start: int, end: int, target: Path, size: Literal["normal", "small"] = "normal") -> None:
    """Writes an MP4 whose time 0 is `start`. A gap is silence under a still picture; the clip ends with the media."""
    if not 0 < end - start <= LONGEST_CLIP_MS:
        raise NewswatchError(f"a clip must last more than nothing and at most {LONGEST_CLIP_MS // 3_600_000} hours")
    look = _look(packets(parts, start, end))
    with replacing(target) as draft, av.open(str(draft), "w", "mp4", {"movflags": "faststart"}) as file:
        if not _transcode(packets(parts, start, end), look, file, SIZES[size], end - start):
            raise NewswatchError("no recording covers that time")


def keyframe(parts: Sequence[Part], instant: int, width: int = 640) -> bytes | None:
    """The picture at an instant as a JPEG, or None where there is none, as on radio."""
    pictures, frame = Pictures(), None
    for frame in _frames(packets(parts, instant, instant + NEAR_MS), pictures):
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


def _frames(wanted: Iterable[TimedPacket], pictures: Pictures) -> Iterator[VideoFrame]:
    for placed in wanted:
        if not placed.is_sound:
            yield from pictures.decode(placed)
    yield from pictures.finish()


def _look(wanted: Iterable[TimedPacket]) -> Look | None:
    """By the first picture that can be decoded, which may come well after the sound."""
    pictures, rate = Pictures(), None

    def noting_rate() -> Iterator[TimedPacket]:
        nonlocal rate
        for placed in wanted:
            rate = placed.program.picture_rate or rate
            yield placed

    frame = next(_frames(noting_rate(), pictures), None)
    if frame is None or pictures.decoder is None:
        return None
    lines = frame.width if is_on_its_side(frame) else frame.height
    return Look(aspect(frame, pictures.decoder), lines, Fraction(rate or 25).limit_denominator(1001) or Fraction(25))


def _transcode(
    wanted: Iterable[TimedPacket], look: Look | None, file: OutputContainer, quality: Quality, length: int
) -> bool:
    """False if there was nothing in the interval."""
    picture = _PictureWriter(file, look, quality, length) if look else None
    sound, reached = _SoundWriter(file, quality, length), 0.0
    for placed in wanted:
        if placed.is_sound:
            sound.add(placed)
        elif picture:
            picture.add(placed)
        if placed.position < length:
            reached = max(reached, placed.position, sound.end)
        elif reached:
            reached = length
    if reached:
        sound.finish(reached)
        if picture:
            picture.finish(reached)
    return reached > 0


class _SoundWriter:
    def __init__(self, file: OutputContainer, quality: Quality, length: int) -> None:
        self.file, self.length = file, length
        self.stream = file.add_stream(
            "aac", SOUND_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=quality.sound_bits
        )
        self.track: Track | None = None
        self.sound = Soundtrack(SOUND_RATE, start=-LEAD_IN_MS)
        self.written = -LEAD_IN_MS * SOUND_RATE // 1000  # samples; those before 0 are dropped

    @property
    def end(self) -> float:
        return min(self.sound.end, self.length)

    def add(self, placed: TimedPacket) -> None:
        if placed.track is not self.track:
            self.track = placed.track
            self.sound.tune(self.track.stream.codec_context, self.track.side, placed.program.is_transport)
        if self.sound.end - 100 < placed.position < self.length:  # files may overlap
            self._write(self.sound.add(placed.position, placed.packet))

    def finish(self, end: float) -> None:
        self._write(self.sound.finish(min(end, self.length)))
        self.file.mux(self.stream.encode(None))

    def _write(self, chunks: Iterable[Floats]) -> None:
        for samples in chunks:
            at, self.written = self.written, self.written + len(samples)
            if len(inside := samples[max(-at, 0) : max(self.length * SOUND_RATE // 1000 - at, 0)]):
                frame = AudioFrame.from_ndarray(inside[None], "fltp", "mono")
                frame.sample_rate, frame.pts = SOUND_RATE, max(at, 0)
                self.file.mux(self.stream.encode(frame))


class _PictureWriter:
    """Writes at a steady rate, showing each picture until the next is due."""

    def __init__(self, file: OutputContainer, look: Look, quality: Quality, length: int) -> None:
        self.file, self.length = file, length
        self.rate = look.rate / math.ceil(look.rate / quality.pictures_a_second)
        options = {"crf": str(quality.crf), "preset": "superfast", "g": str(round(2 * self.rate) + 1), "threads": "2"}
        self.stream = file.add_stream("libx264", self.rate, options)
        self.stream.codec_context.thread_type = "FRAME"  # so that it encodes while the next pictures are decoded
        self.stream.width, self.stream.height = fit(look.shape, quality.width, min(quality.height, look.lines))
        self.pictures, self.scaler = Pictures(), Scaler(self.stream.width, self.stream.height)
        self.shown: VideoFrame | None = None
        self.written = 0

    def add(self, placed: TimedPacket) -> None:
        if placed.position < self.length + 500:  # a picture may be predicted from a later one
            self._frame(self.pictures.decode(placed))

    def finish(self, end: float) -> None:
        self._frame(self.pictures.finish())
        self._show(self.scaler.finish())
        self._hold(max(end, 1))
        self.file.mux(self.stream.encode(None))

    def _frame(self, frames: list[VideoFrame]) -> None:
        for frame in frames:
            if self.pictures.decoder and (frame.pts or 0) > -LEAD_IN_MS:
                self._show(self.scaler.add(frame, aspect(frame, self.pictures.decoder)))

    def _show(self, frames: Iterable[VideoFrame]) -> None:
        for frame in frames:
            due = (frame.pts or 0) - 15
            if self.shown or due > LEAD_IN_MS:  # no black flash for a picture that starts a moment after the sound
                self._hold(due)
            self.shown = frame

    def _hold(self, until: float) -> None:
        if self.shown is None:
            self.shown = VideoFrame.from_ndarray(
                np.zeros((self.stream.height, self.stream.width, 3), np.uint8), "rgb24"
            )
        while self.written * 1000 < min(until, self.length) * self.rate:
            self.shown.pts, self.shown.time_base, self.shown.pict_type = self.written, 1 / self.rate, PictureType.NONE
            self.file.mux(self.stream.encode(self.shown))
            self.written += 1
