"""A text as the classifier sees it: each sentence's vector, terms and weight."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from appliance.stories import sentences
from appliance.stories.topics import embeddings, terms
from appliance.stories.topics.terms import Terms
from appliance.timeline import Floats, Turn, Word, spell

_WORD = re.compile(r"[^\s。]+。?")
_KANA = re.compile("[\u3040-\u30ff]")


class TextFeatures(NamedTuple):
    vectors: Floats
    terms: list[Terms]
    weights: Floats

    @classmethod
    def of(cls, said: Sequence[Sequence[Word]], vectors: Floats) -> "TextFeatures":
        """Long sentences weigh more than short ones, well-heard ones more than doubtful ones, and the lead most."""
        found = [terms.of_words(words) for words in said]
        weights = [sure.sum() / (len(sure) + 10) ** 0.5 * sure.mean() if len(sure) else 0 for _, sure in found]
        leads = 1 + 1 / (1 + np.arange(len(said)) / 2)
        texts = [spell(words, _script(word.text for word in words)) for words in said]
        return cls(embeddings.both(texts, vectors), found, (weights * leads).astype(np.float32))

    @classmethod
    def of_text(cls, text: str) -> "TextFeatures":
        """Written text, cut and embedded as a story's words are."""
        words = tuple(Word(word, 0, 0) for word in _WORD.findall(text))
        said = sentences.split([Turn(0, 0, None, _script([text]), words)])
        return cls.of([sentence.words for sentence in said], sentences.embed(said))

    @classmethod
    def joined(cls, parts: Sequence["TextFeatures"]) -> "TextFeatures":
        vectors, found, weights = zip(*parts, strict=True)
        return cls(np.concatenate(vectors), [one for part in found for one in part], np.concatenate(weights))

    def whole(self, relevance: Floats | None = None) -> tuple[Floats, Terms]:
        """One vector and one set of terms for it all. `relevance`, from 0 to 1, quietens some sentences."""
        if len(self.terms) == 1:
            return self.vectors[0], self.terms[0]
        relevance = np.ones_like(self.weights) if relevance is None else relevance
        weights = self.weights * relevance + 1e-9
        found = ((hashes, sure * share) for (hashes, sure), share in zip(self.terms, relevance, strict=True))
        return weights @ self.vectors / weights.sum(), terms.together(found)


def _script(texts: Iterable[str]) -> str:
    """As much of the language as matters here: whether words are joined without spaces."""
    return "ja" if any(map(_KANA.search, texts)) else ""
