"""The API, as an asset manager uses it: files in, and changes out."""

import http.client
import threading
from urllib.parse import urlsplit

import pytest
import requests
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from appliance.service import clock
from appliance.service.accounts.models import Team, Token
from appliance.service.archive.models import Channel, MediaFile, Story
from appliance.service.editing.corrections import StoryEditor
from appliance.service.live import ingest
from appliance.service.live.models import Cursor, Sidecar
from appliance.service.publishing import journal
from appliance.service.retention import text
from appliance.timeline import RATE
from tests import material
from tests.formats.sidecars import srt
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, client, mailbox, person, profile, story, words
from tests.service.desk import serving
from tests.service.live.running import run_loop


def bearer(user):
    return {"Authorization": f"Bearer {Token.issue(person(user) if isinstance(user, str) else user)}"}


def upload(api, name, content, channel="tv", **fields):
    return api.post(f"/api/v1/files/{channel}", {"file": SimpleUploadedFile(name, content.encode()), **fields})


class Mirror:
    """Keeps the titles of the stories by following the changes."""

    def __init__(self, user="subscriber"):
        self.api, self.cursor, self.titles = client(headers=bearer(user)), 0, {}

    def follow(self):
        states, more = [], True
        while more:
            page = self.api.get("/api/v1/changes", {"cursor": self.cursor}).json()
            self.cursor, more = page["cursor"], page["next"]
            for change in page["results"]:
                states.append(change["state"])
                self.titles.pop(change["id"], None)
                self.titles |= {change["id"]: change["story"]["title"]} if change["story"] else {}
        return sorted(states)

    @property
    def is_right(self):
        shown = Story.objects.filter(withdrawn=False).exclude(kind="open")
        return self.titles == {f"{one.channel.name}/{one.middle}": one.title for one in shown}


def test_a_file_is_uploaded_moved_and_removed(batcher):
    profile(text="sismo")
    editor, mirror = client(headers=bearer("editor")), Mirror()
    assert upload(mirror.api, "a.txt", QUAKE).status_code == 403
    fields = {"aired": "1998-03-01 20:00", "house_id": "LX (1", "alert": True}
    sent = upload(editor, "Jornal.txt", QUAKE, **fields)
    assert (sent.status_code, sent.json()["state"], sent.json()["title"]) == (202, "processing", "Jornal")
    run_loop(lambda: not Cursor.objects.exists())
    again = upload(editor, "Jornal.txt", QUAKE, **fields)
    assert (again.status_code, again.json()["state"]) == (200, "done") and not mailbox()
    assert mirror.follow() == ["changed"]

    change = {"channel": "memoria", "aired": "1997-01-01T10:00Z", "title": "Telejornal"}
    moved = editor.patch(f"/api/v1/files/{sent.json()['id']}", change, "application/json").json()
    (found,) = mirror.api.get("/api/v1/search", {"q": "LX (1"}).json()["results"]
    assert [found[key] for key in ("channel", "start", "programme", "house_id")] == [
        *("memoria", "1997-01-01T10:00:00Z", "Telejornal", "LX (1")
    ]
    assert editor.get("/api/v1/files", {"house_id": "lx (1"}).json()["results"] == [moved]
    assert mirror.follow() == ["changed", "removed"] and mirror.is_right

    assert editor.delete(f"/api/v1/files/{moved['id']}").status_code == 403
    assert client(headers=bearer("operator")).delete(f"/api/v1/files/{moved['id']}").status_code == 204
    assert mirror.follow() == ["removed"] and not mirror.titles


@pytest.mark.parametrize(
    ("name", "content", "fields", "cause"),
    [
        ("a.mp4", "not media", {}, "a.mp4: "),
        ("a.mp4", "not media", {"aired": "1998-03-01"}, "a.mp4: "),
        ("a.m3u8", "#EXTM3U\n#EXTINF:1,\nb.ts\n", {}, "a playlist is nothing without its segments"),
        ("tj 1998-03-01.txt", QUAKE, {}, "its name holds a date"),
        ("a.txt", QUAKE, {"aired": "01/03/1998"}, "day or the month first"),
    ],
)
def test_a_bad_upload_says_why(name, content, fields, cause):
    answer = upload(client(headers=bearer("editor")), name, content, **fields)
    assert answer.status_code == 422 and cause in answer.text and "upload" not in answer.text
    assert not MediaFile.objects.exists() and not Channel.objects.exists()


