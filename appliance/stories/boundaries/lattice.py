"""All the ways to cut a run of sentences into passages, and how probable each cut is (a semi-Markov CRF).

A sentence's state is its depth in its passage (0 opens one; the last depth stands for all greater ones) and the
passage's layout. Arrays end in [depth, layout]; training puts a batch axis before those.
"""

import numpy as np


def advance(belief: np.ndarray, odds: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The belief after one more sentence. `transitions[a, b]` is the odds that layout b follows layout a."""
    moved = np.empty_like(belief)
    moved[..., 0, :] = belief.sum(-2) @ transitions
    moved[..., 1:, :] = belief[..., :-1, :]
    moved[..., -1, :] += belief[..., -1, :]
    return moved * odds


def normalised(belief: np.ndarray) -> np.ndarray:
    return belief / belief.sum((-2, -1), keepdims=True)


def posteriors(belief: np.ndarray, odds: np.ndarray, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence of `odds`, its state's probability given those up to it, and given them all."""
    forward = np.empty(odds.shape)
    for n in range(len(odds)):
        belief = forward[n] = normalised(advance(belief, odds[n], transitions))
    backward = np.ones(odds.shape)
    for n in range(len(odds) - 1, 0, -1):
        ahead = normalised(backward[n] * odds[n])
        backward[n - 1, ..., :-1, :] = ahead[..., 1:, :]
        backward[n - 1, ..., -1, :] = ahead[..., -1, :]
        backward[n - 1] += (ahead[..., 0, :] @ transitions.T)[..., None, :]
    return forward, normalised(forward * backward)
