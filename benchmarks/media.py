"""The CPU cost of decoding, shots and clips, on broadcast-like files made with the ffmpeg command.

usage: python -m benchmarks.media [SECONDS]
"""

import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from appliance.media.clips import Part, cut
from appliance.media.decoding import Recording
from examples import BULLETIN

SD = "-f lavfi -i testsrc2=720x576:25,noise=alls=6:allf=t -map 0:a -map 1:v -ar 48000 -ac 2"
FILES = {
    "mono16k.wav": "-vn -ar 16000",
    "mp2.ts": "-vn -ar 48000 -ac 2 -c:a mp2 -b:a 192k",
    "aac.ts": "-vn -ar 48000 -ac 2 -c:a aac -aac_coder fast",
    "sd-mpeg2.ts": f"{SD} -c:a mp2 -c:v mpeg2video -b:v 4M -g 12 -bf 2",
    "sd-h264.ts": f"{SD} -c:a mp2 -c:v libx264 -preset superfast -b:v 2M -g 25",
}


def cost(seconds: int, job: Callable[..., object], *args: object) -> str:
    start = time.process_time()
    job(*args)
    return f"{1000 * (time.process_time() - start) / seconds:8.2f}"


def read(path: Path, shots: bool) -> None:
    with Recording(path) as recording:
        deque(recording.read(shots), maxlen=0)


def main(seconds: int) -> None:
    print(f"CPU ms a second of media\n{'':12}   sound  +shots    clip   small")
    with tempfile.TemporaryDirectory() as folder:
        for name, options in FILES.items():
            path, clip, short = Path(folder, name), Path(folder, "clip.mp4"), min(seconds, 10)
            command = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", str(BULLETIN), *options.split()]
            subprocess.run([*command, "-t", str(seconds), str(path)], check=True)
            costs = [cost(seconds, read, path, shots) for shots in (False, True)]
            costs += [cost(short, cut, [Part(path, 0)], 0, 1000 * short, clip, size) for size in ("normal", "small")]
            print(f"{name:12}{''.join(costs)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
