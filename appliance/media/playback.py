"""An interval of the archive as decoded sound and pictures, whichever files it lies in."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream

from appliance.errors import NewswatchError
from appliance.media.clock import SKEW
from appliance.media.demuxer import LANDMARKS_APART, Placed, Source, open_source

MS = Fraction(1, 1000)
LEAD_IN = 300  # ms of sound that a decoder needs before its output is right


class Part(NamedTuple):
    """A media file, and the instant of its time 0: in a channel's segment, that of the first sound."""

    path: Path
    start: int
    service: int | str | None = None
    track: int | str | None = None


def packets(parts: Sequence[Part], start: int, end: int) -> Iterator[tuple[Source, Placed]]:
    """What must be decoded for an interval, with positions counted from its start. An unreadable part is a gap."""
    parts = sorted((part for part in parts if part.start < end), key=lambda part: part.start)
    # A segment may begin between key frames, so the one before it is read too.
    first = max((n for n, part in enumerate(parts) if part.start <= start - LANDMARKS_APART), default=0)
    since_key: list[tuple[Source, Placed]] = []
    for part in parts[first:]:
        with suppress(NewswatchError), open_source(part.path, part.service, part.track) as source:
            for position, packet, is_sound in source.packets(True, start - part.start):
                placed = Placed(position + part.start - start, packet, is_sound)
                if placed.position > end - start + SKEW:
                    break
                if is_sound and placed.position < -LEAD_IN:
                    continue
                if not is_sound and placed.position < -SKEW:
                    since_key = [] if packet.is_keyframe else since_key
                    since_key.append((source, placed))
                    continue
                yield from since_key
                since_key = []
                yield source, placed


class Pictures:
    """Decodes the pictures of consecutive files as one stream, so that none is lost at a seam."""

    def __init__(self) -> None:
        self.decoder: VideoCodecContext | None = None
        self._stream: VideoStream | None = None
        self._kind: tuple = ()

    def decode(self, source: Source, placed: Placed) -> list[VideoFrame]:
        """Frames whose `pts` is their position."""
        frames = []
        if source.video and source.video is not self._stream:
            self._stream, decoder = source.video, source.video.codec_context
            kind = (decoder.name, source.may_jump or decoder.extradata)
            if kind != self._kind:
                frames = self.finish()
                self.decoder, self._kind = decoder, kind
                decoder.thread_count = 1
        placed.packet.pts, placed.packet.dts, placed.packet.time_base = round(placed.position), None, MS
        return frames + self._decode(placed.packet)

    def finish(self) -> list[VideoFrame]:
        return self._decode(None)

    def _decode(self, packet: Packet | None) -> list[VideoFrame]:
        try:
            return [frame for frame in self.decoder.decode(packet) if frame.pts is not None] if self.decoder else []
        except av.FFmpegError:
            return []  # a damaged picture: the one before stays on screen
