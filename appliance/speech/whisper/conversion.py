"""Whisper's safetensors as a CTranslate2 model in int8, with no PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer


def convert(downloads: Path, target: Path) -> None:
    config, generation = (json.loads((downloads / f"{n}.json").read_bytes()) for n in ("config", "generation_config"))
    weights = {name.removeprefix("model."): array for name, array in load_file(downloads / "model.safetensors").items()}

    def linear(layer: Any, *names: str) -> None:
        parts = [weights.pop(f"{name}.weight") for name in names]
        biases = [weights.get(f"{n}.bias", np.zeros(len(p), p.dtype)) for n, p in zip(names, parts, strict=True)]
        layer.weight, layer.bias = np.concatenate(parts), np.concatenate(biases)

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(layer: Any, name: str, *groups: str) -> None:
        norm(layer.layer_norm, f"{name}_layer_norm")
        for part, group in zip(layer.linear, (*groups, ["out"]), strict=True):
            linear(part, *(f"{name}.{projection}_proj" for projection in group))

    sizes = (config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for n, layer in enumerate(stack.layer):
            name = f"{side}.layers.{n}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    vocabulary = Tokenizer.from_file(str(downloads / "tokenizer.json")).get_vocab()
    spec.register_vocabulary(sorted(vocabulary, key=vocabulary.__getitem__))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    (target / "preprocessor_config.json").write_text(json.dumps({"feature_size": config["num_mel_bins"]}))
    (downloads / "tokenizer.json").rename(target / "tokenizer.json")
