"""The steps together, with the real models."""

import functools
from itertools import islice, pairwise
from unittest.mock import Mock

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from appliance import batch
from appliance.driver import Driver
from appliance.driver.readers import Bookmark, Chunk, FileReader, no_sound
from appliance.errors import Crashed, NewswatchError
from appliance.job import Job
from appliance.screen import footage
from appliance.screen.footage import Footage
from appliance.timeline import RATE, Audio
from tests import material
from tests.driver.workers import JOB, driven, failing_at

ENGLISH = Job(("en",))


class Arriving:
    """Sound and shots that arrive up to each of `edges` in turn."""

    def __init__(self, sound, shots, edges):
        self.sound, self.shots, self.edges = sound, shots, edges

    def read(self, bookmark, since):
        end = self.sound.end
        yield Chunk(Audio(since, self.sound.between(since, bookmark.position)), Bookmark(bookmark.position, 0), 0)
        for start, until in pairwise([bookmark.position, *(e for e in self.edges if e > bookmark.position), end]):
            shots = tuple(shot for shot in self.shots if start <= shot.start < until)
            yield Chunk(Audio(start, self.sound.between(start, until)), Bookmark(until, 0), 0, Footage(shots))
            yield None
        yield Chunk(no_sound(end), Bookmark(end), 0)


@functools.cache
def recorded(programme):
    chunks = list(FileReader(programme, JOB).read(Bookmark(0), 0))
    sound = Audio(0, np.concatenate([chunk.audio.samples for chunk in chunks]))
    return sound, [shot for chunk in chunks for shot in chunk.footage.shots]


@functools.cache
def unbroken(programme, batcher):
    return driven(Arriving(*recorded(programme), []), batcher)


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.integers(1, 90_000), min_size=3, max_size=20, unique=True).map(sorted),
    st.lists(st.sampled_from(["restart", "lost", "kept"]), min_size=2, max_size=10),
)
def test_any_chunking_or_restart_gives_the_same_result(programme, batcher, edges, fates):
    whole = unbroken(programme, batcher)
    assert {segment.jingle for segment in whole.segments} == {None, "opening", "filler"}
    assert len(whole.shots) > 5 and whole.repeats and len(whole.stories) > 1
    assert driven(Arriving(*recorded(programme), edges), batcher, fates) == whole


def test_a_file_goes_on_from_any_checkpoint(programme, batcher, monkeypatch):
    whole = driven(FileReader(programme, JOB), batcher)
    feed = Driver.feed
    monkeypatch.setattr(Driver, "feed", lambda driver, _: feed(driver, 20_000))
    assert driven(FileReader(programme, JOB), batcher, ["restart", "lost", "restart"] * 2) == whole


def test_a_file_takes_turns_on_its_way_back_to_a_late_bookmark(tmp_path):
    long = material.save(tmp_path / "long.wav", np.zeros(300 * RATE))
    chunks = FileReader(long, JOB).read(Bookmark(290_000, 0), 290_000)
    assert [chunk is None for chunk in islice(chunks, 3)] == [True, True, False]


def test_any_error_in_reading_belongs_to_that_file(programme, batcher, monkeypatch):
    monkeypatch.setattr(footage, "step", Mock(side_effect=ValueError("a bad picture")))
    ((_, outcome),) = batch.run([programme], JOB, batcher=batcher)
    assert str(outcome) == f"{programme}: ValueError('a bad picture')"
    *_, last = FileReader(programme, JOB, (0, 91_000)).read(Bookmark(0), 0)
    assert [(fault.end, fault.detail) for fault in last.faults] == [(91_000, "ValueError('a bad picture')")]


def test_sound_that_is_cut_anywhere_has_all_its_words_in_stories(programme, batcher):
    sound, _ = recorded(programme)
    for end in (57_300, 62_900, 63_500, 64_250):  # within a story, and a word or two into the next
        timeline = driven(Arriving(Audio(0, sound.between(48_000, end)), [], []), batcher)
        assert timeline.words[-1].end <= timeline.stories[-1].end <= end - 48_000


def test_three_voices_on_three_subjects(tmp_path):
    talks = [np.pad(material.speech(voice).samples, (0, RATE)) for voice in ("ljspeech", "john", "cori")]
    timeline = batch.process(material.save(tmp_path / "talks.wav", np.concatenate(talks)), ENGLISH)
    assert [speaker.gender for speaker in timeline.speakers] == ["female", "male", "female"]
    firsts = [next(turn for turn in timeline.turns if turn.speaker == speaker.id) for speaker in timeline.speakers]
    opened = [next(story for story in timeline.stories if abs(story.start - turn.start) < 500) for turn in firsts]
    assert [story.topics[0].id[:9] for story in opened] == ["medtop:03", "medtop:04", "medtop:15"]


def test_threads_and_other_inputs_change_nothing(tmp_path):
    short = material.save(tmp_path / "short.wav", material.speech("george", 8).samples)
    other = material.save(tmp_path / "other.wav", material.speech("john", 8).samples)
    together = dict(batch.run([other, short], ENGLISH, threads=3))
    assert together[short] == batch.process(short, ENGLISH, threads=1)
    assert together[other].words == batch.transcribe(other, ENGLISH).words


def test_a_piece_that_cannot_be_heard_fails_its_own_file_alone(programme, batcher, tmp_path):
    short = material.save(tmp_path / "short.wav", material.speech("pt_male", 5).samples)
    batcher.workers.fails = failing_at(35_000, Crashed("it died"))
    outcomes = dict(batch.run([programme, short], JOB, batcher=batcher))
    assert isinstance(outcomes[programme], NewswatchError)
    assert str(outcomes[programme]).endswith("s, a piece crashes its worker: it died")
    assert outcomes[short].words
