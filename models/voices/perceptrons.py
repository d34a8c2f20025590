"""Training and saving the MLPs that appliance.audio.networks runs."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn


def build(*sizes: int) -> nn.Sequential:
    torch.manual_seed(0)
    hidden = (nn.Sequential(nn.Linear(a, b), nn.BatchNorm1d(b), nn.ReLU()) for a, b in pairwise(sizes[:-1]))
    return nn.Sequential(*hidden, nn.Linear(*sizes[-2:]))


def run(net: nn.Sequential, x: np.ndarray) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        return net(torch.from_numpy(x).flatten(0, -2)).unflatten(0, x.shape[:-1]).float()


def fit(parameters: list[nn.Parameter], loss: Callable[[], torch.Tensor], steps: int) -> None:
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        optimiser.zero_grad()
        (value := loss()).backward()
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(step, round(value.item(), 4), flush=True)


def save(net: nn.Sequential, name: str) -> None:
    layers = [*(nn.utils.fuse_linear_bn_eval(layer[0], layer[1]) for layer in net.eval()[:-1]), net[-1]]
    arrays = [torch.column_stack([layer.weight, layer.bias]).detach().half().numpy() for layer in layers]
    np.savez_compressed(Path(__file__).with_name(f"{name}.npz"), *arrays)
