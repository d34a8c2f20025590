"""First use of a model, against a stand-in hub on loopback."""

import hashlib
import http.server
import os
import subprocess
import sys
import threading

import pytest

from appliance import hub
from tests.capture.rack import PATIENCE_S

WEIGHTS = bytes(range(256)) * 4000
CHECKSUM = hashlib.sha256(WEIGHTS).hexdigest()
FIRST_USE = f"""
import sys
from appliance import hub
from appliance.errors import NewswatchError
model = hub.Model("MIT", {{"weights.bin": "{CHECKSUM}"}}, repository="a/b", revision="0" * 40)
hub.manifest = lambda: {{"toy": model}}
try:
    print(hub.checksum(hub.prepared("toy") / "weights.bin"))
except NewswatchError as error:
    sys.exit(str(error))
"""


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.server.body else 404)
        for header in (("ETag", '"1"'), ("X-Repo-Commit", "0" * 40), ("Content-Length", len(self.server.body))):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.path.endswith("weights.bin"):
            self.server.downloads += 1
            self.server.started.set()
            self.server.go_on.wait(PATIENCE_S)
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.body, server.downloads, server.started, server.go_on = WEIGHTS, 0, threading.Event(), threading.Event()
        server.go_on.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def use(server, tmp_path):
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NEWSWATCH_MODELS": tmp_path}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda: subprocess.Popen([sys.executable, "-c", FIRST_USE], env=environment, **pipes)


def whole(process):
    return process.communicate()[0].strip() == CHECKSUM


def test_first_uses_at_once_download_once_and_later_ones_need_no_network(server, use):
    assert all(map(whole, [use(), use(), use()]))
    server.body = b""
    assert whole(use())
    assert server.downloads == 1


def test_a_killed_first_use_leaves_nothing_broken(server, use, tmp_path):
    server.go_on.clear()
    process = use()
    assert server.started.wait(PATIENCE_S)
    process.kill()
    process.communicate()
    assert not list(tmp_path.glob("toy*"))
    server.go_on.set()
    assert whole(use())


def test_a_wrong_download_is_refused_and_not_kept(server, use):
    server.body = WEIGHTS[::-1]
    assert "wrong checksum" in use().communicate()[1]
    server.body = WEIGHTS
    assert whole(use())


def test_a_refusal_says_how_to_work_with_no_internet(server, use):
    server.body = b""
    assert "newswatch models fetch DIR" in use().communicate()[1]


def test_every_model_is_pinned():
    for model in hub.manifest().values():
        assert model.licence
        assert "==" in model.wheel if model.wheel else len(model.revision) == 40
        assert all(len(checksum) == 64 for checksum in model.files.values())
