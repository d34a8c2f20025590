"""A real worker on a real Redis."""

import base64
import json
import pickle

import pytest
from msgspec.structs import replace

from appliance import batch, cli, hub, pipeline
from appliance.commands.workers import open_batcher
from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.queue.broker import Broker, queue_name
from appliance.queue.client import Client
from appliance.queue.identity import build, site_name
from appliance.timeline import Piece
from tests import material
from tests.capture.rack import until
from tests.ops.harness import newswatch, sql
from tests.service.live.boxes import Installation, redis_server


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    with redis_server() as server, (folder / "log").open("w") as log:
        box = Installation(folder, broker=server.url, threads=1)
        with box.start("work", stderr=log) as box.worker:
            box.broker, box.url, box.log = Broker(server.url), server.url, folder / "log"
            (box.notice,) = until(box.broker.boxes)
            yield box
            assert box.worker.stop() == 0
            assert box.broker.boxes() == []


def test_process_spreads_over_the_workers_and_site_data_goes_by_hash(box, tmp_path):
    recording = material.save(tmp_path / "news.wav", material.speech("pt_female").samples)
    (names := tmp_path / "names.txt").write_text("Ovar\n")
    options = ["--out", tmp_path, "--vocabulary", names, "--format", "json", "--config", box.file]
    assert cli.main(["process", str(recording), *map(str, options)]) == 0
    remote = [w["text"] for turn in json.loads((tmp_path / "news.json").read_text())["turns"] for w in turn["words"]]
    assert remote == [word.text for word in batch.process(recording, Job(vocabulary=names), 1).words] != []
    assert (box.data / "site" / site_name(names)).read_text() == "Ovar\n"


def test_stories_are_indexed_there_with_the_sites_thesaurus(box, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("id,label\nt1,Sismos e terramotos\nt2,Futebol\n")
    (text := tmp_path / "a.txt").write_text("Um forte sismo abalou esta manhã a ilha. O terramoto destruiu casas. " * 9)
    job, boxes = Job(thesaurus=terms), Client(box.url)
    part = replace(batch.process(text, job), stories=())
    _, stories = boxes.submit(pipeline.index, pipeline.IndexState(), part, job, True, live=True).result()
    boxes.close()
    assert stories == pipeline.index(pipeline.IndexState(), part, job, True)[1]
    assert stories[0].topics[0].id == "t1"


def test_a_pickle_is_not_run(box, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    properties = {"body_encoding": "base64", "delivery_tag": "1", "delivery_info": {"exchange": "", "routing_key": ""}}
    message = {"body": base64.b64encode(pickle.dumps(Trap())).decode(), "properties": properties}
    message |= {"content-type": "application/x-python-serialize", "content-encoding": "binary"}
    box.broker.redis.lpush(
        queue_name(live=True), json.dumps(message | {"headers": {"task": "newswatch.hear", "id": "1"}})
    )
    until(lambda: "ContentDisallowed" in box.log.read_text())
    assert not (tmp_path / "sprung").exists()
    boxes = Client(box.url)
    request = pipeline.Request(Piece(0, material.speech().samples[:1600]), ("en",), None)
    assert boxes.submit(pipeline.hear, [request], live=True).result()[0].end == 100
    boxes.close()


def test_boxes_of_different_builds_refuse_each_other(box, monkeypatch):
    ours, queue = build()["the version"], queue_name(live=True)
    monkeypatch.setitem(build(), "the version", "9.9")
    refusal = f"refusing the worker {box.notice.name}: the version is {ours} there and 9.9 here"
    with pytest.raises(NewswatchError, match=refusal):
        open_batcher(Settings(broker=box.url), None)
    assert queue_name(live=True) != queue
    assert "s3cret" not in box.log.read_text()


def test_ingest_spreads_over_the_workers(box, tmp_path):
    recording = material.save(tmp_path / "news.wav", material.speech("pt_female").samples)
    (models := tmp_path / "models").mkdir()
    for name in set(hub.usual()) - {"parakeet"}:  # so that only the worker can have heard the words
        hub.location(name, models).symlink_to(hub.prepared(name))
    service = Installation(tmp_path, broker=box.url)
    arguments = "ingest", recording, "--channel", "tv", "--config", service.file
    status, said = newswatch(*arguments, NEWSWATCH_MODELS=str(models))
    assert status == 0 and "(stories: 1)" in said
    assert sql(service, "SELECT 1 FROM archive_turn")
    assert not hub.location("parakeet", models).exists()
