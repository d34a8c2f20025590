"""The chance that a word is right: a logistic model over the transducer's own doubts, fitted in models/parakeet."""

import functools
import json
from collections.abc import Sequence

import numpy as np

from appliance import hub
from appliance.native.mlp import Token

Spelt = Sequence[tuple[str, Sequence[Token]]]


def estimate(words: Spelt) -> list[float]:
    return (1 / (1 + np.exp(-features(words) @ _weights()))).tolist() if words else []


def features(words: Spelt) -> np.ndarray:
    """A row for each word of a clip. Doubt is on a log scale: 0.999 and 0.99 differ as much as 0.99 and 0.9 do."""
    costs = np.array([-sum(token.log_probability for token in tokens) for _, tokens in words])
    timings = np.array([-np.mean([token.timing_log_probability for token in tokens]) for _, tokens in words])
    doubt = np.log(costs + 1e-4)
    around = np.pad(doubt, 1, constant_values=doubt.mean())
    return np.column_stack(
        [
            np.ones(len(words)),
            doubt,
            np.sqrt(costs.clip(0, 4)),
            np.log([1e-4 - tokens[0].log_probability for _, tokens in words]),
            around[:-2] + around[2:],
            timings,
            [len(tokens) / len(text) for text, tokens in words],  # a rare word is spelt in small pieces
            [(tokens[-1].frame + tokens[-1].frames - tokens[0].frame) / len(text) for text, tokens in words],
            ["'" in text for text, _ in words],
            [n > 0 and text[0].isupper() for n, (text, _) in enumerate(words)],
        ]
    )


@functools.cache
def _weights() -> np.ndarray:
    return np.array(json.loads((hub.SHIPPED / "parakeet/confidence.json").read_bytes()))
