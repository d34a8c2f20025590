"""Silence under a live picture whose sound has stopped. A tape is timed by its sound, and must keep the picture."""

import io
from collections import deque
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av import AudioFrame, Packet

from appliance.media.clock import JITTER_MS, SKEW_MS, ahead
from appliance.media.program import Frame, Program
from appliance.media.remuxer import TICK
from appliance.media.tracks import SILENCE, Track
from appliance.media.transport import Arrival

PATIENCE_MS = 10_500  # an HLS segment may hold all its pictures before any of its sound
FRAME_MS, FRAME_SAMPLES, FRAME_RATE = 24, 1152, 48_000  # of MP2


class Silence:
    """A track of last resort. Pictures wait for the next sound, which shows whether any was missing."""

    def __init__(self, program: Program) -> None:
        self._picture = program.picture
        self._container = av.open(io.BytesIO(), "w", "null")  # only a stream in a container can be a template
        for _ in program.container.streams:  # so that its index is none of theirs
            self._container.add_mux_stream("dvb_teletext")
        stream = self._container.add_stream("mp2", FRAME_RATE, layout="mono", bit_rate=32_000)
        zeros = AudioFrame.from_ndarray(np.zeros((1, FRAME_SAMPLES), np.int16), "s16", "mono")
        zeros.sample_rate = FRAME_RATE
        self._container.start_encoding()
        self._data = bytes((stream.encode(zeros) + stream.encode(None))[0])
        self.track = Track(stream, SILENCE, "", False)
        self._is_on = not program.tracks
        self._held: deque[tuple[float, Frame]] = deque()  # each with how long the picture had run by then
        self._shown_ms = 0.0  # with no sound to go with it
        self._shown: float | None = None  # the last picture's stamp
        self._end: float | None = None  # the stamp that the sound, or the silence, has reached

    def fill(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        heard: float | None = None  # the stamp that the real sound has reached
        for frame in frames:
            if not frame.length:
                if frame.stream is self._picture and frame.stamp is not None:
                    self._show(frame.stamp)
                self._held.append((self._shown_ms, frame))
                self._is_on |= self._waited_ms > PATIENCE_MS
                while self._is_on and self._waited_ms > SKEW_MS:
                    yield from self._release()
                continue
            hole = None if frame.stamp is None or heard is None else ahead(frame.stamp, heard)
            is_leftover = frame.stamp is None or (hole is not None and abs(hole) < JITTER_MS)
            if is_leftover and (self._is_on or self._waited_ms > SKEW_MS):  # FFmpeg kept it until more came
                yield from () if self._is_on else [frame]
                continue
            self._is_on |= self._waited_ms > SKEW_MS and hole is not None and hole > SKEW_MS
            while self._held:
                yield from self._release(frame.stamp)
            if self._is_on and frame.stamp is not None:
                yield from self._until(frame.stamp, frame.arrival)
            start = heard if frame.stamp is None else frame.stamp
            self._is_on, self._end = False, (heard := None if start is None else start + frame.length)
            yield frame
        self._is_on |= self._waited_ms > SKEW_MS
        while self._held:
            yield from self._release()

    @property
    def _waited_ms(self) -> float:
        return self._shown_ms - self._held[0][0] if self._held else 0

    def _show(self, stamp: float) -> None:
        step = 0 if self._shown is None else ahead(stamp, self._shown)
        has_sound = not self._is_on and self._end is not None and -PATIENCE_MS < ahead(stamp, self._end) < 0
        self._shown_ms += step if 0 < step < SKEW_MS and not has_sound else 0
        self._shown = stamp

    def _release(self, resumed: float | None = None) -> Iterator[Frame]:
        """The first that waits, after its silence. Real sound begins at the stamp `resumed`."""
        _, frame = self._held.popleft()
        if self._is_on and frame.stream is self._picture and frame.stamp is not None:
            has_resumed = resumed is not None and 0 < ahead(frame.stamp, resumed) < PATIENCE_MS
            yield from self._until(resumed if resumed is not None and has_resumed else frame.stamp, frame.arrival)
        yield frame

    def _until(self, stamp: float, arrival: Arrival) -> Iterator[Frame]:
        if self._end is None or abs(ahead(stamp, self._end)) > SKEW_MS:  # it leaps with the picture
            self._end = stamp
        while ahead(stamp, self._end) > FRAME_MS / 2:
            packet = Packet(self._data)
            packet.stream, packet.time_base = self.track.stream, TICK
            yield Frame(packet, self.track.stream, self._end, FRAME_MS, arrival, False)
            self._end += FRAME_MS
