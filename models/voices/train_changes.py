"""Trains changes.npz to weigh the evidence of a change of voice: python -m models.voices.train_changes DATA

It learns from the tuning voices, because the timbre network is too sure of the voices that it was trained on.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from appliance.audio import activity, changes, features, timbre
from appliance.audio.activity import BLOCK, CONTEXT
from appliance.timeline import Floats
from models.voices import perceptrons
from models.voices.programmes import Programme, Studio


def chances(samples: Floats) -> Floats:
    padded, memory, found = np.pad(samples, (CONTEXT, BLOCK)), activity.DetectorState(), []
    for start in range(0, len(samples), BLOCK):
        memory, block = activity.chances(memory, padded[start : start + CONTEXT + BLOCK])
        found.append(block)
    return np.concatenate(found)


def examples(programme: Programme, rng: np.random.Generator) -> Iterator[tuple[Floats, np.ndarray]]:
    """Evidence and answers, from windows that begin at a change or anywhere, as pieces do."""
    marks = chances(programme.samples)[: len(programme.speakers)]
    truth = programme.changes
    whole = changes.trace(timbre.mels(features.power(programme.samples)[: len(marks) // 4 * 4]))
    for start in np.r_[truth, rng.integers(len(marks) - 300, size=len(truth))] // 4 * 4:
        end = min(start + 4 * rng.integers(75, 300), len(whole.cepstra))
        trace = changes.Trace(whole.cepstra[start:end], whole.timbres[start // 4 : end // 4])
        runs = activity.voiced(marks[start:end])
        places = changes.places(trace, runs)
        judged, rows = changes.evidence(trace, runs, places)
        if judged.any():
            off = (np.abs(places.at[:, None] + start - truth) - places.pause[:, None] / 2).clip(0)
            nearest = ((off == off.min(axis=0)) & (off < 25)).any(axis=1)[judged]
            clear = nearest | (off.min(axis=1) > 15)[judged]
            yield rows[clear], nearest[clear]


def main(data: Path) -> None:
    studio = Studio(data, "tune")
    programmes = [*(studio.report() for _ in range(50)), *(studio.montage() for _ in range(150))]
    found = [example for programme in programmes for example in examples(programme, studio.rng)]
    x, y = (torch.from_numpy(np.concatenate(column)).float() for column in zip(*found, strict=True))
    net = perceptrons.build(x.shape[1], 48, 48, 1)

    def loss() -> torch.Tensor:
        batch = torch.randint(len(x), (1024,))
        shaken = x[batch] + 0.05 * torch.randn(len(batch), x.shape[1])
        return torch.nn.functional.binary_cross_entropy_with_logits(net(shaken)[:, 0], y[batch])

    perceptrons.fit([*net.parameters()], loss, 4000)
    perceptrons.save(net, "changes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
