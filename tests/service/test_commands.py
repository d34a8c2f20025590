"""`user`, `ingest`, `serve` and `demo`, as a person at a terminal runs them."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import pytest

import examples
from appliance import cli
from appliance.service import clock
from appliance.service.accounts.models import Token, User
from appliance.service.archive.models import Correction, MediaFile, Programme, Story
from tests.capture.rack import ffmpeg
from tests.service import servers
from tests.service.builders import QUAKE, STRIKE, client, mailbox, profile
from tests.service.site import scratch_database


@pytest.fixture
def newswatch(capsys):
    """In this process, which is set up already."""

    def run(*arguments, status=0):
        assert cli.main(list(map(str, arguments))) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def texts(tmp_path):
    for name, text in {"quake": QUAKE, "strike": STRIKE}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return tmp_path / "quake.txt", tmp_path / "strike.txt"


@pytest.fixture
def settings_file(tmp_path):
    with scratch_database() as database:
        ports = {part: {"listen": f"127.0.0.1:{servers.free_port()}"} for part in ("web", "metrics")}
        path = tmp_path / "newswatch.yaml"
        path.write_text(json.dumps({"data": "own", "database": database, **ports}))
        yield path


@contextmanager
def running(*arguments, until):
    with subprocess.Popen(
        [sys.executable, "-m", "appliance", *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            printed = ""
            for line in process.stdout:
                printed += line
                if until in line:
                    break
            yield printed
        finally:
            process.terminate()
    assert process.returncode == 0


def fetch(url, token=""):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read().decode()


def test_user(newswatch):
    token = newswatch("user", "add", "Ana@Example.org", "--role", "editor", "--token")
    assert re.fullmatch(r"\w+\n", token) and Token.owner(token.strip()).role == "editor"
    link = newswatch("user", "add", "ana@example.org").split()[-1]
    assert "Choose a password" in client().get(link, follow=True).text
    assert newswatch("user", "list") == "ana@example.org\teditor\tactive\n"
    assert "is not one" in newswatch("user", "add", "ana", status=1)
    newswatch("user", "remove", "ana@example.org")
    assert not User.objects.exists()


def test_ingest_stores_a_file_once_and_alerts_only_when_asked(newswatch, texts):
    profile(text="sismo, greve")
    newswatch("ingest", texts[0], "--channel", "rtp1")
    assert not mailbox()
    copy = texts[0].rename(texts[0].with_name("copy.txt"))
    assert "already stored" in newswatch("ingest", copy, texts[1], "--channel", "rtp1", "--alert")
    assert Story.objects.count() == 2
    assert ["greve" in message["Subject"] for message in mailbox()] == [True]


def test_ingest_only_warns_of_a_screen_that_cannot_be_read(newswatch, no_screen_model, tmp_path, caplog):
    ffmpeg("-i", examples.BULLETIN, "-t", 10, "-c", "copy", path := tmp_path / "news.ts")
    said = newswatch("ingest", path, "--channel", "rtp1") + caplog.text
    assert "stored on rtp1" in said and "the screen could not be read: cannot download" in said


def test_ingest_places_files_one_after_another_and_never_over_another(newswatch, texts, tmp_path):
    when = ["--channel", "rtp1", "--aired", "2026-03-01 20:00+01:00"]
    (tmp_path / "empty.txt").touch()
    said = newswatch(
        "ingest",
        texts[0],
        tmp_path / "empty.txt",
        tmp_path / "absent.mp4",
        texts[1],
        *when,
        "--programme",
        "Jornal",
        status=1,
    )
    assert "empty.txt" in said and "absent.mp4" in said
    first, second = MediaFile.objects.order_by("start")
    assert (f"{clock.local(first.start):%H:%M}", second.start) == ("19:00", first.end)
    assert [programme.title for programme in Programme.objects.all()] == ["Jornal"] * 2
    (tmp_path / "third.txt").write_text("Outra notícia qualquer.")
    assert "already has a recording" in newswatch("ingest", tmp_path / "third.txt", *when, status=1)
    assert Story.objects.count() == 2


def test_ingest_again_keeps_corrections_and_alerts_nobody(newswatch, texts):
    newswatch("ingest", texts[0], "--channel", "rtp1", "--programme", "Jornal")
    client("editor").post(f"/editing{Story.objects.get().get_absolute_url()}", {"action": "mark", "mark": "pin"})
    profile(text="sismo")
    newswatch("ingest", texts[0], "--channel", "rtp1", "--again", "--alert")
    assert Story.objects.get().pinned and Correction.objects.count() == 1 and not mailbox()
    assert Programme.objects.get().title == "Jornal"


def test_the_demo_goes_from_media_to_an_alert_and_serve_carries_on(settings_file):
    with running("demo", "--config", settings_file, until="Sign in:") as printed:
        assert "Matching words: sismo" in printed
        assert "demo@example.org" in fetch(re.search(r"Sign in: (\S+)", printed)[1])
        assert "sismo" in fetch(re.search(r"http\S+/stories/\S+", printed)[0])
    assert list((settings_file.parent / "own" / "mail").glob("*.eml"))

    command = [sys.executable, "-m", "appliance", "user", "add", "a@example.org", "--token", "--config", settings_file]
    token = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    with running("serve", "--config", settings_file, until="Serving at") as printed:
        address = printed.split()[-1]
        assert fetch(f"{address}/healthz") == "ok\n"
        results = json.loads(fetch(f"{address}/api/v1/search?q=earthquake&mode=meaning", token))["results"]
        assert "sismo" in results[0]["summary"] + results[0]["title"]


@pytest.mark.parametrize(
    "typed", ["2026-03-01 8:05", "2026/3/1 08h05", "2026-03-01 08:05:00 UTC", "2026-03-01 9:05 +01:00"]
)
def test_aired_as_people_type_it(newswatch, texts, typed):
    assert "2026-03-01 08:05:00 UTC" in newswatch("ingest", texts[0], "--channel", "rtp1", "--aired", typed)


def test_a_file_whose_name_is_not_utf_8_is_stored(newswatch, texts):
    old = texts[0].rename(texts[0].with_name(os.fsdecode("Açores.txt".encode("cp1252"))))
    newswatch("ingest", old, "--channel", "rtp1")
    assert Programme.objects.get().title == "A\ufffdores"
