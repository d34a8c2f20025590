from datetime import UTC, datetime

import pytest

from appliance import intervals
from appliance.capture import schedule
from appliance.capture.schedule import Slot
from appliance.capture.xmltv import Listing
from appliance.config.channels import Channel, Margins
from appliance.timeline import Segment

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


def channel(*programmes):
    return Channel(source="udp://x:1", zone="Europe/Lisbon", guide="/guide.xml", programmes=programmes)


def starts(rule, first_day, days):
    start = round(datetime.fromisoformat(f"{first_day}T00:00Z").timestamp() * 1000)
    found = schedule.slots(channel(rule), [], start, start + days * DAY)
    return [f"{datetime.fromtimestamp(slot.start / 1000, UTC):%d %H:%M}" for slot in found]


def test_a_daily_rule_records_once_on_each_night_that_the_clocks_change():
    rule = {"title": "Noite", "at": "01:30", "length": "20m"}
    assert starts(rule, "2026-03-28", 3) == ["28 01:30", "29 01:30", "30 00:30"]
    assert starts(rule, "2026-10-24", 3) == ["24 00:30", "25 00:30", "26 01:30"]


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        *((typed, "mon tue wed thu fri") for typed in ("seg-sex", "De Segunda a Sexta-feira", "2ª a 6ª", "dias úteis")),
        *((typed, "mon tue wed thu fri") for typed in ("lun–vie", "luns a venres", "Monday to Friday", "月〜金")),
        *((typed, "sat sun") for typed in ("sáb. e dom.", "fim-de-semana", ["Sábados", "domingo"], "土曜日・日曜日")),
        *((typed, "mon wed fri") for typed in ("seg-qua-sex", "Mon/Wed/Fri", "lunes, miércoles y viernes")),
    ],
)
def test_days_as_people_type_them(typed, days):
    assert channel({"title": "x", "days": typed}).programmes[0].days == tuple(days.split())


def test_days_of_the_week():
    assert starts({"title": "Fim", "at": "20h", "days": "Sat-Mon"}, "2027-01-01", 7) == [
        "02 20:00",
        "03 20:00",
        "04 20:00",
    ]


@pytest.mark.parametrize(
    ("rules", "titles"),
    [
        ([{"title": "JORNAL"}], ["Jornal da Tarde"]),
        ([{"category": "informacao"}, {"title": "jornal da tarde"}], ["Jornal da Tarde", "Telejornal"]),
        ([{"title": "ニュース"}], ["おはようニュース"]),
        ([{"title": "Telejornal", "category": "Desporto"}], []),
    ],
)
def test_the_guide_is_matched_by_title_or_category(rules, titles):
    listed = [("Jornal da Tarde", "Informação"), ("Telejornal", "Informação"), ("おはようニュース", "")]
    listings = [Listing(n * HOUR, (n + 1) * HOUR, (title,), (kind,)) for n, (title, kind) in enumerate(listed)]
    assert [slot.title for slot in schedule.slots(channel(*rules), listings, 0, DAY)] == titles


def test_back_to_back_programmes_are_one_capture():
    windows = [schedule.window(Slot(n * HOUR, (n + 1) * HOUR, "x"), Margins()) for n in (1, 2, 5)]
    assert intervals.merge(windows) == [(59 * MINUTE, 200 * MINUTE), (299 * MINUTE, 380 * MINUTE)]


def test_recording_waits_for_the_closing_jingle_up_to_a_limit():
    slot = Slot(HOUR, 2 * HOUR, "x")
    assert schedule.window(slot, Margins(), awaits_closing=True)[1] == 3 * HOUR
    assert schedule.window(slot, Margins(), True, closed=142 * MINUTE)[1] == 142 * MINUTE + 30_000
    assert schedule.window(slot, Margins(), True, closed=70 * MINUTE)[1] == 2 * HOUR


@pytest.mark.parametrize(
    ("heard", "edges"),
    [
        ({5: "closing", 22: "opening", 50: "break", 55: "opening", 84: "closing", 90: "opening"}, (22, 85)),
        ({5: "closing", 61: "closing", 62: "opening"}, (None, 62)),
        ({1: "opening"}, (1, None)),
        ({}, (None, None)),
    ],
)
def test_jingles_give_the_true_edges(heard, edges):
    jingles = [Segment(at * MINUTE, (at + 1) * MINUTE, "jingle", kind) for at, kind in heard.items()]
    assert schedule.edges(Slot(0, HOUR, "x"), jingles, 0) == tuple(edge and edge * MINUTE for edge in edges)
