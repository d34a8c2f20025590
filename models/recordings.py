"""The labelled recordings of a data folder, as training scripts and benchmarks both read them."""

import csv
import re
import unicodedata

import av
import numpy as np

RATE = 16000
STEP = RATE // 100  # samples in 10 ms
SPELLINGS = (
    (r"\bmr\b", "mister"),
    (r"\bmrs\b", "missus"),
    (r"\b(col|hon|fav|lab|neighb|hum|harb|behavi|parl|vap|splend|endeav|od|rum|vig|arm)our", r"\1or"),
    (r"(?<=\w{3})iz(e[sd]?|ing|ations?)\b", r"is\1"),
    (r"\b(cent|theat|met)re", r"\1er"),
    (r"\bgrey", "gray"),
)


def rows(data, kind):
    with (data / "audio/manifest.tsv").open(encoding="utf-8") as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row | {"path": data / "audio" / row["path"]} for row in table if row["kind"] == kind]


def load(path):
    """A recording as 16 kHz mono, without silence at its ends, at -26 dB."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as media:
        x = np.concatenate([f.to_ndarray()[0] for frame in media.decode(audio=0) for f in resampler.resample(frame)])
    level = np.sqrt((x[: len(x) // STEP * STEP].reshape(-1, STEP) ** 2).mean(1))
    loud = np.flatnonzero(level > level.max() / 30)
    x = x[max(loud[0] - 8, 0) * STEP : min(loud[-1] + 12, len(level)) * STEP]
    return x * 0.05 / np.sqrt((x**2).mean())


def bed(sounds, length, rng):
    """An excerpt of one of the sounds, looped if it is too short."""
    sound = rng.choice(sounds)
    return np.resize(np.roll(sound, -rng.randrange(len(sound))), length)


def plain(text):
    """Text without case, punctuation, or the commonest differences of English spelling."""
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", text).lower())
    text = " ".join(re.sub(r"[^\w\s]", " ", text).split())
    for pattern, spelling in SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text
