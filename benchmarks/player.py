"""How soon an unplayed 1080i story has its first slice, and how pages answer while 50 people open another.

python -m benchmarks.player
"""

import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import requests

from appliance.capture.tape import Tape
from appliance.config import Settings
from appliance.ops import upgrade
from appliance.service import clock
from benchmarks.features import making

PEOPLE, SLICES = 50, 7  # a player fetches that many as it starts
SLICE_MS, SEGMENT_MS, SEGMENTS = 1920, 4000, 10


def record(data: Path, start: int) -> None:
    source = making.stream(data / "hd.ts", SEGMENTS * SEGMENT_MS // 1000, "hd", data)
    cutting = f"-c copy -f segment -segment_time {SEGMENT_MS / 1000} -segment_time_delta 0.2".split()
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *cutting, data / "%d.ts"], check=True)
    for number in range(SEGMENTS):
        Tape(data, "hd").add(data / f"{number}.ts", start + number * SEGMENT_MS, start + (number + 1) * SEGMENT_MS)


def main(data: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        web = {"listen": f"127.0.0.1:{probe.getsockname()[1]}"}
    upgrade.start(settings := Settings.model_validate({"data": data, "web": web}))
    from appliance.service.accounts.models import Token, User
    from appliance.service.publishing import storage
    from appliance.service.server import Server

    record(data, start := clock.now() - clock.HOUR)
    storage.channel("hd")
    headers = {"Authorization": f"Bearer {Token.issue(User.objects.add('reader@example.org', 'subscriber'))}"}
    threading.Thread(target=Server().answer, daemon=True).start()

    def fetch(address: str) -> float:
        began = time.perf_counter()
        requests.get(settings.web.address + address, headers=headers, timeout=600).raise_for_status()
        return 1000 * (time.perf_counter() - began)

    def play(origin: int, slices: int) -> float:
        """The time until the page and the first slice are there."""
        page = fetch(f"/watch/hd/{origin}/")
        starts = range(origin, origin + slices * SLICE_MS, SLICE_MS)
        waits = [fetch(f"/slices/hd/{at}-{at + SLICE_MS}/normal.mp4") for at in starts]
        return page + waits[0]

    play(start, 1)  # imports and templates
    fetch("/archive/")
    processor = time.process_time()
    firsts = [play(start + offset, 1) for offset in (8500, 13_900, 22_200)]
    processor = 1000 * (time.process_time() - processor) / len(firsts)
    print(f"page and first slice: median {median(firsts):.0f} ms, {processor:.0f} ms of processor time")
    with ThreadPoolExecutor(PEOPLE) as people:
        playing = [people.submit(play, start + 24_000, SLICES) for _ in range(PEOPLE)]
        pages = []
        while not all(one.done() for one in playing):
            pages.append(fetch("/archive/"))
            time.sleep(0.1)
    print(f"{PEOPLE} people at once: the last has the first slice after {max(one.result() for one in playing):.0f} ms")
    print(f"another page meanwhile: median {median(pages):.0f} ms, slowest {max(pages):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
