"""Recorders as processes: killed, frozen, paused and ordered about."""

import os
import signal

import numpy as np
import psutil
import pytest

from appliance.capture.order import Order, Source
from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import END_OF_TIME, Tape, now
from appliance.errors import NewswatchError
from tests.capture.rack import FFMPEG, TONE, fetched, ffmpeg, free_port, recording, sending, sound_of, until

STEADY = Source("command:x", command=(*FFMPEG, "-re", *TONE, "-f", "mpegts", "-"))


def wait(length_ms):
    began = now()
    until(lambda: now() > began + length_ms)


def test_a_killed_recorder_loses_nothing_that_it_had_written(tmp_path):
    address = f"udp://127.0.0.1:{free_port()}"

    def freeze_with_a_draft():
        recorder.process.send_signal(signal.SIGSTOP)
        until(lambda: psutil.Process(recorder.process.pid).status() == psutil.STATUS_STOPPED)
        drafts = [draft for draft in tape.folder.glob("[0-9]*.part") if draft.stat().st_size > 60_000]
        return drafts or recorder.process.send_signal(signal.SIGCONT)

    with sending(*TONE, "-f", "mpegts", address), recording(tmp_path, Source(address)) as (tape, recorder):
        until(tape.segments)
        opened = int(until(freeze_with_a_draft)[0].stem)
        recorder.kill()
        wait(1500)
        until(lambda: recorder.tend() or (tape.segments(opened + 1)[1:] and tape.gaps(opened + 1)))
    salvaged, following = tape.segments(opened + 1)[:2]
    assert salvaged.start == opened < salvaged.end - 800
    holes = tape.holes(opened, following.end, 250)
    assert (holes[0].start, holes[-1].end) == (salvaged.end, following.start)
    assert tape.gaps(salvaged.end)[0].reason == "the recorder was not running"


def test_a_frozen_recorder_does_not_blame_the_sender(tmp_path):
    address = f"udp://127.0.0.1:{free_port()}"
    with recording(tmp_path, Source(address)) as (tape, recorder):
        with sending(*TONE, "-f", "mpegts", address):
            until(lambda: tape.status().state == "recording")
            recorder.process.send_signal(signal.SIGSTOP)
        wait(4000)  # what is sent now is as good as lost in a full buffer
        with sending(*TONE, "-f", "mpegts", address):
            wait(4000)
            thawed = now()
            recorder.process.send_signal(signal.SIGCONT)
            until(lambda: tape.status().end > thawed)
    assert (
        max(tape.gaps(tape.segments()[0].start), key=lambda gap: gap.end - gap.start).reason
        == "the recorder was held up"
    )


def test_a_source_that_goes_down_is_a_warning_in_the_journal(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", f"{os.fstat(2).st_dev}:{os.fstat(2).st_ino}")
    fetched(tmp_path, "command:x", command=("false",))
    assert capfd.readouterr().err == "tv: connecting\n<4>tv: down: the command ended with status 1\n"


def test_segments_play_as_one_stream_and_a_corrupt_one_is_named(tmp_path):
    ffmpeg(*TONE, "-t", 14, "-c:a", "aac", tmp_path / "a.ts")
    segments = fetched(tmp_path, "command:x", command=("cat", str(tmp_path / "a.ts"))).segments()[:3]
    sound = sound_of(segments)
    assert abs(len(sound) / 16 - (segments[-1].end - segments[0].start)) <= 2
    assert np.abs(sound[1600:-1600]).reshape(-1, 16).max(axis=1).min() > 0.08  # no dip at a seam
    segments[1].path.write_bytes(bytes(5000))
    with pytest.raises(NewswatchError, match=segments[1].path.name):
        sound_of(segments)
    assert len(sound_of([segments[0], segments[2]])) == pytest.approx(len(sound), abs=32)


def test_pausing_one_channel_leaves_the_others_alone(tmp_path):
    always, later = Order(STEADY, ((now(), END_OF_TIME),)), Order(STEADY, ((now() + 3_600_000, now() + 7_200_000),))
    Supervisor(tmp_path).order({"a": always, "b": always, "c": later})
    supervisor = Supervisor(tmp_path)  # as after a restart with the database down
    a, b, c = (Tape(tmp_path, name) for name in "abc")

    def recorders_of_a():
        return [child.pid for child in psutil.Process().children() if child.cmdline()[-1:] == ["a"]]

    try:
        until(lambda: supervisor.tend() or a.status().state == b.status().state == "recording")
        before = recorders_of_a()
        supervisor.order({"a": Order(STEADY, ((now() + 3_600_000, END_OF_TIME),)), "c": later})
        supervisor.tend()
        paused = now()
        assert b.status().state == "stopped"
        until(lambda: supervisor.tend() or a.status().end > paused + 1000)
        assert recorders_of_a() == before != []
        supervisor.order({"b": always})
        supervisor.tend()
    finally:
        supervisor.stop()
    assert b.gaps(paused + 500)[0].reason == "the channel was paused"
    assert not c.folder.exists()
