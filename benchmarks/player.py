"""How soon an unplayed 1080i story shows its first picture, and how pages answer while 50 people open one alert.

python -m benchmarks.player

It needs `chromium`. The site is `newswatch serve`, in a process of its own.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median, quantiles

import requests
from playwright.sync_api import sync_playwright

from appliance import config
from appliance.capture.tape import Tape
from appliance.ops import upgrade
from appliance.service import clock
from benchmarks.features import making

PEOPLE = 50
SLICE_EDGES = [0, 640, *range(1920, 14_000, 1920)]  # what a player fetches as it starts
STORIES, STORY_MS = 7, 16_400  # one to warm up, five to time, and the alert's; none starts on a key frame
SEGMENT_MS, WORD_MS = 4000, 400
OTHER_PAGES = ["/", "/archive/", "/search/?q=sismo"]
PATIENCE_S = 600
NOTE_FIRST_PICTURE = """addEventListener("DOMContentLoaded", () => {
    player.requestVideoFrameCallback((now) => (window.shown = now));
})"""


def record(data: Path, start: int) -> None:
    segments = STORIES * STORY_MS // SEGMENT_MS + 2
    source = making.stream(data / "hd.ts", segments * SEGMENT_MS // 1000, "hd", data)
    cutting = f"-c copy -f segment -segment_time {SEGMENT_MS / 1000} -segment_time_delta 0.2".split()
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *cutting, data / "%d.ts"], check=True)
    for number in range(segments):
        Tape(data, "hd").add(data / f"{number}.ts", start + number * SEGMENT_MS, start + (number + 1) * SEGMENT_MS)


def fetch(url: str, **headers: str) -> float:
    began = time.perf_counter()
    requests.get(url, headers=headers, timeout=PATIENCE_S).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def first_pictures(alerts: list[str]) -> list[float]:
    """From following each link until the browser presents a frame."""
    waits = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.add_init_script(NOTE_FIRST_PICTURE)
        for url in alerts:
            page.goto(url)
            waits.append(page.wait_for_function("() => window.shown").json_value())
            page.wait_for_function("() => player.buffered.end(0) > 12")  # so that the encoders are idle again
        browser.close()
    return waits


def open_alert(address: str, story, key: str) -> float:
    """What a browser fetches. Gives the time until the page and the first slice are there."""
    wait = fetch(address + story.get_absolute_url() + key)
    for since, until in pairwise(SLICE_EDGES):
        name = "copy" if since > 5000 else "normal"
        took = fetch(f"{address}/slices/hd/{story.start + since}-{story.start + until}/{name}.mp4{key}")
        if not since:
            wait += took
            fetch(f"{address}/clips/hd/{story.start}-{story.end}/captions.vtt{key}")
    return wait


def measure(address: str, start: int) -> None:
    from appliance.service.accounts import links
    from appliance.service.accounts.models import Token
    from tests.service import builders

    text = " ".join(["Um", "sismo", *["abalou"] * (STORY_MS // WORD_MS - 2)])
    *unplayed, alerted = builders.air(builders.bulletin(*[text] * STORIES, start=start + 1300), "hd", alert=False)
    people = [builders.profile(text="sismo").user for _ in range(PEOPLE)]
    bearer = f"Bearer {Token.issue(people[0])}"

    def key(user, story) -> str:
        return f"?key={links.story_key(user, 'hd', story.start)}"

    for path in (*OTHER_PAGES, "/search/?q=sismo&mode=meaning"):  # the last waits until the site has loaded its model
        fetch(address + path, Authorization=bearer)
    cold, *waits = first_pictures([address + one.get_absolute_url() + key(people[0], one) for one in unplayed])
    print(f"first picture: median {median(waits):.0f} ms, slowest {max(waits):.0f} ms; after a start, {cold:.0f} ms")

    keys, paths, pages = [key(user, alerted) for user in people], cycle(OTHER_PAGES), []
    with ThreadPoolExecutor(PEOPLE) as pool:
        opening = [pool.submit(open_alert, address, alerted, one) for one in keys]
        while len(pages) < 2 or not all(one.done() for one in opening):
            pages.append(fetch(address + next(paths), Authorization=bearer))
            time.sleep(0.05)
    print(f"{PEOPLE} people at once: the last has the first slice after {max(one.result() for one in opening):.0f} ms")
    print(
        f"{len(pages)} other pages meanwhile: median {median(pages):.0f} ms, "
        f"95th percentile {quantiles(pages, n=20, method='inclusive')[-1]:.0f} ms, slowest {max(pages):.0f} ms"
    )


def main(data: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        (file := data / "newswatch.yaml").write_text(f'data: .\nweb: {{listen: "127.0.0.1:{probe.getsockname()[1]}"}}')
    upgrade.start(settings := config.load(file))
    record(data, start := clock.now() - clock.HOUR)
    with subprocess.Popen([sys.executable, "-m", "appliance", "serve", "--config", file]) as site:
        try:
            while site.poll() is None:
                with suppress(requests.ConnectionError):
                    fetch(f"{settings.web.address}/healthz")
                    break
                time.sleep(0.2)
            measure(settings.web.address, start)
        finally:
            site.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
