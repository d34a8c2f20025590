"""Speech with and without something behind it, mixed afresh on PyTorch's default device for each training step."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor
from torch.nn.functional import interpolate, pad

from appliance.audio import embeddings
from appliance.audio.features import HOP_SAMPLES, N_FFT, WINDOW_SAMPLES
from appliance.timeline import Floats

FRAMES, BINS = 2 * embeddings.WINDOW_FRAMES, N_FFT // 2 + 1
SPEEDS = range(15, 26)  # in twentieths. There are few speakers, so each becomes several


class Bank:
    """Sounds at several speeds, end to end."""

    def __init__(self, sounds: Sequence[Floats], speeds: Sequence[int]) -> None:
        played = [resample_poly(sound, 20, speed) for sound in sounds for speed in speeds]
        self.samples = torch.tensor(np.concatenate(played, dtype=np.float32))
        self.lengths = torch.tensor([len(sound) for sound in played])
        self.starts = self.lengths.cumsum(0) - self.lengths

    def excerpts(self, count: int, decibels: float) -> Tensor:
        """Complex spectra by [excerpt, frame, bin] of unit power, each through its own equaliser."""
        chosen = torch.multinomial(self.lengths**0.25, count, replacement=True)[:, None]
        places = (torch.randint(2**30, (count, 1)) + torch.arange(FRAMES * HOP_SAMPLES)) % self.lengths[chosen]
        frames = pad(self.samples[self.starts[chosen] + places], ((WINDOW_SAMPLES - HOP_SAMPLES) // 2,) * 2).unfold(
            1, WINDOW_SAMPLES, HOP_SAMPLES
        )
        curve = interpolate(torch.randn(count, 1, 10), 1024, mode="linear", align_corners=True)
        gains = curve[..., (1023 * torch.linspace(0, 1, BINS).sqrt()).long()] * _uniform(count, 0, 2 * decibels)
        return _levelled(torch.fft.rfft(frames * torch.hann_window(WINDOW_SAMPLES), N_FFT) * 10 ** (gains / 20))


class Mixer:
    def __init__(self, voices: Sequence[Floats], beds: Sequence[Floats]) -> None:
        self.voices, self.beds = Bank(voices, SPEEDS), Bank(beds, (16, 20, 25))

    def spectra(self, count: int) -> tuple[Tensor, Tensor]:
        """Powers by [example, frame, bin]: as heard, and of the voice alone."""

        def faint(chance: float, low: float, high: float) -> Tensor:
            return (_uniform(count, 0, 1) < chance) * 10 ** (-_uniform(count, low, high) / 20)

        voice = _levelled(_repitched(self.voices.excerpts(count, 2.5), _uniform(count, -0.15, 0.15).exp()))
        lags = torch.arange(FRAMES)[:, None] - torch.arange(FRAMES)
        tail = (torch.exp(-lags.abs() / np.random.uniform(2, 7)) * (lags > 2)) @ voice.abs().square()
        mixed = (
            voice
            + self.beds.excerpts(count, 3.5) * (faint(0.75, 4, 22) + faint(0.8, 22, 60))
            + _levelled(tail.sqrt() * torch.randn_like(voice)) * faint(0.15, 6, 20)  # the room
            + voice.roll(2, 0) * faint(0.08, 14, 26)  # someone else
        )
        band = torch.sigmoid(60 * (_uniform(count, 0.42, 4) - torch.linspace(0, 1, BINS)))
        both = torch.stack([mixed, voice]).abs().square() * band + 1e-10
        # A hard cut half way, to another voice in another place.
        cut = (_uniform(count, 0, 1) < 0.25) & (torch.arange(FRAMES)[:, None] >= FRAMES // 2)
        both = torch.where(cut, both.roll(1, 1) * _uniform(count, -1, 1).exp(), both)
        return both[0], both[1]


def _repitched(spectra: Tensor, factors: Tensor) -> Tensor:
    """Half of them with the harmonics moved under the same envelope."""
    logs = (spectra.abs() + 1e-6).log()
    cepstra = torch.fft.irfft(logs)
    cepstra[..., 30:-29] = 0
    envelope = torch.fft.rfft(cepstra).real
    harmonics = (logs - envelope).exp()
    source = (torch.arange(BINS) / torch.where(torch.rand_like(factors) < 0.5, factors, 1)).clamp(max=BINS - 1.01)
    low = source.long().expand_as(logs)
    return spectra.sgn() * envelope.exp() * harmonics.gather(2, low).lerp(harmonics.gather(2, low + 1), source % 1)


def _levelled(spectra: Tensor) -> Tensor:
    return spectra / (spectra.abs().square().mean((1, 2), keepdim=True) + 1e-12).sqrt()


def _uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1).uniform_(low, high)
