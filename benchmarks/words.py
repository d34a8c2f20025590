"""What the scorer leaves out of recognition: adaptation, a very long vocabulary, and alternating languages.

usage: python -m benchmarks.words DATA

words-related.txt is model-written: the example bulletin's subjects as an agency would word them. The bulletin is
synthetic, and is mixed with noise here so that there are errors to mend.
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

import jiwer
import numpy as np

from appliance import batch, examples, wire
from appliance.job import Job
from appliance.speech.parakeet.recogniser import parakeet
from appliance.speech.vocabulary import biasing, graph
from appliance.speech.vocabulary.ngrams import Text
from appliance.timeline import spell
from benchmarks import material
from benchmarks.score import percent, plain


def adaptation(data: Path, tmp: Path) -> dict:
    bulletin = material.load(examples.BULLETIN)
    noisy = material.save(tmp / "noisy.wav", [bulletin + np.random.default_rng(0).normal(0, 0.015, len(bulletin))])
    script = " ".join(turn["text"] for turn in json.loads(examples.TRUTH.read_bytes())["turns"])
    clips, reading = material.reading(data, "pt")
    real = material.save(tmp / "real.wav", clips)
    related = [Text(Path(__file__).with_name("words-related.txt").read_text("utf-8"))]
    unrelated = [Text(row["text"]) for row in material.records(data / "text/topics-bosque-pt.jsonl")]

    def errors(path: Path, said: str, texts: list[Text]) -> float:
        (vocabulary := tmp / f"{len(texts)}.graph").write_bytes(wire.pack(graph.build([], texts)))
        words = batch.transcribe(path, Job(("pt",), vocabulary if texts else None)).words
        return percent(jiwer.wer(plain(said), plain(spell(words, "pt"))))

    sources = {"plain": [], "related": related, "unrelated": unrelated, "both": related + unrelated}
    return {
        "bulletin": {name: errors(noisy, script, texts) for name, texts in sources.items()},
        "real_speech": {name: errors(real, reading, sources[name]) for name in ("plain", "unrelated")},
    }


def long_list(data: Path, tmp: Path) -> dict:
    """100,000 names: a first name from the name sets, and a surname made of the halves of two others."""
    rng, rows = random.Random(0), (row for file in data.glob("text/ner-[su][ln]*") for row in material.records(file))
    parts = sorted(
        {w for row in rows for e in row["entities"] for w in e["text"].split() if w.istitle() and len(w) > 4}
    )
    names = (f"{rng.choice(parts)} {rng.choice(parts)[:4]}{rng.choice(parts)[-4:]}" for _ in range(100_000))
    (listed := tmp / "names.txt").write_text("\n".join(names), "utf-8")
    clips, text = material.reading(data, "es")
    path, pieces = material.save(tmp / "es.wav", clips), parakeet().pieces
    start = time.perf_counter()
    biasing.load(listed, ("es",)).graph(pieces)
    figures = {"load_seconds": round(time.perf_counter() - start, 1)}
    for name, vocabulary in (("warm", None), ("without", None), ("with", listed)):
        start = time.process_time()
        words = batch.transcribe(path, Job(("es",), vocabulary)).words
        figures[f"{name}_cpu_seconds"] = round(time.process_time() - start, 1)
        figures[f"{name}_wer"] = percent(jiwer.wer(plain(text), plain(spell(words, "es"))))
    return {name: value for name, value in figures.items() if not name.startswith("warm")}


def alternating(data: Path, tmp: Path) -> dict:
    """The share of sentences labelled right, when the language changes with each."""
    figures = {}
    for pair in (("pt", "es"), ("pt", "en")):
        turns = zip(*(material.reading(data, language)[0][:70] for language in pair), strict=True)
        clips = [clip for turn in turns for clip in turn]
        found = batch.transcribe(material.save(tmp / "two.wav", clips), Job(pair)).turns
        edges = np.cumsum([0, *map(len, clips)]) // 16
        right = []
        for n in range(len(clips)):
            labels = [t.language for t in found for w in t.words if edges[n] <= (w.start + w.end) // 2 < edges[n + 1]]
            right.append(labels.count(pair[n % 2]) > len(labels) / 2)
        figures["+".join(pair)] = percent(np.mean(right))
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (adaptation, long_list, alternating):
            if measure.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                print(measure.__name__, json.dumps(measure(Path(sys.argv[1]), Path(scratch))), flush=True)
