"""Write Parakeet TDT v3 as model folders for onnx-asr, the speed and accuracy peer.

usage: python export.py DIR      (needs requirements.txt beside this file; about 3 minutes)

DIR/fp32   full precision: the accuracy reference
DIR/stock  every matrix product and convolution in dynamic uint8, as the published exports are
DIR/tuned  the fastest graph found for stock ONNX Runtime: pointwise convolutions rewritten as
           matrix products, and those alone in per-channel int8
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForTDT, AutoTokenizer

MODEL = "nvidia/parakeet-tdt-0.6b-v3"


class Encoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.encoder, self.project = model.encoder, model.encoder_projector

    def forward(self, audio_signal, length):
        hidden = self.encoder(audio_signal.transpose(1, 2)).last_hidden_state
        return self.project(hidden).transpose(1, 2), (length + 7) // 8


class DecoderJoint(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.decoder, self.head = model.decoder, model.joint.head

    def forward(self, encoder_outputs, targets, target_length, h, c):
        out, (h, c) = self.decoder.lstm(self.decoder.embedding(targets), (h, c))
        joint = encoder_outputs.transpose(1, 2) + self.decoder.decoder_projector(out)
        return self.head(joint.relu()), target_length + 0, h, c


class Pointwise(torch.nn.Module):
    def __init__(self, conv):
        super().__init__()
        self.linear = torch.nn.Linear(conv.in_channels, conv.out_channels, bias=False)
        self.linear.weight.data = conv.weight.data[:, :, 0].clone()

    def forward(self, x):
        return self.linear(x.transpose(1, 2)).transpose(1, 2)


def export_encoder(model, path):
    torch.onnx.export(
        Encoder(model).eval(),
        (torch.randn(1, 128, 2000), torch.tensor([2000])),
        path,
        input_names=["audio_signal", "length"],
        output_names=["outputs", "encoded_lengths"],
        dynamic_axes={"audio_signal": {2: "frames"}},
        opset_version=17,
        dynamo=False,
    )


def export_decoder(model, path):
    state = torch.zeros(2, 1, 640)
    one = torch.ones(1, dtype=torch.int32)
    torch.onnx.export(
        DecoderJoint(model).eval(),
        (torch.randn(1, 640, 1), one[None], one, state, state.clone()),
        path,
        input_names=["encoder_outputs", "targets", "target_length", "input_states_1", "input_states_2"],
        output_names=["outputs", "prednet_lengths", "output_states_1", "output_states_2"],
        opset_version=17,
        dynamo=False,
    )


@torch.no_grad()
def main(root):
    model = AutoModelForTDT.from_pretrained(MODEL, attn_implementation="eager").eval()
    pieces = AutoTokenizer.from_pretrained(MODEL).convert_ids_to_tokens(list(range(8192))) + ["<blk>"]
    for name in ("fp32", "stock", "tuned"):
        (root / name).mkdir(parents=True, exist_ok=True)
        (root / name / "vocab.txt").write_text("".join(f"{p} {i}\n" for i, p in enumerate(pieces)), "utf-8")
        (root / name / "config.json").write_text(json.dumps({"features_size": 128, "subsampling_factor": 8}))

    decoder = root / "fp32/decoder_joint-model.onnx"
    export_decoder(model, decoder)
    quantize_dynamic(decoder, root / "stock" / decoder.name, weight_type=QuantType.QInt8)
    shutil.copy(root / "stock" / decoder.name, root / "tuned")

    with tempfile.TemporaryDirectory(dir=root) as scratch:
        export_encoder(model, f"{scratch}/e.onnx")
        quantize_dynamic(f"{scratch}/e.onnx", root / "stock/encoder-model.onnx", weight_type=QuantType.QUInt8)
    for layer in model.encoder.layers:
        layer.conv.pointwise_conv1 = Pointwise(layer.conv.pointwise_conv1)
        layer.conv.pointwise_conv2 = Pointwise(layer.conv.pointwise_conv2)
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        export_encoder(model, f"{scratch}/e.onnx")
        onnx.save(
            onnx.load(f"{scratch}/e.onnx"),
            root / "fp32/encoder-model.onnx",
            save_as_external_data=True,
            location="encoder-model.onnx.data",
        )
        quantize_dynamic(
            f"{scratch}/e.onnx",
            root / "tuned/encoder-model.onnx",
            weight_type=QuantType.QInt8,
            per_channel=True,
            op_types_to_quantize=["MatMul"],
            extra_options={"MatMulConstBOnly": True},
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
