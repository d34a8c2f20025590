"""Two views of a sentence, side by side in one vector: what it means, and what its rarer words are about.

The encoder was trained on paraphrases, so it attends to what is being said. Its bare token vectors cost nothing
more, and keep hold of the one telling noun.
"""

import functools
from collections.abc import Sequence

import numpy as np

from appliance.stories import vectors
from appliance.stories.sentences import legible
from appliance.timeline import Floats

VIEWS = 2
_COMMON_FREQUENCY = 1e-4  # a token of this frequency counts half


def both(texts: Sequence[str], meanings: Floats) -> Floats:
    bags = np.zeros((len(texts), vectors.SIZE), np.float32)
    for bag, text in zip(bags, texts, strict=True):
        if ids := [id for id in vectors.tokenizer().encode(legible(text)) if id]:
            weights = np.array([_rarity(id) for id in ids], np.float32)
            rows = vectors.token_vectors(np.add(ids, 1))  # the network's ids are the tokenizer's plus one
            bag += weights @ rows.astype(np.float32) / weights.sum()
    return np.hstack([meanings, bags])


def embed(texts: Sequence[str]) -> Floats:
    return both(texts, vectors.embed(texts))


def unit(rows: Floats) -> Floats:
    """Each view at length one."""
    views = rows.reshape(*rows.shape[:-1], VIEWS, -1)
    return (views / (np.linalg.norm(views, axis=-1, keepdims=True) + np.float32(1e-9))).reshape(rows.shape)


@functools.lru_cache(maxsize=50_000)
def _rarity(id: int) -> float:
    return _COMMON_FREQUENCY / (_COMMON_FREQUENCY + np.exp(vectors.tokenizer().get_score(id)))
