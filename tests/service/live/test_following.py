"""The live loop in this process, on a prepared tape, with the real models."""

import json
import os
import re
import shutil
from concurrent.futures import Future
from itertools import islice
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection

import examples
from appliance import batch, pipeline
from appliance.audio.repeats import Week
from appliance.capture.tape import Status, Tape, now
from appliance.config.channels import Channel
from appliance.daemon.heartbeat import Heartbeats
from appliance.errors import Crashed, NewswatchError
from appliance.job import Job
from appliance.queue.batching import Batcher
from appliance.queue.cores import Cores
from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story, Turn
from appliance.service.channels.models import Airing
from appliance.service.live import backlog, cutting, folders, following
from appliance.service.live.following import Follower
from appliance.service.live.models import Fault, Provenance, Reading
from appliance.service.publishing import storing
from appliance.service.scheduler import outcomes
from appliance.service.setup import host
from tests import material
from tests.capture.rack import ffmpeg, lay, until
from tests.service.builders import T0, client, profile

SETTINGS = Channel(source="udp://x:1", jingles=examples.JINGLES)


class Remembering(Cores):
    """Hears in this process, and each piece only once for all the tests."""

    known = {}
    poison = None

    def slots(self):
        return 1

    def submit(self, step, *arguments, live):
        future = Future()
        self._settle(future, getattr(self, step.__name__), *arguments)
        return future

    def index(self, *arguments):
        return pipeline.index(*arguments)

    def hear(self, requests):
        if self.poison and any(request.piece.start <= self.poison < request.piece.end for request in requests):
            raise Crashed("it died")
        keys = [(r.piece.start, r.piece.end, r.piece.speech, round(float(r.piece.samples.std()), 3)) for r in requests]
        if new := {key: request for key, request in zip(keys, requests, strict=True) if key not in self.known}:
            self.known.update(zip(new, pipeline.hear(list(new.values())), strict=True))
        return [self.known[key] for key in keys]


@pytest.fixture
def batcher(monkeypatch):
    monkeypatch.setattr("appliance.queue.batching.LONGEST_WAIT_S", 0)
    batcher = Batcher(Remembering(0))
    yield batcher
    batcher.close()


@pytest.fixture(scope="module")
def excerpt(tmp_path_factory):
    path = tmp_path_factory.mktemp("excerpt") / "excerpt.ts"
    # MP2 decodes to the same samples from any starting point; AAC draws its noise at random.
    ffmpeg("-i", examples.BULLETIN, "-t", 48, "-c:v", "copy", "-c:a", "mp2", "-ar", 48_000, path)
    return path


@pytest.fixture
def tape():
    Reading.objects.create(channel=storing.channel("tv"), start=0, heard=0, settled=0)
    return Tape(host().data, "tv")


def follow(batcher, end, restarts=0, settings=SETTINGS, **which):
    """Until the stories are stored up to `end`, with a restart after every so many commits."""
    follower = Follower(Reading.objects.get(**which or {"end": None}), batcher)

    def advance():
        nonlocal follower
        commits, follower.settings = follower.reading.commits, settings
        follower.advance()
        if restarts and follower.reading.commits // restarts > commits // restarts and not follower.finished:
            follower.close()
            follower = Follower(Reading.objects.get(pk=follower.reading.pk), batcher)
        return follower.finished or follower.reading.settled >= end - 100

    until(advance, 600)
    follower.close()
    return follower


def words(start=0):
    return [(w.text, w.start) for w in transcripts.read(storing.channel("tv"), start, now()).words]


def long_words():
    """The longest word of the first sentence of each of the example's first turns."""
    turns = json.loads(examples.TRUTH.read_text())["turns"][:4]
    return [max(re.findall(r"\w+", turn["sentences"][0]["text"]), key=len) for turn in turns]


def stories():
    return list(Story.objects.order_by("start").values_list("kind", "title", "start", "end"))


def test_a_programme_processed_live_gives_the_same_stories_as_its_recording(tape, batcher, tmp_path):
    end = lay(tape, examples.BULLETIN, T0)
    follow(batcher, end)
    (recording := tmp_path / "recording.ts").write_bytes(b"".join(s.path.read_bytes() for s in tape.segments()))
    whole = batch.process(recording, Job(jingles=examples.JINGLES), threads=1)
    assert len(whole.stories) >= 4
    assert [(kind, title) for kind, title, *_ in stories()] == [(story.kind, story.title) for story in whole.stories]
    assert [start - T0 for *_, start, _ in stories()] == pytest.approx(
        [story.start for story in whole.stories], abs=100
    )
    assert "the version" in Provenance.objects.get().made_with


@pytest.fixture
def piece_by_piece(monkeypatch):
    def begin():
        monkeypatch.setattr(following, "LIVE_AHEAD", following.LARGEST_MS)
        cuts = cutting.Cutter.cuts
        monkeypatch.setattr(cutting.Cutter, "cuts", lambda cutter: islice(cuts(cutter), 1))

    return begin


