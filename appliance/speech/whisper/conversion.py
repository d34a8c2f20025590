"""Whisper's published weights as the arrays that its encoder and decoder map from disk."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from appliance.native.mlp import pack

Read = Callable[[str], np.ndarray]
Named = Iterator[tuple[str, np.ndarray]]


def convert(downloads: Path, target: Path) -> None:
    def read(name: str) -> np.ndarray:
        # Opened afresh each time, or the pages of the whole file would stay in memory.
        with safe_open(downloads / "model.safetensors", "np") as file:
            return file.get_tensor(f"model.{name}").astype(np.float32)

    config = json.loads((downloads / "config.json").read_bytes())
    for side, block in (("encoder", _encoder_block), ("decoder", _decoder_block)):
        blocks = [dict(block(read, f"{side}.layers.{n}")) for n in range(config[f"{side}_layers"])]
        for name in list(blocks[0]):
            np.save(target / f"{side}_{name}", np.stack([arrays.pop(name) for arrays in blocks]))
        np.save(target / f"{side}_positions", read(f"{side}.embed_positions.weight"))
        np.save(target / f"{side}_last_norm", _norm(read, f"{side}.layer_norm"))
    for name in ("conv1", "conv2"):
        taps = read(f"encoder.{name}.weight").transpose(0, 2, 1)  # our rows hold channels last
        np.save(target / name, pack(taps.reshape(len(taps), -1), read(f"encoder.{name}.bias")))
    embeddings = read("decoder.embed_tokens.weight")
    np.save(target / "embeddings", embeddings.astype(np.float16))  # as it was trained
    np.save(target / "head", pack(embeddings, bits=7))
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copy(downloads / name, target)


def _norm(read: Read, name: str) -> np.ndarray:
    return np.stack([read(f"{name}.weight"), read(f"{name}.bias")])


def _layer(read: Read, *names: str) -> np.ndarray:
    """Some layers with the same input, as one. Keys have no bias."""
    weights = [read(f"{name}.weight") for name in names]
    biases = [
        np.zeros(len(weight)) if name.endswith("k_proj") else read(f"{name}.bias")
        for name, weight in zip(names, weights, strict=True)
    ]
    return pack(np.concatenate(weights), np.concatenate(biases), bits=7)


def _encoder_block(read: Read, block: str) -> Named:
    yield "norms", np.stack([_norm(read, f"{block}.{name}_layer_norm") for name in ("self_attn", "final")])
    yield "qkv", _layer(read, *(f"{block}.self_attn.{part}_proj" for part in "qkv"))
    yield "merge", _layer(read, f"{block}.self_attn.out_proj")
    yield "widen", _layer(read, f"{block}.fc1")
    yield "narrow", _layer(read, f"{block}.fc2")


def _decoder_block(read: Read, block: str) -> Named:
    """An encoder's block, with attention to the sound in its middle."""
    yield from _encoder_block(read, block)
    yield "cross_norm", _norm(read, f"{block}.encoder_attn_layer_norm")
    yield "cross_q", _layer(read, f"{block}.encoder_attn.q_proj")
    yield "cross_kv", _layer(read, *(f"{block}.encoder_attn.{part}_proj" for part in "kv"))
    yield "cross_merge", _layer(read, f"{block}.encoder_attn.out_proj")
