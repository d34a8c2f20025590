"""Synthetic speech for tests, as 16 kHz float32. The texts are model-written; make.py speaks them.

English: ljspeech and cori (female), john and george (male). Portuguese: pt_female, pt_male.
Spanish: es_female, es_male. Japanese: ja_female.
"""

import functools
import json
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np

from appliance.media.decoding import Recording
from appliance.timeline import RATE, SAMPLES_A_MS

HERE = Path(__file__).parent
VOICES = json.loads((HERE / "voices.json").read_text("utf-8"))


class Clip(NamedTuple):
    samples: np.ndarray
    text: str
    language: str
    gender: str


@functools.cache
def load(path):
    """All the sound of any media file. It is shared between tests, so it is read-only."""
    with Recording(path) as recording:
        samples = np.concatenate([audio.samples for audio in recording.read()])
    samples.flags.writeable = False
    return samples


def sentences(voice):
    """Each sentence of a voice, with no silence around it."""
    entry, samples = VOICES[voice], load(HERE / f"{voice}.opus")
    return [
        Clip(samples[start * SAMPLES_A_MS : end * SAMPLES_A_MS], text, entry["language"], entry["gender"])
        for start, end, text in entry["sentences"]
    ]


def speech(voice="ljspeech", seconds=None, pause=0.3):
    """Whole sentences of a voice with a pause after each: all of them, or as many as reach `seconds`."""
    taken, gap = [], np.zeros(round(pause * RATE), np.float32)
    for clip in sentences(voice):
        if seconds is None or sum(len(c.samples) + len(gap) for c in taken) < seconds * RATE:
            taken.append(clip)
    samples = np.concatenate([part for clip in taken for part in (clip.samples, gap)])
    return taken[0]._replace(samples=samples, text=" ".join(clip.text for clip in taken))


def save(path, samples):
    """Writes a 16-bit WAV file and returns its path."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def padded(wav, size):
    """With one more chunk. Bare zeros would be read as a million empty ones."""
    wav.write_bytes(wav.read_bytes() + b"JUNK" + size.to_bytes(4, "little") + bytes(size))
    return wav
