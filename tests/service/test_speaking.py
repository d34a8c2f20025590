import pytest

from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.archive.models import Speaker, Story
from appliance.service.clock import MINUTE
from appliance.service.directory.models import Record
from tests.service.builders import MATCH, PACE, QUAKE, STRIKE, T0, air, client, person, story


def seconds(*texts):
    return pytest.approx(sum(len(text.split()) for text in texts) * PACE / 1000)


def counted(**asked):
    api = client(headers={"Authorization": f"Bearer {Token.issue(person())}"})
    return api.get("/api/v1/speaking-time", asked)


def totals(**asked):
    return {row["name"]: row["seconds"] for row in counted(**asked).json()["results"]}


@pytest.fixture
def aired():
    Record.objects.create(name="Ana Sá", aliases=["Ana Maria Sá"], group="=Verdes")
    air(story(QUAKE, name="Ana Sá"))
    air(story(STRIKE, T0 + MINUTE, speaker="S2"))
    air(story(MATCH, name="Ana Maria Sá"), "sic")


def test_aliases_are_one_person_and_the_unidentified_are_stated(aired):
    assert totals(by="person") == {"Ana Sá": seconds(QUAKE, MATCH), None: seconds(STRIKE)}
    assert totals(by="group", channel="sic") == {"=Verdes": seconds(MATCH)}
    assert totals(by="gender") == {"female": seconds(QUAKE, STRIKE, MATCH)}


def test_a_turn_counts_only_as_far_as_it_lies_in_the_period(aired):
    since, until = (clock.local(T0 + ms).isoformat() for ms in (1000, 3000))
    assert totals(since=since, until=until) == {"Ana Sá": 4}


def test_only_an_editor_confirms_a_name(aired):
    Speaker.objects.filter(channel__name="sic").update(corrected={"name": "Ana Sá"})
    assert counted().json()["results"][0]["unconfirmed_seconds"] == seconds(QUAKE)


def test_a_withdrawn_story_is_neither_counted_nor_listed(aired):
    Story.objects.filter(channel__name="sic").update(withdrawn=True)
    assert totals()["Ana Sá"] == seconds(QUAKE)
    page = client("subscriber").get("/archive/speaking-time/", {"of": "Ana Sá"}).text
    assert f"/watch/rtp1/{T0}/" in page
    assert "/watch/sic/" not in page


def test_the_unidentified_open_their_turns_and_the_csv_holds_no_formula(aired):
    editor = client("editor")
    page = editor.get("/archive/speaking-time/", {"of": ""}).text
    assert f"/watch/rtp1/{T0 + MINUTE}/" in page
    assert f"/watch/rtp1/{T0}/" not in page
    lines = editor.get("/archive/speaking-time.csv", {"by": "group"}).text.splitlines()
    assert lines[1].startswith("'=Verdes,")


@pytest.mark.parametrize(
    "asked",
    [{"since": "2026-02-02", "until": "2026-02-01"}, {"since": "1990-01-01"}, {"until": "x"}, {"channel": "none"}],
)
def test_a_bad_period_is_refused(asked):
    assert counted(**asked).status_code == 422
