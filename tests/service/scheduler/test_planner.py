import json
from datetime import UTC, datetime

import pytest

from appliance import cli, config
from appliance.capture.tape import END_OF_TIME, Gap, Tape
from appliance.errors import NewswatchError
from appliance.service.archive.models import Programme
from appliance.service.channels import versions
from appliance.service.channels.models import Airing, Version
from appliance.service.clock import HOUR, MINUTE
from appliance.service.live.models import Cursor
from appliance.service.publishing import storage
from appliance.service.scheduler.planner import Planner
from appliance.service.setup import host
from appliance.timeline import Segment, Timeline
from tests.service.builders import QUAKE, T0, air, client, story

EVENING = """
  tv:
    source: http://ana:s3cret@tuner/1
    zone: UTC
    programmes: [{title: Jornal, at: "20:00"}, {title: <b>Debate, at: "21:00", length: 30m}]
"""


@pytest.fixture
def settings(tmp_path):
    def write(channels):
        (tmp_path / "site.yaml").write_text(f"data: {host().data}\nchannels:{channels}")
        return config.load(tmp_path / "site.yaml")

    return write


def record(start, end):
    """Empty segments, all processed."""
    tape = Tape(host().data, "tv")
    tape.folder.mkdir(parents=True, exist_ok=True)
    for at in range(start, end, 20_000):
        (tape.folder / "draft").touch()
        tape.add(tape.folder / "draft", at, at + 20_000)
    Cursor.objects.update_or_create(channel=storage.channel("tv"), defaults={"start": 0, "heard": end, "settled": end})
    return tape


def jingles(**minutes):
    heard = sorted((T0 + at * MINUTE, kind.rstrip("_")) for kind, at in minutes.items())
    air(Timeline(segments=tuple(Segment(at, at + 5000, "jingle", kind) for at, kind in heard)), "tv")


