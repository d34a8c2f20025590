import logging
from concurrent.futures import Future

import numpy as np
import pytest

from appliance.driver import batcher as batching
from appliance.driver import retry
from appliance.driver.batcher import Batcher
from appliance.errors import Crashed, Unavailable
from appliance.pipeline import Request
from appliance.timeline import Piece
from tests.capture.rack import until


class Noting:
    """Workers that note each pass, and answer with the pieces' starts."""

    def __init__(self):
        self.count, self.passes, self.held = 1, [], None
        self.error = lambda starts: None

    def slots(self):
        return self.count

    def submit(self, step, requests, live):
        self.passes.append(starts := [request.piece.start for request in requests])
        future = Future()
        if self.held is not None:
            self.held.append((future, starts))
        elif error := self.error(starts):
            future.set_exception(error)
        else:
            future.set_result(starts)
        return future

    def close(self):
        pass


@pytest.fixture
def batcher(monkeypatch):
    monkeypatch.setattr(retry, "LONGEST_PAUSE_S", 0)
    monkeypatch.setattr(batching, "LONGEST_WAIT_S", 3600)
    batcher = Batcher(Noting())
    yield batcher
    batcher.close()


def send(batcher, starts, speech=10_000, live=False):
    pieces = [Piece(start, np.zeros(16, np.float32), ((start, start + speech),)) for start in starts]
    return batcher.submit([Request(piece, ("pt",)) for piece in pieces], live, "tv")


def results(futures):
    return [future.result(60) for future in futures]


def test_live_speech_waits_for_company_but_not_for_long_and_silence_not_at_all(batcher, monkeypatch):
    assert results([send(batcher, [channel], live=True)[0] for channel in range(3)]) == [0, 1, 2]
    assert results(send(batcher, [3], speech=0, live=True)) == [3]
    monkeypatch.setattr(batching, "LONGEST_WAIT_S", 0.1)
    assert results(send(batcher, [4], live=True)) == [4]
    assert batcher.workers.passes == [[0, 1, 2], [3], [4]]


def test_live_pieces_go_before_backlog_and_a_core_gets_one_pass(batcher):
    workers = batcher.workers
    workers.held = []
    backlog = send(batcher, range(3), 45_000)
    ((first, starts),) = until(lambda: workers.held)
    send(batcher, [9], 45_000, live=True)
    workers.held = None
    first.set_result(starts)
    results(backlog)
    assert workers.passes == [[0], [9], [1], [2]]


def test_the_end_of_a_backlog_is_shared_between_the_cores(batcher):
    batcher.workers.count = 2
    results(send(batcher, range(4)))
    assert batcher.workers.passes[0] == [0, 1]


def test_an_outage_costs_no_piece_and_is_logged_once_and_shown(batcher, monkeypatch, caplog):
    monkeypatch.setattr(retry, "INPUT_DEADLINE_S", 0)
    batcher.workers.error = lambda _: Unavailable("the broker is away")
    futures = send(batcher, [1, 2])
    until(lambda: len(batcher.workers.passes) > 5)
    assert "the broker is away" in batcher.outage.problems[0]
    batcher.outage.check_outage()
    monkeypatch.setattr(retry, "OUTAGE_DEADLINE_S", 0)
    with pytest.raises(Unavailable, match="the broker is away"):
        batcher.outage.check_outage()
    batcher.workers.error = lambda _: None
    assert results(futures) == [1, 2]
    assert not batcher.outage.problems
    assert [record.levelno for record in caplog.records] == [logging.WARNING]


def test_a_piece_that_fails_alone_until_the_deadline_is_given_up_and_its_company_is_not(batcher, monkeypatch):
    batcher.workers.error = lambda starts: 666 in starts and Crashed("it died")
    monkeypatch.setattr(retry, "INPUT_DEADLINE_S", 3600)
    before, poison, after = send(batcher, [0, 666, 9000])
    until(lambda: batcher.workers.passes.count([666]) > 3)
    assert not poison.done()
    monkeypatch.setattr(retry, "INPUT_DEADLINE_S", 0)
    assert str(poison.exception(60)) == "it died"
    assert results([before, after]) == [0, 9000]
