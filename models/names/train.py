"""Train the name tagger: `python models/names/train.py DATA ENCODER`. It takes two minutes on a GPU.

DATA holds text/ner-*.jsonl, and ENCODER is MiniLM's model.safetensors. The test split is never read.
The shipped weights are made with --tune, which also keeps the dev split out and scores it. Sentences are varied with
other names, upper case, and missing capitals and punctuation. Halfway, the model labels recent news text, and the
sentences that it is sure of join the training set.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import augment
import corpus
import numpy as np
import torch
from corpus import Sentence
from network import Tagger
from torch.nn.utils.rnn import pad_sequence

from appliance.stories import vectors
from appliance.stories.names import features, tagger, words

BATCH, UNSCORED = 128, -100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Example = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # token ids; each word's edges, clues and tag


def example(sentence: Sentence, forget: random.Random | None = None) -> Example:
    passage = words.split(sentence.text)[:160]
    described = features.extract(passage, sentence.language)
    tokens = vectors.tokenizer().encode(described.text, return_type="offset_mapping")
    edges, values = features.align(described, np.array(tokens["offsets"]))
    if forget:  # most names are on no list, and some languages are none of ours
        values[:, features.COLUMNS["town"] :] *= forget.random() > 0.3
        values[:, features.COLUMNS["language"]] *= forget.random() > 0.1
    tags, at = np.zeros(len(passage), np.int64), 0
    for text, type in sentence.parts:
        inside = [n for n, word in enumerate(passage) if word.end > at and word.start < at + len(text)] if type else []
        if inside:
            parts = [tagger.FIRST, *[tagger.INNER] * (len(inside) - 2), tagger.LAST] if inside[1:] else [tagger.ALONE]
            tags[inside] = 1 + 4 * tagger.TYPES.index(type) + np.array(parts)
        at += len(text)
    ids = [vectors.START, *(id + 1 if id else vectors.UNKNOWN for id in tokens["ids"]), vectors.END]
    return np.array(ids), edges, values + features.OFFSETS, tags


def collate(examples: list[Example]) -> list[torch.Tensor]:
    columns = zip(zip(*examples, strict=True), (1, -1, 0, UNSCORED), strict=True)
    return [pad_sequence([torch.from_numpy(row) for row in rows], True, padding) for rows, padding in columns]


class Lessons(torch.utils.data.IterableDataset):
    """Endless batches of like length. A source is its sentences, their weight, and how often names are changed."""

    def __init__(self, sources: list[tuple[list[Sentence], float, float]], names: augment.Names) -> None:
        self.names = names
        self.pool = [(sentence, sentences, share) for sentences, _, share in sources for sentence in sentences]
        self.weights = np.cumsum([weight for sentences, weight, _ in sources for _ in sentences]).tolist()

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        lots = random.Random(torch.initial_seed())
        while True:
            drawn = lots.choices(self.pool, cum_weights=self.weights, k=4 * BATCH)
            varied = [self.vary(*item, lots) for item in drawn]
            examples = sorted((example(s, lots) for s in varied if s.text.strip()), key=lambda e: len(e[0]))
            for n in lots.sample(range(4), 4):
                yield collate(examples[n * BATCH : (n + 1) * BATCH])

    def vary(self, sentence: Sentence, source: list[Sentence], share: float, lots: random.Random) -> Sentence:
        if lots.random() < 0.12 and (other := lots.choice(source)).language == sentence.language:
            sentence = sentence._replace(parts=[*sentence.parts, (" " * (other.language != "ja"), None), *other.parts])
        if lots.random() < share:
            sentence = augment.rename(sentence, self.names, lots)
        return augment.restyle(sentence, lots)


def scores(model: Tagger, batch: list[torch.Tensor]) -> torch.Tensor:
    with torch.autocast(DEVICE, torch.bfloat16):
        return model(*(tensor.to(DEVICE, non_blocking=True) for tensor in batch[:3])).float()


def teach(model: Tagger, lessons: Lessons, steps: int, rate: float, workers: int) -> None:
    model.train()
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(step / 100, 1 - step / steps))
    loader = torch.utils.data.DataLoader(lessons, None, num_workers=workers, prefetch_factor=8, pin_memory=True)
    for _, batch in zip(range(steps), loader, strict=False):
        wanted = batch[3].to(DEVICE, non_blocking=True).flatten()
        loss = torch.nn.functional.cross_entropy(scores(model, batch).flatten(0, 1), wanted, reduction="sum")
        (loss / (25 * BATCH)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


@torch.no_grad()
def label(model: Tagger, sentences: list[Sentence]) -> Iterator[tuple[Sentence, float]]:
    """Each sentence as the model marks it, with its confidence in the least certain word."""
    model.eval()
    for first in range(0, len(sentences), BATCH):
        batch = sentences[first : first + BATCH]
        chances = scores(model, collate([example(sentence) for sentence in batch])).log_softmax(2).cpu().numpy()
        for sentence, rows in zip(batch, chances, strict=True):
            passage = words.split(sentence.text)[:160]
            rows = rows[: len(passage)]
            names = [(passage[first].start, passage[last].end, type) for first, last, type, _ in tagger.decode(rows)]
            yield corpus.marked(sentence.text, names, sentence.language), float(np.exp(rows.max(axis=1).min()))


def report(model: Tagger, data: Path) -> None:
    sets = {name: corpus.labelled(data, name, "dev") for name in corpus.SETS}
    sets["upper"] = [s._replace(parts=[(text.upper(), type) for text, type in s.parts]) for s in sets["uner-pud-en"]]
    for name, sentences in sets.items():
        wanted, found = (
            {(n, *part) for n, sentence in enumerate(version) for part in sentence.parts if part[1]}
            for version in (sentences, [sentence for sentence, _ in label(model, sentences)])
        )
        print(f"{name} {2 * len(wanted & found) / (len(wanted) + len(found)):.3f}", end="  ")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("encoder", type=Path)
    parser.add_argument("--out", type=Path, default=tagger.WEIGHTS)
    parser.add_argument("--depth", type=int, default=6, help="how many of the encoder's layers to use")
    parser.add_argument("--steps", type=int, default=1100, help="in each of the two rounds")
    parser.add_argument("--rate", type=float, default=2e-3)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--tune", action="store_true", help="keep the dev split out of training, and score it")
    options = parser.parse_args()
    torch.manual_seed(0)
    splits = ["train"] if options.tune else ["train", "dev"]
    weights = {"uner-pud-en": 4, "uner-ewt-en": 1.2, "sli-gl": 0.8}
    sources = [(corpus.labelled(options.data, name, *splits), weights.get(name, 1), 0.3) for name in corpus.SETS]
    sources += [(corpus.written(path), 7, 0.65) for path in sorted(Path(__file__).parent.glob("sentences/*.txt"))]
    names = augment.Names([sentence for sentences, _, _ in sources for sentence in sentences])
    model = Tagger(options.encoder, options.depth, DEVICE)
    teach(model, Lessons(sources, names), options.steps, options.rate, options.workers)
    if options.tune:
        report(model, options.data)
    # What the model is sure of in cased text teaches it captions, Spanish and today's names.
    sure = [sentence for sentence, confidence in label(model, corpus.unlabelled(options.data)) if confidence > 0.8]
    teach(model, Lessons([*sources, (sure, 1.2, 0.2)], names), options.steps, options.rate * 0.7, options.workers)
    if options.tune:
        report(model, options.data)
    np.savez(options.out, **{name: tensor.half().cpu().numpy() for name, tensor in model.state_dict().items()})


if __name__ == "__main__":
    main()
