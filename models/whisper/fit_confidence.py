"""Fits Whisper's word confidence on Common Voice and FLEURS (CC0 and CC BY 4.0). Spanish stands in for Galician.

usage: python -m models.whisper.fit_confidence DATA

A third of the speakers are left out, and the figures printed are theirs.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import jiwer
import numpy as np
from sklearn.linear_model import LogisticRegression

from appliance.speech import excerpts
from appliance.speech.whisper import recogniser
from appliance.timeline import Audio
from models import recordings
from models.parakeet.fit_confidence import figures, is_held_out
from models.recordings import plain

MODEL = "whisper-small"
CLIPS = 45  # of each language


def labelled(row: dict) -> list[tuple[float, bool]]:
    """The model's own probability of each recognised word, or Japanese character, and whether it is right."""

    def units(text: str) -> list[str]:
        return list(plain(text).replace(" ", "")) if language == "ja" else plain(text).split()

    language, audio = row["lang"][:2], Audio(0, recordings.load(row["path"]).astype(np.float32))
    with mock.patch.object(recogniser, "confidence", float):
        (encoded,) = recogniser.encode(MODEL, [excerpts.cut(audio, [(0, audio.end)])])
        (words,) = recogniser.decode(MODEL, [recogniser.Wanted(encoded, language)])
    heard = [(unit, word.confidence) for word in words for unit in units(word.text)]
    spans = jiwer.process_words(" ".join(units(row["text"])), " ".join(unit for unit, _ in heard)).alignments[0]
    return [(heard[n][1], span.type == "equal") for span in spans for n in range(span.hyp_start_idx, span.hyp_end_idx)]


def main(data: Path) -> None:
    parts: tuple[list, list] = ([], [])
    for language in ("ja", "es"):
        rows = [row for row in recordings.rows(data, "speech") if row["lang"].startswith(language) and row["text"]]
        for row in rows[:CLIPS]:
            parts[is_held_out(row)].extend(labelled(row))
    (x, y), (unseen, right) = (map(np.array, zip(*part, strict=True)) for part in parts)
    model = LogisticRegression(C=100).fit(recogniser.doubt(x)[:, None], y)
    weights = np.r_[model.intercept_, model.coef_[0]].round(3).tolist()
    Path(__file__).with_name("confidence.json").write_text(json.dumps(weights) + "\n")
    for name, chances in (("own", unseen), ("fitted", model.predict_proba(recogniser.doubt(unseen)[:, None])[:, 1])):
        print(f"{name}: {figures(right, chances)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
