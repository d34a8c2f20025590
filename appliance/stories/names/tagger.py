"""The network that marks names: MiniLM with small adapters, then two convolutions over the words.

models/names/train.py trains it.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np

from appliance import hub
from appliance.native.mlp import Linear, pack
from appliance.stories import vectors
from appliance.stories.names import features, truecasing, words
from appliance.timeline import EntityType, Floats

WEIGHTS = hub.SHIPPED / "names" / "tagger.npz"
TYPES: tuple[EntityType, ...] = get_args(EntityType)
DILATIONS = (1, 2)
PASSAGES_A_PASS = 64
SURE = 0.9  # a mention this confident stands against its lack of capitals, or against the rest of its story

# Tag 0 is outside any name. Each type then has four: a name alone, and a longer one's first, inner and last word.
ALONE, FIRST, INNER, LAST = range(4)
TAGS = 1 + 4 * len(TYPES)
_TYPE, _PART = np.divmod(np.arange(TAGS) - 1, 4)
_OPEN = np.isin(_PART, (FIRST, INNER))
_GOES_ON = np.isin(_PART, (INNER, LAST)) & (_TYPE >= 0)
_MAY_FOLLOW = np.where(_OPEN, _GOES_ON[:, None] & (_TYPE[:, None] == _TYPE), ~_GOES_ON[:, None])  # [tag, tag before]
_STEPS = np.where(_MAY_FOLLOW, 0, -np.inf)


class TaggedName(NamedTuple):
    text: str
    type: EntityType
    confidence: float


def mentions(text: str, language: str) -> Iterator[TaggedName]:
    """Every name in the text, in order."""
    passages = words.passages(text)
    while batch := list(itertools.islice(passages, PASSAGES_A_PASS)):
        inputs = [features.extract(passage, language) for passage in batch]
        encoded = vectors.tokens([described.text for described in inputs], [_depth()], _adapt)
        for passage, described, tokens in zip(batch, inputs, encoded, strict=True):
            if not len(tokens.spans):  # only characters that the encoder drops
                continue
            scores = _score(tokens.states[0], *features.align(described, tokens.spans))
            for first, last, type, confidence in decode(scores):
                name = " ".join(text[passage[first].start : passage[last].end].split())
                if described.text.startswith(features.CASELESS):
                    yield TaggedName(truecasing.capitalise(name, type), type, confidence)
                elif confidence >= SURE or not name.islower():
                    yield TaggedName(name, type, confidence)


def decode(scores: Floats) -> Iterator[tuple[int, int, EntityType, float]]:
    """The first word, last word, type and confidence of each name in the best well-formed run of tags."""
    best = np.where(np.arange(TAGS) == 0, 0, -np.inf)
    back = []
    for row in scores:
        paths = best + _STEPS
        back.append(paths.argmax(axis=1))
        best = paths.max(axis=1) + row
    tags = [int(np.where(_OPEN, -np.inf, best).argmax())]
    for pointers in back[:0:-1]:
        tags.append(pointers[tags[-1]])
    path = np.array(tags[::-1])
    chances = np.exp(scores[np.arange(len(path)), path] - np.logaddexp.reduce(scores, axis=1))
    named = path > 0
    for first, last in zip(np.flatnonzero(named & ~_GOES_ON[path]), np.flatnonzero(named & ~_OPEN[path]), strict=True):
        yield int(first), int(last), TYPES[_TYPE[path[first]]], float(chances[first : last + 1].min())


def _adapt(layer: int, x: Floats) -> Floats:
    layers, _ = _network()
    return layers[f"up.{layer}"](layers[f"down.{layer}"](x, "gelu"), residual=x)


def _score(states: Floats, edges: np.ndarray, values: np.ndarray) -> Floats:
    layers, table = _network()
    x = layers["words"](states[edges].reshape(len(edges), -1))
    x = layers["clues"](table[values + features.OFFSETS].sum(axis=1), residual=x)
    for n, reach in enumerate(DILATIONS):
        around = np.zeros((len(x), 3, x.shape[1]), np.float32)
        around[reach:, 0] = x[:-reach]
        around[:, 1] = x
        around[:-reach, 2] = x[reach:]
        x = x + layers[f"around.{n}"](around.reshape(len(x), -1), "gelu")
    return layers["tags"](x)


def _depth() -> int:
    return sum(name.startswith("up.") for name in _network()[0]) - 1


@functools.cache
def _network() -> tuple[dict[str, Linear], Floats]:
    with np.load(WEIGHTS) as saved:
        names = [name.removesuffix(".bias") for name in saved if name.endswith(".bias")]
        layers = {name: Linear(pack(saved[f"{name}.weight"], saved[f"{name}.bias"])) for name in names}
        return layers, saved["table.weight"].astype(np.float32)
