"""A channel's tape into the archive, with the real models."""

import json
import re
import shutil
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from msgspec.structs import replace

import examples
from appliance import driver, pipeline
from appliance.audio import pieces
from appliance.audio.repeats import FingerprintIndex
from appliance.capture.tape import Status, Tape, now
from appliance.driver import retry
from appliance.driver.readers import UNREADABLE
from appliance.errors import Crashed, NewswatchError, Unavailable
from appliance.screen import footage
from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Repeat, Sound, Story, Turn
from appliance.service.channels import jobs, reports
from appliance.service.channels.models import Airing
from appliance.service.live import backlog, consumer, ingest
from appliance.service.live.consumer import Consumer
from appliance.service.live.models import Cursor, Fault, Provenance
from appliance.service.publishing import storage
from appliance.service.scheduler import outcomes
from appliance.service.setup import host
from appliance.stories import indexing
from appliance.timeline import Timeline, Topic, Word
from appliance.timeline import Turn as TurnRecord
from tests import material
from tests.capture.rack import lay, until
from tests.driver.workers import JOB, failing_at
from tests.service.builders import QUAKE, T0, air, client, profile, story
from tests.service.live.running import run_loop, stories, words


@pytest.fixture
def tape():
    Cursor.objects.create(channel=storage.channel("tv"), start=0, heard=0, settled=0)
    return Tape(host().data, "tv")


@pytest.fixture
def piece_by_piece(monkeypatch):
    return lambda: monkeypatch.setattr(consumer, "LIVE_ROOM_MS", 1)


def consume(batcher, end, restarts=0, **which):
    """Until the stories are stored up to `end`, with a restart after every so many parts."""
    current, parts = Consumer(Cursor.objects.get(**which or {"end": None}), batcher, JOB), 0

    def advance():
        nonlocal current, parts
        heard = current.cursor.heard
        current.advance()
        parts += current.cursor.heard > heard
        if restarts and parts == restarts and not current.finished:
            current.close()
            current, parts = Consumer(Cursor.objects.get(pk=current.cursor.pk), batcher, JOB), 0
        return current.finished or (current.cursor.settled >= end - 100 and current.cursor.unalerted is None)

    try:
        until(advance)
    finally:
        current.close()


def long_words():
    """The longest word of the first sentence of each of the example's first turns."""
    turns = json.loads(examples.TRUTH.read_text())["turns"][:4]
    return [max(re.findall(r"\w+", turn["sentences"][0]["text"]), key=len) for turn in turns]


def archive(name):
    channel = storage.channel(name)
    said = transcripts.read(channel, 0, now())
    speakers = {speaker.id: (n, speaker.gender, speaker.role) for n, speaker in enumerate(said.speakers)}
    order = list(dict.fromkeys(turn.speaker for turn in said.turns))
    fields = ("start", "end", "kind", "title", "summary", "topics", "entities", "repeat_of")
    return {
        "turns": [(order.index(turn.speaker), speakers[turn.speaker][1:], turn.words) for turn in said.turns],
        "stories": list(Story.objects.filter(channel=channel).order_by("start").values_list(*fields)),
        "jingles": list(Sound.during(channel, T0, now()).filter(kind="jingle").values_list("start", "end")),
        "repeats": list(Repeat.during(channel, T0, now()).values_list("start", "end", "first")),
        "made_with": [row.made_with for row in Provenance.objects.filter(channel=channel)],
    }


def test_a_file_and_the_same_sound_on_a_channel_give_the_same_archive(tape, batcher, programme, tmp_path):
    consume(batcher, lay(tape, programme, T0))
    (file := tmp_path / "recording.ts").write_bytes(b"".join(s.path.read_bytes() for s in tape.segments()))
    ingest.ingest(file, storage.channel("file"), JOB, batcher, ingest.Options(T0))
    assert all(archive("tv").values())
    assert archive("file") == archive("tv")


@pytest.mark.parametrize("restarts", [1, 3])
def test_restarts_change_nothing(tape, batcher, programme, piece_by_piece, restarts):
    profile(text=" OR ".join(long_words()))
    end = lay(tape, programme, T0)
    consume(batcher, end)
    unbroken = archive("tv")
    storage.clear(storage.channel("tv"), 0, end)
    Cursor.objects.update(state=b"", heard=0, settled=0)
    Alert.objects.all().delete()
    piece_by_piece()
    consume(batcher, end, restarts=restarts)
    assert archive("tv") == unbroken
    told = [Story.at(storage.channel("tv"), alert.instant).pk for alert in Alert.objects.all()]
    assert len(set(told)) == len(told) > 0


