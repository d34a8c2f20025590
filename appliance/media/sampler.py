"""The few pictures that are decoded, for shots and text together: about one a second, or one in two of full HD.

Key frames cost least, since each is decoded alone. Only where they are far apart are the pictures between them
decoded too, and then only those that others are predicted from.
"""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import av
import numpy as np
from av import Packet, VideoCodecContext, VideoFrame
from msgspec import Struct

PERIOD_MS = 900
HD_PERIOD_MS = 1800
INTRA_PERIOD_MS = 400  # where every picture is a key frame, so that no size tells where a cut is
SHORTEST_PERIOD_MS = 200
LONGEST_WAIT_MS = 2200  # for a key frame
REORDERING_MS = 200  # a decoder gives out a picture about so long after it
JITTER_MS = 25
MOST_LINES = 720
MOST_REORDERED = 32
MOST_HELD = 600  # packets, however they are stamped


class Picture(NamedTuple):
    time: int
    frame: VideoFrame

    @property
    def luma(self) -> np.ndarray:
        """At no more than MOST_LINES. Of a larger picture, that leaves one field."""
        frame = self.frame
        if not frame.format.is_planar or frame.format.is_rgb or frame.format.components[0].bits != 8:
            frame = frame.reformat(format="gray", threads=1)
        plane = frame.planes[0]
        whole = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
        step = -(-min(plane.height, plane.width) // MOST_LINES)
        return np.rot90(whole[::step, ::step], round(self.frame.rotation / 90))


class State(Struct):
    looked: int | None = None
    keys: tuple[int, ...] = ()  # when the last few key frames were shown
    period: int = PERIOD_MS


class Sampler:
    def __init__(self, state: State) -> None:
        self.state = copy(state)
        self._held: list[tuple[int, Packet]] = []  # since the last key frame, and not yet decoded
        self._times: dict[int | None, int] = {}  # of the packets inside the decoder, by their stamps
        self._decoder: VideoCodecContext | None = None  # while it is between key frames
        self._stream: object = None

    def see(self, time: int, packet: Packet) -> list[Picture]:
        """The pictures that this packet makes due."""
        if packet.is_keyframe:
            return self._key(time, packet)
        if packet.stream is not self._stream or len(self._held) == MOST_HELD:
            return []
        self._held.append((time, packet))
        if time - self.state.keys[-1] <= LONGEST_WAIT_MS or not self._is_due(time - REORDERING_MS):
            return []
        self._decoder = _decoder(packet)
        pictures = []
        for picture in self._catch_up(self._decoder):
            if self._is_due(picture.time):
                self.state.looked = picture.time
                pictures.append(picture)
        return pictures

    def finish(self) -> list[Picture]:
        """The last picture of a file whose key frames are far apart."""
        if not self._decoder:
            return []
        pictures = [*self._catch_up(self._decoder), *self._timed(_decode(self._decoder, None))]
        return [picture for picture in pictures[-1:] if picture.time > (self.state.looked or 0)]

    def _catch_up(self, decoder: VideoCodecContext) -> Iterator[Picture]:
        held, self._held = self._held, []
        self._times = dict(list(self._times.items())[-MOST_REORDERED:]) | {packet.pts: time for time, packet in held}
        for _, packet in held:
            yield from self._timed(_decode(decoder, packet))

    def _timed(self, frames: list[VideoFrame]) -> list[Picture]:
        return [Picture(self._times[frame.pts], frame) for frame in frames if frame.pts in self._times]

    def _key(self, time: int, packet: Packet) -> list[Picture]:
        state = self.state
        is_intra = len(self._held) == 1 and self._decoder is None
        if self._decoder:
            self._decoder.flush_buffers()
        self._held, self._times, self._decoder, self._stream = [(time, packet)], {}, None, packet.stream
        # An encoder breaks its rhythm for a cut.
        usual = max(np.diff(state.keys), default=0)
        is_early = bool(state.keys) and time - state.keys[-1] < usual - JITTER_MS
        state.keys = (*state.keys[-3:], time)
        period = INTRA_PERIOD_MS if is_intra else SHORTEST_PERIOD_MS if is_early else state.period
        if state.looked is not None and abs(time - state.looked) < period:
            return []
        decoder = _decoder(packet)
        frames = _decode(decoder, packet) + _decode(decoder, None)
        decoder.flush_buffers()
        state.looked = time
        if not frames:
            return []
        state.period = HD_PERIOD_MS if frames[0].height > MOST_LINES else PERIOD_MS
        return [Picture(time, frames[0])]

    def _is_due(self, time: int) -> bool:
        return self.state.looked is None or time - self.state.looked >= self.state.period


def _decoder(packet: Packet) -> VideoCodecContext:
    decoder = packet.stream.codec_context
    assert isinstance(decoder, VideoCodecContext)
    if not decoder.is_open:
        decoder.thread_count = 1
        decoder.options = {"skip_loop_filter": "all", "skip_frame": "noref", "flags2": "+showall"}
    return decoder


def _decode(decoder: VideoCodecContext, packet: Packet | None) -> list[VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []
