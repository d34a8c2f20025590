"""A sentence as a tree of Universal Dependencies: a biaffine parser over MiniLM's states, one for all languages.

models/syntax/train.py trains it.
"""

import functools
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from appliance import hub
from appliance.stories import vectors
from appliance.timeline import Floats

WEIGHTS = hub.SHIPPED / "syntax" / "parser.npz"
LANGUAGES = ("pt", "en", "es", "gl")
LAYERS = (3, 7)  # of the encoder: a word's ending shows in the one, and its neighbours in the other
HASH_BUCKETS = 8192
MOST_TOKENS = 70  # the news is not further into a sentence than this
COMMAS = (",", ";", ":", "--", "–", "—")
# A verb's tag is its form. "personal" is a finite one in the first or second person.
TAGS = (
    "noun", "name", "pronoun", "number", "adjective", "adverb", "determiner", "preposition", "coordinator",
    "subordinator", "finite", "personal", "subjunctive", "infinitive", "participle", "gerund", "mark", "other",
)  # fmt: skip
NOMINAL, FINITE = ("noun", "name", "pronoun", "number"), ("finite", "personal", "subjunctive")
RELATIONS = (
    "root", "nsubj", "csubj", "obj", "iobj", "obl", "ccomp", "xcomp", "advcl", "advmod", "aux", "cop", "mark", "expl",
    "nmod", "appos", "nummod", "acl", "relcl", "amod", "det", "case", "conj", "cc", "fixed", "flat", "compound",
    "parataxis", "discourse", "punct", "dep",
)  # fmt: skip

_TOKEN = re.compile(
    r"(?:[^\W\d_]\.){2,}|\b(?:Mrs?|Ms|Dra?|Sra?|St|Gov|Sen|Rep|Gen|Lt|Jr|[B-HJ-Z])\.|\w+?(?=n['’]t\b)|n['’]t\b"
    r"|['’](?:s|re|ve|ll|d|m)\b|\d+(?:[.,:/]\d+)+(?:-\w+)*|\w+(?:(?:[-&]|(?<=\b[ODd])['’])\w+)*|--+|\.\.\.|\S"
)


@dataclass(eq=False)
class Node:
    index: int
    text: str
    spaced: bool  # from the token before it
    is_after_comma: bool
    tag: str
    relation: str
    confidence: float  # that it depends on its head
    head: "Node | None" = field(default=None, repr=False)
    children: "list[Node]" = field(default_factory=list, repr=False)

    @functools.cached_property
    def word(self) -> str:
        return self.text.lower().replace("’", "'")

    @functools.cached_property
    def words_around(self) -> set[str]:
        """Its own, and those of its dependents."""
        return {node.word for node in [self, *self.children]}

    @functools.cached_property
    def is_clause(self) -> bool:
        return any(node.tag in FINITE for node in [self, *self.having("aux", "cop")])

    @functools.cached_property
    def is_set_off(self) -> bool:
        """Whether its phrase starts after a comma or a dash."""
        return next((node.is_after_comma for node in self.subtree if node.tag != "mark"), False)

    @functools.cached_property
    def ancestors(self) -> "list[Node]":
        return [self.head, *self.head.ancestors] if self.head else []

    @functools.cached_property
    def subtree(self) -> "list[Node]":
        return self.along_with(self.children)

    def along_with(self, children: "Sequence[Node]") -> "list[Node]":
        """Itself and these children's subtrees, in the order said."""
        return sorted([self, *(node for child in children for node in child.subtree)], key=lambda node: node.index)

    def having(self, *relations: str) -> "list[Node]":
        return [child for child in self.children if child.relation in relations]


