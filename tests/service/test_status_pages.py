"""Pages say how things stand now: gaps, pauses, mail that is off, and sources that cannot work."""

import re
from datetime import UTC

import pytest

from appliance.capture import causes
from appliance.capture.tape import Gap, Status, Tape
from appliance.service import clock
from appliance.service.accounts.models import User
from appliance.service.channels import changes
from appliance.service.channels.models import Airing, Version
from appliance.service.live.models import Cursor
from appliance.service.publishing import storage
from appliance.service.scheduler import outcomes
from appliance.service.setup import host
from tests.service.builders import client, person, profile

AUTHOR = changes.Author("ops@example.org", Version.Origin.PAGE)


@pytest.fixture
def channel():
    changes.change_one("one", {"source": "udp://127.0.0.1:1234"}, AUTHOR)
    row = storage.channel("one")
    Cursor.objects.create(channel=row, start=0, heard=clock.now(), settled=0)
    return row


def test_every_gap_is_listed_with_the_open_one(channel):
    now, tape = clock.now(), Tape(host().data, "one")
    tape.folder.mkdir(parents=True, exist_ok=True)
    tape.note(Gap(now - 9000, now - 8000, causes.PACKETS_LOST))
    tape.note(Gap(now - 7000, now - 5000, causes.SOURCE_PAUSED))
    tape.report(Status("down", "10.0.0.9 refused", written=now + clock.HOUR, end=now - 4000))
    for url in ("/channels/", "/live/one/"):
        page = client("operator").get(url).text
        assert (
            "0:01 · packets were lost" in page and "0:02 · the source paused" in page and "· 10.0.0.9 refused" in page
        )
    page = (
        client(person(language="pt", zone="UTC")).get(f"/archive/one/{clock.local(now).astimezone(UTC):%Y-%m-%d}/").text
    )
    assert "a fonte perdeu-se" in page and "10.0.0.9" not in page


def test_a_paused_channel_is_neither_on_air_nor_under_way(channel):
    now, operator = clock.now(), client("operator")
    span = {"start": now, "end": now + clock.HOUR, "opens": now, "closes": now + clock.HOUR}
    Airing.objects.create(channel=channel, title="Jornal", state=Airing.State.RUNNING, **span)
    assert "On air" in operator.get("/live/").text and "Under way" in operator.get("/channels/").text
    changes.change_one("one", {"paused": True}, AUTHOR)
    assert "On air" not in operator.get("/live/").text and ">Stopped<" in operator.get("/channels/").text
    for active, state in (({}, "stopped"), (changes.shown(changes.latest()), "running")):
        outcomes.review(active, now + 1000)
        assert Airing.objects.get().state == state


def test_a_misspelt_place_gets_a_suggestion():
    reader = client(person(language="pt"))
    mine = profile(User.objects.get(), places=["Porto", "Lisbao", "Aldeia Xpto"])
    assert re.findall("Queria dizer (.*?)\\?", reader.get(f"/profiles/{mine.pk}/").text) == ["Lisboa"]
    assert "Queria dizer Coimbra?" in reader.get("/search/", {"place": "coimbar"}).text


def test_the_home_page_says_that_mail_is_off():
    page = client(profile(person(wants_mail=False), text="greve").user).get("/").text
    assert "Mail is off" in page and "At once" not in page


@pytest.mark.parametrize(
    ("source", "why"),
    [("127.0.0.1:1234", "as in udp://127.0.0.1:1234"), ("rtp://0.0.0.0:1234", "one listens on this port")],
)
def test_a_source_that_cannot_work_is_refused(channel, source, why):
    with pytest.raises(changes.ChangeRefused, match=why):
        changes.change_one("two", {"source": source}, AUTHOR)
