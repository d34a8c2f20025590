"""A short tape for the player's, compliance and clips tests, and what its media holds."""

import io
import shutil
import threading
from contextlib import contextmanager

import av
import numpy as np
from playwright.sync_api import expect, sync_playwright

from appliance.capture.tape import Tape
from appliance.service.publishing import storage
from appliance.service.server import Server
from appliance.service.setup import host
from tests.media import broadcast
from tests.service import servers
from tests.service.builders import T0, client


def tape(*seconds, picture="mpeg2video"):
    """Segments of 4 s that start at these seconds after T0. Each second has its own pitch."""
    draft = host().data / "draft.ts"
    for second in seconds:
        draft.write_bytes(broadcast.whole(broadcast.air(second, second + 4, picture=picture)))
        Tape(host().data, "rtp1").add(draft, T0 + 1000 * second, T0 + 1000 * second + 4000)
    return storage.channel("rtp1")


def withdraw(story):
    client("editor").post(f"/editing{story.get_absolute_url()}", {"action": "mark", "mark": "withdrawal"})


def body(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content) if response.streaming else response.content


def heard(data):
    """Which second of the broadcast each second is. None is silence."""
    with av.open(io.BytesIO(data)) as file:
        resampler = av.AudioResampler("flt", "mono", 16_000)
        frames = [done for frame in file.decode(audio=0) for done in resampler.resample(frame)]
    return broadcast.seconds_in(np.concatenate([frame.to_ndarray()[0] for frame in frames]))


def pictures(data):
    with av.open(io.BytesIO(data)) as file:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in file.decode(video=0)]


def is_slate(picture):
    """The broadcast is grey, and a slate blue."""
    return picture[-2, -2, 2] - picture[-2, -2, 0] > 20


@contextmanager
def serving(site, **web):
    address = site(web={"listen": f"127.0.0.1:{servers.free_port()}", "language": "en", **web}).web.address
    server = Server()
    thread = threading.Thread(target=server.answer)
    thread.start()
    try:
        yield address
    finally:
        server.heartbeats.stopping.set()
        thread.join()


@contextmanager
def page_of(signed_in, address):
    """Chromium with the session of a test client."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(base_url=address, viewport={"width": 1280, "height": 900})
        context.add_cookies([{"name": "sessionid", "value": signed_in.cookies["sessionid"].value, "url": address}])
        context.set_default_timeout(servers.PATIENCE_S * 1000)
        expect.set_options(timeout=servers.PATIENCE_S * 1000)
        yield context.new_page()
        browser.close()
