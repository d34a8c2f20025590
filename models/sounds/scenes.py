"""Labelled scenes, mixed afresh for every training step: a voice, a bed under it, and something around it."""

import numpy as np
import torch
from torch import Tensor

from appliance.audio.classifier import CLASSES, STEP_MS
from appliance.timeline import RATE, SAMPLES_A_MS, Floats

# How often each bank is drawn.
SPEECH = {"speech": 0.5, "rough": 0.25, "respoken": 0.25}
SINGING = {"singing": 0.93, "sung": 0.07}
MUSIC = {"music": 0.55, "played": 0.13, "composed": 0.32}
NOISE = {"noise": 0.17, "scattered": 0.23, "field": 0.28, "invented": 0.32}
NOTHING, TUNE, DIN = 0, 1, 2  # what a bed is: the order of the backgrounds in CLASSES
TALK = 3  # around a voice there may also be another speaker


class Mixer:
    def __init__(self, banks: dict[str, list[Floats]], device: torch.device, seed: int) -> None:
        self.device, self.rng = device, np.random.default_rng(seed)
        clips = [clip for bank in banks.values() for clip in bank]
        self.bank = np.repeat(list(banks), [len(bank) for bank in banks.values()])
        self.lengths = np.array([len(clip) for clip in clips])
        self.starts = self.lengths.cumsum() - self.lengths
        self.samples = torch.cat([torch.from_numpy(clip).half() for clip in clips]).to(device)
        self.chances = [self._chances(shares) for shares in (SPEECH, SINGING, MUSIC, NOISE)]

    def scenes(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """Sound by [scene, sample], and the classes that count as right by [scene, step, class]."""
        rng, times = self.rng, torch.arange(length, device=self.device)
        role = rng.choice(3, count, p=[0.56, 0.16, 0.28])
        speaks, sings = role == 0, role == 1
        clip = np.where(sings, self._draw(1, count), self._draw(0, count))
        speed = np.exp(rng.normal(0, 0.08, count).clip(-0.2, 0.25))
        lasts = self.lengths[clip] / speed
        begin = np.where(
            self._some(count, 0.35), rng.uniform(0, 0.8 * length, count), -rng.uniform(0, 0.7, count) * lasts
        )
        end = np.where(self._some(count, 0.4) & (begin + lasts > RATE / 2), begin + lasts, length)
        end = np.where(
            (begin > 0) & self._some(count, 0.2), np.minimum(end, begin + rng.uniform(0.7, 3, count) * RATE), end
        )
        inside = (times >= self._column(begin)) & (times < self._column(end))

        voice = self._play(clip, -begin * speed, speed, length)
        voice = self._colour(voice * inside, np.where(sings, 0.7, 0.3), 0.1)
        voice = _unit(voice, inside) * self._column(role < 2)

        under = np.where(sings, self._some(count, 0.96), rng.choice(3, count, p=[0.3, 0.4, 0.3]))
        under = np.where(role == 2, rng.choice(3, count, p=[0.06, 0.47, 0.47]), under)
        goes_on = sings | self._some(count, 0.42)
        around = np.where(goes_on, under, rng.choice(4, count, p=[0.16, 0.27, 0.27, 0.3]))
        margin = np.where(sings, rng.uniform(-6, 12, count), rng.triangular(-6, 7, 32, count))  # of the voice, in dB
        margin = np.where(role == 2, rng.uniform(-3, 10, count), margin)
        ducked = ~sings & (role < 2) & self._some(count, 0.5) | ~goes_on
        outside = np.where(ducked, rng.uniform(-4, 14, count), margin)
        bed = self._bed(under, length)
        other = torch.where(self._column(goes_on) > 0, bed, self._bed(around, length))
        sound = voice + torch.where(inside, bed * self._gain(-margin), other * self._gain(-outside))
        sound += self._room(count, length) * self._gain(rng.uniform(-65, -30, count)) * inside * self._column(speaks)

        level = np.where(self._some(count, 0.85), rng.uniform(-34, -14, count), rng.uniform(-54, -8, count))
        level = np.maximum(level, np.where(around > 0, outside - 60, -99))
        sound = self._compress(sound) * self._gain(level)
        hiss = np.minimum(rng.uniform(-105, -62, count), level - 22)
        sound = (sound + self._room(count, length) * self._gain(hiss)).clamp(-1, 1)
        sound = torch.where(self._column(self._some(count, 0.5)) > 0, (sound * 32768).round() / 32768, sound)

        within, without = np.zeros((2, count, len(CLASSES)), bool)
        plain = np.array([CLASSES.index(name) for name in ("silence", "music", "noise", "clean speech")])
        within[np.arange(count), np.where(speaks, under, np.where(sings, plain[TUNE], plain[under]))] = True
        within[:, NOTHING] |= speaks & (margin > np.where(under == TUNE, 27, 21))  # too faint to insist on
        within[:, DIN] |= speaks & within[:, NOTHING] & (self.bank[clip] != "speech")
        without[np.arange(count), plain[around]] = True
        without[:, DIN] |= around == TALK
        step = STEP_MS * SAMPLES_A_MS
        within_, without_ = (torch.from_numpy(right).to(self.device)[:, None] for right in (within, without))
        return sound, torch.where(inside[:, step // 2 :: step, None], within_, without_)

    def _chances(self, shares: dict[str, float]) -> np.ndarray:
        """Cumulative, over all clips. A long clip is drawn more often than a short one, but not in proportion."""
        weights = np.zeros(len(self.bank))
        for name, share in shares.items():
            lengths = np.sqrt(self.lengths) * (self.bank == name)
            weights += share * lengths / max(lengths.sum(), 1)
        return weights.cumsum() / weights.sum()

    def _draw(self, kind: int, count: int) -> np.ndarray:
        return np.searchsorted(self.chances[kind], self.rng.uniform(1e-9, 1 - 1e-9, count))

    def _some(self, count: int, share: float | np.ndarray) -> np.ndarray:
        return self.rng.random(count) < share

    def _column(self, values: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.as_tensor(values, dtype=dtype).to(self.device, non_blocking=True)[:, None]

    def _gain(self, decibels: np.ndarray) -> Tensor:
        return self._column(10 ** (decibels / 20))

    def _play(self, clip: np.ndarray, offset: np.ndarray, speed: np.ndarray, length: int) -> Tensor:
        """Clips looped, from an offset, at a speed. Cubic interpolation keeps most of the treble."""
        places = torch.arange(length, device=self.device) * self._column(speed, torch.float64)
        whole = places.long()
        part = (places - whole).float()
        whole = whole.int() + self._column(offset, torch.int32)
        start, size = self._column(self.starts[clip], torch.long), self._column(self.lengths[clip] - 3, torch.int32)
        index = start + whole % size
        a, b, c, d = (self.samples[n:][index].float() for n in range(4))
        return b + 0.5 * part * (c - a + part * (2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)))

    def _bed(self, kind: np.ndarray, length: int) -> Tensor:
        count = len(kind)
        clip = np.select(
            [kind == TUNE, kind == TALK], [self._draw(2, count), self._draw(0, count)], self._draw(3, count)
        )
        speed = np.exp(self.rng.uniform(-0.33, 0.33, count) * np.where(self._some(count, 0.3) | (kind == TALK), 0.4, 1))
        bed = self._colour(self._play(clip, self.rng.uniform(0, self.lengths[clip]), speed, length), 0.3, 0.05)
        return _unit(bed) * self._column(kind != NOTHING)

    def _room(self, count: int, length: int) -> Tensor:
        """Steady hiss and rumble."""
        white = torch.randn(count, length, device=self.device)
        rumble = torch.nn.functional.avg_pool1d(white[:, None], 15, 1, 7)[:, 0]
        return _unit(white + rumble * self._column(self.rng.choice([0, 5, 30], count)))

    def _colour(self, sound: Tensor, echoing: float | np.ndarray, narrow: float) -> Tensor:
        """Through a random equaliser, and for the given shares through a room and a telephone line."""
        (count, length), rng = sound.shape, self.rng
        hertz = torch.fft.rfftfreq(length, 1 / RATE, device=self.device) + 1
        ripples = (
            self._column(rng.normal(0, 2.5, count))
            * torch.cos(n * hertz.log() + self._column(rng.uniform(0, 7, count)))
            for n in (0.5, 1.3, 3)
        )
        phone = self._some(count, narrow)
        low = np.where(phone, 300, np.exp(rng.uniform(2.5, 5, count)))
        high = np.where(phone, 3400, np.where(self._some(count, 0.2), rng.uniform(3500, 8000, count), 16000))
        curve = (
            10 ** (sum(ripples) / 20)
            / (1 + (self._column(low) / hertz) ** 4)
            / (1 + (hertz / self._column(high)) ** 30)
        )
        times = torch.arange(min(length, RATE), device=self.device) / RATE
        room = torch.randn(count, len(times), device=self.device) * torch.exp(
            -7 * times / self._column(rng.uniform(0.15, 1.5, count))
        )
        room *= (
            self._gain(rng.uniform(-20, 0, count))
            * self._column(self._some(count, echoing))
            / room.norm(dim=1, keepdim=True)
        )
        room[:, 0] = 1
        return torch.fft.irfft(torch.fft.rfft(sound) * torch.fft.rfft(room, length) * curve, length)

    def _compress(self, sound: Tensor) -> Tensor:
        """As broadcasters do, to some scenes."""
        envelope = torch.nn.functional.avg_pool1d(sound[:, None] ** 2, 1280, 640, 320)
        ratio = self._column(self.rng.uniform(0, 0.35, len(sound)) * self._some(len(sound), 0.35))
        gain = (envelope + 0.02) ** -ratio[:, None]
        return sound * torch.nn.functional.interpolate(gain, sound.shape[1], mode="linear")[:, 0]


def _unit(sound: Tensor, inside: Tensor | None = None) -> Tensor:
    share = 1 if inside is None else inside.float().mean(1, keepdim=True) + 1e-3
    return sound / ((sound**2).mean(1, keepdim=True) / share + 1e-6).sqrt()
