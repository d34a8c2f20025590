"""Peak memory of `newswatch process` on recordings of different lengths, made of the data's speech over and over.

usage: python -m benchmarks.memory DATA MINUTES...
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from benchmarks import material


def main(data: Path, lengths: list[float]) -> None:
    rows = itertools.cycle(row for row in material.rows(data, "speech") if row["lang"] == "en")
    for minutes in lengths:
        with tempfile.TemporaryDirectory() as folder:
            with soundfile.SoundFile(path := f"{folder}/long.wav", "w", material.RATE, 1) as file:
                while file.tell() < minutes * 60 * material.RATE:
                    file.write(material.load(next(rows)["path"]).clip(-1, 1))
                    file.write(material.pause(0.25))
            start = time.perf_counter()
            job = subprocess.Popen(
                [sys.executable, "-m", "appliance", "process", path, "--out", folder, "--language", "en"]
            )
            _, status, usage = os.wait4(job.pid, 0)
            assert status == 0
            rate = minutes * 60 / (time.perf_counter() - start)
            print(
                f"{minutes:g} minutes: {usage.ru_maxrss * 1024 / 1e9:.2f} GB at most, {rate:.1f} times real time",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(float, sys.argv[2:])))
