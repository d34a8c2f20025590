from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from prometheus_client import generate_latest

from appliance.capture.tape import Gap, Status, Tape, now
from appliance.service.clock import HOUR, MINUTE
from appliance.timeline import Segment, Timeline
from tests.ops.harness import samples
from tests.service.site import database, site  # noqa: F401

# isort: split
from appliance.ops.metrics.exporter import Appliance
from appliance.service.alerts.models import Delivery
from appliance.service.archive.models import Channel
from appliance.service.channels import reports, versions
from appliance.service.channels.models import Airing
from appliance.service.live.models import Cursor, Fault
from appliance.service.publishing import storage
from appliance.service.setup import host
from tests.service.builders import QUAKE, air, mailbox, profile, words

CHANNELS = """channels:
  tv: {source: "http://ana:s3cret@tv.example/1"}
  off: {source: "udp://127.0.0.1:1", paused: true}
"""


@pytest.fixture(autouse=True)
def tv(site):  # noqa: F811
    versions.propose(CHANNELS, host(), "api", "ana")
    return storage.channel("tv")


def read():
    page = generate_latest(Appliance(host())).decode()
    assert "s3cret" not in page and "tv.example" not in page
    return samples(page)


def test_a_channel(tv):
    tape, at = Tape(host().data, "tv"), now()
    tape.note(Gap(at - HOUR - MINUTE, at - HOUR + 2 * MINUTE, "old"))
    tape.note(Gap(at - 9 * MINUTE, at - 8 * MINUTE, "new"))
    tape.report(Status("recording", written=at, last_byte=at - 100_000, end=at - 100_000))
    Cursor.objects.create(channel=tv, start=0, heard=at - MINUTE, settled=0)
    Channel.objects.update(unheard=7000)
    edges = [(9, 8, "silence"), (8, 7, "speech"), (7, 5, "silence"), (4, 2, "silence")]
    air(Timeline(at, tuple(Segment(at - a * MINUTE, at - b * MINUTE, kind) for a, b, kind in edges)), "tv")
    Fault.objects.create(channel=tv, start=at - 9000, end=at - 5000, reason="a segment cannot be read")
    for start, state in ((at - HOUR, "failed"), (at - 2 * HOUR, "done"), (at - 40 * HOUR, "failed")):
        Airing.objects.create(channel=tv, start=start, end=start + MINUTE, opens=start, closes=start, state=state)
    found = read()
    exact = {"channel_state tv recording": 1, "channel_state off paused": 1, "channel_silence_seconds tv": 240}
    exact |= {"channel_gaps tv": 2, "channel_unheard_seconds_total tv": 7, "channel_fault_seconds tv": 4}
    assert found.items() >= {**exact, "programmes_missed tv failed": 1, "programmes_missed tv late": 0}.items()
    assert 100 <= found["channel_last_byte_age_seconds tv"] < 160
    assert 120 < found["channel_gap_seconds tv"] <= 180
    assert "channel_last_byte_age_seconds off" not in found


def test_alerts_wait_and_then_have_a_delay(tv):
    Cursor.objects.create(channel=tv, start=0, heard=0, settled=0)
    profile(text="sismo")
    profile(text="sismo")
    air(words(QUAKE, now() - 200_000), "tv")
    Delivery.objects.filter(pk=Delivery.objects.last().pk).update(way="digest", due=timezone.now() + timedelta(hours=1))
    assert read().items() >= {"alerts_unsent mail": 1, "alerts_unsent digest": 0, "mail_stuck_readers": 1}.items()
    assert len(mailbox()) == 1
    assert read()["alerts_unsent mail"] == 0
    assert 199 < read()["alert_delay_seconds 0.5"] < 300


def test_a_lost_database_and_a_stale_report_are_told():
    def refuse(*_):
        raise OperationalError("connection refused")

    reports.write(host().data, reports.Capture(written=now(), version=3))
    reports.write(host().data, reports.Live(written=now() - MINUTE, workers=1))
    with connection.execute_wrapper(refuse):
        found = read()
    assert found.items() >= {"database_up": 0, "part_up capture": 1, "part_up live": 0, "settings_version": 3}.items()
    assert "workers_alive" not in found
    assert found["disk_free_bytes data"] > 0
