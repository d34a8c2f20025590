import os
from pathlib import Path

import pytest

from appliance.capture import inbox
from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import Tape
from appliance.config.watcher import SettingsWatcher
from appliance.daemon.heartbeat import Heartbeats
from appliance.ops import upgrade
from appliance.service import clock
from appliance.service.archive.models import Correction, MediaFile, Story
from appliance.service.channels import versions
from appliance.service.channels.models import Version
from appliance.service.clock import DAY
from appliance.service.live.models import Cursor, Fault, Provenance, WatchedFile
from appliance.service.publishing import storage
from appliance.service.retention import disk
from appliance.service.retention.age import AgeClock
from appliance.service.retention.policy import RetentionPolicy
from appliance.service.scheduler.threads import Scheduler
from appliance.service.setup import host
from appliance.service.vocabulary import texts
from tests.service.builders import QUAKE, air, mailbox, person, profile, story

NOW = clock.now()


@pytest.fixture(autouse=True)
def archive(site):
    """Segments from so many days ago. Those of days 10, 40, 50 and 400 hold a story, and day 50's is pinned."""
    tape, channel = Tape(host().data, "tv"), storage.channel("tv")
    tape.folder.mkdir(parents=True)
    for days in (400, 50, 40, 11, 10, 3, 2, 1):
        (tape.folder / "draft").touch()
        tape.add(tape.folder / "draft", NOW - days * DAY, NOW - days * DAY + 4000)
    Correction.objects.create(channel=channel, kind="pin", start=NOW - 50 * DAY, end=NOW - 50 * DAY + 7000)
    for days in (400, 50, 40, 10):
        air(story(QUAKE, NOW - days * DAY), "tv")
    Cursor.objects.create(channel=channel, start=0, heard=NOW - DAY, settled=NOW - DAY)


def retention(now=NOW):
    return RetentionPolicy(AgeClock(host().data, now))


