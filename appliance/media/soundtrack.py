"""Packets of sound, decoded onto a timeline without holes: what was lost or damaged becomes silence."""

from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from av import AudioCodecContext, AudioFrame, Packet

from appliance.media.downmix import Downmix
from appliance.timeline import RATE, Floats

SHORTEST_GAP = 40  # ms; stamps are rounded, so smaller gaps are left to add up


class Soundtrack:
    def __init__(self, decoder: AudioCodecContext, rate: int = RATE, start: float = 0) -> None:
        # FFmpeg's default for MP2 computes in fixed point, at half the speed.
        self.decoder = _decoder("mp2float") if decoder.name == "mp2" else decoder
        self.end = start  # ms, with what waits in the downmix
        self.heard = False
        self._downmix = Downmix(rate)

    def add(self, position: float, packet: Packet) -> Iterator[Floats]:
        """Mono samples, about a second at a time, that go on from those before."""
        frames = self._decode(packet)
        # A decoder that drops its lead-in moves the stamp on, so the frame's own says where it lies.
        if frames and frames[0].pts is not None and packet.pts is not None and frames[0].pts != packet.pts:
            position += min((frames[0].pts - packet.pts) * float(packet.time_base) * 1000, 200)
        if frames and position - self.end > (SHORTEST_GAP if self.heard else 1):
            yield from self.pause(position)
        self._mix(frames)
        if self._downmix.has_sound:
            yield self._downmix.take()

    def pause(self, until: float) -> Iterator[Floats]:
        """All that is waiting, then silence up to a position."""
        self._downmix.flush()
        yield self._downmix.take()
        rate = self._downmix.rate
        missing = max(round((until - self.end) * rate / 1000), 0)
        self.end += missing * 1000 / rate
        for done in range(0, missing, rate):
            yield np.zeros(min(rate, missing - done), np.float32)

    def finish(self, until: float = 0) -> Iterator[Floats]:
        self._mix(self._decode(None))
        yield from self.pause(until)

    def _mix(self, frames: list[AudioFrame]) -> None:
        for frame in frames:
            if frame.sample_rate:
                self.heard = True
                self.end += frame.samples * 1000 / frame.sample_rate
                self._downmix.add(frame)

    def _decode(self, packet: Packet | None) -> list[AudioFrame]:
        try:
            return self.decoder.decode(packet)
        except av.FFmpegError:
            return self._change_codec(packet) if packet else []

    def _change_codec(self, packet: Packet) -> list[AudioFrame]:
        """A channel may change its codec between programmes. Each broadcast codec has its own first bits."""
        sync = int.from_bytes(bytes(packet)[:2])
        marks = {"eac3": sync == 0x0B77, "aac": sync & 0xFFF6 == 0xFFF0, "aac_latm": sync & 0xFFE0 == 0x56E0}
        marks["mp2float"] = sync & 0xFFE6 == 0xFFE4
        try:
            for name in filter(marks.__getitem__, marks):
                decoder = _decoder(name)
                if frames := decoder.decode(packet):
                    self.decoder = decoder
                    return frames
        except av.FFmpegError:
            pass  # only a damaged packet after all
        return []


def _decoder(name: str) -> AudioCodecContext:
    return cast(AudioCodecContext, av.CodecContext.create(name, "r"))
