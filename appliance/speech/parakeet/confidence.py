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
    worst_timings = np.array([-min(token.timing_log_probability for token in tokens) for _, tokens in words])
    starts, ends = np.array([(tokens[0].frame, tokens[-1].frame + tokens[-1].frames) for _, tokens in words]).T
    letters, pieces = np.array([(len(text), len(tokens)) for text, tokens in words]).T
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
            np.log(worst_timings + 0.01),
            pieces / letters,  # a rare word is spelt in small pieces
            np.log(pieces),
            np.log(letters),
            (ends - starts) / letters,
            np.log1p(np.append(starts[1:] - ends[:-1], 0).clip(0)),  # the gap after it
            np.arange(len(words)) == len(words) - 1,
            ["'" in text for text, _ in words],
            [n > 0 and text[0].isupper() for n, (text, _) in enumerate(words)],
        ]
    )


@functools.cache
def _weights() -> np.ndarray:
    return np.array(json.loads((hub.SHIPPED / "parakeet/confidence.json").read_bytes()))
