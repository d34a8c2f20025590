"""What Celery is trusted with, on a real worker and a real Redis over TLS."""

import json
import os
import subprocess
import sys
from concurrent.futures import wait
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from appliance import pipeline
from appliance.errors import Crashed, Unavailable
from appliance.queue.broker import Broker, queue_name, reaching
from appliance.queue.client import Client
from tests.capture.rack import until
from tests.ops.harness import PATIENCE
from tests.queue import fragile
from tests.service.live.boxes import BROKER_CERTIFICATE, Installation, redis_server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("celery")
    environment = os.environ | {"PYTHONPATH": fragile.search_path(folder)}
    with (
        redis_server() as server,
        Installation(folder, broker=server.url, threads=1).start("work", env=environment) as worker,
        closing(Client(server.url)) as client,
    ):
        yield SimpleNamespace(folder=folder, server=server, worker=worker, client=client, broker=Broker(server.url))


@pytest.fixture
def rack(running):
    for name in ("go", "heard"):
        (running.folder / name).unlink(missing_ok=True)
    until(lambda: running.client.boxes() == 1, PATIENCE)
    running.sent = []
    yield running
    (running.folder / "go").touch()
    assert not wait(running.sent, PATIENCE).not_done
    until(lambda: is_idle(running), PATIENCE)


def is_idle(rack):
    # Celery keeps one pool for the whole process, where a connection that a restart has cut fails once more.
    with suppress(Unavailable), reaching():
        return [box.tasks for box in rack.broker.boxes()] == [()]


def send(rack, start, live=True):
    rack.sent.append(rack.client.submit(pipeline.hear, fragile.batch(start), live=live))
    return rack.sent[-1]


def hold(rack):
    """Keeps the worker's only core busy."""
    future = send(rack, fragile.WAITS)
    until(lambda: fragile.heard(rack.folder) or future.done(), PATIENCE)
    if future.done() and isinstance(future.exception(), Unavailable):  # as a sender would, after an outage
        (rack.folder / "heard").unlink(missing_ok=True)
        until(lambda: rack.client.boxes() == 1, PATIENCE)
        return hold(rack)
    return future


def waiting(rack):
    return [rack.broker.redis.llen(queue_name(live)) for live in (True, False)]


def inspect(rack, what):
    url = f"{rack.server.url}&ssl_cert_reqs=required"
    command = [sys.executable, "-m", "celery", "--broker", url, "inspect", what, "--json", "--timeout", "3"]
    (answer,) = json.loads(until(lambda: subprocess.run(command, stdout=subprocess.PIPE).stdout, PATIENCE)).values()
    return answer


def test_live_goes_first_and_celerys_own_tools_show_the_truth(rack):
    held = hold(rack)
    backlog = send(rack, 1, live=False)
    until(lambda: waiting(rack) == [0, 1])
    send(rack, 2)
    until(lambda: waiting(rack) == [1, 1])
    (task,) = inspect(rack, "active")
    assert (task["name"], task["acknowledged"]) == ("newswatch.hear", False)
    assert [queue["name"] for queue in inspect(rack, "active_queues")] == [queue_name(True), queue_name(False)]
    (rack.folder / "go").touch()
    assert held.result(PATIENCE) == backlog.result(PATIENCE) == []
    assert fragile.heard(rack.folder) == [fragile.WAITS, 2, 1]
    until(lambda: not rack.broker.redis.keys("newswatch:arguments:*") + rack.broker.redis.keys("celery-task-meta-*"))


def test_a_crash_is_the_inputs_and_the_worker_goes_on(rack):
    with pytest.raises(Crashed, match="died with status -9"):
        send(rack, fragile.DIES).result(PATIENCE)
    assert send(rack, 1).result(PATIENCE) == []


def test_a_task_that_vanishes_from_its_queue_is_given_up(rack):
    hold(rack)
    future = send(rack, 1, live=False)
    until(lambda: rack.broker.redis.delete(queue_name(live=False)))
    assert isinstance(future.exception(PATIENCE), Unavailable)


def test_a_dead_workers_task_is_given_up_though_others_keep_its_queue_full(rack, monkeypatch):
    monkeypatch.setattr(rack.client, "_check_workers", lambda: None)  # as if another worker were busy elsewhere
    lost, behind = hold(rack), send(rack, 1)
    rack.worker.kill()
    try:
        assert "has gone" in str(lost.exception(PATIENCE))
        assert not behind.done()
    finally:
        rack.worker.start()
    assert behind.result(PATIENCE) == []


@pytest.mark.parametrize("victim", ["server", "worker"])
def test_a_kill_blames_no_input_and_work_goes_on_after_it(rack, victim):
    future = hold(rack)
    getattr(rack, victim).kill()
    getattr(rack, victim).start()
    assert isinstance(future.exception(PATIENCE), Unavailable)
    (rack.folder / "go").touch()
    until(lambda: not send(rack, 1).exception(PATIENCE), PATIENCE)


@pytest.mark.parametrize("victim", ["server", "worker"])
def test_a_box_that_stops_answering_holds_no_task_for_ever(rack, victim):
    future, process = hold(rack), getattr(rack, victim).process
    process.suspend()
    try:
        assert isinstance(future.exception(PATIENCE), Unavailable)
    finally:
        process.resume()
    (rack.folder / "go").touch()
    until(lambda: not send(rack, 1).exception(PATIENCE), PATIENCE)


@pytest.mark.parametrize("trusted", ["the system's", "another", "the right one, at another address"])
def test_a_certificate_that_does_not_fit_is_refused_by_every_client(running, tmp_path, trusted):
    subprocess.run([BROKER_CERTIFICATE, "127.0.0.1", tmp_path], check=True, stderr=subprocess.DEVNULL)
    address = running.server.url.partition("?")[0]
    urls = {"the system's": address, "another": f"{address}?ssl_ca_certs={tmp_path}/broker.crt"}
    broker = Broker(urls.get(trusted, running.server.url.replace("127.0.0.1", "localhost")))
    for connect in (broker.redis.ping, broker.celery.backend.client.ping, broker.celery.connection().connect):
        with pytest.raises(Exception, match="certificate verify failed"):
            connect()
