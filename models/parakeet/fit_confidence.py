"""Fits word confidence on Common Voice, FLEURS and LibriSpeech (CC0 and CC BY 4.0), clean and over other sound.

usage: python -m models.parakeet.fit_confidence DATA

A third of the speakers are left out, and the figures printed are theirs.
"""

import json
import random
import sys
import zlib
from pathlib import Path

import jiwer
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from appliance.speech import excerpts
from appliance.speech.parakeet import confidence
from appliance.speech.parakeet.recogniser import parakeet
from appliance.timeline import Audio
from models import recordings
from models.recordings import plain
from models.voices.beds import beds


def labelled(samples: np.ndarray, text: str) -> list[tuple[np.ndarray, bool]]:
    """The features of each recognised word, and whether it is right."""
    model = parakeet()
    audio = Audio(0, samples.astype(np.float32))
    (tokens,) = model.transducer.greedy(*model.encode([excerpts.cut(audio, [(0, audio.end)])]))
    words = model.spell(tokens)
    if not words or any(letter.isdigit() for word, _ in words for letter in word):  # "4" for "four" is no error
        return []
    rows = [row for (word, _), row in zip(words, confidence.features(words), strict=True) for _ in plain(word).split()]
    spans = jiwer.process_words(plain(text), plain(" ".join(word for word, _ in words))).alignments[0]
    right = [span.type == "equal" for span in spans for _ in range(span.hyp_start_idx, span.hyp_end_idx)]
    return list(zip(rows, right, strict=True))


def is_held_out(row: dict) -> bool:
    return zlib.crc32((row["speaker"] or row["set"]).encode()) % 3 == 0


def figures(right: np.ndarray, chances: np.ndarray) -> str:
    error = np.abs(np.bincount(np.minimum(chances * 10, 9).astype(int), chances - right)).sum() / len(right)
    return f"{len(right)} held-out words: AUC {roc_auc_score(right, chances):.3f}, calibration error {error:.2%}"


def main(data: Path) -> None:
    rng, noises = random.Random(0), beds(30, np.random.default_rng(0))
    noises += [recordings.load(row["path"]) for row in recordings.rows(data, "noise") if row["set"] == "esc10"]
    parts: tuple[list, list] = ([], [])
    for row in recordings.rows(data, "speech"):
        if row["text"] and row["lang"] != "ja" and float(row["seconds"]) < 18:
            samples = recordings.load(row["path"])
            if rng.random() < 0.4:
                samples = samples + rng.uniform(0.2, 0.8) * recordings.bed(noises, len(samples), rng)
            parts[is_held_out(row)].extend(labelled(samples, row["text"]))
    (x, y), (unseen, right) = (map(np.array, zip(*part, strict=True)) for part in parts)
    model = LogisticRegression(fit_intercept=False, C=3, max_iter=1000).fit(x, y)
    Path(__file__).with_name("confidence.json").write_text(json.dumps(model.coef_[0].round(3).tolist()) + "\n")
    print(figures(right, model.predict_proba(unseen)[:, 1]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