def test_a_large_body_is_taken_only_from_an_editor_and_within_the_limits(site, tmp_path, monkeypatch):
    path = material.save(tmp_path / "a.wav", material.speech("pt_female").samples[: 4 * RATE])
    large = material.padded(path, 9 << 20).read_bytes()
    editor = bearer("editor")

    def announce(headers, size, target="/api/v1/files/tv"):
        """It is refused before any of the body is sent."""
        asked = http.client.HTTPConnection(urlsplit(address).netloc)
        asked.request("POST", target, headers={**headers, "Content-Length": str(size), "Expect": "100-continue"})
        answer = asked.getresponse()
        asked.close()
        return answer.status

    with serving(site, upload_gb=0.02) as address, requests.Session() as session:
        assert [announce(who, 10**7) for who in ({}, bearer("subscriber"))] == [401, 403]
        assert announce(editor, 10**8) == 413
        with monkeypatch.context() as patch:
            patch.setattr(ingest, "room", lambda _: 10**7)
            assert announce(editor, 10**7) == 507
        session.trust_env = False
        files = {"file": ("a.wav", large), "subtitles": ("a.srt", srt("Boa noite."))}
        assert session.post(f"{address}/api/v1/files/tv", files=files, headers=editor).status_code == 202
    file = MediaFile.objects.get()
    assert file.location.read_bytes() == large and Sidecar.of(file)[0].lines == ("Boa noite.",)


def test_a_limited_editor_reaches_no_other_channel():
    air(story(QUAKE), "sic")
    air(story(STRIKE), "tv")
    other = upload(client(headers=bearer("editor")), "a.txt", QUAKE, "sic").json()["id"]
    user = person("editor")
    Team.objects.create(name="Desk", limited=True, channels=["tv"]).members.add(user)
    api, mirror = client(headers=bearer(user)), Mirror(user)
    own = upload(api, "b.txt", MATCH).json()
    answers = [upload(api, "c.txt", STRIKE, name) for name in ("sic", "new")] + [api.get(f"/api/v1/files/{other}")]
    answers.append(api.patch(f"/api/v1/files/{own['id']}", {"channel": "sic"}, "application/json"))
    answers.append(api.patch(f"/api/v1/files/{other}", {"channel": "tv"}, "application/json"))
    assert [answer.status_code for answer in answers] == [404] * 5
    assert api.get("/api/v1/files", {"channel": "sic"}).json()["results"] == []
    assert api.get("/api/v1/files").json()["results"] == [own]
    assert mirror.follow() == ["changed"] and list(mirror.titles.values()) == [STRIKE.split(".")[0]]


def test_changes_follow_edits_withdrawals_and_expiry(monkeypatch):
    monkeypatch.setattr("appliance.service.api.files.PAGE", 2)
    mirror = Mirror()
    first, second, third = (air(story(said, T0 + n * clock.HOUR))[0] for n, said in enumerate([QUAKE, STRIKE, MATCH]))
    air(words(QUAKE), "sic")
    assert mirror.follow() == ["changed"] * 3 and mirror.follow() == []
    editor = StoryEditor(person("editor"), first.channel)
    editor.describe(first, title="Sismo")
    editor.withdraw(second)
    editor.split(third, third.start + 2000)
    assert mirror.follow() == ["changed"] * 3 + ["removed", "withdrawn"] and mirror.is_right
    text.expire(first.channel, T0 + clock.MINUTE)
    assert mirror.follow() == ["removed"] and mirror.is_right


def test_a_change_that_commits_after_a_later_one_is_not_missed():
    """On SQLite writers take turns, so there the second one waits for the first."""
    mirror, begun, read = Mirror(), threading.Event(), threading.Event()
    (first,), (second,), editor = air(story(QUAKE), "sic"), air(story(STRIKE)), person("editor")
    mirror.follow()

    def slow_writer():
        try:
            with transaction.atomic():
                StoryEditor(editor, first.channel).describe(first, title="Sismo")
                begun.set()
                read.wait()
        finally:
            begun.set()
            connection.close()

    writer = threading.Thread(target=slow_writer)
    writer.start()
    try:
        begun.wait()
        if connection.vendor == "sqlite":
            assert journal.after(mirror.cursor, 10) == []
            read.set()
        StoryEditor(editor, second.channel).describe(second, title="Greve")
        mirror.follow()
    finally:
        read.set()
        writer.join()
    mirror.follow()
    assert sorted(mirror.titles.values()) == ["Greve", "Sismo"]
