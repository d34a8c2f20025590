"""An excerpt in, its language or its timed words out."""

import functools
import json
import zlib
from collections.abc import Sequence

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import _LANGUAGE_CODES, Tokenizer
from msgspec.structs import replace

from appliance import hub, processor
from appliance.speech.excerpts import Excerpt
from appliance.timeline import RATE, Word

LANGUAGES = frozenset(_LANGUAGE_CODES) - {"yue"}  # only the largest models have Cantonese
BEAM = 5
WINDOW = 1800  # frames of 10 ms. It was trained on 3,000, which cost twice as much and give no fewer errors
TOKENS_A_SECOND = 16  # more than anyone says, so a loop is cut short
MOST_REPETITION = 2.4  # text that compresses better than this is a loop
PROBABLY_SILENT, GUESSED = 0.6, 0.1  # text for a silent excerpt is invented if any of it is a guess


class Encoded:
    """One excerpt through the encoder, which is most of the cost: its language and its words then share that."""

    def __init__(self, name: str, excerpt: Excerpt) -> None:
        self._whisper, self._excerpt = model(name), excerpt
        features = self._whisper.feature_extractor(np.pad(excerpt.samples, (0, RATE)))
        self._frames = max(len(excerpt.samples) // 160, 16)
        self._encoded = self._whisper.encode(pad_or_trim(features, max(WINDOW, features.shape[-1])))

    def languages(self) -> dict[str, float]:
        return {token.strip("<|>"): chance for token, chance in self._whisper.model.detect_language(self._encoded)[0]}

    def words(self, language: str, names: Sequence[str] = ()) -> list[Word]:
        tokenizer = Tokenizer(self._whisper.hf_tokenizer, multilingual=True, task="transcribe", language=language)
        tokens, silent = self._generate(tokenizer, ", ".join(names), BEAM)
        if tokens is None:  # a prompt or a beam can each start a loop
            tokens, silent = self._generate(tokenizer, "", 1)
        if not tokens:
            return []
        words: list[Word] = []
        opening = ""
        for found in self._whisper.find_alignment(tokenizer, [tokens], self._encoded, self._frames)[0]:
            text = found["word"].strip()
            if not any(map(str.isalnum, text)):  # punctuation joins the word beside it
                if words and not found["word"].startswith(" ") and text not in "「『（":
                    words[-1] = replace(words[-1], text=words[-1].text + text)
                else:
                    opening += text
                continue
            start = max(self._excerpt.instant(round(found["start"] * 1000)), words[-1].end if words else 0)
            end = max(self._excerpt.instant(round(found["end"] * 1000), ending=True), start)
            words.append(Word(opening + text, start, end, float(found["probability"])))
            opening = ""
        if silent and any(word.confidence < GUESSED for word in words):
            return []
        return [replace(word, confidence=confidence(word.confidence)) for word in words]

    def _generate(self, tokenizer: Tokenizer, names: str, beam: int) -> tuple[list[int] | None, bool]:
        """The text's tokens, or None for a loop, and whether the model takes the excerpt for silent."""
        # Timestamps stay on although alignment gives the times: without them, Whisper drops much of its Japanese.
        prompt = self._whisper.get_prompt(tokenizer, [], hotwords=names)
        longest = min(2 * len(prompt) + 2 * (16 + TOKENS_A_SECOND * self._frames // 100), self._whisper.max_length)
        (result,) = self._whisper.model.generate(
            self._encoded, [prompt], beam_size=beam, max_length=longest, return_no_speech_prob=True
        )
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        text = tokenizer.decode(tokens).encode()
        loops = len(text) > MOST_REPETITION * len(zlib.compress(text))
        return None if loops else tokens, result.no_speech_prob > PROBABLY_SILENT


def confidence(probability: float) -> float:
    """The chance that a word is right, from the mean probability of its tokens. Fitted in models/whisper."""
    bias, slope = _weights()
    return round(float(1 / (1 + np.exp(-bias - slope * doubt(np.array(probability))))), 3)


def doubt(probabilities: np.ndarray) -> np.ndarray:
    return np.log((1.001 - probabilities) / (0.001 + probabilities))


@functools.cache
def _weights() -> list[float]:
    return json.loads((hub.SHIPPED / "whisper/confidence.json").read_bytes())


@functools.cache
def model(name: str) -> WhisperModel:
    """Its workers share the weights, and each serves one caller on one thread."""
    return WhisperModel(
        str(hub.prepared(name)), "cpu", compute_type="int8", cpu_threads=1, num_workers=processor.cores()
    )
