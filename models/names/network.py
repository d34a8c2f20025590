"""appliance.stories.names.tagger in PyTorch. Only the adapters and what follows the encoder are trained."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from appliance.stories.names import features, tagger

SIZE, HEADS, ADAPTER, WIDTH, CLUE = 384, 12, 96, 256, 48


class Tagger(nn.Module):
    def __init__(self, encoder: Path, depth: int, device: str) -> None:
        super().__init__()
        self.frozen = load_file(encoder, device=device)
        self.down = nn.ModuleList(nn.Linear(SIZE, ADAPTER) for _ in range(depth + 1))
        self.up = nn.ModuleList(nn.Linear(ADAPTER, SIZE) for _ in range(depth + 1))
        self.table = nn.Embedding(sum(features.SIZES.values()), CLUE)
        self.words, self.clues = nn.Linear(2 * SIZE, WIDTH), nn.Linear(CLUE, WIDTH)
        self.around = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in tagger.DILATIONS)
        self.tags = nn.Linear(WIDTH, tagger.TAGS)
        nn.init.normal_(self.table.weight, std=0.1)
        for parameter in self.up.parameters():  # adapters start by changing nothing
            nn.init.zeros_(parameter)
        self.to(device)

    def forward(self, ids: Tensor, edges: Tensor, values: Tensor) -> Tensor:
        """Scores [passage, word, tag]. Padding is 1 in ids, and -1 in edges."""
        present = edges[..., :1] >= 0
        states = self.encode(ids)[torch.arange(len(ids), device=ids.device)[:, None, None], edges + 1]
        x = self.words(self.drop(states.flatten(2), 0.15)) + self.clues(self.drop(self.table(values).sum(2), 0.1))
        for reach, layer in zip(tagger.DILATIONS, self.around, strict=True):
            padded = F.pad(self.drop(x, 0.15) * present, (0, 0, reach, reach))
            around = torch.cat([padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]], dim=2)
            x = x + F.gelu(layer(around))
        return self.tags(self.drop(x, 0.15))

    def encode(self, ids: Tensor) -> Tensor:
        w, visible = self.frozen, (ids != 1)[:, None, None]

        def linear(name: str, x: Tensor) -> Tensor:
            return F.linear(x, w[f"{name}.weight"], w[f"{name}.bias"])

        def norm(name: str, x: Tensor) -> Tensor:
            return F.layer_norm(x, [SIZE], w[f"{name}.LayerNorm.weight"], w[f"{name}.LayerNorm.bias"], 1e-12)

        def adapt(n: int, x: Tensor) -> Tensor:
            return x + self.up[n](self.drop(F.gelu(self.down[n](x)), 0.1))

        x = w["embeddings.word_embeddings.weight"][ids] + w["embeddings.position_embeddings.weight"][: ids.shape[1]]
        x = adapt(0, self.drop(norm("embeddings", x + w["embeddings.token_type_embeddings.weight"][0]), 0.1))
        for n in range(len(self.up) - 1):
            block = f"encoder.layer.{n}"
            heads = [linear(f"{block}.attention.self.{part}", x) for part in ("query", "key", "value")]
            mixed = F.scaled_dot_product_attention(
                *(h.unflatten(2, (HEADS, -1)).transpose(1, 2) for h in heads), visible
            )
            mixed = linear(f"{block}.attention.output.dense", mixed.transpose(1, 2).flatten(2))
            x = norm(f"{block}.attention.output", x + self.drop(mixed, 0.1))
            wide = F.gelu(linear(f"{block}.intermediate.dense", x))
            x = adapt(n + 1, norm(f"{block}.output", x + self.drop(linear(f"{block}.output.dense", wide), 0.1)))
        return x

    def drop(self, x: Tensor, share: float) -> Tensor:
        return F.dropout(x, share, self.training)