def test_words_run_ahead_of_the_checkpoint_and_a_restart_takes_them_out(tape, batcher, programme, piece_by_piece):
    lay(tape, programme, T0)
    piece_by_piece()
    first, seen = Consumer(Cursor.objects.get(), batcher, JOB), {}

    def has_run_ahead():
        first.advance()
        return seen.setdefault(bytes(Cursor.objects.get().state), words()) != words()

    until(has_run_ahead)
    Consumer(Cursor.objects.get(), batcher, JOB).close()
    assert words() == seen[bytes(Cursor.objects.get().state)]
    with pytest.raises(Unavailable, match="taken over"):
        until(first.advance)
    first.close()


def test_clearing_an_interval_leaves_the_words_beside_it():
    air(said := story(QUAKE), "tv")
    storage.clear(storage.channel("tv"), said.words[3].start, said.words[6].start)
    assert [text for text, _ in words()] == QUAKE.split()[:3] + QUAKE.split()[6:]


def test_steps_that_start_afresh_leave_the_past_alone(tape, batcher, programme, piece_by_piece, monkeypatch):
    follow, find, compared = pipeline.follow, FingerprintIndex.find, []

    def fails_for_a_time(*arguments):
        if words() and not Fault.objects.exists():
            raise ValueError("a bad state")
        return follow(*arguments)

    def noting(week, start, *rest):
        compared.extend(start - fault.start for fault in Fault.objects.all())
        return find(week, start, *rest)

    monkeypatch.setattr(pipeline, "follow", fails_for_a_time)
    monkeypatch.setattr(FingerprintIndex, "find", noting)
    piece_by_piece()
    consume(batcher, lay(tape, programme, T0))
    assert Fault.objects.values_list("reason", "detail").get() == (driver.UNINDEXED, "ValueError('a bad state')")
    assert min(compared) > 0  # the stretch may have begun weeks ago
    assert len(set(Turn.objects.values_list("run"))) == 2  # the new first speaker is not the old one


def test_sound_that_the_cutter_fails_on_is_still_heard(tape, batcher, programme, monkeypatch):
    step = pieces.step

    def fails_once(state, audio, final):
        if audio.start <= T0 + 40_000 < audio.end:
            raise ValueError("no pause")
        return step(state, audio, final)

    monkeypatch.setattr(pieces, "step", fails_once)
    consume(batcher, lay(tape, programme, T0))
    fault = Fault.objects.get()
    assert (fault.reason, fault.detail) == (driver.UNCUT, "ValueError('no pause')")
    times = [at for _, at in words()]
    assert times == sorted(times) and times[-1] > T0 + 80_000
    assert sum(map(fault.covers, times)) > fault.duration / 1000


def test_a_picture_that_cannot_be_watched_costs_no_words(tape, batcher, programme, monkeypatch):
    monkeypatch.setattr(footage, "step", Mock(side_effect=ValueError("a bad picture")))
    consume(batcher, lay(tape, programme, T0))
    assert set(Fault.objects.values_list("reason", "detail")) == {(UNREADABLE, "ValueError('a bad picture')")}
    assert set(long_words()) <= set(re.findall(r"\w+", " ".join(text for text, _ in words())))


