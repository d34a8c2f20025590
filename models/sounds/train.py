"""Trains the sound classifier: python -m models.sounds.train BANKS WEIGHTS [--hold-out]

BANKS comes from gather.py. The network is appliance/audio/classifier.py, here with batch normalisation,
which is folded into the weights at the end. First install the packages that sources.toml lists.
The shipped weights came from:

    python -m models.sounds.train banks first.npz --hold-out --seconds 130
    python -m models.sounds.train banks models/sounds/weights.npz --hold-out --resume first.npz --batch 80 --clips 150

That was 4,300 steps on an H200, with speech stored at a lower rate and no changes of speaker in the scenes, and then
560 small steps on a processor. `--hold-out` leaves out the recordings that the benchmarks use.
"""

import argparse
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from appliance.audio import classifier
from appliance.spectra import hann, mel_filters
from appliance.timeline import RATE
from models.sounds import banks
from models.sounds.layers import arrays, layer
from models.sounds.scenes import Mixer

WIDTHS = (1, 64, 64, 128)
WIDTH = 128
LENGTHS = (1.28, 2.56, 5.12, 5.12, 10.24, 10.24, 15.36)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.ModuleList(
            layer(inputs, outputs, size, stride=stride, padding=padding)
            for inputs, outputs, (size, stride, padding) in zip(WIDTHS, WIDTHS[1:], classifier.PATCHES, strict=False)
        )
        self.across = layer(WIDTHS[-1], WIDTH, (1, 8))
        self.along = nn.ModuleList(
            layer(WIDTH, WIDTH, (3, 1), dilation=(n, 1), padding=(n, 0)) for n in classifier.DILATIONS
        )
        self.whole = nn.Linear(WIDTH, WIDTH)
        self.classes = nn.Linear(WIDTH, len(classifier.CLASSES))
        self.dropout = nn.Dropout(0.1)

    def forward(self, spectra: Tensor) -> Tensor:
        x = spectra[:, None]
        for patch in self.patches:
            x = patch(x)
        x = self.across(self.dropout(x))
        for n, along in enumerate(self.along):
            if n == classifier.WHOLE_BEFORE:
                x = x + self.whole(x.mean((2, 3))).relu()[:, :, None, None]
            x = x + along(self.dropout(x))
        return self.classes(x[..., 0].transpose(1, 2))

    def resume(self, saved: Mapping[str, np.ndarray]) -> None:
        """From saved weights. Their normalisation is folded in, so it stays as it is."""
        for name, array in saved.items():
            module, values = self.get_submodule(name), torch.from_numpy(array).float()
            weight, bias = values[:, :-1], values[:, -1]
            if isinstance(module, nn.Sequential):
                outputs, inputs, *size = module[0].weight.shape
                scale = weight.norm(dim=1) + 1e-6  # unit filters let one learning rate suit every layer
                weight = (weight / scale[:, None]).reshape(outputs, *size, inputs).permute(0, 3, 1, 2)
                module[0].weight.data.copy_(weight)
                module[1].eval().requires_grad_(False).weight.data.copy_(scale)
                module[1].bias.data.copy_(bias)
            else:
                module.load_state_dict({"weight": weight, "bias": bias})


def spectra(sound: Tensor, window: Tensor, filters: Tensor) -> Tensor:
    """As classifier.spectra, for a batch."""
    padding = (classifier.WINDOW_SAMPLES - classifier.HOP_SAMPLES) // 2
    frames = nn.functional.pad(sound, (padding, padding)).unfold(1, classifier.WINDOW_SAMPLES, classifier.HOP_SAMPLES)
    return ((torch.fft.rfft(frames * window).abs() ** 2 @ filters + classifier.FLOOR).log() + 7) / 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("banks", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="leave out what benchmarks/sounds.py measures on")
    parser.add_argument("--resume", type=Path, help="weights to go on from, at a low rate")
    parser.add_argument("--seconds", type=float, default=300, help="how long to train")
    parser.add_argument("--batch", type=int, default=1000, help="seconds of sound in a step")
    parser.add_argument("--clips", type=int, default=1100, help="made by each synthesiser")
    arguments = parser.parse_args()
    clips = banks.load(arguments.banks, arguments.hold_out, arguments.clips)
    print({name: f"{sum(map(len, bank)) / RATE / 60:.0f} min" for name, bank in clips.items()}, flush=True)
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    mixer, model = Mixer(clips, device, seed=0), Network().to(device, memory_format=torch.channels_last)
    if arguments.resume:
        model.resume(np.load(arguments.resume))
    rate = 1e-4 if arguments.resume else 3e-3
    window = torch.from_numpy(hann(classifier.WINDOW_SAMPLES)).to(device)
    filters = torch.from_numpy(mel_filters(classifier.BANDS, classifier.WINDOW_SAMPLES)).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    began, losses = time.monotonic(), []
    while (done := (time.monotonic() - began) / arguments.seconds) < 1:
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.08 + 0.01, 1 - done)
        length = LENGTHS[len(losses) % len(LENGTHS)]
        sound, right = mixer.scenes(max(int(arguments.batch / max(length, 3)), 2), round(length * RATE))
        heard = spectra(sound, window, filters)
        with torch.autocast(device.type, torch.bfloat16):
            logs = model(heard).float().log_softmax(2)
        loss = -logs.masked_fill(~right, -1e4).logsumexp(2).mean() - 0.01 * logs.mean()  # never quite certain
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        losses.append(loss.detach())
        if len(losses) % 700 == 0:
            print(f"{done:.0%}, step {len(losses)}: loss {torch.stack(losses[-700:]).mean():.3f}", flush=True)
    np.savez_compressed(arguments.weights, **arrays(model))


if __name__ == "__main__":
    main()
