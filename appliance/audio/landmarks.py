"""Finds a known sound in a stream by its landmarks: the bits of its fingerprint that are hardest to flip.

A score is the agreement with the stream's bits, from 0 by chance to 1. Compression, equalisation and changes of
phase leave the bits alone. A change of speed moves them, so a sound is looked for at several speeds.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.audio import fingerprints
from appliance.audio.fingerprints import BITS, FRAME_MS, FREQUENCIES_HZ
from appliance.timeline import SAMPLES_A_MS, Audio, Floats

HEAD_FRAMES = 3000 // FRAME_MS  # by which a sound is found
EDGE_FRAMES = 3  # at each end of a sample, which hear the cut
LANDMARKS_A_FRAME = 9
BAND = np.interp(FREQUENCIES_HZ, (150, 350, 3300, 3800), (0.1, 1, 1, 0))  # what a telephone or AM radio lets through
# Unrelated sound stays under 0.3. A station's whole chain leaves about 0.65, and a voice 12 dB louder about 0.5.
MATCH_SCORE = 0.38
# Another tune on the same instruments can score as much. But noise and processing spare the strongest quarter of the
# landmarks, while other notes do not, and they agree only here and there. A voice spares less.
CORE_SCORE, CORE_SCORE_UNDER_SPEECH = 0.66, 0.52
PARTS, PART_SCORE = 6, 0.3  # which all parts but one must reach: a sample may be cut carelessly
SCREEN_LANDMARKS, SCREEN_SCORE = 127, 0.45  # only the very strongest are compared at every frame: their sum fits a byte
FADED_SCORE = 0.15  # under which a sound has been cut short


class Speed(NamedTuple):
    rate: float  # which moves the pitch too
    tempo: float = 1.0  # which does not


# Up to 25/24 either way, as between film and video. Half a step moves a tone of 2.5 kHz by half a bit.
SPEEDS = (*(Speed(1.006**step) for step in range(-7, 8)), *(Speed(1, tempo) for tempo in (0.96, 0.98, 1.02, 1.04)))
SPAN_FRAMES = HEAD_FRAMES + 4  # of the head at the slowest tempo


class Landmarks(NamedTuple):
    """A row is a bit's place in the output of `signs`, in the half where it should be 1."""

    rows: np.ndarray
    frames: np.ndarray


class Template(NamedTuple):
    """A sound, with the landmarks of its head by [speed, landmark], the strongest first."""

    samples: Floats
    head: Landmarks

    @property
    def frames(self) -> int:
        """Its length at the slowest speed, at most."""
        return int(1.05 * len(self.samples) / SAMPLES_A_MS / FRAME_MS) + 1


def template(samples: Floats) -> Template:
    head = samples[: int(1.05 * HEAD_FRAMES * FRAME_MS * SAMPLES_A_MS)]
    count = LANDMARKS_A_FRAME * (min(len(head) // SAMPLES_A_MS // FRAME_MS, HEAD_FRAMES) - 2 * EDGE_FRAMES)
    curvatures = {rate: _curvature(head, rate)[:HEAD_FRAMES] for rate in {speed.rate for speed in SPEEDS}}
    heads = [_strongest(curvatures[rate], count, tempo) for rate, tempo in SPEEDS]
    return Template(samples, Landmarks(*map(np.stack, zip(*heads, strict=True))))


def signs(bits: np.ndarray) -> np.ndarray:
    """A stream's bits as 1 and -1 by [bit, frame], then their opposites. Silence is 0."""
    unpacked = (2 * np.unpackbits(bits.view(np.uint8), axis=1).view(np.int8) - 1) * bits.any(axis=1, keepdims=True)
    return np.ascontiguousarray(np.hstack([unpacked, -unpacked]).T)


def matches(sound: Template, stream: np.ndarray, spoken: np.ndarray) -> Floats:
    """By [speed, start]: the score where the head matches, or else 0. `spoken` says which starts are under speech."""
    scores = np.zeros((len(SPEEDS), len(spoken)), np.float32)
    if not len(spoken):
        return scores
    rows, frames = sound.head
    screen = sliding_window_view(stream, len(spoken), axis=1)[rows[:, :SCREEN_LANDMARKS], frames[:, :SCREEN_LANDMARKS]]
    speeds, starts = np.nonzero(screen.sum(axis=1, dtype=np.int8) >= SCREEN_SCORE * SCREEN_LANDMARKS)
    for speed, start in zip(speeds, starts, strict=True):
        scores[speed, start] = _score(stream[rows[speed], frames[speed] + start], frames[speed], spoken[start])
    return scores


def follow(sound: Template, speed: Speed, stream: np.ndarray) -> tuple[float, int]:
    """The evidence for the whole of a sound that starts with the stream, and the frames for which it lasts."""
    curvature = _curvature(sound.samples, speed.rate)
    gains = np.zeros(sound.frames)
    for part in np.array_split(np.arange(len(curvature)), max(len(curvature) // HEAD_FRAMES, 1)):
        rows, frames = _strongest(curvature[part], LANDMARKS_A_FRAME * len(part), speed.tempo)
        frames += round(part[0] / speed.tempo)
        np.add.at(gains, frames, stream[rows, frames] - FADED_SCORE)
    evidence = gains.cumsum()
    return float(evidence.max()), int(evidence.argmax()) + 1


def _score(agreement: np.ndarray, frames: np.ndarray, spoken: bool) -> float:
    """Of a head's landmarks at one place, or 0 if that is no match."""
    doubt = np.sqrt(HEAD_FRAMES / (len(frames) / LANDMARKS_A_FRAME + 2 * EDGE_FRAMES))  # a short sample fits by chance
    score, core = agreement.mean(), agreement[: len(agreement) // 4].mean()
    if score < MATCH_SCORE * doubt or core < (CORE_SCORE_UNDER_SPEECH if spoken else CORE_SCORE):
        return 0
    parts = sorted(part.mean() for part in np.array_split(agreement[frames.argsort()], PARTS))
    return score if parts[1] >= PART_SCORE else 0


def _curvature(samples: Floats, rate: float) -> Floats:
    places = np.arange(int(len(samples) / rate) // SAMPLES_A_MS * SAMPLES_A_MS) * rate
    played = np.interp(places, np.arange(len(samples)), samples).astype(np.float32)
    return fingerprints.curvature(Audio(0, played))


def _strongest(curvature: Floats, count: int, tempo: float) -> Landmarks:
    """Spread over time and frequency, so that no filter or word drowns them all."""
    strength = np.abs(curvature) * BAND
    strength /= _root_mean(strength.mean(axis=0), 25, floor=0.01)
    strength /= _root_mean(strength.mean(axis=1), 9, floor=0.03)[:, None]
    strength[:EDGE_FRAMES] = strength[-EDGE_FRAMES:] = 0
    chosen = np.argpartition(-strength.ravel(), count)[:count]
    frames, bits = np.divmod(chosen[np.argsort(-strength.ravel()[chosen])], BITS)
    return Landmarks(bits + BITS * (curvature[frames, bits] <= 0), np.rint(frames / tempo).astype(int))


def _root_mean(levels: np.ndarray, width: int, floor: float) -> np.ndarray:
    """The root of the running mean. Dividing by it evens levels out half way, so faint parts still count for less."""
    mean = np.convolve(np.pad(levels, width // 2, "reflect"), np.ones(width) / width, "valid")
    return np.sqrt(mean + floor * mean.max() + 1e-12)
