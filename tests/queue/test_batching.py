import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from appliance.errors import Unavailable
from appliance.pipeline import Request
from appliance.queue import batching
from appliance.queue.batching import Batcher
from appliance.timeline import Piece
from tests.capture.rack import until


def request(start, speech=10_000):
    return Request(Piece(start, np.zeros(16, np.float32), ((start, start + speech),)), ("pt",), None)


class StoryEditor:
    """Workers that note each pass, and answer with the pieces' starts."""

    def __init__(self, slots=1):
        self.count, self.passes, self.failures = slots, [], []
        self.open = threading.Event()
        self.open.set()

    def slots(self):
        return self.count

    def submit(self, step, requests, live):
        return ThreadPoolExecutor(1).submit(self.hear, requests)

    def hear(self, requests):
        self.passes.append([request.piece.start for request in requests])
        self.open.wait()
        if self.failures:
            raise self.failures.pop()
        return [request.piece.start for request in requests]

    def close(self):
        pass


@pytest.fixture
def batcher():
    batcher = Batcher(StoryEditor())
    yield batcher
    batcher.close()


def test_a_batch_goes_when_it_is_full(batcher, monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_WAIT_S", 3600)
    futures = [batcher.submit([request(channel)], live=True)[0] for channel in range(3)]
    assert [future.result(30) for future in futures] == [0, 1, 2]
    assert batcher.workers.passes == [[0, 1, 2]]


def test_silence_does_not_wait_for_company(batcher, monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_WAIT_S", 3600)
    assert batcher.submit([request(7, speech=0)], live=True)[0].result(30) == 7


def test_a_batch_goes_when_it_is_two_seconds_old(batcher):
    began = time.monotonic()
    assert batcher.submit([request(7)], live=True)[0].result(30) == 7
    assert time.monotonic() - began >= 2


def test_live_pieces_go_before_backlog_and_a_core_gets_one_pass(batcher):
    desk = batcher.workers
    desk.open.clear()
    backlog = batcher.submit([request(n, 45_000) for n in range(3)], live=False)
    until(lambda: desk.passes)
    batcher.submit([request(9, 45_000)], live=True)
    time.sleep(0.5)
    assert desk.passes == [[0]]
    desk.open.set()
    backlog[-1].result(30)
    assert desk.passes == [[0], [9], [1], [2]]


def test_an_outage_is_never_held_against_a_piece(batcher, monkeypatch):
    monkeypatch.setattr(batching, "RETRY_S", 0)
    batcher.workers.failures = [Unavailable("the broker is away")] * 10
    assert batcher.submit([request(1)], live=False)[0].result(30) == 1