@pytest.mark.parametrize("restarts", [1, 3])
def test_restarts_change_nothing(tape, batcher, excerpt, piece_by_piece, restarts):
    profile(text=" OR ".join(long_words()))
    end = lay(tape, excerpt, T0)
    follow(batcher, end)
    unbroken = words(), stories()
    storing.clear(storing.channel("tv"), 0, end)
    Reading.objects.update(state=b"", heard=0, settled=0, commits=0)
    Alert.objects.all().delete()
    piece_by_piece()
    assert follow(batcher, end, restarts=restarts).reading.commits > 4
    assert (words(), stories()) == unbroken
    told = [Story.at(storing.channel("tv"), alert.instant).pk for alert in Alert.objects.all()]
    assert len(set(told)) == len(told) > 0
    assert Provenance.objects.count() == 1


def test_words_run_ahead_of_the_checkpoint_and_a_restart_takes_them_out(tape, batcher, excerpt, piece_by_piece):
    lay(tape, excerpt, T0)
    piece_by_piece()
    follower, seen = Follower(Reading.objects.get(), batcher), {}

    def has_run_ahead():
        follower.advance()
        return seen.setdefault(bytes(Reading.objects.get().state), words()) != words()

    until(has_run_ahead, 120)
    follower.close()
    Follower(Reading.objects.get(), batcher).close()
    assert words() == seen[bytes(Reading.objects.get().state)]


def test_steps_that_start_afresh_leave_the_past_alone(tape, batcher, excerpt, piece_by_piece, monkeypatch):
    index, find, compared = batcher.workers.index, Week.find, []

    def fails_once(*arguments):
        if words() and not Fault.objects.exists():
            raise ValueError("a bad state")
        return index(*arguments)

    def noting(week, start, end):
        compared.extend(start - fault.start for fault in Fault.objects.all())
        return find(week, start, end)

    monkeypatch.setattr(following, "STRIKES", 1)
    monkeypatch.setattr(batcher.workers, "index", fails_once)
    monkeypatch.setattr(Week, "find", noting)
    piece_by_piece()
    follow(batcher, lay(tape, excerpt, T0))
    assert Fault.objects.get().reason == following.UNINDEXED
    assert min(compared) > 0  # the stretch may have begun weeks ago
    assert len(set(Turn.objects.values_list("run"))) == 2  # the new first speaker is not the old one


@pytest.mark.parametrize(
    ("failing", "reason"), [("raising.alert", following.UNALERTED), ("storing.store", following.UNSTORED)]
)
def test_an_error_that_recurs_is_listed_and_the_channel_goes_on(
    tape, batcher, excerpt, piece_by_piece, monkeypatch, failing, reason
):
    module, name = failing.split(".")
    real = getattr(getattr(following, module), name)

    def fails_early_on(channel, part, **options):
        if any(turn.start < T0 + 20_000 for turn in part.turns):
            connection.cursor().execute("SELECT " + ",".join("1" * 3000))  # too many columns for either database
        return real(channel, part, **options)

    monkeypatch.setattr(getattr(following, module), name, fails_early_on)
    monkeypatch.setattr(following, "RETRY_S", 0)
    piece_by_piece()
    follow(batcher, lay(tape, excerpt, T0))
    fault = Fault.objects.get()
    assert (fault.reason, fault.covers(T0 + 19_000)) == (reason, True)
    assert (words()[0][1] < T0 + 20_000) == (reason == following.UNALERTED)
    assert words(T0 + 40_000)


def test_a_database_that_is_away_is_waited_for_and_nothing_is_given_up(tape, batcher, excerpt, monkeypatch):
    end = lay(tape, excerpt, T0)
    with monkeypatch.context() as outage:
        outage.setattr(following, "STRIKES", 1)
        outage.setattr(storing, "store", Mock(side_effect=OperationalError("the server has gone")))
        with pytest.raises(OperationalError):
            follow(batcher, end)
    follow(batcher, end)
    assert words()[0][1] < T0 + 20_000
    assert not Fault.objects.exists()


def test_words_are_searchable_and_alert_while_the_story_is_on_air(tape, batcher, excerpt):
    word = long_words()[0]
    profile(text=word)
    end = lay(tape, excerpt, T0)
    later = [
        (segment, segment.path.rename(segment.path.with_name(f"x{n}"))) for n, segment in enumerate(tape.segments()[7:])
    ]
    tape.report(Status("recording", written=now() + 600_000))
    follower = Follower(Reading.objects.get(), batcher)
    follower.settings = SETTINGS
    until(lambda: follower.advance() or Alert.objects.exists(), 120)
    follower.close()
    assert Story.at(storing.channel("tv"), Alert.objects.get().instant).kind == "open"
    assert word in client("subscriber").get("/live/tv/").text
    for segment, hidden in later:
        hidden.rename(segment.path)
    tape.report(Status(end=end))
    follow(batcher, end)
    first = Story.at(storing.channel("tv"), Alert.objects.order_by("instant")[0].instant)
    assert first.kind != "open"
    assert Alert.objects.filter(instant__range=(first.start, first.end)).count() == 1


