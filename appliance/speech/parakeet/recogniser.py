"""Excerpts in, timed words out."""

import functools
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from appliance import hub
from appliance.native.mlp import Token, Transducer
from appliance.speech.excerpts import Excerpt
from appliance.speech.parakeet import confidence
from appliance.speech.parakeet.encoder import FRAME_MS, encode
from appliance.speech.vocabulary.biasing import Vocabulary
from appliance.speech.vocabulary.spotting import Hypothesis, spotted
from appliance.timeline import Floats, Word

LANGUAGES = frozenset("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # noqa: SIM905
WORD_START = "▁"
BEAM, BEAM_WIDTH = 6, 7.0


class Parakeet:
    """Thread-safe: each call is one pass on the caller's thread."""

    def __init__(self) -> None:
        w = self.weights = hub.arrays(hub.prepared("parakeet"))
        self.transducer = Transducer(w["embeddings"], w["lstm"], w["projection"], w["head"])
        # Pieces such as <unk> are marks for the model, not text.
        self.pieces: list[str] = ["" if piece.startswith("<") else piece for piece in w["pieces"].tolist()]

    def decode(self, excerpts: Sequence[Excerpt], vocabularies: Sequence[Vocabulary | None]) -> list[list[Word]]:
        """The words of each excerpt, under its own channel's vocabulary."""
        return self.search(*self.encode(excerpts), excerpts, vocabularies) if excerpts else []

    def encode(self, excerpts: Sequence[Excerpt]) -> tuple[Floats, list[int]]:
        return encode(self.weights, [excerpt.samples for excerpt in excerpts])

    def search(
        self, frames: Floats, lengths: list[int], excerpts: Sequence[Excerpt], vocabularies: Sequence[Vocabulary | None]
    ) -> list[list[Word]]:
        plain = list(map(self._hypothesis, self.transducer.greedy(frames, lengths), excerpts))
        found = [list(hypothesis.words) for hypothesis in plain]
        parts = np.split(frames, list(accumulate(lengths)))

        def steered(vocabulary: Vocabulary, its: list[int]) -> Iterator[tuple[int, Hypothesis]]:
            searched = vocabulary.graph(self.pieces).search(
                self.transducer, np.concatenate([parts[n] for n in its]), [lengths[n] for n in its], BEAM, BEAM_WIDTH
            )
            return ((n, self._hypothesis(tokens, excerpts[n])) for n, tokens in zip(its, searched, strict=True))

        for vocabulary in filter(None, set(vocabularies)):
            its = [n for n, own in enumerate(vocabularies) if own is vocabulary]
            for n, hypothesis in steered(vocabulary, its) if vocabulary.compiled.steers else ():
                found[n] = vocabulary.combine(found[n], hypothesis.words)
            if spotter := vocabulary.spotter:
                for n, hypothesis in steered(spotter, its):
                    found[n] = spotted(found[n], plain[n], hypothesis, spotter)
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
        return words

    def _hypothesis(self, tokens: Sequence[Token], excerpt: Excerpt) -> Hypothesis:
        spelt = self.spell(tokens)
        words: list[Word] = []
        for (text, spoken), chance in zip(spelt, confidence.estimate(spelt), strict=True):
            start = max(excerpt.instant(spoken[0].frame * FRAME_MS), words[-1].end if words else 0)
            end = excerpt.instant((spoken[-1].frame + max(spoken[-1].frames, 1)) * FRAME_MS, ending=True)
            words.append(Word(text, start, max(start, end), round(chance, 3)))
        return Hypothesis(words, [sum(token.log_probability for token in spoken) for _, spoken in spelt])


@functools.cache
def parakeet() -> Parakeet:
    return Parakeet()
