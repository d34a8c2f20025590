"""The sound of consecutive segments, decoded as if they were one stream."""

from collections.abc import Callable

import av
import numpy as np

from appliance.capture.tape import LONGEST_SEGMENT_MS, TapeSegment
from appliance.errors import NewswatchError
from appliance.media import psi
from appliance.media.clock import ahead
from appliance.media.soundtrack import SHORTEST_GAP_MS, Soundtrack
from appliance.media.tracks import side_in
from appliance.timeline import SAMPLES_A_MS, Audio, Floats

# The recorder wrote these files, so there is nothing to find out about them but their streams.
OPTIONS = {"probesize": "4096", "analyzeduration": "1", "fpsprobesize": "0", "skip_estimate_duration_from_pts": "1"}

See = Callable[[float, float, av.Packet], object]  # given each packet of picture or subtitles: when decoded, when shown


class Player:
    """Gives contiguous audio from `position` on. The decoder runs on across segments, so that seams make no click."""

    def __init__(self, position: int) -> None:
        self.position = position
        self._track: Soundtrack | None = None
        self._parts: list[Floats] = []
        self._excess = 0  # samples before `position`, still to drop

    def play(self, segment: TapeSegment, see: See | None = None) -> Audio:
        """A holding back of up to a second is normal. Whatever is missing or damaged becomes silence."""
        try:
            with av.open(str(segment.path), "r", "mpegts", container_options=OPTIONS) as container:
                self._decode(container, segment, see)
        except (av.FFmpegError, OSError, IndexError) as error:
            raise NewswatchError(f"{segment.path}: the segment cannot be read") from error
        return self._take()

    def drain(self) -> Audio:
        """What was held back."""
        self._parts += self._track.pause(0) if self._track else ()
        return self._take()

    def _decode(self, container: av.container.InputContainer, segment: TapeSegment, see: See | None) -> None:
        stream = container.streams.audio[0]
        seen = [*container.streams.video[:1], *container.streams.subtitles] if see else []
        for other in container.streams:
            if other is not stream and other not in seen:
                other.discard = av.stream.Discard.all
        if stream.codec_context is None:
            raise IndexError("no sound")
        track = self._track or self._begin(segment)
        with segment.path.open("rb") as file:
            side = side_in(psi.provider(file.read(psi.PACKET_BYTES)).split())
        track.tune(stream.codec_context, side, broadcast=True)
        first, others = None, []
        for packet in container.demux([stream, *seen]):
            if packet.stream is not stream:
                others.append(packet)
                continue
            instant = track.end
            if packet.pts is not None and packet.pos is not None:  # FFmpeg guesses the stamps inside a PES packet
                first = packet.pts if first is None else first
                instant = segment.start + (packet.pts - first) % 2**33 / 90
            # A stamp outside the segment is damaged, and sound that has been had already would push the rest late.
            if packet.size and track.end - SHORTEST_GAP_MS < instant < segment.end:
                self._parts += track.add(instant, packet)
        if track.end <= segment.start:
            raise IndexError("no sound")
        for packet in others:
            if see and packet.size and packet.pts is not None and first is not None:
                shown = ahead(packet.pts / 90, first / 90)
                decoded = shown if packet.dts is None else ahead(packet.dts / 90, first / 90)
                if abs(shown) < 2 * LONGEST_SEGMENT_MS:
                    see(segment.start + decoded, segment.start + shown, packet)

    def _begin(self, segment: TapeSegment) -> Soundtrack:
        start = min(segment.start, self.position)
        self._excess = (self.position - start) * SAMPLES_A_MS
        self._track = Soundtrack(start=start)
        return self._track

    def _take(self) -> Audio:
        samples = np.concatenate([np.zeros(0, np.float32), *self._parts])
        dropped = min(self._excess, len(samples))
        whole = len(samples) - (len(samples) - dropped) % SAMPLES_A_MS
        audio = Audio(self.position, samples[dropped:whole])
        self._parts, self.position = [samples[whole:]], audio.end
        self._excess -= dropped
        return audio
