"""Real child processes, and what becomes of a task when one fails."""

import psutil
import pytest

from appliance import pipeline
from appliance.errors import Crashed, Unavailable
from appliance.queue import cores
from tests.capture.rack import PATIENCE_S, until
from tests.queue import fragile


@pytest.fixture
def pool(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", fragile.search_path(tmp_path))
    pool = cores.Cores(1)
    yield pool
    pool.close()


def send(pool, start, live=True):
    return pool.submit(pipeline.hear, fragile.batch(start), live=live)


def child(pool):
    return psutil.Process(pool._cores[0]._process.pid)


def test_live_tasks_go_first_and_a_cancelled_one_never(pool, tmp_path):
    send(pool, fragile.WAITS)
    until(lambda: fragile.heard(tmp_path))
    futures = [send(pool, start, live) for start, live in ((1, False), (2, False), (3, False), (4, True))]
    assert futures[1].cancel()
    (tmp_path / "go").touch()
    assert futures[2].result(PATIENCE_S) == []
    assert fragile.heard(tmp_path) == [fragile.WAITS, 4, 1, 3]


def test_a_death_an_error_and_a_hang_are_the_inputs_and_the_next_task_runs(pool, monkeypatch):
    for start, cause in ((fragile.DIES, "died with status -9"), (fragile.RAISES, "no such model")):
        with pytest.raises(Crashed, match=cause):
            send(pool, start).result(PATIENCE_S)
    with monkeypatch.context() as patch, pytest.raises(Crashed, match="took more than"):
        patch.setattr(cores, "LONGEST_TASK_S", 0.3)
        send(pool, fragile.HANGS).result(PATIENCE_S)
    assert send(pool, 1).result(PATIENCE_S) == []


def test_a_stopped_process_is_replaced_idle_or_busy_and_no_input_is_blamed(pool, tmp_path):
    send(pool, 1).result(PATIENCE_S)
    idle = child(pool)
    idle.suspend()
    until(lambda: pool._cores[0]._process.pid != idle.pid)
    future = send(pool, fragile.HANGS)
    until(lambda: fragile.HANGS in fragile.heard(tmp_path))
    child(pool).suspend()
    assert isinstance(future.exception(PATIENCE_S), Unavailable)
    assert send(pool, 2).result(PATIENCE_S) == []


def test_a_process_that_is_frozen_in_some_other_way_is_replaced_when_it_takes_no_task(pool, monkeypatch):
    monkeypatch.setattr(cores, "is_stopped", lambda _: False)
    send(pool, 1).result(PATIENCE_S)
    pool._cores[0]._receipt_s = 0.5
    child(pool).suspend()
    with pytest.raises(Unavailable, match="did not take its task"):
        send(pool, 2).result(PATIENCE_S)
    assert send(pool, 3).result(PATIENCE_S) == []


def test_closing_fails_every_task(pool, tmp_path):
    futures = [send(pool, fragile.HANGS), send(pool, 1)]
    until(lambda: fragile.heard(tmp_path))
    pool.close()
    assert [type(future.exception(PATIENCE_S)) for future in [*futures, send(pool, 2)]] == [Unavailable] * 3
