"""Real senders and recorders on loopback."""

import http.server
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import product

import av
import msgspec
import numpy as np

from appliance.capture import children
from appliance.capture.encoder import fit
from appliance.capture.order import Assignment
from appliance.capture.player import Player
from appliance.capture.segmenter import Segmenter
from appliance.capture.tape import Status, Tape, now
from appliance.capture.timestamps import Stamped
from appliance.timeline import RATE

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
TONE = ["-f", "lavfi", "-i", "sine=440:r=48000"]
PICTURE = ["-f", "lavfi", "-i", "testsrc=s=64x48:r=25"]
PATIENCE_S = 300  # only a failing test waits this long
PORTS = range(20_000, 32_000, 2)  # below those that the kernel gives to any socket that asks
_claims = []


def free_port():
    """A port for TCP or UDP, and the next one for RTP, that no other test is given while this process lasts."""
    for port in PORTS:
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0newswatch-test-port-{port}")
            for kind, number in product((socket.SOCK_STREAM, socket.SOCK_DGRAM), (port, port + 1)):
                with socket.socket(type=kind) as probe:
                    probe.bind(("127.0.0.1", number))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError("no port is free")


def until(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def ffmpeg(*arguments):
    subprocess.run([*FFMPEG, *map(str, arguments)], check=True)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def sending(*arguments):
    return running(*FFMPEG, "-re", *arguments)


@contextmanager
def recording(data, source):
    assignment = Assignment(str(data), "tv", source, now())
    child = children.Child("recorder", ["-m", "appliance.capture.recorder"], msgspec.json.encode(assignment) + b"\n")
    child.tend()
    try:
        yield Tape(data, "tv"), child
    finally:
        children.stop([child], within_s=20)


def sound_of(segments):
    player = Player(segments[0].start)
    return np.concatenate([*(player.play(segment).samples for segment in segments), player.drain().samples])


def pitch(samples):
    return round(np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples))


def certificate(folder, name="site"):
    """Self-signed, for 127.0.0.1: the file holds the key too."""
    pem = folder / f"{name}.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-subj", f"/CN={name}", "-keyout", pem, "-out", pem], check=True, stderr=subprocess.DEVNULL
    )
    return pem


class Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path.startswith("/private") and self.headers["Authorization"] != "Basic YW5hOnMzY3JldA==":  # ana:s3cret
            self.answer(401, "WWW-Authenticate", 'Basic realm="tv"')
        elif self.path.startswith("/moved/"):
            self.answer(302, "Location", "/private/list.m3u8")
        else:
            super().do_GET()

    def answer(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, pem=None):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder))
    server.requests, server.handle_error = [], lambda *_: None
    if pem:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def lay(tape, path, start):
    """Puts a file on a tape as if it had been recorded from `start` on. Gives its end."""
    tape.folder.mkdir(parents=True, exist_ok=True)
    with av.open(str(path)) as container:
        kept = [*container.streams.audio[:1], *container.streams.video[:1]]
        streams, packets = fit(kept, ((kept.index(p.stream), p) for p in container.demux(kept) if p.size))
        segmenter, origin = Segmenter(tape, streams), None
        for place, packet in packets:
            at, length = (float(1000 * ticks * packet.time_base) for ticks in (packet.dts, packet.duration or 0))
            origin = start - at if origin is None and place == 0 else origin
            at += start if origin is None else origin
            segmenter.write(Stamped(place, packet, at, at + length))
        end = segmenter.close()
    tape.report(Status(end=end, last_byte=end))
    return end
