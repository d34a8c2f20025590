"""Decoded frames of any layout and rate, as mono sound. No arrangement of channels cancels speech."""

import av
import numpy as np
from av import AudioFrame

from appliance.media.tracks import SIDES, Side
from appliance.timeline import RATE, Floats

BLOCKS_A_SECOND = 25  # the phase of the front pair is judged once a block
INVERTED, IN_PHASE = -0.7, 0.2  # correlations; between them the last verdict stands, as wide music lies there
AUDIBLE = 0.001
GAINS = {"FC": 0.707, "LFE": 0.0, "LFE2": 0.0} | dict.fromkeys(("SL", "SR", "BL", "BR", "BC"), 0.25)


class Downmix:
    """Frames wait in FFmpeg's queue and are converted a second at a time, which costs far less than one by one."""

    def __init__(self, rate: int = RATE) -> None:
        self.rate = rate
        self._ready: list[Floats] = []
        self.stereo_s = self.two_voices_s = 0.0  # of sound in a pair, and of that with a different voice on each side
        self._side: Side | None = None
        self._reset()

    def listen_to(self, side: Side | None) -> None:
        """One side alone from now on, or with None all the channels."""
        if side != self._side:
            self.flush()
            self._side = side

    def add(self, frame: AudioFrame) -> None:
        frame.pts = None  # the queue would insist on continuous stamps
        try:
            self._queue.write(frame)
        except ValueError:  # the layout, rate or sample format has changed
            self.flush()
            self._queue.write(frame)
        if self._queue.samples >= frame.sample_rate:
            self._convert(self._queue.samples - self._queue.samples % _block(frame.sample_rate))

    def flush(self) -> None:
        """Converts all that is waiting. Call it at a gap and at the end."""
        if self._queue.samples:
            self._convert(self._queue.samples)
        self._resample(None)
        self._reset()

    def take(self) -> Floats:
        """What has been converted since the last call."""
        ready, self._ready = self._ready, []
        return np.concatenate(ready) if ready else np.zeros(0, np.float32)

    @property
    def has_sound(self) -> bool:
        return bool(self._ready)

    def _reset(self) -> None:
        self._queue = av.AudioFifo()
        self._floats = av.AudioResampler("flt", threads=1)
        self._resampler = av.AudioResampler("fltp", "mono", self.rate, threads=1)
        self._sign = 0.0

    def _convert(self, samples: int) -> None:
        for frame in self._floats.resample(self._queue.read(samples)):
            channels = frame.to_ndarray().reshape(frame.samples, -1).T.astype(np.float32, order="C")
            if not np.abs(channels).max() < 100:  # damaged floating-point samples
                channels = np.nan_to_num(channels).clip(-1, 1)
            mono = AudioFrame.from_ndarray(self._mix(channels, frame)[None], "fltp", "mono")
            mono.sample_rate = frame.sample_rate
            self._resample(mono)

    def _resample(self, frame: AudioFrame | None) -> None:
        self._ready += [out.to_ndarray()[0].clip(-1, 1) for out in self._resampler.resample(frame)]

    def _mix(self, channels: Floats, frame: AudioFrame) -> Floats:
        if len(channels) == 1:
            return channels[0]
        if self._side:
            return channels[SIDES.index(self._side)]
        left, right = channels[:2]
        if len(channels) == 2:
            self._compare(left, right, frame.sample_rate)
        mono = 0.5 * (left + self._in_phase(left, right, _block(frame.sample_rate)))
        for channel, samples in zip(frame.layout.channels[2:], channels[2:], strict=True):
            mono += GAINS.get(channel.name, 0.5) * samples
        return mono

    def _compare(self, left: Floats, right: Floats, rate: int) -> None:
        """Two programmes are about as loud as each other, and each side's level rises and falls on its own."""
        block = _block(rate)
        whole = len(left) - len(left) % block
        sides = (side[:whole].reshape(-1, block) for side in (left, right))
        levels = np.sqrt([np.einsum("ij,ij->i", side, side) / block for side in sides])
        if whole < rate // 2 or (means := levels.mean(axis=1)).max() < AUDIBLE:
            return
        self.stereo_s += whole / rate
        is_speech = (levels < means[:, None] / 3).mean(axis=1).min() > 0.08
        if is_speech and means.min() > means.max() / 10 and np.corrcoef(levels)[0, 1] < 0.6:
            self.two_voices_s += whole / rate

    def _in_phase(self, left: Floats, right: Floats, block: int) -> Floats:
        """The right channel, turned over wherever it opposes the left."""
        edges = np.arange(0, len(left), block)
        power = np.add.reduceat(left * left + right * right, edges)
        correlation = 2 * np.add.reduceat(left * right, edges) / (power + 1e-9)
        verdicts = np.r_[self._sign, (correlation > IN_PHASE) * 1.0 - (correlation < INVERTED)]
        verdicts[0] = verdicts[0] or verdicts[1] or 1
        signs = verdicts[np.maximum.accumulate(np.arange(len(verdicts)) * (verdicts != 0))]
        self._sign = signs[-1]
        if (signs == self._sign).all():
            return right if self._sign > 0 else -right
        # A change takes a millisecond or so, to make no click.
        knots = np.stack([edges, edges + block / 32], axis=1).ravel()
        return right * np.interp(np.arange(len(left)), knots, np.repeat(signs, 2)[1:-1]).astype(np.float32)


def _block(rate: int) -> int:
    return max(rate // BLOCKS_A_SECOND, 1)
