"""An interval of the archive as decoded sound and pictures, whichever files it lies in."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream

from appliance.errors import NewswatchError
from appliance.media.clock import SKEW_MS
from appliance.media.demuxer import TimedPacket
from appliance.media.inputs import LANDMARKS_APART_MS, Input
from appliance.media.tracks import TrackChoice

MS = Fraction(1, 1000)
LEAD_IN_MS = 300  # of sound, that a decoder needs before its output is right


class Part(NamedTuple):
    """A media file, and the instant of its time 0: in a channel's segment, that of the first sound."""

    path: Path
    start: int
    service: int | str | None = None
    track: int | str | None = None
    languages: Sequence[str] = ()


def packets(parts: Sequence[Part], start: int, end: int, reach_ms: int = LANDMARKS_APART_MS) -> Iterator[TimedPacket]:
    """What must be decoded for an interval, placed where it is played from the start. An unreadable part is a gap."""
    parts = sorted((part for part in parts if part.start < end), key=lambda part: part.start)
    # A segment may begin between key frames, so those that hold `reach_ms` before the start are read too.
    first = max((n for n, part in enumerate(parts) if part.start <= start - reach_ms), default=0)
    since_key: list[TimedPacket] = []
    for part in parts[first:]:
        with suppress(NewswatchError), Input(part.path) as file:
            demuxer = file.demux(TrackChoice(part.service, part.track, part.languages), start - part.start)
            for placed in file.packets(demuxer, picture=True):
                position = (placed.position if placed.is_sound else placed.shown) + part.start - start
                placed = placed._replace(position=position)
                if position > end - start + SKEW_MS:
                    break
                if placed.is_sound and position < -LEAD_IN_MS:
                    continue
                if not placed.is_sound and position < -SKEW_MS:
                    since_key = [] if placed.packet.is_keyframe else since_key
                    since_key.append(placed)
                    continue
                yield from since_key
                since_key = []
                yield placed


class Pictures:
    """Decodes the pictures of consecutive files as one stream, so that none is lost at a seam."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self.decoder: VideoCodecContext | None = None
        self._stream: VideoStream | None = None
        self._kind: tuple = ()

    def decode(self, placed: TimedPacket) -> list[VideoFrame]:
        """Frames whose `pts` is their position."""
        frames, stream = [], placed.program.picture
        if stream and stream is not self._stream:
            self._stream, decoder = stream, stream.codec_context
            kind = (decoder.name, placed.program.may_jump or decoder.extradata)
            if kind != self._kind:
                frames = self.finish()
                self.decoder, self._kind = decoder, kind
                decoder.thread_count, decoder.thread_type = self._threads, "FRAME"
        if self.decoder:  # before the interval, only the pictures that others lean on are needed
            self.decoder.skip_frame = "NONREF" if placed.position < -LEAD_IN_MS else "DEFAULT"
        placed.packet.pts, placed.packet.dts, placed.packet.time_base = round(placed.position), None, MS
        return frames + self._decode(placed.packet)

    def finish(self) -> list[VideoFrame]:
        return self._decode(None)

    def _decode(self, packet: Packet | None) -> list[VideoFrame]:
        try:
            return [frame for frame in self.decoder.decode(packet) if frame.pts is not None] if self.decoder else []
        except av.FFmpegError:
            return []  # a damaged picture: the one before stays on screen