def test_a_corrupt_segment_and_a_poison_piece_are_contained_and_can_be_run_again(tape, batcher, excerpt):
    end = lay(tape, excerpt, T0)
    channel, segment = storing.channel("tv"), tape.segments()[3]
    sound = segment.path.read_bytes()
    segment.path.write_bytes(b"junk" * 1000)
    batcher.workers.poison = T0 + 30_000
    airing = Airing.objects.create(channel=channel, title="Jornal", start=T0, end=end, opens=T0, closes=end)
    with pytest.raises(NewswatchError, match="still being processed"):
        backlog.run_again(channel, T0, end)
    follow(batcher, end)
    assert {fault.reason for fault in Fault.objects.all()} == {cutting.UNREADABLE, following.CRASHED}
    assert Reading.objects.get().unheard > 0
    assert words(T0 + 40_000)
    outcomes.review({}, now())
    assert Airing.objects.values_list("state", "reason").get() == ("partial", "faults")

    damaged = words()
    segment.path.write_bytes(sound)
    batcher.workers.poison = None
    assert client("operator").post(f"/channels/airings/{airing.pk}/again/").status_code == 302
    follow(batcher, now(), end__isnull=False)
    outcomes.review({}, now())
    assert Airing.objects.get().state == "done"
    assert len(set(words())) == len(words()) > len(damaged)
    assert Reading.objects.count() == 1


def test_a_long_gap_ends_the_story_and_later_words_keep_their_time(tape, batcher, tmp_path):
    speech = material.save(tmp_path / "speech.wav", material.speech("pt_male").samples)
    lay(tape, speech, T0)
    follow(batcher, lay(tape, speech, T0 + 120_000), settings=Channel(source="udp://x:1", jingles=tmp_path / "absent"))
    second = words(T0 + 120_000)
    assert [(text, at + 120_000) for text, at in words()[: -len(second)]] == second != []
    assert len(stories()) == 2


def test_a_channel_far_behind_jumps_to_air_and_leaves_a_backlog(tape, batcher, excerpt):
    first_end, last_end = lay(tape, excerpt, T0), lay(tape, excerpt, T0 + 3_600_000)
    assert backlog.is_far_behind(Reading.objects.get())
    backlog.jump_to_air(Reading.objects.get())
    assert not backlog.is_far_behind(Reading.objects.get(end=None))
    assert Reading.objects.get(end=None).heard < T0 + 3_600_000 < last_end
    follow(batcher, now(), end__isnull=False)
    assert T0 < words()[0][1] < words()[-1][1] < first_end


def test_a_watched_folder(batcher, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "STILL_S", 0)
    (folder := tmp_path / "inbox").mkdir()
    material.save(folder / "Jornal.wav", material.speech("pt_female").samples)
    shutil.copy(folder / "Jornal.wav", folder / "arriving.wav.part")
    (folder / os.fsdecode(b"n\xe3o.ts")).write_text("not media")
    (folder / "link.wav").symlink_to(material.HERE / "john.opus")
    for _ in range(2):
        folders.Inbox(batcher, Heartbeats()).collect({"tv": Channel(source=str(folder))})
    assert sorted(Airing.objects.values_list("title", "state", "attempts")) == [
        ("Jornal.wav", "done", 1),
        ("n\ufffdo.ts", "failed", 1),
    ]
    assert len(stories()) == 1


def test_clean_stops_do_not_count_against_a_watched_file(batcher, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "STILL_S", 0)
    (folder := tmp_path / "inbox").mkdir()
    material.save(folder / "Jornal.wav", material.speech("pt_female").samples)
    channels, heartbeats = {"tv": Channel(source=str(folder))}, Heartbeats()

    class Interrupted(Remembering):
        """The stop comes while a pass is out."""

        def hear(self, requests):
            stopped.close()
            raise Crashed("it was killed")

    monkeypatch.setattr(folders, "ATTEMPTS", 1)
    stopped = Batcher(Interrupted(0))
    folders.Inbox(stopped, heartbeats).collect(channels)
    assert Airing.objects.values_list("state", "attempts").get() == ("running", 0)
    folders.Inbox(batcher, heartbeats).collect(channels)
    assert Airing.objects.values_list("state", "attempts").get() == ("done", 1)


def test_a_fault_stays_listed_where_it_is_not_run_again(tape):
    channel = storing.channel("rtp1")
    Fault.objects.create(channel=channel, start=T0, end=T0 + 60_000, reason=following.CRASHED)
    Fault.clear(channel, T0 + 10_000, T0 + 20_000)
    assert sorted(Fault.objects.values_list("start", "end")) == [(T0, T0 + 10_000), (T0 + 20_000, T0 + 60_000)]
