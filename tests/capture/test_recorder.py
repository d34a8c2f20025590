import signal
import socket
import time

import numpy as np
import pytest

from appliance.capture.order import Order, Source
from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import END_OF_TIME, Tape, now
from appliance.errors import NewswatchError
from tests.capture.rack import FFMPEG, TONE, ffmpeg, free_port, recording, sending, sound_of, until

STEADY = Source("command:x", command=(*FFMPEG, "-re", *TONE, "-f", "mpegts", "-"))


def test_a_source_that_stays_connected_and_sends_nothing(tmp_path):
    ffmpeg(*TONE, "-t", 6, tmp_path / "a.ts")
    reply = b"HTTP/1.0 200 OK\r\n\r\n" + (tmp_path / "a.ts").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        with recording(tmp_path, Source(f"http://127.0.0.1:{server.getsockname()[1]}/")) as (tape, _):
            with server.accept()[0] as first:
                first.sendall(reply)
                stalled = time.monotonic()
                second = server.accept()[0]
            assert time.monotonic() - stalled < 20
            with second:
                second.sendall(reply)
            gap = until(lambda: [gap for gap in tape.gaps() if gap.end - gap.start > 5000])[0]
    assert gap.reason == "the source sends nothing"
    assert sum(segment.end - segment.start for segment in tape.segments(0, gap.start)) > 5500


def test_a_killed_recorder_loses_nothing_that_it_had_written(tmp_path):
    address = f"udp://127.0.0.1:{free_port()}"
    with sending(*TONE, "-f", "mpegts", address), recording(tmp_path, Source(address)) as (tape, recorder):
        whole = until(tape.segments)[-1].end
        until(lambda: any(draft.stat().st_size > 60_000 for draft in tape.folder.glob(f"{whole}.part")))
        recorder.process.send_signal(signal.SIGKILL)
        time.sleep(1.5)
        until(lambda: recorder.tend() or tape.gaps(whole))
    (gap,) = tape.gaps(whole)
    assert gap.reason == "the recorder was not running"
    assert gap.start > whole + 800
    assert [(hole.start, hole.end) for hole in tape.holes(whole, gap.end + 1, 250)] == [(gap.start, gap.end)]


def test_segments_play_as_one_stream_and_a_corrupt_one_is_named(tmp_path):
    ffmpeg(*TONE, "-t", 14, "-c:a", "aac", tmp_path / "a.ts")
    with recording(tmp_path, Source("x", command=("sh", "-c", f"cat {tmp_path}/a.ts; sleep 2"))) as (tape, _):
        until(lambda: len(tape.segments()) >= 3)
    segments = tape.segments()[:3]
    sound = sound_of(segments)
    assert abs(len(sound) / 16 - (segments[-1].end - segments[0].start)) <= 2
    assert np.abs(sound[1600:-1600]).reshape(-1, 16).max(axis=1).min() > 0.08  # no dip at a seam
    segments[1].path.write_bytes(bytes(5000))
    with pytest.raises(NewswatchError, match=segments[1].path.name):
        sound_of(segments)
    assert len(sound_of([segments[0], segments[2]])) == pytest.approx(len(sound), abs=32)


def test_a_change_to_one_channel_leaves_the_others_alone(tmp_path):
    always, later = Order(STEADY, ((now(), END_OF_TIME),)), Order(STEADY, ((now() + 3_600_000, now() + 7_200_000),))
    Supervisor(tmp_path).order({"a": always, "b": always, "c": later})
    supervisor = Supervisor(tmp_path)  # as after a restart with the database down
    a, b, c = (Tape(tmp_path, name) for name in "abc")
    try:
        until(lambda: supervisor.tend() or a.status().state == b.status().state == "recording")
        supervisor.order({"a": Order(STEADY, ((now() + 3_600_000, END_OF_TIME),)), "c": later})
        supervisor.tend()
        changed = now()
        assert b.status().state == "stopped"
        until(lambda: supervisor.tend() or a.status().end > changed)
    finally:
        supervisor.stop()
    assert not a.holes(a.segments()[0].start, a.status().end, 50)
    assert not c.folder.exists()
