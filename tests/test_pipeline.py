"""The stages together, with the real models."""

import functools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import batch, pipeline, wire
from appliance.job import Job
from appliance.timeline import RATE, join
from tests import material
from tests.speech.hearing import cut

JOB = Job(("en",))


@functools.cache
def sound():
    talks = [material.speech(voice).samples for voice in ("ljspeech", "john", "cori")]
    return np.concatenate([np.pad(talk, (0, RATE)) for talk in talks])


@functools.cache
def heard():
    return pipeline.hear([pipeline.Request(piece, JOB.languages) for piece in cut(sound())])


def followed(cuts):
    """The timeline when the pieces arrive in these groups, with a restart after each."""
    state, stories, parts = pipeline.State(), pipeline.IndexState(), []
    for first, last in zip([0, *cuts], [*cuts, None], strict=True):
        group = wire.unpack(wire.pack(heard()[first:last]), list[pipeline.Heard])
        state, part = pipeline.follow(state, group, JOB, final=last is None)
        stories, told = pipeline.index(stories, part, JOB, final=last is None)
        parts.append(replace(part, stories=tuple(told)))
        state, stories = wire.unpack(wire.pack((state, stories)), tuple[pipeline.State, pipeline.IndexState])
    return join(parts)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 12), max_size=8).map(sorted))
def test_any_chunking_or_restart_gives_the_same_result(cuts):
    assert followed(cuts) == followed([])


def test_three_voices_on_three_subjects():
    timeline = followed([])
    assert [speaker.gender for speaker in timeline.speakers] == ["female", "male", "female"]
    firsts = [next(turn for turn in timeline.turns if turn.speaker == speaker.id) for speaker in timeline.speakers]
    opened = [next(story for story in timeline.stories if abs(story.start - turn.start) < 500) for turn in firsts]
    assert [story.topics[0].id[:9] for story in opened] == ["medtop:03", "medtop:04", "medtop:15"]


def test_threads_and_other_inputs_change_nothing(tmp_path):
    short = material.save(tmp_path / "short.wav", material.speech("george", 8).samples)
    other = material.save(tmp_path / "other.wav", material.speech("john", 8).samples)
    together = dict(batch.run([other, short], JOB, threads=3))
    assert together[short] == batch.process(short, JOB, threads=1)
    assert together[other].words == batch.transcribe(other, JOB).words
