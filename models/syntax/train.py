"""Train the parser: `python -m models.syntax.train TREES.jsonl`, on label.py's trees. It needs PyTorch.

It takes six minutes on one core. Many sentences are first made to look as a recogniser or a captioner writes them:
commas are lost or misplaced, capitals are lost, and one runs into the next. One sentence in 30 is held out and scored.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout

from appliance.stories import vectors
from appliance.stories.summaries import syntax

EPOCHS, BATCH_TOKENS, RATE, DROPOUT = 9, 500, 3e-3, 0.15
CLUE, ENTRY, STATE, ARC = 32, 192, 144, 128


class Token(NamedTuple):
    text: str  # with the space after it
    tag: str
    head: int  # -1 for none
    relation: str


class Parser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.clues = nn.Embedding(syntax.HASH_BUCKETS, CLUE)
        nn.init.normal_(self.clues.weight, std=0.1)
        self.entry = nn.Linear(2 * vectors.SIZE + 2 * CLUE, ENTRY)
        self.root = nn.Parameter(torch.randn(1, ENTRY))
        self.lstm = nn.LSTM(ENTRY, STATE, 2, batch_first=True, bidirectional=True, dropout=DROPOUT)
        self.dependent, self.head = nn.Linear(2 * STATE, ARC), nn.Linear(2 * STATE, ARC)
        self.query = nn.Linear(ARC, ARC)
        self.tags = nn.Linear(2 * STATE, len(syntax.TAGS))
        self.pair, self.relations = nn.Linear(4 * STATE, ARC), nn.Linear(ARC, len(syntax.RELATIONS))

    def forward(self, states: torch.Tensor, clues: torch.Tensor, heads: torch.Tensor) -> list[torch.Tensor]:
        """Scores of each token's tag and head, and of its relation to its true head."""
        known = torch.rand(*clues.shape, 1) > 0.25 * self.training  # most words of other languages are not
        x = self.entry(torch.cat([states, (self.clues(clues) * known).flatten(2)], 2)).relu()
        x = torch.cat([self.root.expand(len(x), 1, -1), dropout(x, DROPOUT, self.training)], 1)
        x = dropout(self.lstm(x)[0], DROPOUT, self.training)
        own = x[:, 1:]
        arcs = self.query(self.dependent(own).relu()) @ self.head(x).relu().transpose(1, 2)
        pairs = torch.cat([own, x.gather(1, heads[..., None].expand_as(own))], 2)
        return [self.tags(own), arcs, self.relations(self.pair(pairs).relu())]


def heard(tree: list[Token], following: list[Token], dice: random.Random) -> list[Token]:
    """The sentence as it might come from a recogniser."""
    end = None
    if dice.random() < 0.35 and len(tree) + len(following) < syntax.MOST_TOKENS and tree[-1].text.strip() == ".":
        end, root = len(tree) - 1, [token.head for token in tree].index(-1)
        joined = [token._replace(head=token.head + end + 1 if token.head >= 0 else root) for token in following]
        joined = [token._replace(relation="parataxis") if token.relation == "root" else token for token in joined]
        if joined[0].tag != "name":
            joined[0] = joined[0]._replace(text=joined[0].text.lower())
        tree = [*tree[:-1], tree[-1]._replace(text=", "), *joined]
    lost, stray, small = dice.choice([0.3, 0.7, 1]), dice.choice([0, 0, 0.08]), dice.choice([0, 0.2, 0.5])
    governors = {token.head for token in tree}
    kept: list[Token] = []
    places = {-1: -1}
    for n, token in enumerate(tree):
        is_lost = token.text.strip() in set(',;:«»"“”') and dice.random() < (0.7 if n == end else lost)
        if is_lost and n not in governors:
            kept[-1:] = [last._replace(text=last.text.strip() + " ") for last in kept[-1:]]
            continue
        places[n] = len(kept)
        kept.append(token._replace(text=token.text.lower()) if n and dice.random() < small else token)
        if token.tag in ("noun", "name", "adjective") and token.text.endswith(" ") and dice.random() < stray:
            kept[-1:] = [token._replace(text=token.text.strip()), Token(", ", "mark", n, "punct")]
    return [token._replace(head=places[token.head]) for token in kept]


def batches(trees: list[list[Token]]) -> list[list[torch.Tensor]]:
    """States, clues, tags, heads and relations, of sentences of one length."""
    by_length = defaultdict(list)
    for tree in trees:
        tokens = syntax.tokenise("".join(token.text for token in tree))
        if len(tokens) == len(tree):
            by_length[len(tree)].append((tokens, tree))
    found = []
    for length, alike in by_length.items():
        for first in range(0, len(alike), BATCH_TOKENS // length):
            texts, some = zip(*alike[first : first + BATCH_TOKENS // length], strict=True)
            labels = [
                [(syntax.TAGS.index(t.tag), t.head + 1, syntax.RELATIONS.index(t.relation)) for t in tree]
                for tree in some
            ]
            states = torch.from_numpy(np.stack(syntax.encode(texts))).bfloat16()
            clues = torch.from_numpy(np.stack([syntax.clues(tokens) for tokens in texts]))
            found.append([states, clues, *torch.tensor(labels).unbind(2)])
    return found


def agreement(parser: Parser, held: list[list[torch.Tensor]]) -> str:
    """With the teacher, in percent. Punctuation is left out."""
    right = []
    for states, clues, *labels in held:
        guesses = torch.stack([scores.argmax(2) for scores in parser(states.float(), clues, labels[1])])
        right.append((guesses == torch.stack(labels))[:, labels[0] != syntax.TAGS.index("mark")])
    tags, heads, relations = torch.cat(right, 1).float()
    return f"tags {tags.mean():.1%}, heads {heads.mean():.1%}, with relations {(heads * relations).mean():.1%}"


def main(source: Path) -> None:
    dice = random.Random(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    trees = defaultdict(list)
    for row in map(json.loads, source.read_text("utf-8").splitlines()):
        trees[row["language"]].append([Token(*token) for token in row["tokens"]])
    held = {language: batches(some[::30]) for language, some in trees.items()}
    examples = []
    for language, some in trees.items():
        del some[::30]
        for tree in some:
            spoilt = heard(tree, dice.choice(some), dice)
            # English has most text, and the least need.
            examples += [dice.choice([tree, tree, spoilt])] if language == "en" else [tree, spoilt]
    training, parser = batches(examples), Parser()
    optimiser = torch.optim.AdamW(parser.parameters(), RATE, betas=(0.9, 0.95), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=EPOCHS * len(training), pct_start=0.05, cycle_momentum=False
    )
    for epoch in range(EPOCHS):
        parser.train()
        for states, clues, *labels in dice.sample(training, len(training)):
            with torch.autocast("cpu", torch.bfloat16):
                scores = parser(states, clues, labels[1])
            losses = (
                cross_entropy(some.float().flatten(0, 1), truth.flatten(), reduction="sum")
                for some, truth in zip(scores, labels, strict=True)
            )
            optimiser.zero_grad()
            (sum(losses) / BATCH_TOKENS).backward()
            nn.utils.clip_grad_norm_(parser.parameters(), 2)
            optimiser.step()
            schedule.step()
        parser.eval()
        with torch.no_grad():
            print(epoch, *(f"{name}: {agreement(parser, some)}." for name, some in held.items()), flush=True)
        np.savez(syntax.WEIGHTS, **{name: value.half().numpy() for name, value in parser.state_dict().items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