def tokenise(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


@functools.lru_cache(maxsize=64)  # a story is described again as it grows
def parse(sentence: str) -> list[Node]:
    """The first `MOST_TOKENS` tokens, each linked to its head."""
    tokens = tokenise(sentence)[:MOST_TOKENS]
    if not tokens:
        return []
    w = _weights()
    x = np.concatenate([encode([tokens])[0], w["clues.weight"][clues(tokens)].reshape(len(tokens), -1)], axis=1)
    x = np.concatenate([w["root"], _dense("entry", x)])
    for layer in range(2):
        x = np.concatenate([_lstm(f"l{layer}", x), _lstm(f"l{layer}_reverse", x[::-1])[::-1]], axis=1)
    arcs = _dense("query", _dense("dependent", x), rectified=False) @ _dense("head", x).T
    np.fill_diagonal(arcs, -1e4)
    arcs -= np.logaddexp.reduce(arcs, axis=1, keepdims=True)
    heads = best_tree(arcs)
    tags = _dense("tags", x, rectified=False)
    relations = _dense("relations", _dense("pair", np.concatenate([x, x[heads]], axis=1)), rectified=False)
    relations[:, 0] = np.where(heads == 0, 1e4, -1e4)
    nodes = [
        Node(
            n - 1, token[0], sentence[token.start() - 1].isspace(), n > 1 and tokens[n - 2][0] in COMMAS,
            TAGS[tags[n].argmax()], RELATIONS[relations[n].argmax()], float(np.exp(arcs[n, heads[n]])),
        )
        for n, token in enumerate(tokens, 1)
    ]  # fmt: skip
    for node, head in zip(nodes, heads[1:], strict=True):
        if head:
            is_auxiliary = nodes[head - 1].relation in ("aux", "cop")  # which has no dependents of its own
            node.head = nodes[(heads[head] if is_auxiliary else head) - 1]
            node.head.children.append(node)
    return nodes


def encode(sentences: Sequence[Sequence[re.Match[str]]]) -> list[Floats]:
    """For each token, a low state of its last piece and a high state of its first."""
    encoded = vectors.tokens([tokens[0].string[: tokens[-1].end()] for tokens in sentences], LAYERS)
    found = []
    for tokens, (spans, states) in zip(sentences, encoded, strict=True):
        states = np.pad(states, ((0, 0), (0, 1), (0, 0)))  # for characters that the encoder drops
        first = np.searchsorted(spans[:, 1], [token.start() for token in tokens], side="right")
        last = np.searchsorted(spans[:, 1], [token.end() for token in tokens])
        found.append(np.concatenate([states[0, last], states[1, first]], axis=1))
    return found


def clues(tokens: Sequence[re.Match[str]]) -> np.ndarray:
    """What the encoder blurs, hashed: the word, and its ending with its case."""
    marks = [(token[0].lower(), f"{token[0][0].isupper()} {token[0][-3:].lower()}") for token in tokens]
    return np.array([[zlib.crc32(mark.encode(errors="replace")) % HASH_BUCKETS for mark in pair] for pair in marks])


def best_tree(arcs: Floats) -> np.ndarray:
    """Each token's head, from scores [dependent, head], by Eisner's algorithm. Just one depends on token 0."""
    count = len(arcs) - 1
    scores = arcs[1:, 1:]
    # Indexed [head, far end]. A span is open while the word at its far end may take more dependents.
    closed, opened = np.zeros((2, count, count))
    closed_at, opened_at = np.zeros((2, count, count), int)
    for width in range(1, count):
        left = np.arange(count - width)
        right, inner = left + width, left[:, None] + np.arange(width)
        joined = closed[left[:, None], inner] + closed[right[:, None], inner + 1]
        for head, end, splits in ((left, right, inner + 1), (right, left, inner)):
            opened[head, end] = joined.max(axis=1) + scores[end, head]
            opened_at[head, end] = left + joined.argmax(axis=1)
            whole = opened[head[:, None], splits] + closed[splits, end[:, None]]
            closed[head, end] = whole.max(axis=1)
            closed_at[head, end] = splits[:, 0] + whole.argmax(axis=1)
    root = int((closed[:, 0] + closed[:, -1] + arcs[1:, 0]).argmax())
    heads, spans = np.zeros(count + 1, int), [(root, 0), (root, count - 1)]
    while spans:
        top, far = spans.pop()
        if top != far:
            child = closed_at[top, far]
            heads[child + 1] = top + 1
            split = opened_at[top, child]
            spans += [(child, far), (min(top, child), split), (max(top, child), split + 1)]
    return heads


def _dense(name: str, x: Floats, rectified: bool = True) -> Floats:
    y = x @ _weights()[f"{name}.weight"].T + _weights()[f"{name}.bias"]
    return np.maximum(y, 0) if rectified else y


def _lstm(name: str, x: Floats) -> Floats:
    w = _weights()
    recurrent = w[f"lstm.weight_hh_{name}"]
    inputs = x @ w[f"lstm.weight_ih_{name}"].T + w[f"lstm.bias_ih_{name}"] + w[f"lstm.bias_hh_{name}"]
    states = np.zeros((len(x) + 1, recurrent.shape[1]), np.float32)
    cell = states[0]
    for n, row in enumerate(inputs):
        gates = (row + recurrent @ states[n]).reshape(4, -1)
        take, keep, _, give = 0.5 + 0.5 * np.tanh(0.5 * gates)
        cell = keep * cell + take * np.tanh(gates[2])
        states[n + 1] = give * np.tanh(cell)
    return states[1:]


@functools.cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as saved:
        return {name: saved[name].astype(np.float32) for name in saved}
