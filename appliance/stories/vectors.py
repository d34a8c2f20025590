"""MiniLM on the int8 engine: one space of meaning for all our languages."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sentencepiece

from appliance import hub
from appliance.native.mlp import Linear, attend, layer_norm, pack
from appliance.timeline import Floats

SIZE, LAYERS, HEADS, EPSILON = 384, 12, 12, 1e-12
WINDOW_TOKENS = 126  # less the two marks: the model saw no longer text
TOKENS_A_PASS = 768
START, END, UNKNOWN = 0, 2, 3
ROW_BYTES = 2 * SIZE  # of a token in the table

Adapter = Callable[[int, Floats], Floats]  # given a layer's number and its states, the states to go on with


class TokenStates(NamedTuple):
    spans: np.ndarray  # [token, 2]: where each lies in the text, with the space before it
    states: Floats  # [layer, token, SIZE]


def embed(texts: Sequence[str]) -> Floats:
    """A unit vector for each text, from its first 126 tokens."""
    sequences = [ids[:WINDOW_TOKENS] for ids in tokenizer().encode(list(texts), num_threads=1)]
    means = np.array([states[0].mean(axis=0) for states in _states(sequences, [LAYERS])], np.float32).reshape(-1, SIZE)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def tokens(texts: Sequence[str], layers: Sequence[int] = (LAYERS,), adapt: Adapter | None = None) -> list[TokenStates]:
    """Every token's state after each of the layers, 0 being the embeddings. Deeper layers are not run."""
    pieces = [tokenizer().encode(text, return_type="offset_mapping") for text in texts]
    firsts = [range(0, max(len(text["ids"]), 1), WINDOW_TOKENS) for text in pieces]
    sequences = [text["ids"][at : at + WINDOW_TOKENS] for text, ats in zip(pieces, firsts, strict=True) for at in ats]
    states = _states(sequences, layers, adapt)
    return [
        TokenStates(
            np.array(text["offsets"], int).reshape(-1, 2),
            np.concatenate([next(states)[:, 1:-1] for _ in ats], axis=1),
        )
        for text, ats in zip(pieces, firsts, strict=True)
    ]


def token_vectors(ids: np.ndarray) -> np.ndarray:
    """The vector of each of the network's tokens, with no context.

    Read and not mapped: each row that is touched would keep its 80 neighbours in memory, until all 190 MB were.
    """
    path, first = _table()
    wanted, places = np.unique(ids, return_inverse=True)
    with path.open("rb", buffering=0) as file:
        rows = b"".join(os.pread(file.fileno(), ROW_BYTES, first + id * ROW_BYTES) for id in wanted.tolist())
    return np.frombuffer(rows, np.float16).reshape(-1, SIZE)[places]


def tokenizer() -> sentencepiece.SentencePieceProcessor:
    return _model()[0]


def _states(sequences: Sequence[list[int]], layers: Sequence[int], adapt: Adapter | None = None) -> Iterator[Floats]:
    batch: list[list[int]] = []
    for count, ids in enumerate(sequences, 1):
        # The network's ids are SentencePiece's plus one, as in XLM-RoBERTa.
        batch.append([START, *(id + 1 if id else UNKNOWN for id in ids), END])
        if count == len(sequences) or sum(map(len, batch)) >= TOKENS_A_PASS:
            yield from _encode(batch, layers, adapt)
            batch = []


def _encode(batch: list[list[int]], layers: Sequence[int], adapt: Adapter | None) -> list[Floats]:
    _, w = _model()
    lengths = [len(ids) for ids in batch]
    x = token_vectors(np.concatenate(batch)) + np.concatenate([w["places"][:length] for length in lengths])
    x = layer_norm(x, w["norm"], EPSILON)
    x = adapt(0, x) if adapt else x
    kept = {0: x}
    for n in range(max(layers)):
        mixed = attend(Linear(w["qkv"][n])(x), lengths, HEADS)
        x = layer_norm(Linear(w["merge"][n])(mixed, residual=x), w["merge_norm"][n], EPSILON)
        wide = Linear(w["widen"][n])(x, "gelu")
        x = layer_norm(Linear(w["narrow"][n])(wide, residual=x), w["narrow_norm"][n], EPSILON)
        x = adapt(n + 1, x) if adapt else x
        if n + 1 in layers:
            kept[n + 1] = x
    return np.split(np.stack([kept[layer] for layer in layers]), np.cumsum(lengths)[:-1], axis=1)


@functools.cache
def _table() -> tuple[Path, int]:
    """The file of the tokens' vectors, and where its first row lies."""
    path = hub.prepared("minilm") / "words.npy"
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        np.lib.format.read_array_header_1_0(file)
        return path, file.tell()


@functools.cache
def _model() -> tuple[sentencepiece.SentencePieceProcessor, dict[str, np.ndarray]]:
    folder = hub.prepared("minilm")
    weights = {name: array for name, array in hub.arrays(folder).items() if name != "words"}
    return sentencepiece.SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model")), weights


def convert(downloads: Path, target: Path) -> None:
    from safetensors.numpy import load_file

    source = load_file(downloads / "model.safetensors")

    def layer(*names: str) -> np.ndarray:
        weight, bias = (np.concatenate([source[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return pack(weight, bias)

    def norm(name: str) -> np.ndarray:
        return np.stack([source[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")])

    blocks = [f"encoder.layer.{n}" for n in range(LAYERS)]
    arrays = {
        "words": source["embeddings.word_embeddings.weight"].astype(np.float16),
        "places": source["embeddings.position_embeddings.weight"]
        + source["embeddings.token_type_embeddings.weight"][0],
        "norm": norm("embeddings"),
        "qkv": [layer(*(f"{b}.attention.self.{part}" for part in ("query", "key", "value"))) for b in blocks],
        "merge": [layer(f"{b}.attention.output.dense") for b in blocks],
        "merge_norm": [norm(f"{b}.attention.output") for b in blocks],
        "widen": [layer(f"{b}.intermediate.dense") for b in blocks],
        "narrow": [layer(f"{b}.output.dense") for b in blocks],
        "narrow_norm": [norm(f"{b}.output") for b in blocks],
    }
    for name, array in arrays.items():
        np.save(target / name, np.asarray(array))
    (downloads / "sentencepiece.bpe.model").rename(target / "sentencepiece.bpe.model")
