"""The three services as systemd runs them, with a real broker, mail server and Prometheus."""

import json
import re
import signal
import urllib.parse
import urllib.request
import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from types import SimpleNamespace

import pytest

from appliance.capture.tape import Tape, now
from tests import material
from tests.capture.rack import free_port, running, until
from tests.ops.harness import PATIENCE, ROOT, newswatch, notices, scrape, speaking, sql, words_arrive
from tests.service.live.boxes import Installation, redis_server
from tests.service.servers import smtp

PARTS = ("capture", "serve", "work")
LOCKED = "http://ana:s3cret@127.0.0.1:1/tv?token=s3cret"


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("rack"), f"udp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        broker, (mail, inbox) = stack.enter_context(redis_server()), stack.enter_context(smtp())
        box = Installation(folder, broker=broker.url, mail=mail, threads=1, channels={"tv": {"source": source}})
        token = box.run("user", "add", "rui@example.org", "--role", "operator", "--token").strip()
        log = stack.enter_context((folder / "log").open("ab"))
        systemd = {part: stack.enter_context(notices()) for part in PARTS}
        parts = {
            part: stack.enter_context(box.start(part, env=systemd[part].environment, stderr=log)) for part in PARTS
        }
        for part in PARTS:
            assert systemd[part].until("WATCHDOG=1")[0] == "READY=1"
        assert box.serves()
        word = max(re.findall(r"\w+", material.speech("pt_female").text), key=len)
        box.api(token, "profiles", {"name": word, "text": word})
        stack.enter_context(speaking(source, folder))
        until(Tape(box.data, "tv").segments, PATIENCE)
        yield SimpleNamespace(**locals())


def recorder(rack):
    return rack.parts["capture"].find("appliance.capture.recorder", "tv").pid


