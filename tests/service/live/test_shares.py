"""Several live loops, each with its share of the channels."""

import fcntl

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.capture.tape import Tape, now
from appliance.daemon.shares import Share, loops_for
from appliance.service.alerts import repeats
from appliance.service.archive.models import Channel
from appliance.service.channels import reports
from appliance.service.events import linker
from appliance.service.live.models import Cursor
from appliance.service.setup import host
from tests.capture.rack import lay
from tests.service.builders import T0, profile
from tests.service.live.running import run_loop, stories, words
from tests.service.live.test_consumer import long_words


@given(st.integers(1, 32), st.integers(1, 4096), st.integers(1, 128))
def test_each_channel_and_core_is_in_one_share(loops, channel, cores):
    shares = [Share(number, loops) for number in range(1, loops + 1)]
    assert sum(share.holds(channel) for share in shares) == 1
    assert sum(share.cores(cores) for share in shares) == max(cores, loops)


@pytest.mark.parametrize(
    ("channels", "cores", "has_broker", "loops"),
    [(0, 1, False, 1), (20, 64, True, 1), (48, 2, False, 1), (48, 2, True, 2), (200, 32, False, 10), (200, 8, True, 8)],
)
def test_there_are_as_many_loops_as_channels_and_cores_call_for(channels, cores, has_broker, loops):
    assert loops_for(channels, cores, has_broker) == loops


@pytest.mark.parametrize("text", ["", "2", "0/2", "3/2", "1/0", "a/b"])
def test_a_share_that_is_none_is_refused(text):
    with pytest.raises(ValueError):
        Share.parse(text)


def keeps_other_loops_out():
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")
            return bool(cursor.fetchone())
    with (host().data / ".writing.lock").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_channel_changes_hands_whole_and_loops_alert_and_link_by_turns(batcher, programme, monkeypatch):
    was_alone = set()

    def watch(module, name):
        function = getattr(module, name)

        def watched(*arguments):
            was_alone.add((name, keeps_other_loops_out()))
            return function(*arguments)

        monkeypatch.setattr(module, name, watched)

    watch(linker, "link")
    watch(repeats, "told_by_ticker")  # it is asked of each reader who is about to be told
    profile(text=" OR ".join(long_words()))
    first, second = sorted((Channel.objects.create(name=name) for name in "ab"), key=lambda row: (row.pk - 1) % 2)
    end = max(lay(Tape(host().data, name), programme, T0) for name in "ab")
    done = Cursor.objects.filter(settled__gt=end - 100, unalerted=None)

    run_loop(lambda: words(channel=first.name), shares=["1/2"])
    assert Cursor.objects.get(channel=second).commits == 0
    assert not reports.read(host().data, reports.Live).fresh

    run_loop(lambda: done.count() == 2, shares=["1/3", "2/3", "3/3"])
    assert words(channel="a") == words(channel="b") != []
    assert stories("a") == stories("b") != []
    assert was_alone == {("link", True), ("told_by_ticker", True)}


def test_the_loops_reports_are_read_as_one():
    shared = reports.Live(now(), problems=["no worker"], cores=4, stages={"cut": 1}, passes=2, loops=2)
    reports.write(host().data, replace(shared, channels={"a": ["no folder"]}))
    reports.write(host().data, replace(shared, stalled=["turns"], channels={"a": ["stuck"]}, queue_age_s=7), 2)
    reports.write(host().data, reports.Live(1, stalled=["of a loop that is no longer wanted"], stages={"cut": 5}), 3)
    both = {"stages": {"cut": 7}, "passes": 4, "channels": {"a": ["no folder", "stuck"]}}
    assert reports.read(host().data, reports.Live) == replace(shared, stalled=["turns"], queue_age_s=7, **both)


def test_seconds_spent_do_not_fall_when_a_loop_starts_again():
    reports.write(host().data, reports.Live(stages={"hear": 100}))
    run_loop(lambda: True)
    assert reports.read(host().data, reports.Live).stages["hear"] == 100
