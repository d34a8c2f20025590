"""What the picture adds to `process`, in processor time. See docs/benchmarks/screen.md.

usage: python -m benchmarks.screen.cost CACHE [--seconds N]

The example bulletin, with its straps and ticker, is given grain and coded as a broadcaster would. Start-up is left out.
"""

import argparse
import subprocess
from pathlib import Path
from time import process_time

from appliance import batch
from appliance.job import Job
from examples import BULLETIN

GRAIN = "noise=alls=3:allf=t"
PICTURES = {
    "sound": "-vn",
    "576i MPEG-2": f"-vf scale=720:576,{GRAIN} -c:v mpeg2video -b:v 4M -g 12 -bf 2 -flags +ildct+ilme",
    "1080i H.264": f"-vf scale=1920:1080,{GRAIN} -c:v libx264 -preset superfast -b:v 8M -g 25 -flags +ildct",
}
ROUNDS = 3


def stream(cache: Path, picture: str, seconds: int) -> Path:
    if not (path := cache / f"{picture} {seconds}.ts").exists():
        coding = f"-t {seconds} {PICTURES[picture]} -ar 48000 -ac 2 -c:a mp2 -b:a 192k"
        subprocess.run(["ffmpeg", "-v", "error", "-i", BULLETIN, *coding.split(), path], check=True)
    return path


def cost_ms(path: Path, screen: bool) -> float:
    began = process_time()
    seconds = batch.process(path, Job(screen=screen), threads=1).end / 1000
    return 1000 * (process_time() - began) / seconds


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("cache", type=Path, help="where the streams are kept")
    parser.add_argument("--seconds", type=int, default=220)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    cases = [(picture, screen) for picture in PICTURES for screen in (False, True) if picture != "sound" or screen]
    rounds = [
        [cost_ms(stream(args.cache, name, args.seconds), screen) for name, screen in cases] for _ in range(ROUNDS)
    ]
    costs = [min(column) for column in zip(*rounds, strict=True)]
    for (picture, screen), cost in zip(cases, costs, strict=True):
        print(f"{picture}{'' if screen else ', --no-screen'}: {cost:.1f} ms a second, {cost / costs[0]:.2f} times")


if __name__ == "__main__":
    main()
