"""The layers that are slid over spectrograms, and their weights as appliance.audio.networks reads them."""

import numpy as np
import torch
from torch import nn


def layer(inputs: int, outputs: int, size: tuple[int, int], **options: object) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, bias=False, **options), nn.BatchNorm2d(outputs), nn.ReLU())


def arrays(network: nn.Module) -> dict[str, np.ndarray]:
    """Each layer as [outputs, inputs + 1], with the bias last and the normalisation folded in."""
    layers = {}
    for name, module in network.eval().named_modules():
        if isinstance(module, nn.Linear):
            layers[name] = (module.weight, module.bias)
        elif isinstance(module, nn.Sequential):
            fused = nn.utils.fuse_conv_bn_eval(module[0], module[1])
            layers[name] = (fused.weight.permute(0, 2, 3, 1).flatten(1), fused.bias)
    return {name: torch.column_stack(parts).detach().half().cpu().numpy() for name, parts in layers.items()}
