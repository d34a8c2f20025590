"""Faults in a whole running appliance: each is reported, contained and recovered from.

Its disk is a small tmpfs, which needs root. Its clock is stepped for it alone, and the machine's is never touched.
"""

import os
import shutil
import struct
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from appliance import hub
from appliance.capture.tape import Tape, now
from appliance.files import replacing
from tests.capture.rack import free_port, until
from tests.ops.harness import PATIENCE, newswatch, scrape, speaking, sql, words_arrive
from tests.service.live.boxes import Installation

pytestmark = pytest.mark.root

# Loaded by every process of the appliance. A hearing one is killed by any piece that holds the instant in a file.
POISON = """
import functools, os, pathlib, sys

if "appliance.queue.cores" in sys.orig_argv:
    from appliance import pipeline

    @functools.wraps(pipeline.hear)
    def hear(requests, hear=pipeline.hear):
        instant = int(pathlib.Path(__file__).with_name("poison").read_text())
        if any(request.piece.start <= instant < request.piece.end for request in requests):
            os.kill(os.getpid(), 9)
        return hear(requests)

    pipeline.hear = hear
"""


def put(path, text):
    with replacing(path) as draft:
        draft.write_text(str(text))


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("faults"), f"udp://127.0.0.1:{free_port()}"
    box, models = Installation(folder, threads=1, channels={"tv": {"source": source}}), folder / "models"
    tape, log = Tape(box.data, "tv"), folder / "log"
    shutil.copytree(hub.prepared("ge2e"), hub.location("ge2e", models))
    for name in set(hub.usual()) - {"ge2e"}:
        hub.location(name, models).symlink_to(hub.prepared(name))
    for name, text in (("clock", "\0" * 8), ("poison", 0), ("sitecustomize.py", POISON)):
        put(folder / name, text)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", folder / "clock.so", Path(__file__).with_name("stepped_clock.c")], check=True
    )
    environment = os.environ | {
        "NEWSWATCH_MODELS": str(models),
        "PYTHONPATH": str(folder),
        "LD_PRELOAD": str(folder / "clock.so"),
        "STEPPED_CLOCK": str(folder / "clock"),
    }
    box.data.mkdir()
    with ExitStack() as stack:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "none", box.data], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", box.data], check=True)
        appliance = stack.enter_context(box.start("run", env=environment, stderr=stack.enter_context(log.open("ab"))))
        stack.enter_context(speaking(source, folder))
        until(lambda: box.serves() and tape.segments(), PATIENCE)
        yield SimpleNamespace(**locals())
        assert appliance.stop() == 0


def faults(rack, reason):
    return sql(rack.box, f"SELECT start, \"end\" FROM live_fault WHERE reason = '{reason}'")


def step_clock(rack, seconds):
    with (rack.folder / "clock").open("r+b") as file:
        file.write(struct.pack("q", seconds))


def recording_goes_on(rack):
    end = rack.tape.status().end
    until(lambda: rack.tape.status().end > end, PATIENCE)


def test_a_piece_that_crashes_its_worker_every_time(rack):
    put(rack.folder / "poison", instant := now() + 5000)
    ((start, end),) = until(lambda: faults(rack, "a piece crashes its worker"), PATIENCE)
    assert start <= instant < end < start + 20_000
    assert scrape(rack.box)["channel_fault_seconds tv"] > 0
    words_arrive(rack.box)


def test_a_hearing_process_that_is_stopped(rack):
    known, stopped = sql(rack.box, "SELECT * FROM live_fault"), rack.appliance.find("appliance.queue.cores")
    stopped.suspend()
    until(lambda: not stopped.is_running())
    words_arrive(rack.box)
    assert sql(rack.box, "SELECT * FROM live_fault") == known


def test_a_corrupt_segment(rack):
    live = until(lambda: rack.appliance.find("live"))
    live.suspend()
    recording_goes_on(rack)
    recording_goes_on(rack)
    segment = rack.tape.segments()[-1]
    segment.path.write_bytes(b"not a transport stream" * 999)
    live.resume()
    assert until(lambda: faults(rack, "a segment cannot be read"), PATIENCE) == [(segment.start, segment.end)]
    assert "tv: a segment cannot be read" in rack.log.read_text()
    words_arrive(rack.box)
    assert live.is_running()


def test_a_damaged_model_file(rack):
    weights = max(hub.location("ge2e", rack.models).iterdir(), key=lambda path: path.stat().st_size)
    sound = weights.read_bytes()
    weights.write_bytes(sound[:100_000] + bytes([sound[100_000] ^ 1]) + sound[100_001:])
    rack.appliance.find("live").kill()
    reported = f"the model ge2e is damaged ({weights.name} has the wrong checksum): delete {weights.parent}"
    until(lambda: reported in rack.log.read_text(), PATIENCE)
    since = rack.tape.status().end
    status, said = newswatch("doctor", "--worker", "--config", rack.box.file, NEWSWATCH_MODELS=str(rack.models))
    assert status == 1 and reported in said
    recording_goes_on(rack)
    assert not sql(rack.box, f"SELECT 1 FROM archive_turn WHERE start > {since}")
    weights.write_bytes(sound)
    words_arrive(rack.box)
    assert sql(rack.box, f'SELECT 1 FROM archive_turn WHERE "end" > {since} AND start < {since + 4000}')


def test_a_full_disk(rack):
    turns, ballast = sql(rack.box, "SELECT start, words FROM archive_turn"), rack.box.data / "ballast"

    def stops_recording():
        with suppress(OSError), ballast.open("ab", buffering=0) as file:
            for _ in range(48 * 256):
                file.write(bytes(4096))
        return "tv: down: No space left on device" in rack.log.read_text()

    until(stops_recording, PATIENCE)
    until(lambda: stops_recording() and scrape(rack.box)["disk_free_bytes recordings"] < 1e6, PATIENCE)
    assert rack.box.serves()
    long_enough = now() + 6000  # to lose sound, whatever the buffers hold
    until(lambda: stops_recording() and now() > long_enough, PATIENCE)
    ballast.unlink()
    until(lambda: any(gap.reason == "No space left on device" for gap in rack.tape.gaps()), PATIENCE)
    words_arrive(rack.box)
    assert sql(rack.box, "PRAGMA integrity_check") == [("ok",)]
    assert set(turns) <= set(sql(rack.box, "SELECT start, words FROM archive_turn"))


def test_a_clock_step_forward_and_back(rack):
    step_clock(rack, 3600)
    (gap,) = until(lambda: [gap for gap in rack.tape.gaps() if gap.end - gap.start > 3_000_000], PATIENCE)
    assert gap.end - gap.start == pytest.approx(3_600_000, abs=PATIENCE * 1000)
    until(lambda: sql(rack.box, f"SELECT 1 FROM archive_turn WHERE start > {gap.end}"), PATIENCE)

    step_clock(rack, -3600)
    until(lambda: scrape(rack.box).get("channel_ahead_of_clock_seconds tv", 0) > 7000, PATIENCE)
    assert words_arrive(rack.box) > gap.end  # channel time does not go back, so nothing is overwritten

    step_clock(rack, 3600)
    until(lambda: scrape(rack.box).get("channel_ahead_of_clock_seconds tv", 99) < 60, PATIENCE)
    recording_goes_on(rack)
