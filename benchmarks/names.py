"""F1 and speed of the name finder on documents that it was not trained on: `python -m benchmarks.names DATA`.

A hit needs the same text and type in the same sentence, as in score.py. That script's `names` figure is higher
on these sets, because most of their sentences were trained on.
"""

import argparse
import runpy
import time
from pathlib import Path

from appliance import hub
from appliance.stories import names, vectors
from benchmarks.score import plain

corpus = runpy.run_path(str(hub.SHIPPED / "names" / "corpus.py"))
SETS = {"pt": "uner-bosque-pt", "en": "uner-pud-en", "en_web": "uner-ewt-en", "gl": "sli-gl", "ja": "stockmark-ja"}


def score(name: str, sentences: list, upper: bool, errors: bool) -> None:
    hits = finds = wants = 0
    for sentence in sentences:
        text = sentence.text.upper() if upper else sentence.text
        wanted = {(plain(part), type) for part, type in sentence.parts if type}
        found = {(plain(entity.text), entity.type) for entity in names.find(text, sentence.language)}
        hits, finds, wants = hits + len(wanted & found), finds + len(found), wants + len(wanted)
        if errors and wanted != found:
            print(f"  missed {sorted(wanted - found)}, added {sorted(found - wanted)}")
    print(f"{name:9} F1 {2 * hits / (finds + wants):.3f}  P {hits / finds:.3f}  R {hits / wants:.3f}  {wants} names")


def speed(sentences: list) -> None:
    for count in (1, 12, len(sentences)):
        texts = ["\n".join(s.text for s in sentences[n : n + count]) for n in range(0, len(sentences), count)]
        start = time.process_time()
        for text in texts:
            names.find(text, "pt")
        words = sum(len(text.split()) for text in texts)
        print(
            f"texts of {words // len(texts)} words: {1000 * (time.process_time() - start) / words:.3f} ms of CPU a word"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["test", "dev"])
    parser.add_argument("--errors", action="store_true", help="list the names missed and added")
    options = parser.parse_args()
    vectors.tokenizer()
    start = time.process_time()
    names.find("Chove em Ovar.", "pt")
    print(f"loading, beyond the encoder: {time.process_time() - start:.2f} s")
    sets = {name: corpus["labelled"](options.data, source, options.split) for name, source in SETS.items()}
    if options.split == "test":
        sets["es"] = [s._replace(language="es") for s in corpus["written"](Path(__file__).with_name("names-es.txt"))]
    for name, sentences in sets.items():
        score(name, sentences, False, options.errors)
        if name in ("pt", "en"):
            score(f"{name}_upper", sentences, True, options.errors)
    speed(sets["pt"][:300])


if __name__ == "__main__":
    main()
