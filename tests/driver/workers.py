"""Workers for tests of whatever is built on the driver, and a programme to give them."""

import zlib
from contextlib import closing
from unittest.mock import Mock

import pytest

import examples
from appliance import hub, pipeline, wire
from appliance.audio.repeats import FingerprintIndex
from appliance.driver import Checkpoint, Driver, retry
from appliance.driver import batcher as batching
from appliance.driver.batcher import Batcher
from appliance.driver.threads import Threads
from appliance.job import Job
from appliance.screen import networks
from appliance.timeline import join
from tests.capture.rack import ffmpeg

JOB = Job(jingles=examples.JINGLES)


class Remembering(Threads):
    """Hears with the real models, but each piece only once for all the tests. `fails` may raise for a piece."""

    known = {}
    problems = []

    def __init__(self):
        super().__init__(1)
        self.fails = lambda piece: None

    def boxes(self):
        return 1

    def submit(self, step, *arguments, live):
        return super().submit(self._hear if step is pipeline.hear else step, *arguments, live=live)

    def _hear(self, requests):
        for request in requests:
            self.fails(request.piece)
        keys = [(r.piece.start, r.piece.speech, zlib.crc32(r.piece.samples), r.languages) for r in requests]
        if new := {key: request for key, request in zip(keys, requests, strict=True) if key not in self.known}:
            self.known.update(zip(new, pipeline.hear(list(new.values())), strict=True))
        return [self.known[key] for key in keys]


def failing_at(instant, error):
    def fails(piece):
        if piece.start <= instant < piece.end:
            raise error

    return fails


def driven(reader, batcher, fates=(), start=0):
    """Each output is kept, kept before a restart, or lost in one, as `fates` says."""
    parts, checkpoint, fates = [], wire.pack(Checkpoint.at(start)), iter(fates)
    with FingerprintIndex() as week:
        while True:
            with closing(Driver("tv", reader, batcher, JOB, wire.unpack(checkpoint, Checkpoint), week)) as driver:
                fate = "kept"
                while fate == "kept":
                    driver.feed(10**6)
                    driver.wait()
                    if (output := driver.collect()) and (fate := next(fates, "kept")) != "lost":
                        assert not output.faults
                        parts.append(output.part)
                        checkpoint = wire.pack(output.checkpoint)
                        if output.final:
                            return join(parts)


@pytest.fixture
def batcher(monkeypatch):
    """Nothing waits for company, and a failed input is given up at its second failure."""
    monkeypatch.setattr(batching, "LONGEST_WAIT_S", 0)
    monkeypatch.setattr(retry, "INPUT_DEADLINE_S", 1e-9)
    monkeypatch.setattr(retry, "LONGEST_PAUSE_S", 0)
    batcher = Batcher(Remembering())
    yield batcher
    batcher.close()


@pytest.fixture
def no_screen_model(monkeypatch, tmp_path):
    """It is not here, and cannot be downloaded. This counts the tries."""
    location, download = hub.location, Mock(side_effect=OSError("no network"))
    monkeypatch.setattr(hub, "location", lambda name, root=None: location(name, tmp_path if name == "ppocr" else root))
    monkeypatch.setattr(hub, "_from_wheel", download)
    monkeypatch.setattr(networks, "_model", networks._Model())
    return download


@pytest.fixture(scope="session")
def programme(tmp_path_factory):
    """The example's first 72 s, with its jingles and shots, and then 19 s of its first story again. It is AAC."""
    path = tmp_path_factory.mktemp("programme") / "programme.ts"
    inputs = ["-t", 72, "-i", examples.BULLETIN, "-ss", 29, "-t", 19, "-i", examples.BULLETIN]
    joined = "[0:v][0:a][1:v][1:a]concat=v=1:a=1[v][a];[v]scale=160:90[small]"
    coding = ["-c:v", "mpeg2video", "-g", 25, "-q:v", 4, "-c:a", "aac", "-b:a", "64k"]
    ffmpeg(*inputs, "-filter_complex", joined, "-map", "[small]", "-map", "[a]", *coding, path)
    return path
