"""Packets of sound, decoded onto a timeline without holes: what was lost or damaged becomes silence."""

from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from av import AudioCodecContext, AudioFrame, Packet

from appliance.media import headers
from appliance.media.downmix import Downmix
from appliance.media.tracks import Side
from appliance.timeline import RATE, Floats

SHORTEST_GAP_MS = 40  # stamps are rounded, so smaller gaps are left to add up
LONGEST_LEAD_IN_MS = 200
SHORTEST_TWO_VOICES_S = 3
TWO_PROGRAMMES = "each side seems to carry its own speech, and both were mixed: choose track left or right"
# Codecs whose every frame describes itself, and one decoder for each family. FFmpeg's default for MP2 computes in
# fixed point, at half the speed.
BROADCAST_DECODERS = {"mp2": "mp2float", "mp3": "mp2float", "ac3": "ac3", "eac3": "eac3", "aac": "aac"}


class Soundtrack:
    def __init__(self, rate: int = RATE, start: float = 0) -> None:
        self.end = start  # ms, with what waits in the downmix
        self.heard = False
        self.failed = False  # whether the last packet could not be decoded
        self._decoded_ms = 0.0
        self._decoded_bytes = self._undecoded_bytes = 0
        self._decoder: AudioCodecContext | None = None
        self._side: Side | None = None
        self._downmix = Downmix(rate)

    @property
    def undecoded_ms(self) -> float:
        """Judged by bytes, since a damaged packet does not say how long it is."""
        return self._undecoded_bytes * self._decoded_ms / max(self._decoded_bytes, 1)

    @property
    def has_two_programmes(self) -> bool:
        """Whether it sounds like dual mono that nothing flags. In an interview, the sides take turns."""
        return self._downmix.two_voices_s > max(self._downmix.stereo_s / 3, SHORTEST_TWO_VOICES_S)

    def tune(self, decoder: AudioCodecContext, side: Side | None = None, broadcast: bool = False) -> None:
        """Sets what the next packets are. A broadcast's decoder runs on if it can, or each seam would click."""
        self._side = side
        codec = decoder.codec.canonical_name
        if broadcast or codec == "mp2":
            name = BROADCAST_DECODERS.get(codec, decoder.name)
            if self._decoder and self._decoder.name == name:
                return
            decoder = _decoder(name) if codec in BROADCAST_DECODERS else decoder
        self._decoder = decoder

    def add(self, position: float, packet: Packet) -> Iterator[Floats]:
        """Mono samples, about a second at a time, that go on from those before."""
        frames = self._decode(packet)
        self._decoded_bytes += packet.size if frames else 0
        self._undecoded_bytes += packet.size if self.failed else 0
        # A decoder that drops its lead-in moves the stamp on, so the frame's own says where it lies.
        if frames and frames[0].pts is not None and packet.pts is not None and frames[0].pts != packet.pts:
            position += min((frames[0].pts - packet.pts) * float(packet.time_base) * 1000, LONGEST_LEAD_IN_MS)
        if frames and position - self.end > (SHORTEST_GAP_MS if self.heard else 1):
            yield from self.pause(position)
        if frames:
            self._downmix.listen_to(self._side or ("left" if self._is_dual_mono(packet) else None))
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

    def _is_dual_mono(self, packet: Packet) -> bool:
        return self._decoder is not None and headers.is_dual_mono(packet, self._decoder)

    def _mix(self, frames: list[AudioFrame]) -> None:
        for frame in frames:
            if frame.sample_rate:
                self.heard = True
                length_ms = frame.samples * 1000 / frame.sample_rate
                self.end += length_ms
                self._decoded_ms += length_ms
                self._downmix.add(frame)

    def _decode(self, packet: Packet | None) -> list[AudioFrame]:
        self.failed = False
        try:
            return self._decoder.decode(packet) if self._decoder else []
        except av.FFmpegError:
            frames = self._change_codec(packet) if packet else []
            self.failed = not frames
            return frames

    def _change_codec(self, packet: Packet) -> list[AudioFrame]:
        """A channel may change its codec between programmes, and not announce it."""
        if name := headers.codec(packet):
            try:
                decoder = _decoder(name)
                if frames := decoder.decode(packet):
                    self._decoder = decoder
                    return frames
            except av.FFmpegError:
                pass  # only a damaged packet after all
        return []


def fresh_decoder(template: AudioCodecContext) -> AudioCodecContext:
    """One that leaves the stream's own undisturbed."""
    decoder = _decoder(template.name)
    decoder.extradata = template.extradata
    if template.sample_rate and template.channels:
        decoder.sample_rate, decoder.layout = template.sample_rate, template.layout
    return decoder


def _decoder(name: str) -> AudioCodecContext:
    return cast(AudioCodecContext, av.CodecContext.create(name, "r"))
