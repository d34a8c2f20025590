"""Whisper's decoder. The hypotheses of many excerpts take each step together, since reading the weights is the cost."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from appliance.native.mlp import Linear, attend_cached, bfloat16, layer_norm
from appliance.speech.whisper.model import Model
from appliance.timeline import Floats

GROWTH_ROWS = 256


class Memory:
    """What the decoder keeps of one excerpt: its sound, and a row for every token that any hypothesis was fed."""

    def __init__(self, model: Model, frames: Floats) -> None:
        self.sound = [bfloat16(Linear(packed)(frames)) for packed in model.weights["decoder_cross_kv"]]
        self.frames = np.arange(len(frames), dtype=np.int32)[None]
        self.text = np.empty((len(self.sound), 0, 2 * frames.shape[1]), np.uint16)
        self.attention: list[Floats] = []  # for each row, by [alignment head, frame]

    def claim(self, count: int) -> range:
        """The rows for some more tokens."""
        rows = range(len(self.attention), len(self.attention) + count)
        if rows.stop > self.text.shape[1]:
            self.text = np.pad(self.text, ((0, 0), (0, count + GROWTH_ROWS), (0, 0)))
        return rows


class Feed(NamedTuple):
    """Tokens for one excerpt. Each comes with the rows of the tokens before it, and then its own."""

    memory: Memory
    tokens: Sequence[int]
    places: np.ndarray  # by [token, position], filled up with -1


def step(model: Model, feeds: Sequence[Feed]) -> list[Floats]:
    """For each feed, the state after each of its tokens."""
    w = model.weights
    edges = [0, *accumulate(len(feed.tokens) for feed in feeds)]
    shares = [slice(*pair) for pair in pairwise(edges)]
    claimed = [feed.memory.claim(len(feed.tokens)) for feed in feeds]
    positions = np.concatenate([(feed.places >= 0).sum(axis=1) - 1 for feed in feeds])
    x = w["embeddings"][np.concatenate([feed.tokens for feed in feeds])] + w["decoder_positions"][positions]
    size = x.shape[1]
    aligned: list[list[Floats]] = [[] for _ in feeds]
    for n, norms in enumerate(w["decoder_norms"]):
        qkv = Linear(w["decoder_qkv"][n])(layer_norm(x, norms[0]))
        kept, mixed = bfloat16(qkv[:, size:]), np.empty_like(x)
        for feed, share, rows in zip(feeds, shares, claimed, strict=True):
            feed.memory.text[n, rows.start : rows.stop] = kept[share]
            mixed[share], _ = attend_cached(qkv[share, :size], feed.memory.text[n], feed.places, model.heads)
        x = Linear(w["decoder_merge"][n])(mixed, residual=x)

        queries = Linear(w["decoder_cross_q"][n])(layer_norm(x, w["decoder_cross_norm"][n]))
        heads = [head for layer, head in model.alignment_heads if layer == n]
        for feed, share, found in zip(feeds, shares, aligned, strict=True):
            mixed[share], weights = attend_cached(queries[share], feed.memory.sound[n], feed.memory.frames, model.heads)
            if heads:
                found.append(weights.reshape(len(feed.tokens), model.heads, -1)[:, heads])
        x = Linear(w["decoder_cross_merge"][n])(mixed, residual=x)

        wide = Linear(w["decoder_widen"][n])(layer_norm(x, norms[1]), "gelu")
        x = Linear(w["decoder_narrow"][n])(wide, residual=x)
    for feed, found in zip(feeds, aligned, strict=True):
        feed.memory.attention.extend(np.concatenate(found, axis=1))
    return [x[share] for share in shares]


def prefill(memory: Memory, tokens: Sequence[int]) -> Feed:
    """A text from its start, all at once."""
    order = np.arange(len(tokens))
    return Feed(memory, tokens, np.where(order <= order[:, None], len(memory.attention) + order, -1))


def scores(model: Model, states: Floats) -> Floats:
    """The logits of the next token."""
    return Linear(model.weights["head"])(layer_norm(states, model.weights["decoder_last_norm"]))
