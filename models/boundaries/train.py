"""Trains all that lies beside this script: terms/, styles.npz and weights.toml.

usage: python -m models.boundaries.train DATA

It reads our own scripts and, under DATA/text, the Bosque, Wikipedia events, SIB-200, EWT, SLI and Stockmark sets
(all CC BY or CC BY-SA). It reads no broadcast transcript. From three quarters of the items it assembles programmes
with simulated voices, pauses, sounds and shots, and the faults of each. It takes about two minutes.
"""

import bisect
import math
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MultiLabelBinarizer

from appliance.stories import sentences, styles, terms, vectors
from appliance.stories.boundaries import features, scores
from appliance.stories.boundaries.context import Context
from appliance.stories.styles import Styles
from appliance.timeline import Floats
from models.boundaries import crf, items, programmes
from models.boundaries.items import FOLDS, LANGUAGES, Item
from models.boundaries.programmes import Programme, Source

CORPORA = {
    "pt": ("topics-bosque-pt", "topics-sib200-pt"),
    "en": ("topics-wikipedia-events-en", "topics-sib200-en", "ner-uner-ewt-en"),
    "es": ("topics-sib200-es",),
    "gl": ("ner-sli-gl", "topics-sib200-gl"),
    "ja": ("ner-stockmark-ja", "topics-sib200-ja"),
}
EVERYDAY, RARE = 1.5e-3, 3e-5  # a stem's share of a corpus, at the weights 0 and 1
AXES = 48
WORDING = 0.25  # the scale of a mark beside a unit vector
PROGRAMMES = 320
# What synthetic programmes teach too weakly, as log odds for each layout, chosen while reading real ones. What
# they are worth is in docs/benchmarks/stories.md.
STORY = np.array([kind == "story" for kind in scores.LAYOUTS.values()])
ADJUSTMENTS = {
    "opening": {
        "any": -0.5 * STORY,  # text alone cuts too often,
        "voice.same": 0.5 + 0.5 * STORY,  # but where voices are known, two stories joined lose alerts
        "voice.changes": 0.5 + 0.5 * STORY,
        "style.untidy": -2,
        "phrase.signed_off": 3,  # in training, a plain change of subject takes the credit for these
        "screen.new_headline": 3,
    },
    "cohesion": {"words.repeated": 0.3 * STORY, "phrase.link_after_report": -4},
}
TEMPERATURE = 1.2  # in real programmes all evidence is less sure

_vectors: dict[str, Floats] = {}


def embed(texts: Sequence[str]) -> Floats:
    """Programmes share their sentences, so each is embedded once."""
    texts = list(map(sentences.legible, texts))
    new = list(dict.fromkeys(text for text in texts if text not in _vectors))
    _vectors.update(zip(new, vectors.embed(new) if new else (), strict=True))
    return np.array([_vectors[text] for text in texts])


def count_terms(data: Path) -> None:
    """A stem is as common as it is in the corpus that uses it most, since the corpora differ in register."""
    terms.FOLDER.mkdir(exist_ok=True)
    for language, corpora in CORPORA.items():
        texts = [[row["text"] for row in items.records(data, name)] for name in corpora]
        texts.append(
            [text for item in items.scripted() if item.language == language and item.fold for _, text in item.lines]
        )
        shares: dict[str, float] = {}
        for corpus in texts:
            counts = Counter(stem for text in corpus for stem in terms.stems(text))
            total = max(counts.total(), 10_000)
            shares |= {stem: max(shares.get(stem, 0), (n - 2) / total) for stem, n in counts.items() if n > 2}
        weights = {
            stem: round(max(math.log(EVERYDAY / share, EVERYDAY / RARE), 0), 1) for stem, share in shares.items()
        }
        lines = (f"{w / 10} {' '.join(sorted(s for s in weights if weights[s] == w / 10))}\n" for w in range(10))
        (terms.FOLDER / f"{language}.txt").write_text("".join(lines), "utf-8")


