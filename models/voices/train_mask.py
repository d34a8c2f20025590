"""Trains mask.npz, on a GPU: python -m models.voices.train_mask DATA BANKS GE2E

BANKS is the folder that models.sounds.gather writes. Its music and noise hold nothing from DATA.
GE2E is resemblyzer/pretrained.pt, from the wheel that models/manifest/ge2e.toml names.

The mask first learns to restore the clean spectrum. It then learns what matters more: that the voice encoder, which
stays as it is, gives the same vector for masked speech as for clean. The shipped mask heard Opus
copies of the speech, and up to 25 s of each bed.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import soundfile
import torch
from torch import Tensor, nn

from appliance.audio import embeddings, features, mask, timbre
from appliance.audio.ge2e import BANDS
from appliance.audio.timbre import PATCH_FRAMES
from appliance.spectra import mel_filters
from appliance.timeline import Floats
from models.sounds.layers import arrays, layer
from models.voices import corpus
from models.voices.beds import beds
from models.voices.mixtures import Mixer

BATCH, STEPS, SPECTRUM_ALONE = 128, 5000, 0.3
WIDTH, CONTEXT = 64, 128
COLUMNS = timbre.BANDS // PATCH_FRAMES


class Mask(nn.Module):
    """appliance/audio/mask.py, with batch normalisation."""

    def __init__(self) -> None:
        super().__init__()

        def slid(inputs: int, size: tuple[int, int], stride: tuple[int, int], padding: tuple[int, int]) -> nn.Module:
            return layer(inputs, WIDTH, size, stride=stride, padding=padding)

        self.tiles = slid(1, *mask.TILES)
        self.before = slid(WIDTH, *mask.AROUND)
        self.across = layer(WIDTH, CONTEXT, (1, COLUMNS))
        self.along = nn.ModuleList(
            layer(CONTEXT, CONTEXT, (3, 1), dilation=(n, 1), padding=(n, 0)) for n in mask.DILATIONS
        )
        self.back = nn.Linear(CONTEXT, COLUMNS * WIDTH)
        self.after = slid(WIDTH, *mask.AROUND)
        self.shares = nn.Linear(WIDTH, PATCH_FRAMES * PATCH_FRAMES)

    def forward(self, mels: Tensor) -> Tensor:
        logs = ((mels / mels.mean((1, 2), keepdim=True) + timbre.DEPTH).log() + 4) / 3
        with torch.autocast(mels.device.type, torch.bfloat16):
            x = self.tiles(logs[:, None])
            x = x + self.before(x)
            context = self.across(x)
            for along in self.along:
                context = context + along(context)
            x = x + self.back(context[..., 0].mT).unflatten(2, (COLUMNS, WIDTH)).permute(0, 3, 1, 2)
            x = x + self.after(x)
            odds = self.shares(x.permute(0, 2, 3, 1))
        return odds.float().unflatten(3, (PATCH_FRAMES, PATCH_FRAMES)).swapaxes(2, 3).reshape(mels.shape).sigmoid()


class Encoder(nn.Module):
    """GE2E, as appliance/audio/ge2e.py runs it."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(BANDS, 256, 3, batch_first=True), nn.Linear(256, 256)
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.requires_grad_(False)

    def forward(self, mels: Tensor) -> Tensor:
        windows = mels.reshape(-1, embeddings.WINDOW_FRAMES, BANDS)
        levelled = windows * embeddings.POWER / windows.sum(2, keepdim=True).mean(1, keepdim=True)
        return self.linear(self.lstm(levelled)[0][:, -1]).relu()


def train(voices: Sequence[Floats], behind: Sequence[Floats], weights: Mapping[str, Tensor]) -> Mask:
    torch.manual_seed(0)
    mixer, ge2e, net = Mixer(voices, behind), Encoder(weights), Mask().to(memory_format=torch.channels_last)
    fine, coarse = (torch.tensor(mel_filters(bands, features.N_FFT)) for bands in (timbre.BANDS, BANDS))
    spread = torch.tensor(embeddings.spread())
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        mixed, clean = mixer.spectra(BATCH)
        found, wanted = (mixed * (net(mixed @ fine + features.FLOOR) @ spread)) @ coarse, clean @ coarse
        loss = 3 * ((found + 1e-5) ** 0.25 - (wanted + 1e-5) ** 0.25).square().mean()
        if step >= SPECTRUM_ALONE * STEPS:
            loss = loss + 1 - torch.cosine_similarity(ge2e(found), ge2e(wanted)).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 0.1)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(step, round(loss.item(), 4), flush=True)
    return net.eval()


def main(data: Path, banks: Path, checkpoint: Path) -> None:
    torch.set_default_device("cuda")
    voices = [np.concatenate([*map(corpus.load, person.paths)]) for person in corpus.people(data, "train")]
    music, noise = (
        [corpus.levelled(soundfile.read(path)[0]) for path in sorted((banks / kind).iterdir())]
        for kind in ("music", "noise")
    )
    made = beds(300, np.random.default_rng(0), voices)
    net = train(voices, [*music * 4, *noise, *made], torch.load(checkpoint, "cpu")["model_state"])
    np.savez_compressed(Path(__file__).with_name("mask.npz"), **arrays(net))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
