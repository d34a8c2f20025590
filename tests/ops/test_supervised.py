"""`run` watches its parts as systemd would."""

import psutil
import pytest

from appliance.commands import supervised
from appliance.daemon import watchdog
from tests.capture.rack import until
from tests.service.live.boxes import Installation


@pytest.fixture
def serve(tmp_path):
    box = Installation(tmp_path)
    part = supervised.SupervisedCommand("serve", box.file, tmp_path)
    part.tend()
    yield box, part
    part.kill()


def tend(part, seconds):
    for _ in range(round(seconds / supervised.TEND_S)):
        part.tend()


@pytest.mark.parametrize("seen_as_stopped", [True, False], ids=["stopped", "frozen some other way"])
def test_a_part_that_stands_still_is_started_again(serve, tmp_path, monkeypatch, seen_as_stopped):
    box, part = serve
    until((tmp_path / "serve").exists)
    first = psutil.Process(part.process.pid)
    first.suspend()
    until(lambda: watchdog.is_stopped(part.process))
    if not seen_as_stopped:
        monkeypatch.setattr(watchdog, "is_stopped", lambda _: False)
    tend(part, supervised.LONGEST_STOP_S - 1)
    assert first.is_running()
    tend(part, 2 if seen_as_stopped else watchdog.PATIENCE_S)
    assert not first.is_running()
    until(lambda: part.tend() or box.serves())


def test_a_start_may_take_any_time_unless_it_is_stopped(serve, monkeypatch):
    _, part = serve
    first = psutil.Process(part.process.pid)
    first.suspend()
    until(lambda: watchdog.is_stopped(part.process))
    with monkeypatch.context() as patch:
        patch.setattr(watchdog, "is_stopped", lambda _: False)
        tend(part, 10 * watchdog.PATIENCE_S)
    assert first.is_running()
    tend(part, supervised.LONGEST_STOP_S + 1)
    assert not first.is_running()
