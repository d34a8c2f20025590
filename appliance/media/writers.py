"""The sound and the picture of an MP4 for browsers, encoded from a recording's packets."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from av import AudioFrame, Packet, VideoFrame
from av.container import OutputContainer
from av.video.frame import PictureType

from appliance.media.demuxer import TimedPacket
from appliance.media.playback import LEAD_IN_MS, Pictures
from appliance.media.scaler import Scaler, aspect, fit, is_on_its_side
from appliance.media.slates import Slate, card, stamped
from appliance.media.soundtrack import Soundtrack
from appliance.media.tracks import Track
from appliance.timeline import Floats

SOUND_RATE = 48_000

Mux = Callable[[list[Packet]], None]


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
    first: int = 0  # the position of the first picture that can be decoded
    suits_browsers: bool = False


PLAIN = Look(Fraction(16, 9), 360, Fraction(25, 2))  # for slates and the clock, where there is no picture
SIZES = {"normal": Quality(1280, 720, 30, 24, 96_000), "small": Quality(426, 240, 15, 29, 40_000)}


def frames_of(wanted: Iterable[TimedPacket], pictures: Pictures) -> Iterator[VideoFrame]:
    for placed in wanted:
        if not placed.is_sound:
            yield from pictures.decode(placed)
    yield from pictures.finish()


def look_of(wanted: Iterable[TimedPacket]) -> Look | None:
    """By the first picture that can be decoded, which may come well after the sound."""
    pictures, is_transport = Pictures(), False
    rate: Fraction | None = None

    def noting_rate() -> Iterator[TimedPacket]:
        nonlocal rate, is_transport
        for placed in wanted:
            rate = placed.program.picture_rate or rate
            is_transport = placed.program.is_transport
            yield placed

    frame = next(frames_of(noting_rate(), pictures), None)
    if frame is None or pictures.decoder is None:
        return None
    lines = frame.width if is_on_its_side(frame) else frame.height
    steady = Fraction(rate or 25).limit_denominator(1001) or Fraction(25)
    suits = is_transport and (pictures.decoder.name, frame.format.name) == ("h264", "yuv420p")
    return Look(aspect(frame, pictures.decoder), lines, steady, frame.pts or 0, suits and not frame.interlaced_frame)


class SoundWriter:
    def __init__(self, file: OutputContainer, quality: Quality, length: int, slates: Sequence[Slate], mux: Mux) -> None:
        self.length, self.slates, self.mux = length, slates, mux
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
        self.mux(self.stream.encode(None))

    def _write(self, chunks: Iterable[Floats]) -> None:
        for samples in chunks:
            at, self.written = self.written, self.written + len(samples)
            if len(inside := samples[max(-at, 0) : max(self.length * SOUND_RATE // 1000 - at, 0)]):
                frame = AudioFrame.from_ndarray(self._muted(inside, max(at, 0))[None], "fltp", "mono")
                frame.sample_rate, frame.pts = SOUND_RATE, max(at, 0)
                self.mux(self.stream.encode(frame))

    def _muted(self, samples: Floats, at: int) -> Floats:
        samples = samples.copy()
        for slate in self.slates:
            first, last = (max(edge * SOUND_RATE // 1000 - at, 0) for edge in (slate.start, slate.end))
            samples[first:last] = 0
        return samples


class PictureWriter:
    """Writes at a steady rate, showing each picture until the next is due."""

    def __init__(
        self,
        file: OutputContainer,
        look: Look,
        quality: Quality,
        length: int,
        slates: Sequence[Slate],
        mux: Mux,
        clock: Callable[[int], str] | None = None,
    ) -> None:
        """`clock` gives the text that is burnt in at a position."""
        self.length, self.slates, self.mux, self.clock = length, slates, mux, clock
        self.cards: dict[str, VideoFrame] = {}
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
        self.mux(self.stream.encode(None))

    def _frame(self, frames: list[VideoFrame]) -> None:
        for frame in frames:
            if self.pictures.decoder and (frame.pts or 0) > -LEAD_IN_MS:
                self._show(self.scaler.add(frame, aspect(frame, self.pictures.decoder)))

    def _show(self, frames: Iterable[VideoFrame]) -> None:
        for frame in frames:
            due = (frame.pts or 0) - 15
            if self.shown or due > LEAD_IN_MS:  # no black flash for a picture that starts a moment after the sound
                self._hold(due)
            if self._slate(frame.pts or 0) is None:
                self.shown = frame

    def _hold(self, until: float) -> None:
        while self.written * 1000 < min(until, self.length) * self.rate:
            position = int(self.written * 1000 / self.rate)
            slate = self._slate(position)
            frame = self.shown if self.shown and not slate else self._card(slate.text if slate else "")
            if self.clock:
                frame = stamped(frame, self.clock(position))
            frame.pts, frame.time_base, frame.pict_type = self.written, 1 / self.rate, PictureType.NONE
            self.mux(self.stream.encode(frame))
            self.written += 1

    def _slate(self, position: int) -> Slate | None:
        return next((slate for slate in self.slates if slate.start <= position < slate.end), None)

    def _card(self, text: str) -> VideoFrame:
        if text not in self.cards:
            self.cards[text] = card(text, self.stream.width, self.stream.height)
        return self.cards[text]
