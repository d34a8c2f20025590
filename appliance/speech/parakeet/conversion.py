"""Parakeet's published weights as the arrays that encoder.py and the transducer map from disk."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from appliance import hub
from appliance.native.mlp import PANEL, pack
from appliance.speech.parakeet.encoder import HEADS, LAYERS, LONGEST_FRAMES, SIZE

# In log odds. The model learnt from transcripts with sentences missing, so in doubt it writes nothing: this ends most
# of its skips, and brings back dropped stops. From about 4 on it stutters.
BLANK_PENALTY = 1.5

Read = Callable[[str], np.ndarray]


def convert(downloads: Path, target: Path, idle: np.ndarray | None = None) -> None:
    """`idle` marks the feed-forward units to leave out, by [block, half, unit]: an eighth of them are idle."""

    def read(name: str) -> np.ndarray:
        # Opened afresh each time, or the pages of the whole 2.5 GB file would stay in memory.
        with safe_open(downloads / "model.safetensors", "np") as file:
            return file.get_tensor(name)

    if idle is None:
        idle = np.unpackbits(np.load(hub.SHIPPED / "parakeet/idle.npy"), axis=-1)
    _save_feeds(read, idle, target)
    blocks = [dict(_block(_below(read, f"encoder.layers.{n}"))) for n in range(LAYERS)]
    for name in list(blocks[0]):
        np.save(target / name, np.stack([block.pop(name) for block in blocks]))
    for name, array in (*_subsampling(_below(read, "encoder.subsampling")), *_transducer(read)):
        np.save(target / name, array)
    shutil.copy(downloads / "tokenizer.json", target)
    vocabulary = json.loads((target / "tokenizer.json").read_bytes())["model"]["vocab"]
    np.save(target / "pieces", np.array(sorted(vocabulary, key=vocabulary.get)))


def _below(read: Read, prefix: str) -> Read:
    return lambda name: read(f"{prefix}.{name}")


def _layer(read: Read, name: str) -> np.ndarray:
    return pack(read(f"{name}.weight").squeeze(), read(f"{name}.bias"))


def _after_norm(weight: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """A layer with the bias of the norm before it folded in. That bias is large, and would use up the inputs' bits."""
    return pack(weight, weight @ shift.astype(float), bits=7)


def _filters(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.vstack([weight.reshape(len(weight), -1).T, bias]))


def _subsampling(read: Read) -> Iterator[tuple[str, np.ndarray]]:
    yield "halvings", np.stack([_filters(read(f"layers.{n}.weight"), read(f"layers.{n}.bias")) for n in (0, 2, 5)])
    yield "mixings", np.stack([_layer(read, f"layers.{n}") for n in (3, 6)])
    by_band = read("linear.weight").reshape(SIZE, 256, -1).transpose(0, 2, 1)  # our rows hold channels last
    yield "entry", pack(by_band.reshape(SIZE, -1), read("linear.bias"))


def _save_feeds(read: Read, idle: np.ndarray, target: Path) -> None:
    """The feed-forward layers differ in size, so they lie end to end."""
    layers = []
    for block, half in np.ndindex(LAYERS, 2):
        layer = _below(read, f"encoder.layers.{block}")
        feed, unused = _below(layer, f"feed_forward{half + 1}"), idle[block, half]
        kept = np.argsort(unused, kind="stable")[: len(unused) - int(unused.sum()) // PANEL * PANEL]
        layers.append(_after_norm(feed("linear1.weight")[kept], layer(f"norm_feed_forward{half + 1}.bias")))
        layers.append(pack(feed("linear2.weight")[:, kept] / 2, bits=7))  # each is half a step
    np.save(target / "feeds", np.concatenate(layers))
    np.save(target / "feed_starts", np.cumsum([len(layer) for layer in layers[:-1]]))


def _block(read: Read) -> Iterator[tuple[str, np.ndarray]]:
    norms = ("feed_forward1", "self_att", "conv", "feed_forward2", "out")
    yield "norms", np.array([[read(f"norm_{n}.weight"), read(f"norm_{n}.bias") * (n == "out")] for n in norms])

    yield (
        "qkv",
        _after_norm(np.concatenate([read(f"self_attn.{n}_proj.weight") for n in "qkv"]), read("norm_self_att.bias")),
    )
    yield "query_bias", np.stack([read(f"self_attn.bias_{part}").ravel() for part in "uv"])
    distances = np.arange(LONGEST_FRAMES - 1, -LONGEST_FRAMES, -1)
    angles = np.outer(10_000.0 ** (-np.arange(0, SIZE, 2) / SIZE), distances)
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(SIZE, -1).astype(np.float32)
    keys = read("self_attn.relative_k_proj.weight") @ waves
    keys -= keys.mean(axis=1, keepdims=True)  # what all distances share changes no weight, and would cost precision
    yield "positions", np.stack([pack(head.T) for head in np.split(keys, HEADS)])
    yield "merge", pack(read("self_attn.o_proj.weight"), bits=7)

    gain = read("conv.norm.weight") / np.sqrt(read("conv.norm.running_var") + 1e-5)  # batch norm, folded in
    bias = read("conv.norm.bias") - read("conv.norm.running_mean") * gain
    yield "gate", _after_norm(read("conv.pointwise_conv1.weight").squeeze(), read("norm_conv.bias"))
    yield "filters", _filters(read("conv.depthwise_conv.weight") * gain[:, None, None], bias)
    yield "blend", pack(read("conv.pointwise_conv2.weight").squeeze(), bits=7)


def _transducer(read: Read) -> Iterator[tuple[str, np.ndarray]]:
    def lstm(n: int) -> np.ndarray:
        weight = np.hstack([read(f"decoder.lstm.weight_{side}_l{n}") for side in ("ih", "hh")])
        return pack(weight, read(f"decoder.lstm.bias_ih_l{n}") + read(f"decoder.lstm.bias_hh_l{n}"))

    yield "exit", _layer(read, "encoder_projector")
    yield "embeddings", read("decoder.embedding.weight")
    yield "lstm", np.stack([lstm(0), lstm(1)])
    yield "projection", _layer(read, "decoder.decoder_projector")
    bias = read("joint.head.bias").copy()
    bias[len(read("decoder.embedding.weight")) - 1] -= BLANK_PENALTY  # the blank is the last token
    yield "head", pack(read("joint.head.weight"), bias)
