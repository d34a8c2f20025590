"""A small back-off trigram model of the newsroom's recent texts, with Witten-Bell smoothing.

The recogniser already knows how common each word is. So the model says only how much likelier a word is after its
history than on its own: log P(word | history) - log P(word).
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from appliance.speech.vocabulary.entries import MOST_LETTERS, Phrase, phrase

ORDER = 3
MOST_WORDS = 200_000  # about a week of scripts; the weightiest texts are kept


class Text(NamedTuple):
    text: str
    weight: float = 1.0  # how much each of its words counts: less when it is old, or from another block


class Ngrams(NamedTuple):
    counts: dict[str, float]
    ratios: dict[Phrase, float]
    backoffs: dict[Phrase, float]

    def ratio(self, words: Phrase) -> float:
        if len(words) == 1:
            return 0.0
        return self.ratios[words] if words in self.ratios else self.backoffs.get(words[:-1], 0) + self.ratio(words[1:])


def estimate(texts: Iterable[Text]) -> Ngrams:
    counts = _count(texts)
    totals: dict[Phrase, float] = defaultdict(float)
    kinds: dict[Phrase, int] = defaultdict(int)
    for words, count in counts.items():
        totals[words[:-1]] += count
        kinds[words[:-1]] += 1
    spare = {history: kinds[history] / (total + kinds[history]) for history, total in totals.items() if history}
    chances: dict[Phrase, float] = {}
    for words in sorted(counts, key=len):
        share = spare.get(words[:-1], 0.0)
        chances[words] = (1 - share) * counts[words] / totals[words[:-1]] + share * chances.get(words[1:], 0.0)
    return Ngrams(
        {words[0]: count for words, count in counts.items() if len(words) == 1},
        {words: math.log(chance / chances[words[-1:]]) for words, chance in chances.items() if len(words) > 1},
        {history: math.log(share) for history, share in spare.items()},
    )


def _count(texts: Iterable[Text]) -> dict[Phrase, float]:
    counts: dict[Phrase, float] = defaultdict(float)
    room = MOST_WORDS
    for text, weight in sorted((text for text in texts if text.weight > 0), key=lambda text: -text.weight):
        for sentence in re.split(r"[.!?]\s|\n\s*\n", text):
            words = tuple(word for word in phrase(sentence) if len(word) <= MOST_LETTERS)[:room]
            room -= len(words)
            for length in range(1, ORDER + 1):
                for first in range(len(words) - length + 1):
                    counts[words[first : first + length]] += weight
            if not room:
                return counts
    return counts
