"""What aired, as files, and holds."""

import hashlib
import re

import pytest

from appliance.capture.tape import Gap, Tape
from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.archive.models import Hold, Story
from appliance.service.live.models import Cursor
from appliance.service.retention import recordings, text
from appliance.service.setup import host
from tests.service.builders import T0, air, client, person, story
from tests.service.desk import body, heard, is_slate, pictures, tape, withdraw


def caller(role="subscriber"):
    return client(headers={"Authorization": f"Bearer {Token.issue(person(role))}"})


def between(since, until):
    return {"since": clock.local(T0 + 1000 * since).isoformat(), "until": clock.local(T0 + 1000 * until).isoformat()}


@pytest.mark.parametrize("picture", ["mpeg2video", None])
def test_what_aired_comes_with_its_clock_gaps_words_and_checksums(picture):
    tape(0, 6, picture=picture)
    recorded = Tape(host().data, "rtp1")
    recorded.note(Gap(T0 + 4000, T0 + 6000, "the source paused"))
    air(story("Um sismo abalou a ilha", T0 + 2000, name="Ana Sá"))
    api = caller()
    found = api.get("/api/v1/recordings/rtp1", between(2, 8)).json()
    assert [(gap["start"][17:19], gap["end"][17:19], gap["reason"]) for gap in found["gaps"]] == [
        ("04", "06", "the source paused")
    ]
    answers = {name: api.get(found[name]) for name in ("media", "original", "transcript", "gaps_csv")}
    files = {name: body(answer) for name, answer in answers.items()}
    assert heard(files["media"]) == [2, 3, None, None, 6, 7]
    shown = pictures(files["media"])
    assert is_slate(shown[len(shown) // 2]) and is_slate(shown[0]) == (not picture)
    assert shown[0][:12].std() > 30  # the clock, on a plain picture
    assert files["original"] == b"".join(segment.path.read_bytes() for segment in recorded.segments())
    assert re.findall(r"\] ([^→\n]*)", files["transcript"].decode()) == [
        "Ana Sá: Um sismo abalou a ilha",
        "(Not recorded ",
    ]
    names = [answer["Content-Disposition"].split('"')[1] for answer in answers.values()]
    sums = [f"{hashlib.sha256(data).hexdigest()}  {name}" for name, data in zip(names, files.values(), strict=True)]
    assert api.get(found["checksums"]).text.splitlines() == sums


def test_a_cause_that_names_the_source_is_for_operators():
    tape(0, 6)
    Tape(host().data, "rtp1").note(Gap(T0 + 4000, T0 + 6000, "feed.example.org refuses the login"))
    for role, cause in (("operator", "feed.example.org refuses the login"), ("editor", "the source was lost")):
        api = caller(role)
        found = api.get("/api/v1/recordings/rtp1", between(2, 8)).json()
        assert found["gaps"][0]["reason"] == cause and cause in api.get(found["gaps_csv"]).text


def test_a_withdrawn_story_is_handed_over_by_editors_alone():
    tape(0, 4)
    withdraw(*air(story("Um sismo abalou a ilha", T0 + 2000)))
    for role, sound in (("editor", [1, 2, 3, 4]), ("subscriber", [1, None, None, 4])):
        api = caller(role)
        found = api.get("/api/v1/recordings/rtp1", between(1, 5)).json()
        assert heard(body(api.get(found["media"]))) == sound
        assert ("sismo" in api.get(found["transcript"]).text) == bool(found["original"]) == (role == "editor")
    assert api.get(f"/recordings/rtp1/{T0}-{T0 + 1000}/original").status_code == 404  # its segment holds the story


@pytest.mark.parametrize(
    ("since", "until", "message"),
    [
        (3, 1, "after the start"),
        (0, 7 * 3600, "up to 6 hours"),
        (60, 90, "Nothing was recorded"),
        (10**6, 10**6 + 5, "Nothing was recorded"),
    ],
)
def test_a_senseless_range_gets_a_clear_message(since, until, message):
    tape(0)
    answer = caller().get("/api/v1/recordings/rtp1", between(since, until))
    assert answer.status_code == 422 and message in answer.text
    assert message in client("editor").get("/archive/compliance/", {"channel": "rtp1", **between(since, until)}).text


def test_times_are_read_as_they_are_typed():
    tape(0)
    day = clock.local(T0).date()
    for since in (f"{day}T21:00:01+01:00", f"{day}T20:00:01.000+00:00", f"{day}T20:00:01Z", f"{day} 20:00:01"):
        found = caller().get(f"/api/v1/recordings/rtp1?since={since}&until={day}T20:00:03").json()
        assert f"/{T0 + 1000}-{T0 + 3000}/" in found["media"]
    assert caller().get("/api/v1/recordings/rtp1?since=0001-01-01&until=soon").status_code == 422


def test_channel_time_is_taken_exactly_and_shown_in_seconds_that_cover_it():
    tape(0)
    page = client("editor").get("/archive/compliance/", {"channel": "rtp1", "since": T0 + 1500, "until": T0 + 2500})
    assert f"/{T0 + 1500}-{T0 + 2500}/media" in page.text
    assert re.findall(r'datetime-local"[^>]*value="[\d-]+T([\d:]+)"', page.text) == ["20:00:01", "20:00:03"] * 2


def test_a_hold_keeps_recordings_and_text_until_it_is_released():
    channel = tape(0, 4, 8)
    air(story("Um sismo abalou a ilha", T0 + 4000))
    Cursor.objects.create(channel=channel, start=0, heard=clock.now(), settled=clock.now())
    editor, api = client("editor"), caller("editor")
    asked = {"channel": "rtp1", "reason": "A complaint", **between(4, 7)}
    editor.post("/archive/compliance/holds/", asked)
    assert api.post("/api/v1/holds", asked, "application/json").json()["id"] == Hold.objects.get().pk
    page = editor.get("/archive/compliance/", asked).text
    assert "Release" in page and "All of it was recorded." in page

    def swept():
        recordings.expire_tape(channel, clock.now())
        for candidate in recordings.candidates(channel, clock.now(), spare_failed=False):
            candidate.delete()
        text.expire(channel, clock.now())
        return [segment.start - T0 for segment in Tape(host().data, "rtp1").scan()], Story.objects.count()

    assert swept() == ([4000], 1)
    assert api.delete(f"/api/v1/holds/{Hold.objects.get().pk}").status_code == 204
    assert swept() == ([], 0) and api.get("/api/v1/holds").json()["results"] == []
