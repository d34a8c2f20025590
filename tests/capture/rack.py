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
from appliance.capture.gaps import STARTING_MS
from appliance.capture.order import Assignment, Source
from appliance.capture.player import Player
from appliance.capture.recorder import Recorder
from appliance.capture.segmenter import Segmenter
from appliance.capture.tape import Status, Tape, now
from appliance.capture.timestamps import Stamped
from appliance.media.demuxer import Demuxer
from appliance.media.program import programs
from appliance.media.remuxer import remux_container
from appliance.media.timer import Timer
from appliance.media.tracks import TrackChoice
from appliance.media.transport import Arrival, ByteChunk
from appliance.media.tuner import Tuner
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
    """A folder, unless the server's `answers(request)` gives (status, headers, body)."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self.path)
        if answer := self.server.answers(self):
            status, headers, body = answer
            self.send_response(status)
            for header in [*(headers.items() if isinstance(headers, dict) else headers), ("Content-Length", len(body))]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


def private(request):
    is_ana = request.headers["Authorization"] == "Basic YW5hOnMzY3JldA=="  # ana:s3cret
    if request.path.startswith("/private") and not is_ana:
        return 401, {"WWW-Authenticate": 'Basic realm="tv"'}, b""
    return None


@contextmanager
def serving(folder, pem=None, answers=private):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder))
    server.requests, server.answers, server.handle_error = [], answers, lambda *_: None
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
    segmenter, origin = Segmenter(tape), None
    with av.open(str(path)) as container:
        chunks = map(ByteChunk, remux_container(container))
        for placed in Demuxer(programs(Tuner(chunks)), TrackChoice()).packets():
            origin = start - placed.position if origin is None and placed.is_sound else origin
            at = placed.position + (start if origin is None else origin)
            segmenter.write(Stamped(placed, at, at + placed.length))
    end = segmenter.close()
    tape.report(Status(end=end, last_byte=end))
    return end


NOON = 1_800_000_000_000


class Stopwatch(Timer):
    """Time passes only when someone sleeps. It is noon on the wall at 0."""

    def __init__(self):
        self.now = 0.0

    def wall(self):
        return NOON + self.now

    def steady(self):
        return self.now

    def sleep(self, length, unless=None):
        self.now += max(length, 0)


def on_air(timed, timer, step=lambda at: 0):
    """(ms after noon, bytes) as chunks that arrive then. `step` gives how far the wall clock has been set."""
    for at, data in timed:
        timer.now = max(timer.now, at)
        yield ByteChunk(data, Arrival(0, timer.wall() + step(at), timer.now))


def recorder(data, timer, since=NOON - STARTING_MS, address="udp://test", **source):
    """One in this process, to be fed by hand."""
    (data / "recordings/tv").mkdir(parents=True, exist_ok=True)
    return Recorder(Assignment(str(data), "tv", Source(address, **source), since), timer), Tape(data, "tv")


def record(data, timed, step=lambda at: 0, **source):
    timer = Stopwatch()
    tv, tape = recorder(data, timer, **source)
    tv.record(on_air(timed, timer, step))
    return tape


def tune_in(tv, timer, since=None):
    """One connection of a recorder to a source that ends, with no thread between them."""
    received = tv.feed.receive(since)
    tv.record(c if isinstance(c, ByteChunk) else ByteChunk(c, Arrival(0, timer.wall(), timer.now)) for c in received)


def fetched(data, address, **source):
    timer = Stopwatch()
    tv, tape = recorder(data, timer, address=address, **source)
    tune_in(tv, timer)
    return tape


def codecs(segment):
    with av.open(str(segment.path)) as container:
        return [stream.codec_context and stream.codec_context.codec.canonical_name for stream in container.streams]


def gaps_of(tape):
    """(start, end, reason), in whole seconds after noon."""
    return [(round((g.start - NOON) / 1000), round((g.end - NOON) / 1000), g.reason) for g in tape.gaps()]


def heard(tape):
    """The tape's sound from noon on."""
    player = Player(NOON)
    return np.concatenate([*(player.play(segment).samples for segment in tape.segments()), player.drain().samples])