def results():
    return [(a.state, a.reason, a.amount // MINUTE, a.detail) for a in Airing.objects.filter(start__lt=T0 + 2 * HOUR)]


def test_the_file_adds_a_version_only_when_its_channels_change(settings):
    file = settings(EVENING)
    versions.adopt(file)
    versions.propose("channels: {radio: {source: 'udp://x:1'}}", file, Version.Origin.PAGE, "ana@example.org")
    with pytest.raises(NewswatchError, match="line 2"):
        versions.propose("channels:\n  radio: {source: /etc}", file, Version.Origin.API, "ana@example.org")
    versions.adopt(settings(EVENING + "threads: 3  # a host setting"))
    assert list(versions.in_force(file).channels) == ["radio"]
    versions.adopt(settings(EVENING.replace("30m", "45m")))
    assert list(Version.objects.values_list("origin", flat=True)) == ["file", "page", "file"]
    assert list(versions.in_force(file).channels) == ["radio", "tv"]


def test_an_edit_of_the_file_changes_only_the_channels_that_it_touches(settings):
    def lineup(**ports):
        return " " + json.dumps({name: {"source": f"udp://x:{port}"} for name, port in ports.items()})

    versions.adopt(file := settings(lineup(a=1, b=2, c=3, d=4)))
    versions.propose("channels:" + lineup(a=11, b=12, c=3, e=5), file, Version.Origin.PAGE, "ana@example.org")
    upcoming = versions.in_force(file := settings(lineup(a=1, b=22, d=4, f=6))).channels
    for _ in range(2):
        versions.adopt(file)
    assert versions.in_force(file).channels == upcoming == settings(lineup(a=11, b=22, e=5, f=6)).channels
    assert Version.objects.count() == 3


def test_back_to_back_programmes_are_one_capture_and_both_whole(settings):
    planner = Planner(file := settings(EVENING))
    assert planner.plan(file, {}, T0 - HOUR)["tv"].windows[0] == (T0 - MINUTE, T0 + 110 * MINUTE)
    record(T0 - MINUTE, T0 + 110 * MINUTE)
    air(story(QUAKE, T0), "tv"), air(story(QUAKE, T0 + HOUR), "tv")
    planner.plan(file, {}, T0 + 111 * MINUTE)
    assert results() == [("done", "", 0, "")] * 2
    assert list(Programme.objects.order_by("start").values_list("start", "end")) == [
        (T0, T0 + HOUR),
        (T0 + HOUR, T0 + 90 * MINUTE),
    ]


def test_a_start_22_minutes_late_with_a_break_is_one_whole_programme(settings, tmp_path):
    (tmp_path / "closing.wav").touch()
    planner = Planner(file := settings(EVENING + "    jingles: ."))
    planner.plan(file, {}, T0 - HOUR)
    jingles(opening=22, break_=50, opening_=61)
    planner.plan(file, {}, T0 + 62 * MINUTE)
    assert [(a.began, a.closes) for a in Airing.objects.all()[:2]] == [
        (T0 + 22 * MINUTE, T0 + 2 * HOUR),
        (None, T0 + 150 * MINUTE),
    ]
    jingles(closing=84, opening=86, closing_=115)
    record(T0 - MINUTE, T0 + 116 * MINUTE)
    air(story(QUAKE, T0 + 23 * MINUTE), "tv"), air(story(QUAKE, T0 + 87 * MINUTE), "tv")
    assert planner.plan(file, {}, T0 + 115 * MINUTE + 9000)["tv"].windows[0][1] == T0 + 115 * MINUTE + 35_000
    planner.plan(file, {}, T0 + 117 * MINUTE)
    assert results() == [("late", "overdue", 22, ""), ("late", "overdue", 26, "")]
    edges = [((p.start - T0) // MINUTE, (p.end - T0) // MINUTE) for p in Programme.objects.order_by("start")]
    assert edges == [(22, 84), (86, 115)]


def test_the_operator_sees_what_is_partial_or_failed_and_why(settings):
    planner = Planner(file := settings(EVENING))
    planner.plan(file, {}, T0 - HOUR)
    record(T0 - MINUTE, T0 + 50 * MINUTE).note(Gap(T0 + 50 * MINUTE, T0 + 110 * MINUTE, "the source sends nothing"))
    air(story(QUAKE, T0), "tv")
    planner.plan(file, {}, T0 + 2 * HOUR)
    cause = "the source sends nothing"
    assert results() == [("partial", "gaps", 10, cause), ("failed", "unrecorded", 0, cause)]
    page = client("operator").get("/channels/").text
    assert all(text in page for text in ("Partial", "Failed", cause, "&lt;b&gt;Debate", "ana:***@tuner"))
    assert "s3cret" not in page
    assert client("editor").get("/channels/").status_code == 403


def test_processing_that_lags_makes_a_programme_late(settings):
    planner = Planner(file := settings(EVENING))
    planner.plan(file, {}, T0 - HOUR)
    record(T0 - MINUTE, T0 + 110 * MINUTE)
    Cursor.objects.update(heard=T0 + 50 * MINUTE, settled=T0 + 50 * MINUTE)
    planner.plan(file, {}, T0 + 2 * HOUR)
    assert results()[0] == ("running", "behind", 70, "")
    air(story(QUAKE, T0), "tv")
    Cursor.objects.update(heard=T0 + 2 * HOUR, settled=T0 + 2 * HOUR)
    planner.plan(file, {}, T0 + 3 * HOUR)
    assert results() == [("late", "behind", 70, ""), ("failed", "wordless", 0, "")]


def test_a_guide_that_moves_a_programme_and_a_channel_that_is_paused(settings, tmp_path):
    def publish(start):
        times = [f"{datetime.fromtimestamp(at / 1000, UTC):%Y%m%d%H%M}" for at in (start, start + HOUR)]
        entry = f'<programme channel="tv" start="{times[0]}" stop="{times[1]}"><title>Jornal</title></programme>'
        (tmp_path / "guide.xml").write_text(f"<tv>{entry}</tv>")
        planner.read_guides()

    channels = " {tv: {source: 'udp://x:1', guide: guide.xml, programmes: [title: jornal]}, all: {source: 'udp://x:2'}}"
    planner = Planner(file := settings(channels))
    orders = planner.plan(file, {}, T0 - 3 * HOUR)
    for start in (T0, T0 + 10 * MINUTE):
        publish(start)
        orders = planner.plan(file, orders, T0 - HOUR)
        assert orders["tv"].windows == ((start - MINUTE, start + 80 * MINUTE),)
    assert orders["all"].windows == ((T0 - 3 * HOUR, END_OF_TIME),)
    assert Planner(file).plan(file, orders, T0 - HOUR) == orders  # restarted, with the guide not read yet
    assert list(planner.plan(settings(channels.replace("guide:", "paused: yes, guide:")), orders, T0 - HOUR)) == ["all"]
    assert not Airing.objects.exists()


def test_schedule_prints_what_will_be_recorded(settings, capsys):
    file = settings(EVENING + "  radio: {source: 'udp://x:1'}")
    assert cli.main(["schedule", "--days", "2", "--config", str(file.file)]) == 0
    printed = capsys.readouterr().out
    assert printed.count("20:00-21:00 UTC  Jornal  (recorded from 19:59 to 21:20)") >= 2
    assert "radio: udp://x:1\n  all day" in printed
    assert "s3cret" not in printed
    assert not Version.objects.exists()
