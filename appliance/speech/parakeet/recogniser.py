"""Clips in, timed words out."""

import functools
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from appliance import hub
from appliance.native.mlp import Token, Transducer
from appliance.speech.clips import Clip
from appliance.speech.parakeet import confidence
from appliance.speech.parakeet.encoder import FRAME_MS, encode
from appliance.speech.vocabulary.steering import Vocabulary
from appliance.timeline import SAMPLES_A_MS, Floats, Word

LANGUAGES = frozenset("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # noqa: SIM905
WORD_START = "▁"
BEAM, BEAM_WIDTH = 6, 7.0
# Sound that just stops seems cut off in mid-sentence, and the model guesses the next word. A moment of silence
# prevents most of that, and a doubtful last word with no punctuation is one of the rest.
SILENCE = 2 * FRAME_MS * SAMPLES_A_MS
GUESSED = -0.7


class Parakeet:
    """Thread-safe: each call is one pass on the caller's thread."""

    def __init__(self) -> None:
        w = self.weights = hub.arrays(hub.prepared("parakeet"))
        self.transducer = Transducer(w["embeddings"], w["lstm"], w["projection"], w["head"])
        # Pieces such as <unk> are marks for the model, not text.
        self.pieces: list[str] = ["" if piece.startswith("<") else piece for piece in w["pieces"].tolist()]

    def decode(self, clips: Sequence[Clip], vocabularies: Sequence[Vocabulary | None]) -> list[list[Word]]:
        """The words of each clip, under its own channel's vocabulary."""
        return self.search(*self.encode(clips), clips, vocabularies)

    def encode(self, clips: Sequence[Clip]) -> tuple[Floats, list[int]]:
        return encode(self.weights, [np.pad(clip.samples, (0, SILENCE)) for clip in clips])

    def search(
        self, frames: Floats, lengths: list[int], clips: Sequence[Clip], vocabularies: Sequence[Vocabulary | None]
    ) -> list[list[Word]]:
        found = list(map(self._words, self.transducer.greedy(frames, lengths), clips))
        parts = np.split(frames, list(accumulate(lengths)))
        for vocabulary in filter(None, set(vocabularies)):
            its = [n for n, own in enumerate(vocabularies) if own is vocabulary]
            steered = vocabulary.graph(self.pieces).search(
                self.transducer, np.concatenate([parts[n] for n in its]), [lengths[n] for n in its], BEAM, BEAM_WIDTH
            )
            for n, tokens in zip(its, steered, strict=True):
                found[n] = vocabulary.combine(found[n], self._words(tokens, clips[n]))
        return found

    def spell(self, tokens: Sequence[Token]) -> list[tuple[str, list[Token]]]:
        """Each word's text, and the tokens that stand for its sound."""
        groups: list[list[Token]] = []
        for token in tokens:
            if self.pieces[token.id].startswith(WORD_START) or not groups:
                groups.append([])
            groups[-1].append(token)
        words: list[tuple[str, list[Token]]] = []
        for group in groups:
            text = "".join(self.pieces[token.id] for token in group).replace(WORD_START, "")
            # Punctuation comes when the pause has been heard, so it tells nothing of the word's time or confidence.
            spoken = [token for token in group if any(map(str.isalnum, self.pieces[token.id]))]
            if spoken or (text and words):
                words.append((text, spoken or group))
        if words and words[-1][0][-1].isalnum() and words[-1][1][0].log_probability < GUESSED and len(words[-1][0]) < 6:
            words.pop()
        return words

    def _words(self, tokens: Sequence[Token], clip: Clip) -> list[Word]:
        spelt = self.spell(tokens)
        words: list[Word] = []
        for (text, spoken), chance in zip(spelt, confidence.estimate(spelt), strict=True):
            start = max(clip.instant(spoken[0].frame * FRAME_MS), words[-1].end if words else 0)
            end = clip.instant((spoken[-1].frame + max(spoken[-1].frames, 1)) * FRAME_MS, ending=True)
            words.append(Word(text, start, max(start, end), round(chance, 3)))
        return words


@functools.cache
def parakeet() -> Parakeet:
    return Parakeet()