def fit_styles(stock: Sequence[Item]) -> list[Styles]:
    """For each fold, probes that have not seen it. Those for fold 0 are shipped."""
    stock = [item for item in stock if item.fold]
    stock += [
        item._replace(lines=tuple((role, programmes.garbled(role, text, item.language)) for role, text in item.lines))
        for item in stock
        if item.source == "scripts" and item.language != "ja"
    ]
    lines = [(item, at, role) for item in stock for at, (role, _) in enumerate(item.lines)]
    texts = [text for item in stock for _, text in item.lines]
    meanings = embed(texts)
    marks = MultiLabelBinarizer(classes=range(styles.HASH_BUCKETS), sparse_output=True).fit_transform(
        map(styles.wording_hashes, texts)
    )
    x = sparse.hstack([meanings, marks * WORDING], "csr")
    stories = [embed([text for _, text in item.lines]) for item in stock if item.layout in ("report", "brief")]
    within = np.concatenate([story - story.mean(0) for story in stories])
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(np.cov(within.T)))
    damping = 1 - np.sqrt(variances[AXES] / variances[:AXES])

    def label(style: str, item: Item, at: int, role: str) -> tuple[bool, float]:
        """Whether a sentence is of the style, and how much it counts."""
        weight, news = 1 if item.source == "scripts" else 0.1, item.layout not in ("advert", "teaser")
        if style == "lead":  # a press extract starts anywhere, and Wikipedia is not written for the ear
            unsure = item.source == "wikipedia" or (item.source == "bosque" and at == 0)
            return at == 0, weight * news * (not unsure)
        if style == "talk":
            return item.source == "scripts" and role in "GH", weight * news
        return item.layout == style, weight

    fitted = []
    for fold in range(FOLDS):
        probes = []
        for style in styles.STYLES:
            y, weight = np.array([label(style, *line) for line in lines]).T
            weight *= [item.fold != fold for item, _, _ in lines]
            weight *= np.where(y, 1 / weight[y == 1].sum(), 1 / weight[y == 0].sum()) * 500
            probes.append(LogisticRegression(C=2).fit(x, y, weight))
        weights, wording = np.split(np.array([probe.coef_[0] for probe in probes]), [vectors.SIZE], axis=1)
        bias = [probe.intercept_[0] for probe in probes]
        arrays = weights, wording.T * WORDING, bias, meanings.mean(0), axes.T[:AXES], damping
        fitted.append(Styles(*(np.array(array, np.float32) for array in arrays)))
    return fitted


def schedule(stock: Sequence[Item], count: int, source: Callable[[random.Random], Source]) -> Iterator[Programme]:
    """Some programmes are mostly of borrowed texts, and some keep to one field, so that neighbours are alike."""
    for seed in range(count):
        rng = random.Random(seed)
        language = rng.choices(LANGUAGES, (10, 8, 1, 1, 1))[0]
        own = [item for item in stock if item.language == language and item.source == "scripts"]
        others = [item for item in stock if item.language == language and item.source != "scripts"]
        others = rng.sample(others, min(len(others), rng.choice((0, 100, 300))))
        chosen = _one_field(own + others, rng) if rng.random() < 0.25 else own + others
        aired = source(rng)
        if aired.speakers == "known" and rng.random() < 0.25:
            yield programmes.features(chosen, aired, seed)
        else:
            yield programmes.assemble(chosen, aired, seed, loose=rng.random() < 0.9)


def _one_field(stock: Sequence[Item], rng: random.Random) -> list[Item]:
    """The stories most like one of them, and all that is not a story."""
    news = [item for item in stock if item.layout not in ("advert", "teaser")]
    subjects = np.array([embed([text for _, text in item.lines]).mean(0) for item in news])
    subjects -= subjects.mean(0)
    likeness = subjects @ subjects[rng.randrange(len(news))] / np.linalg.norm(subjects, axis=1)
    return [news[n] for n in np.argsort(-likeness)[:12]] + [item for item in stock if item not in news]


def examples(programme: Programme, probes: Sequence[Styles]) -> Iterator[crf.Example]:
    """Each sentence is read with probes that have not seen it, as a new sentence will be."""
    said, starts = sentences.split(programme.timeline.turns), [passage.start for passage in programme.passages]
    context, current, depth = Context(), -1, 0
    for sentence, vector in zip(said, embed([sentence.text for sentence in said]), strict=True):
        number = bisect.bisect(starts, (sentence.start + sentence.end) // 2) - 1
        _, _, item = programme.passages[number]
        context, found = features.extract(
            context, sentence, vector, programme.timeline, probes[item.fold if item else 0]
        )
        current, depth = number, min(depth + 1, features.DEPTHS - 1) if number == current else 0
        layout = item.layout.replace("interview", "report") if item else "headlines"
        yield crf.Example(found, depth, list(scores.LAYOUTS).index(layout))


def adjusted(weights: crf.Weights) -> crf.Weights:
    return {
        table: {name: (row + ADJUSTMENTS.get(table, {}).get(name, 0)) / TEMPERATURE for name, row in rows.items()}
        for table, rows in weights.items()
    }


def main(data: Path) -> None:
    count_terms(data)
    stock = [item for item in (*items.scripted(), *items.borrowed(data)) if item.fold]
    probes = fit_styles(stock)
    np.savez_compressed(styles.FILE, **{field: getattr(probes[0], field) for field in Styles.__struct_fields__})
    aired = schedule(stock, PROGRAMMES, programmes.any_source)
    weights = crf.fit([example for programme in aired for example in examples(programme, probes)])
    scores.WEIGHTS.write_text(crf.as_toml(adjusted(weights)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
