"""The sound of consecutive segments, decoded as if they were one stream."""

import av
import numpy as np

from appliance.capture.tape import Segment
from appliance.errors import NewswatchError
from appliance.media.mixing import Mixer
from appliance.timeline import SAMPLES_A_MS, Audio, Floats

TOLERANCE_MS = 40  # less than this is rounding, and no hole
# The recorder wrote these files, so there is nothing to find out about them but their streams.
OPTIONS = {"probesize": "4096", "analyzeduration": "1", "fpsprobesize": "0", "skip_estimate_duration_from_pts": "1"}


class Player:
    """Gives contiguous audio from `position` on. The decoder runs on across segments, so that seams make no click."""

    def __init__(self, position: int) -> None:
        self.position = position
        self.has_picture = False
        self._decoder: av.AudioCodecContext | None = None
        self._mixer = Mixer()
        self._parts: list[Floats] = []
        self._spare: Floats = np.zeros(0, np.float32)
        self._fed: float | None = None  # where the sound that the mixer has been given ends
        self._excess = 0  # samples before `position`, still to drop

    def play(self, segment: Segment) -> Audio:
        """A holding back of up to a second is normal. Whatever is missing or damaged becomes silence."""
        try:
            with av.open(str(segment.path), "r", "mpegts", container_options=OPTIONS) as container:
                self._decode(container, segment)
        except (av.FFmpegError, OSError, IndexError) as error:
            raise NewswatchError(f"{segment.path}: the segment cannot be read") from error
        return self._take()

    def drain(self) -> Audio:
        """What was held back."""
        self._mixer.flush()
        return self._take()

    def _decode(self, container: av.container.InputContainer, segment: Segment) -> None:
        stream = container.streams.audio[0]
        self.has_picture = bool(container.streams.video)
        for other in container.streams:
            if other is not stream:
                other.discard = av.stream.Discard.all
        if stream.codec_context is None:
            raise IndexError("no sound")
        if self._decoder is None or self._decoder.name != stream.codec_context.name:
            self._decoder = av.AudioCodecContext.create(stream.codec_context.name, "r")
            self._decoder.thread_count = 1
        first = None
        for packet in container.demux(stream):
            if not packet.size:
                continue
            instant = None
            if packet.pts is not None:
                first = packet.pts if first is None else first
                instant = segment.start + (packet.pts - first) % 2**33 / 90
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                self._add(frame, instant if instant is not None and instant < segment.end else None)
                instant = None

    def _add(self, frame: av.AudioFrame, instant: float | None) -> None:
        if self._fed is None:
            self._fed = self.position if instant is None else min(instant, self.position)
            self._excess = round((self.position - self._fed) * SAMPLES_A_MS)
        if instant is not None and abs(instant - self._fed) > TOLERANCE_MS:
            if instant < self._fed:
                return
            self._mixer.flush()
            self._parts += [self._mixer.take(), np.zeros(round((instant - self._fed) * SAMPLES_A_MS), np.float32)]
            self._fed = instant
        self._fed += 1000 * frame.samples / frame.sample_rate
        self._mixer.add(frame)

    def _take(self) -> Audio:
        samples = np.concatenate([self._spare, *self._parts, self._mixer.take()])
        dropped = min(self._excess, len(samples))
        whole = len(samples) - (len(samples) - dropped) % SAMPLES_A_MS
        audio = Audio(self.position, samples[dropped:whole])
        self._parts, self._spare, self.position = [], samples[whole:], audio.end
        self._excess -= dropped
        return audio
