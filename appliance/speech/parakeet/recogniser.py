"""Clips in, timed words out."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from appliance import hub
from appliance.native.mlp import Token, Transducer
from appliance.speech.clips import Clip
from appliance.speech.parakeet.encoder import FRAME_MS, encode
from appliance.timeline import SAMPLES_A_MS, Word

WORD_START = "▁"
SHORTEST_CLIP = 2 * FRAME_MS * SAMPLES_A_MS


class Parakeet:
    """Thread-safe: each call is one pass on the caller's thread."""

    def __init__(self) -> None:
        w = self.weights = hub.arrays(hub.prepared("parakeet"))
        self.transducer = Transducer(w["embeddings"], w["lstm"], w["projection"], w["head"])
        # Pieces such as <unk> are marks for the model, not text.
        self.pieces: list[str] = ["" if piece.startswith("<") else piece for piece in w["pieces"].tolist()]

    def decode(self, clips: Sequence[Clip]) -> list[list[Word]]:
        padded = [np.pad(clip.samples, (0, max(SHORTEST_CLIP - len(clip.samples), 0))) for clip in clips]
        found = self.transducer.greedy(*encode(self.weights, padded))
        return [self._words(tokens, clip) for tokens, clip in zip(found, clips, strict=True)]

    def _words(self, tokens: Sequence[Token], clip: Clip) -> list[Word]:
        groups: list[list[Token]] = []
        for token in tokens:
            if self.pieces[token.id].startswith(WORD_START) or not groups:
                groups.append([])
            groups[-1].append(token)
        words: list[Word] = []
        for group in groups:
            # Punctuation comes when the pause has been heard, so it tells nothing of the word's time or confidence.
            spoken = [token for token in group if any(map(str.isalnum, self.pieces[token.id]))] or group
            text = "".join(self.pieces[token.id] for token in group).replace(WORD_START, "")
            if not text:
                continue
            start = clip.instant(spoken[0].frame * FRAME_MS)
            end = clip.instant((spoken[-1].frame + max(spoken[-1].frames, 1)) * FRAME_MS, ending=True)
            if words and words[-1].end > start:  # two words in one frame
                start = words[-1].end
            confidence = math.exp(sum(token.log_probability for token in spoken))
            words.append(Word(text, start, max(start, end), round(confidence, 3)))
        return words


@functools.cache
def parakeet() -> Parakeet:
    return Parakeet()
