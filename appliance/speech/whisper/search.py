"""A beam search over Whisper's decoder, for several excerpts side by side.

Timestamps stay on although attention gives better times: without them, Whisper drops much of its Japanese.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from appliance.speech.whisper import decoder
from appliance.speech.whisper.decoder import Feed, Memory
from appliance.speech.whisper.encoder import FRAME_MS
from appliance.speech.whisper.model import Model
from appliance.timeline import Floats

BEAM, BEAM_WIDTH = 5, 3.0  # hypotheses, and how far under the best in log probability one may lie
TOKENS_A_SECOND = 16  # more than anyone says, so a loop is cut short
LATEST_START_MS = 1000
LAST_MS = 700  # a sentence that ends this near the end of the sound is the last


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...] = ()
    costs: tuple[float, ...] = ()  # of each token: minus its log probability
    rows: tuple[int, ...] = ()  # in the memory: of the prompt, and of each token that has been fed

    @property
    def cost(self) -> float:
        return sum(self.costs)


@dataclass
class Search:
    memory: Memory
    prompt: Sequence[int]
    length_ms: int
    beam: int = BEAM
    live: list[Hypothesis] = field(default_factory=list)
    finished: list[Hypothesis] = field(default_factory=list)


def run(model: Model, searches: Sequence[Search]) -> list[Hypothesis]:
    """The best text of each search, ending with the end token."""
    feeds = [decoder.prefill(search.memory, search.prompt) for search in searches]
    for search, feed in zip(searches, feeds, strict=True):
        search.live = [Hypothesis(rows=tuple(feed.places[-1].tolist()))]
    going = list(searches)
    while going:
        states = [state[-len(s.live) :] for s, state in zip(going, decoder.step(model, feeds), strict=True)]
        logits = iter(decoder.scores(model, np.concatenate(states)))
        for search in going:
            _extend(model, search, [next(logits) for _ in search.live])
        going = [search for search in going if search.live]
        feeds = [_next_feed(search) for search in going]
    return [min(search.finished, key=lambda text: text.cost / len(text.tokens)) for search in searches]


def _next_feed(search: Search) -> Feed:
    first = len(search.memory.attention)
    search.live = [text._replace(rows=(*text.rows, first + n)) for n, text in enumerate(search.live)]
    return Feed(search.memory, [text.tokens[-1] for text in search.live], np.array([t.rows for t in search.live]))


def _extend(model: Model, search: Search, logits: Sequence[Floats]) -> None:
    candidates = []
    for text, own in zip(search.live, logits, strict=True):
        costs = _costs(model, search, text, own)
        for token in np.flatnonzero(costs <= costs.min() + BEAM_WIDTH).tolist():
            candidates.append((text.cost + costs[token], token, float(costs[token]), text))
    candidates.sort(key=lambda candidate: candidate[:2])
    search.live = []
    for total, token, cost, text in candidates[: search.beam]:
        if total <= candidates[0][0] + BEAM_WIDTH:
            longer = Hypothesis((*text.tokens, token), (*text.costs, cost), text.rows)
            (search.finished if token == model.end else search.live).append(longer)
    if candidates[0][1] == model.end:
        search.live = []


def _costs(model: Model, search: Search, text: Hypothesis, logits: Floats) -> Floats:
    """Minus the log probabilities of the tokens that may come next. Timestamps come in pairs, and in order."""
    first = model.first_timestamp
    stamps = [token - first for token in text.tokens if token >= first]
    earliest = stamps[-1] + len(stamps) % 2 if stamps else 0
    latest = (search.length_ms if stamps else LATEST_START_MS) // FRAME_MS
    on_stamp = not text.tokens or text.tokens[-1] >= first
    between = on_stamp and len(stamps) % 2 == 0  # sentences
    spent = len(text.rows) >= model.most_tokens or len(text.tokens) > TOKENS_A_SECOND * (1 + search.length_ms / 1000)
    logits[model.symbols] = -np.inf
    logits[model.end + 1 : first + earliest] = -np.inf
    logits[first + max(latest, earliest) + 1 :] = -np.inf
    if spent or (between and stamps and stamps[-1] * FRAME_MS > search.length_ms - LAST_MS):
        logits[np.arange(len(logits)) != model.end] = -np.inf
    elif between:
        logits[: model.end + (not stamps)] = -np.inf
    elif on_stamp:
        logits[first:] = -np.inf
    # A timestamp's probability is spread over its neighbours, so they stand against the text together.
    if np.logaddexp.reduce(logits[first:]) > logits[:first].max():
        logits[:first] = -np.inf
        logits[np.arange(len(logits)) != logits.argmax()] = -np.inf
    logits -= logits.max()
    return np.log(np.exp(logits).sum()) - logits
