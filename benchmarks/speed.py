"""`transcribe` beside the tuned peer, in the cases that `score speed` leaves out. It needs the scorer's environment.

usage: NEWSWATCH=… PEER=… python -m benchmarks.speed DATA [CASE...]

As there, start-up is left out, the peer gets its clips ready cut, and each side has the best of two alternating rounds.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jiwer

from benchmarks import material
from benchmarks.material import RATE
from benchmarks.score import heard, peer, percent, plain, run


class Case(NamedTuple):
    language: str = "en"
    threads: str = "2"
    every: int = 4  # clip
    folder: bool = False  # of clips of about five seconds, in place of one recording
    kernels: str = ""


CASES = {
    "one thread": Case(threads="1", every=6),
    "Portuguese": Case("pt", every=1),
    "5-second clips": Case(every=1, folder=True),
    "vnni": Case(kernels="vnni"),
    "avx-vnni": Case(kernels="avx-vnni"),
    "avx2": Case(kernels="avx2"),
}


def row(case, data, tmp):
    rows = [row for row in material.rows(data, "speech") if row["lang"].startswith(case.language) and row["text"]]
    said = [
        (clip, row["text"])
        for clip, row in zip(material.reading(data, case.language)[0], rows, strict=True)
        if not case.folder or abs(len(clip) / RATE - 5) < 1.5
    ][:: case.every]
    clips, text = [clip for clip, _ in said], plain(" ".join(text for _, text in said))
    groups = [[clip] for clip in clips] if case.folder else [clips]
    files = [material.save(tmp / f"{n}.wav", group) for n, group in enumerate(groups)]
    brief = material.save(tmp / "brief.wav", [clips[0][:RATE]])

    def ours(inputs):
        with mock.patch.dict(os.environ, NEWSWATCH_KERNELS=case.kernels):
            start = time.perf_counter()
            results = run("transcribe", inputs, "--language", case.language, "--threads", case.threads)
        return time.perf_counter() - start, " ".join(map(heard, results))

    longest = 0 if case.folder else 20
    rounds = [(peer("tuned", clips, tmp, longest, case.threads), ours(files), ours([brief])) for _ in range(2)]
    (theirs, their_text), (whole, our_text), (start, _) = map(min, zip(*rounds, strict=True))
    seconds, spent = sum(map(len, clips)) / RATE, whole - start
    errors = (f"{percent(jiwer.wer(text, found)):.2f} %" for found in (our_text, their_text))
    return f"{seconds / 60:.0f}", f"{seconds / spent:.1f}", f"{seconds / theirs:.1f}", f"{theirs / spent:.2f}", *errors


if __name__ == "__main__":
    print(
        "| Case | Minutes | Times real time | The peer's | Lead | Word errors | The peer's |",
        "|---" * 7 + "|",
        sep="\n",
    )
    for name in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            print("|", " | ".join([name, *row(CASES[name], Path(sys.argv[1]), Path(scratch))]), "|", flush=True)