def test_a_real_prometheus_answers_every_query_of_the_dashboard(rack):
    dashboard = json.loads((ROOT / "deploy/grafana/newswatch.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    shipped, listen = ROOT / "deploy/prometheus", f"127.0.0.1:{free_port()}"
    settings = (shipped / "prometheus.yaml").read_text().replace("127.0.0.1:9464", rack.box.values["metrics"]["listen"])
    (file := rack.folder / "prometheus.yaml").write_text(
        settings.replace("15s", "5s").replace("rules.", f"{shipped}/rules.")
    )

    def ask(path, **query):
        address = f"http://{listen}/api/v1/{path}?{urllib.parse.urlencode(query)}"
        with suppress(OSError), urllib.request.urlopen(address) as answer:
            return json.load(answer)["data"]

    def values(query):
        query = re.sub(r"\$(instance|channel)", ".*", query).replace("$__rate_interval", "1m")
        return [float(row["value"][1]) for row in (ask("query", query=query) or {}).get("result", ())]

    rack.inbox.get(timeout=PATIENCE)
    with running(
        "prometheus",
        f"--config.file={file}",
        f"--web.listen-address={listen}",
        f"--storage.tsdb.path={rack.folder}/tsdb",
    ):
        for query in queries:
            print(query)  # to show which one had no answer
            until(partial(values, query), PATIENCE)
        until(lambda: values(queries[0]) == values("newswatch_workers_alive") == [1], PATIENCE)
        until(lambda: len(values("newswatch_stage_seconds_total > 0")) == 6, PATIENCE)
        (group,) = ask("rules")["groups"]
        assert {rule["health"] for rule in group["rules"]} == {"ok"}
        assert values('ALERTS{alertstate="firing",alertname=~".*Down|NoWorkers"}') == []


def test_a_push_applies_without_disturbing_the_other_channel_and_shows_no_password(rack):
    def config(*arguments):
        return newswatch("config", *arguments, "--url", f"http://{rack.box.site}", NEWSWATCH_TOKEN=rack.token)

    before, file, first = recorder(rack), rack.folder / "channels.yaml", int(scrape(rack.box)["settings_version"])
    file.write_text(f"{config('pull')[1]}  new:\n    source: {LOCKED}\n    langage: en\n", "utf-16")
    status, said = config("push", file)
    assert status == 1 and f"{file}, line 6: channels.new.langage: unknown setting; did you mean language?" in said
    file.write_text(file.read_text("utf-16").replace("langage", "language"))
    status, said = config("push", file, "--note", "a second channel")
    assert "+  new:" in said and f"Version {first + 1} is in force" in said and "s3cret" not in said
    until(lambda: scrape(rack.box).get("channel_state new down"), PATIENCE)
    assert "api\trui@example.org\ta second channel" in config("history")[1]

    status, said = newswatch("doctor", "--config", rack.box.file)
    assert re.findall(r"(?m)^FAIL +(.*)", said) == [
        "sources    new: Connection refused, at http://ana:***@127.0.0.1:1/tv?token=***"
    ]
    for text in ("known speech is recognised", "has 1 cores", "tv is", "takes our connection", "up to date"):
        assert text in said
    assert status == 1 and "s3cret" not in said + (rack.folder / "log").read_text()

    assert f"Version {first + 2} is in force" in config("rollback", first)[1]
    until(lambda: not rack.parts["capture"].find("appliance.capture.recorder", "new"), PATIENCE)
    assert recorder(rack) == before


def test_a_backup_of_the_running_system_restores(rack):
    words_arrive(rack.box)
    rack.box.run("backup", rack.folder, "--media")
    (backup,) = rack.folder.glob("newswatch-*.zip")
    assert backup.stat().st_mode & 0o077 == 0 and "settings.yaml" in zipfile.ZipFile(backup).namelist()
    other = Installation(rack.folder / "other")
    other.run("restore", backup)
    assert sql(other, "PRAGMA integrity_check") == [("ok",)]
    assert (turns := sql(other, "SELECT start, words FROM archive_turn")) and set(turns) <= set(
        sql(rack.box, "SELECT start, words FROM archive_turn")
    )
    assert (
        Tape(other.data, "tv").segments()[0].path.read_bytes()
        == Tape(rack.box.data, "tv").segments()[0].path.read_bytes()
    )


def test_a_reload_takes_up_the_host_settings_and_recording_never_stops(rack):
    before, live = recorder(rack), rack.parts["capture"].find("live").pid
    rack.box.change(web={"listen": rack.box.site, "name": "Reloaded"})
    for part in PARTS:
        rack.parts[part].process.send_signal(signal.SIGHUP)
    for part in ("serve", "work"):
        rack.systemd[part].until("READY=1")
    assert b"Reloaded" in urllib.request.urlopen(f"http://{rack.box.site}/sign-in/").read()
    until(lambda: (child := rack.parts["capture"].find("live")) and child.pid != live, PATIENCE)
    words_arrive(rack.box)
    assert recorder(rack) == before


def test_a_stop_is_clean_and_with_a_broken_file_the_last_good_settings_start_again(rack):
    good, tape = rack.box.file.read_text(), Tape(rack.box.data, "tv")
    rack.box.file.write_text(f"{good}chanels: [\n")
    until(lambda: scrape(rack.box)["settings_valid"] == 0, PATIENCE)
    asked, children = now(), [child for part in rack.parts.values() for child in part.process.children(recursive=True)]
    assert [part.stop() for part in rack.parts.values()] == [0, 0, 0]
    assert not any(child.is_running() for child in children)
    assert tape.status().state == "stopped" and tape.segments()[-1].end > asked - 3000

    for part in PARTS:
        rack.parts[part].start()
        rack.systemd[part].until("READY=1")
    words_arrive(rack.box)
    assert scrape(rack.box)["settings_valid"] == 0
    assert (
        sql(rack.box, 'SELECT 1 FROM archive_turn a, archive_turn b WHERE a.start < b.start AND b.start < a."end"')
        == []
    )
    rack.box.file.write_text(good)
    until(lambda: scrape(rack.box)["settings_valid"] == 1, PATIENCE)
