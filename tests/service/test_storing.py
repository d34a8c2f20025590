"""The archive on channel time."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Story
from appliance.service.clock import HOUR
from appliance.service.publishing import storage
from appliance.service.search import filters, index, syntax
from appliance.timeline import Revision, Speaker, Timeline
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, profile, story, turn, words

WHOLE = bulletin(QUAKE, STRIKE, MATCH)
channels = (f"c{n}" for n in itertools.count())


def archived(name):
    stories = list(Story.objects.filter(channel__name=name).order_by("start"))
    return [
        (row.record, row.kind, said.words) for row, said in zip(stories, transcripts.read_many(stories), strict=True)
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(st.sets(st.integers(1, len(WHOLE.words) - 1), max_size=5), st.integers(0, 9000), st.booleans())
def test_any_chunking_lag_or_repetition_gives_the_same_archive(cuts, lag, twice):
    name, waiting = next(channels), list(WHOLE.stories)
    for first, last in itertools.pairwise([0, *sorted(cuts), len(WHOLE.words)]):
        part = transcripts.between(WHOLE, WHOLE.words[first].start, WHOLE.words[last - 1].end)
        done = [one for one in waiting if one.end + lag <= part.end]
        waiting = waiting[len(done) :]
        for _ in range(1 + twice):
            air(replace(part, stories=tuple(done)), name)
        assert [word for _, _, said in archived(name) for word in said] == WHOLE.words[:last]
    air(Timeline(WHOLE.end, stories=tuple(waiting)), name)
    assert archived(name) == [
        (one, "story", transcripts.between(WHOLE, one.start, one.end).words) for one in WHOLE.stories
    ]


def test_a_failed_transaction_leaves_no_words_story_or_alert():
    profile(text="sismo")
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        air(story(QUAKE))
        raise ZeroDivisionError
    assert not (Story.objects.exists() or Alert.objects.exists() or index.newest(syntax.parse("sismo")))


def test_second_thoughts_about_speakers_reach_the_index():
    air(WHOLE)
    air(Timeline(WHOLE.end, speakers=(Speaker("S2", "Rui"),), revisions=(Revision(T0, "S2"),)))
    assert len(index.newest(filters.speaker("Rui"))) == 3


def test_a_very_long_turn_is_read_back_whole_and_in_part():
    long = turn("palavra " * 3000, T0)
    air(Timeline(long.end, turns=(long,)))
    channel = storage.channel("rtp1")
    assert transcripts.read(channel, T0, long.end).words == list(long.words)
    assert transcripts.read(channel, long.end - 800, long.end).words == list(long.words[-2:])


def test_words_far_apart_are_not_one_unfinished_story():
    air(words(QUAKE))
    air(words(STRIKE, T0 + HOUR))
    assert Story.objects.count() == 2


def test_two_writers_that_read_first_never_find_the_database_locked():
    storage.channel("rtp1", "")
    together = threading.Barrier(2)

    def write():
        together.wait()
        for _ in range(40):
            with transaction.atomic():
                channel = Channel.objects.select_for_update().get()
                channel.title += "x"
                channel.save()
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        for future in [pool.submit(write), pool.submit(write)]:
            future.result()
    assert len(Channel.objects.get().title) == 80


def test_the_migrations_are_up_to_date():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0, skip_checks=True)