def test_a_stray_word_does_not_stay_an_unfinished_story(tape, batcher, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_is_scrap", lambda passage: True)
    consume(batcher, lay(tape, material.save(tmp_path / "word.wav", material.speech("pt_male", 2).samples), T0))
    assert [row[:2] for row in stories()] == [("filler", " ".join(text for text, _ in words()))]


def test_a_thesaurus_is_reported_when_it_has_flaws_and_done_without_when_it_is_ruined(site, tape, tmp_path):
    (table := tmp_path / "topics.csv").write_text("id,label\nq,Sismos\nq,Greves\n")
    site(thesaurus=table, channels={"tv": {"source": "udp://127.0.0.1:1"}})
    run_loop(lambda: True)
    reports.write(host().data, reports.Capture(written=now()))
    assert "an earlier topic has its id" in client("operator").get("/channels/").text
    table.write_bytes(b"")
    said = story(QUAKE)
    air(replace(said, stories=(replace(said.stories[0], topics=(Topic("q", "Sismos", 1.0),)),)), "tv")
    assert "Sismos" in client("subscriber").get(Story.objects.get().get_absolute_url()).text
    assert str(table) in jobs.current(storage.channel("tv")).problems["thesaurus"]


def exceed_a_limit():
    connection.cursor().execute("SELECT " + ",".join("1" * 3000))  # too many columns for either database


def test_words_that_can_never_be_stored_are_listed_and_the_channel_goes_on(
    tape, batcher, programme, piece_by_piece, monkeypatch
):
    store = storage.store

    def fails_early_on(channel, part, run):
        if any(turn.start < T0 + 20_000 for turn in part.turns):
            exceed_a_limit()
        return store(channel, part, run)

    monkeypatch.setattr(storage, "store", fails_early_on)
    piece_by_piece()
    consume(batcher, lay(tape, programme, T0))
    assert Fault.at(storage.channel("tv"), T0 + 19_000).reason == consumer.UNSTORED
    assert words()[0][1] > T0 + 20_000


def test_a_story_that_can_never_be_stored_leaves_its_words(tape, batcher, programme, monkeypatch):
    monkeypatch.setattr(storage, "_fields", lambda story: exceed_a_limit())
    consume(batcher, lay(tape, programme, T0))
    assert {fault.reason for fault in Fault.objects.all()} == {consumer.UNSTORED}
    assert set(long_words()) <= set(re.findall(r"\w+", " ".join(text for text, _ in words())))


def test_words_go_on_while_alerts_fail_and_the_alerts_follow_after_a_restart(tape, batcher, programme, monkeypatch):
    profile(text=long_words()[3])
    end = lay(tape, programme, T0)
    with monkeypatch.context() as broken:
        broken.setattr(retry, "INPUT_DEADLINE_S", 3600)
        broken.setattr(consumer.triggers, "alert", Mock(side_effect=ValueError("a bad profile")))
        run_loop(
            lambda: Cursor.objects.get().settled > end - 100 and "alerts" in (host().data / "live.json").read_text()
        )
    assert "raising alerts has been failing for" in client("operator").get("/channels/").text
    assert not Alert.objects.exists()
    consume(batcher, end)
    assert Alert.objects.exists() and not Fault.objects.exists()


def test_alerts_that_can_never_be_raised_are_listed(tape, batcher, programme, monkeypatch):
    monkeypatch.setattr(consumer.triggers, "alert", lambda *_: exceed_a_limit())
    consume(batcher, lay(tape, programme, T0))
    assert Fault.at(storage.channel("tv"), words()[0][1]).reason == consumer.UNALERTED


def test_a_database_that_is_away_is_waited_for_and_nothing_is_given_up(tape, batcher, programme, monkeypatch, caplog):
    end = lay(tape, programme, T0)
    with monkeypatch.context() as outage:
        outage.setattr(storage, "store", store := Mock(side_effect=OperationalError("the server has gone")))
        run_loop(lambda: store.call_count > 3)
    assert "the server has gone" in client("operator").get("/channels/").text
    assert caplog.text.count("the server has gone") == 1
    consume(batcher, end)
    assert words()[0][1] < T0 + 20_000
    assert not Fault.objects.exists()


def test_a_model_that_only_some_pieces_need_is_missing_and_words_go_on(tape, batcher, programme):
    end = lay(tape, programme, T0)
    missing = failing_at(T0 + 25_000, NewswatchError("cannot download whisper-base"))
    run_loop(lambda: Cursor.objects.get().settled > end - 100, missing)
    assert words(T0 + 60_000)
    assert "cannot download whisper-base" in client("operator").get("/channels/").text


def test_words_are_searchable_and_alert_while_the_story_is_on_air(tape, batcher, programme):
    word = long_words()[3]
    profile(text=word)
    end = lay(tape, programme, T0)
    later = [(s, s.path.rename(s.path.with_name(f"x{n}"))) for n, s in enumerate(tape.segments(T0 + 62_000))]
    tape.report(Status("recording", written=now() + 3_600_000))
    run_loop(Alert.objects.exists)
    assert Story.at(storage.channel("tv"), Alert.objects.get().instant).kind == "open"
    assert word in client("subscriber").get("/live/tv/").text
    for segment, hidden in later:
        hidden.rename(segment.path)
    tape.report(Status(end=end))
    consume(batcher, end)
    first = Story.at(storage.channel("tv"), Alert.objects.order_by("instant")[0].instant)
    assert first.kind != "open"
    assert Alert.objects.filter(instant__range=(first.start, first.end)).count() == 1


def test_a_word_with_no_length_at_the_end_of_a_stream_makes_no_story_of_its_own():
    air(said := story(QUAKE), "tv")
    air(Timeline(said.end, turns=(TurnRecord(said.end, said.end, "S1", "pt", (Word("e", said.end, said.end),)),)), "tv")
    assert [kind for kind, *_ in stories()] == ["story"]


def test_a_corrupt_segment_and_a_poison_piece_are_contained_and_can_be_run_again(tape, batcher, programme):
    end = lay(tape, programme, T0)
    channel, segment = storage.channel("tv"), tape.segments()[3]
    sound = segment.path.read_bytes()
    segment.path.write_bytes(b"junk" * 1000)
    batcher.workers.fails = failing_at(T0 + 35_000, Crashed("it died"))
    airing = Airing.objects.create(channel=channel, title="Jornal", start=T0, end=end, opens=T0, closes=end)
    with pytest.raises(NewswatchError, match="still being processed"):
        backlog.run_again(channel, T0, end)
    consume(batcher, end)
    assert {fault.reason for fault in Fault.objects.all()} == {UNREADABLE, driver.UNHEARD}
    assert Channel.objects.get().unheard > 0
    assert words(T0 + 60_000)
    outcomes.review({}, now())
    assert Airing.objects.values_list("state", "reason").get() == ("partial", "faults")

    damaged = words()
    segment.path.write_bytes(sound)
    batcher.workers.fails = lambda piece: None
    assert client("operator").post(f"/channels/airings/{airing.pk}/again/").status_code == 302
    consume(batcher, now(), end__isnull=False)
    outcomes.review({}, now())
    assert Airing.objects.get().state == "done"
    assert len(set(words())) == len(words()) > len(damaged)
    assert Cursor.objects.count() == 1


def test_a_long_gap_ends_the_story_and_later_words_keep_their_time(tape, batcher, tmp_path):
    speech = material.save(tmp_path / "speech.wav", material.speech("pt_male").samples)
    lay(tape, speech, T0)
    consume(batcher, lay(tape, speech, T0 + 120_000))
    second = words(T0 + 120_000)
    assert [(text, at + 120_000) for text, at in words()[: -len(second)]] == second != []
    assert len(stories()) == 2


def test_a_channel_far_behind_jumps_to_air_and_leaves_a_backlog(tape, batcher, programme):
    first_end, last_end = lay(tape, programme, T0), lay(tape, programme, T0 + 3_600_000)
    assert backlog.is_far_behind(Cursor.objects.get())
    backlog.jump_to_air(Cursor.objects.get())
    assert not backlog.is_far_behind(Cursor.objects.get(end=None))
    assert T0 + 3_600_000 < Cursor.objects.get(end=None).heard < last_end
    consume(batcher, now(), end__isnull=False)
    assert T0 < words()[0][1] < first_end < words()[-1][1] < Cursor.objects.get().heard


def test_a_fault_stays_listed_where_it_is_not_run_again():
    channel = storage.channel("rtp1")
    Fault.objects.create(channel=channel, start=T0, end=T0 + 60_000, reason=driver.UNHEARD)
    Fault.clear(channel, T0 + 10_000, T0 + 20_000)
    assert sorted(Fault.objects.values_list("start", "end")) == [(T0, T0 + 10_000), (T0 + 20_000, T0 + 60_000)]


def test_a_channel_goes_on_when_its_jingles_are_removed(site, tape, batcher, programme, tmp_path):
    site(channels={"tv": {"source": "udp://127.0.0.1:1", "jingles": tmp_path / "removed"}})
    (marked := jobs.marked_jingles("tv")).mkdir(parents=True)
    shutil.copy(examples.JINGLES / "opening.flac", marked / "opening-1.mp4")
    end = lay(tape, programme, T0)
    run_loop(lambda: Cursor.objects.get().settled > end - 100)
    assert words(T0 + 60_000)
    assert "removed" in client("operator").get("/channels/").text
