"""`transcribe` in Japanese beside faster-whisper on the same weights. It needs the scorer's environment.

usage: NEWSWATCH=… PEER=… python -m benchmarks.whisper DATA
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jiwer

from benchmarks import material
from benchmarks.material import RATE
from benchmarks.score import HERE, THREADS, heard, percent, plain, run


def ours(path):
    start = time.perf_counter()
    (result,) = run("transcribe", [path], "--language", "ja", "--threads", THREADS)
    return time.perf_counter() - start, heard(result)


def theirs(path, beam):
    model = Path(os.environ["PEER"]) / "whisper-small"
    command = [sys.executable, HERE / "peer/whisper.py", model, THREADS, "ja", str(beam), path]
    reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return reply["seconds"], plain(reply["text"])


def main(data, tmp):
    clips, text = material.reading(data, "ja")
    whole = material.save(tmp / "whole.wav", clips)
    start_up, _ = ours(material.save(tmp / "brief.wav", [clips[0][:RATE]]))
    spent, said = ours(whole)
    results = {"Newswatch": (spent - start_up, said), "greedy": theirs(whole, 1), "beam of 5": theirs(whole, 5)}
    seconds = sum(map(len, clips)) / RATE
    for name, (spent, said) in results.items():
        errors = jiwer.cer(plain(text).replace(" ", ""), said.replace(" ", ""))
        print(f"{name}: {seconds / spent:.1f} times real time, {percent(errors)} % character errors")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
