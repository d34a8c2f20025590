"""Synthetic speech from Piper, and from Kokoro-82M (Apache 2.0), which is slow, so its sentences are cached."""

import functools
import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice
from piper.phonemize_espeak import EspeakPhonemizer
from scipy.signal import resample_poly

RATE = 24_000
MODEL = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices"
# Kokoro writes a diphthong as one letter, and never learnt the European Portuguese mute e.
SPELLING = (("aɪ", "I"), ("aʊ", "W"), ("eɪ", "A"), ("oʊ", "O"), ("ʲ", ""), (r"ɨ\b", "ɪ"), ("ɨ", "ə"))


class Kokoro:
    def __init__(self, voices: Path, cache: Path) -> None:
        self.voices, self.cache = voices, cache
        self.letters = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())["model"]["vocab"]
        self.phonemizer = EspeakPhonemizer()
        cache.mkdir(parents=True, exist_ok=True)

    @functools.cached_property
    def session(self) -> onnxruntime.InferenceSession:
        return one_thread(hf_hub_download(MODEL, "onnx/model.onnx"))

    def say(self, sentence: str, voice: str, language: str) -> np.ndarray:
        phonemes = " ".join("".join(part) for part in self.phonemizer.phonemize(language, sentence))
        for theirs, ours in SPELLING:
            phonemes = re.sub(theirs, ours, phonemes)
        return self.pronounce(phonemes, voice)

    def pronounce(self, phonemes: str, voice: str) -> np.ndarray:
        kept = self.cache / f"{voice}-{hashlib.sha256(phonemes.encode()).hexdigest()[:16]}.npy"
        if not kept.exists():
            ids = [self.letters[letter] for letter in phonemes if letter in self.letters]
            style = np.fromfile(self.voices / f"{voice}.bin", np.float32).reshape(-1, 1, 256)[len(ids)]
            inputs = {"input_ids": [[0, *ids, 0]], "style": style, "speed": np.ones(1, np.float32)}
            np.save(kept, self.session.run(None, inputs)[0].ravel())
        return trimmed(np.load(kept))


def piper(model: str) -> Callable[[str], np.ndarray]:
    """A voice that says one sentence at a time."""
    config = json.loads(Path(hf_hub_download(PIPER, f"{model}.json")).read_bytes())
    voice = PiperVoice(session=one_thread(hf_hub_download(PIPER, model)), config=PiperConfig.from_dict(config))

    def say(sentence: str) -> np.ndarray:
        (chunk,) = voice.synthesize(sentence)
        return trimmed(resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate))

    return say


def one_thread(model: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def trimmed(speech: np.ndarray) -> np.ndarray:
    """At a common level, without the silence around it."""
    loud = np.flatnonzero(np.abs(speech) > 0.02 * np.abs(speech).max())
    speech = speech[max(loud[0] - 600, 0) : loud[-1] + 900]
    return (speech * min(0.08 / speech.std(), 0.9 / np.abs(speech).max())).astype(np.float32)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?!]) ", text)