def ages(records=None):
    return [(NOW - record.start) // DAY for record in (records or Tape(host().data, "tv").segments())]


def test_recordings_clips_and_text_have_their_own_periods_and_pins_stay(site):
    retention().apply(site(retention={"text": "45d", "free_gb": 0}), NOW)
    assert ages() == [50, 10, 3, 2, 1]
    assert ages(Story.objects.order_by("start")) == [50, 40, 10]


def test_what_is_not_processed_stays(site):
    Cursor.objects.update(settled=NOW - 45 * DAY)
    retention().apply(site(retention={"free_gb": 0}), NOW)
    assert ages() == [50, 40, 11, 10, 3, 2, 1]


@pytest.mark.parametrize(
    ("wanted", "left", "text"), [(5.4, [50, 2, 1], "before their time"), (99, [50, 1], "Nothing more")]
)
def test_a_low_disk_takes_the_oldest_first_and_the_operator_is_told_once(site, monkeypatch, wanted, left, text):
    monkeypatch.setattr(disk, "free_bytes", lambda _: (9 - len(ages())) * 1e9)
    person("operator"), person()
    policy, settings = retention(), site(retention={"free_gb": wanted})
    for _ in range(2):
        policy.apply(settings, NOW)
    assert ages() == left
    (message,) = mailbox()
    assert text in message.get_body(("plain",)).get_content()


def test_a_low_disk_first_takes_the_clips_that_can_be_cut_again(site, monkeypatch):
    (folder := host().data / "clips" / "tv").mkdir(parents=True)
    copy, only_copy = (folder / f"{NOW - days * DAY}-{NOW - days * DAY + 4000}-small.mp4" for days in (10, 20))
    copy.touch(), only_copy.touch()
    monkeypatch.setattr(disk, "free_bytes", lambda _: 0 if copy.exists() else 1e12)
    person("operator")
    retention().apply(site(), NOW)
    assert list(folder.iterdir()) == [only_copy] and ages() == [50, 10, 3, 2, 1] and not mailbox()


def ingest(name, aired, ingested):
    """Both in days ago."""
    (path := host().data / "media" / name).parent.mkdir(exist_ok=True)
    path.touch()
    os.utime(path, ((NOW - ingested * DAY) / 1000,) * 2)
    start = NOW - aired * DAY
    channel = storage.channel("tv")
    MediaFile.objects.create(channel=channel, start=start, end=start + 1000, checksum=name, path=f"media/{name}")


def media():
    return sorted(path.name for path in (host().data / "media").iterdir())


def test_an_old_programme_keeps_its_media_for_the_period_after_it_is_ingested(site):
    ingest("new", aired=9000, ingested=1)
    ingest("expired", aired=8000, ingested=31)
    ingest("pinned", aired=50, ingested=50)
    retention().apply(site(retention={"free_gb": 0}), NOW)
    assert media() == ["new", "pinned"]


@pytest.mark.parametrize(("stored", "left"), [(1, [1095, 50, 40, 10]), (366, [50, 40, 10])])
def test_an_old_programme_keeps_its_text_for_the_period_after_it_is_ingested(site, stored, left):
    profile(text="sismo")
    (old,) = air(story(QUAKE, NOW - 1095 * DAY), "tv")
    file = MediaFile.objects.create(channel=old.channel, start=old.start, end=old.end, checksum="a transcript")
    MediaFile.objects.update(stored=file.stored - stored * DAY)
    retention().apply(site(retention={"text": "365d", "free_gb": 0}), NOW)
    assert ages(Story.objects.order_by("start")) == left
    assert len(mailbox()) == (stored == 1)


@pytest.mark.parametrize(("apart", "left"), [(False, []), (True, ["film"])])
def test_a_low_disk_takes_ingested_media_only_if_that_makes_room(site, monkeypatch, apart, left):
    ingest("film", aired=9000, ingested=1)
    monkeypatch.setattr(disk, "free_bytes", lambda _: 0)
    if apart:
        monkeypatch.setattr(disk, "_recordings", lambda _: Path("/dev"))
    retention().apply(site(), NOW)
    assert media() == left


def test_nothing_is_deleted_while_the_settings_are_invalid(tmp_path):
    file, good = tmp_path / "site.yaml", f"data: {host().data}\nchannels: {{tv: {{source: 'udp://x:1'}}}}\n"
    file.write_text(good)
    SettingsWatcher(file)
    file.write_text(good + "retention: {recordings: 400}")
    watched, supervisor = SettingsWatcher(file), Supervisor(host().data)  # a restart
    scheduler = Scheduler(watched, supervisor, Heartbeats(), upgrade.migrate)
    scheduler.plan()
    scheduler.apply_retention()
    assert "line 3" in watched.problem
    assert list(supervisor.orders) == ["tv"]
    assert len(ages()) == 8
    file.write_text(good)
    scheduler.plan()
    scheduler.apply_retention()
    assert len(ages()) == 5


@pytest.mark.parametrize("restarted", [False, True])
def test_a_clock_set_far_ahead_expires_nothing(site, monkeypatch, restarted):
    monkeypatch.setattr("appliance.service.retention.policy.EXPIRE_EVERY_S", -1)
    ingest("film", aired=9000, ingested=1)
    Fault.objects.create(channel=storage.channel("tv"), start=NOW - DAY, end=NOW - DAY + 1, reason="x")
    script, later = texts.add(QUAKE), NOW + 3650 * DAY
    policy, settings = retention(), site(retention={"text": "45d", "free_gb": 0})
    policy.apply(settings, NOW)
    (retention(later) if restarted else policy).apply(settings, later)
    assert ages() == [50, 10, 3, 2, 1]
    assert ages(Story.objects.order_by("start")) == [50, 40, 10]
    assert (media(), script.exists(), Fault.objects.count()) == (["film"], True, 1)


def test_what_could_not_be_processed_waits_to_be_run_again_and_is_the_last_to_go(site, monkeypatch):
    for days in (400, 40):
        start = NOW - days * DAY
        Fault.objects.create(channel=storage.channel("tv"), start=start, end=start + 4000, reason="x")
    monkeypatch.setattr(disk, "free_bytes", lambda _: (9 - len(ages())) * 1e9)
    for free_gb, left in ((0, [50, 40, 10, 3, 2, 1]), (5.4, [50, 40, 1]), (99, [50, 1])):
        retention().apply(site(retention={"free_gb": free_gb}), NOW)
        assert ages() == left


def test_provenance_goes_with_its_text(site):
    for days in (400, 60, 49, 48, 10):
        Provenance.objects.create(channel=storage.channel("tv"), start=NOW - days * DAY, made_with={})
    retention().apply(site(retention={"text": "45d", "free_gb": 0}), NOW)
    assert ages(Provenance.objects.order_by("start")) == [60, 48, 10]  # the first made the pinned story


def test_a_watched_file_is_remembered_for_as_long_as_it_is_there(site, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "there.wav").touch()
    settings = site(folders=[folder], retention={"free_gb": 0})
    versions.propose(f"channels: {{tv: {{source: {folder}}}}}", settings, Version.Origin.API, "ana")
    for title, file, days in (("there", *inbox.files(folder), 100), ("gone", "1", 100), ("recent", "2", 80)):
        WatchedFile.objects.create(channel=storage.channel("tv"), name=title, signature=file, seen=NOW - days * DAY)
    retention().apply(settings, NOW)
    assert [file.name for file in WatchedFile.objects.all()] == ["there", "recent"]
