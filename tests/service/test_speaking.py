import random
from urllib.parse import urlencode

import pytest

from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.archive.models import Correction, Speaker, Story
from appliance.service.clock import MINUTE
from appliance.service.directory.models import Record
from appliance.service.search import speaking
from tests.service.builders import MATCH, PACE, QUAKE, STRIKE, T0, air, bulletin, client, person, story
from tests.service.forms import Form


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


def turns_page(holding, **asked):
    return Form(client("editor"), f"/archive/speaking-time/?{urlencode(asked)}", holding)


def unconfirmed(**asked):
    return {row["name"]: row["unconfirmed_seconds"] for row in counted(**asked).json()["results"]}


def test_confirming_a_turn_vouches_for_that_turn_and_for_what_was_counted(aired):
    turns_page("Confirm<", of="Ana Sá").press("Confirm")
    assert unconfirmed()["Ana Sá"] == seconds(MATCH) and totals()["Ana Sá"] == seconds(QUAKE, MATCH)
    assert unconfirmed(by="gender") == {"female": seconds(QUAKE, STRIKE, MATCH)}
    assert "Turns: 1 " in client("editor").get("/archive/speaking-time/", {"of": "Ana Sá", "unconfirmed": "on"}).text
    turns_page("Confirm all", by="gender", of="female").press("Confirm all on this page")
    assert unconfirmed(by="gender") == {"female": 0}


def test_a_turn_that_was_moved_meanwhile_is_not_confirmed_back(aired):
    older = turns_page("Confirm all", of="Ana Sá")
    turns_page('value="voice"', of="Ana Sá").press("Name this turn only", name="Rui Paz", gender="male")
    assert "are not confirmed: 1" in older.press("Confirm all on this page").text
    assert totals() == {"Ana Sá": seconds(MATCH), "Rui Paz": seconds(QUAKE), None: seconds(STRIKE)}
    assert totals(by="gender")["male"] == seconds(QUAKE)


def test_every_figure_is_the_sum_of_the_turns_that_it_opens():
    chance, timeline = random.Random(3), bulletin(QUAKE, STRIKE, MATCH, QUAKE, name="Ana Sá")
    channel = air(timeline)[0].channel
    Story.objects.filter(start=timeline.stories[2].start).update(withdrawn=True)
    for _ in range(8):
        start = chance.randrange(T0, timeline.end)
        change = chance.choice([{"name": "Rui Paz"}, {"name": ""}, {"gender": "male"}, {"name": "Ana Sá"}])
        Correction.objects.create(channel=channel, start=start, end=start + 4000, kind="turn", change=change)
        form = speaking.SpeakingForm(
            {"by": chance.choice(["person", "gender"]), "since": clock.local(T0 + 1000).isoformat()}
        )
        assert form.is_valid()
        for share in (shares := speaking.shares(form)):
            assert sum(turn.end - turn.start for turn in speaking.turns(form, share.name)) == share.ms
        assert sum(share.ms for share in shares) / 1000 + 1 == seconds(QUAKE, STRIKE, QUAKE)
