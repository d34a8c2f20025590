"""Long and awkward programmes, with made-up stats in place of sound."""

import functools
from collections import Counter
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import wire
from appliance.audio import diarisation, roster, scoring
from appliance.audio.timbre import unit
from appliance.audio.turns import Spoken
from appliance.audio.voices import Voice
from appliance.timeline import Revision, Shot, Word, join

EPOCH = 1_750_000_000_123


@functools.cache
def centre(person):
    return np.random.default_rng(person).normal(size=scoring.SECONDS)


# The first two stretches are unlike each other, and both like all that follows.
MISLEADING = [centre(1) + 1.1 * centre(2), centre(1) - 1.1 * centre(2), *[centre(1)] * 3]


def stats(vector, seconds, noise=0.05):
    parts = [unit(vector[scoring.ENCODED]), unit(vector[scoring.TIMBRE]), [1, noise, 1]]
    return seconds * np.concatenate(parts, dtype=np.float32)


def programme(script, start=EPOCH):
    """A piece for each (person, seconds, noise). Short or noisy speech strays from its voice as real speech does."""
    rng, spoken = np.random.default_rng(0), []
    for person, seconds, noise in script:
        vector = centre(person) + rng.normal(size=scoring.SECONDS) * np.sqrt(0.15 + 1 / seconds + noise)
        end = start + 1000 * seconds
        voice = Voice(((start, end),), stats(vector, seconds, noise)[None])
        spoken.append(Spoken(start, end + 200, voice, (Word(str(person), start, end),), "en"))
        start = end + 200
    return spoken


def news(stories):
    """The anchor, who is sometimes over music; then a new reporter around a new guest."""
    for story in range(stories):
        reporter, guest = [(2 * story + 1, 11, 0.1)] * 4, [(2 * story + 2, 7, 0.2)] * 3
        yield from [*[(0, 12, 0.05 if story % 4 else 0.35)] * 3, *reporter, *guest, *reporter]


def follow(spoken, edges=(), shots=()):
    state, parts = diarisation.State(), []
    for first, last in pairwise([0, *edges, len(spoken)]):
        stored = wire.pack(state)
        since, until = (spoken[n - 1].end if n else 0 for n in (first, last))
        seen = [shot for shot in shots if since <= shot.start < until]
        following, part = diarisation.step(state, spoken[first:last], until, shots=seen)
        assert wire.pack(state) == stored
        state = wire.unpack(wire.pack(following), diarisation.State)
        parts.append(part)
    return join([*parts, diarisation.step(state, [], spoken[-1].end, final=True)[1]])


@settings(max_examples=10)
@given(st.lists(st.integers(0, 70), max_size=5).map(sorted))
def test_any_chunking_or_restart_gives_the_same_timeline(edges):
    spoken = programme(news(5))
    shots = [Shot(piece.start - 300, returns=n % 5 == 0) for n, piece in enumerate(spoken[1::2])]
    with mock.patch.object(roster, "OPEN_STRETCHES", 30):
        assert follow(spoken, edges, shots) == follow(spoken, (), shots)


def test_four_hours_with_two_hundred_voices_have_one_anchor():
    timeline = follow(programme(news(100)))
    assert timeline.end - EPOCH > 4 * 3_600_000
    pairs = Counter((word.text, turn.speaker) for turn in timeline.turns for word in turn.words)
    assert len(pairs) == len(timeline.speakers) == 201
    assert Counter(speaker.role for speaker in timeline.speakers) == {"anchor": 1, "reporter": 100, "other": 100}
    assert timeline.speakers[0].role == "anchor"


def test_the_state_stops_growing(monkeypatch):
    monkeypatch.setattr(roster, "REMEMBERED_VOICES", 20)
    monkeypatch.setattr(diarisation, "HISTORY_VISITS", 40)
    monkeypatch.setattr(roster, "OPEN_STRETCHES", 40)
    spoken = programme(news(40))
    early, _ = diarisation.step(diarisation.State(), spoken[:280], 0)
    late, part = diarisation.step(early, spoken[280:], 0)
    assert len(wire.pack(late)) < 1.02 * len(wire.pack(early))
    assert {turn.speaker for turn in part.turns if turn.words[0].text == "0"} == {"S1"}


def stretches(vectors, start=0):
    spans = [(start + 5000 * n, start + 5000 * n + 4800) for n in range(len(vectors))]
    voices = [Voice((span,), stats(vector, 4.8)[None]) for span, vector in zip(spans, vectors, strict=True)]
    return [Spoken(*voice.spans[0], voice, (), "en") for voice in voices]


def test_a_cut_in_the_picture_parts_two_voices_only_where_the_sound_is_in_doubt():
    def count(apart, *shots):
        spoken = stretches([centre(1), np.cos(apart) * centre(1) + np.sin(apart) * centre(2)])
        return len(follow(spoken, [1], [Shot(start) for start in shots]).speakers)

    doubtful = max(apart for apart in np.arange(0, 2, 0.02) if count(apart) == 1)
    assert count(doubtful, 4700) == count(doubtful, 5200) == 2
    assert count(doubtful, 2500, 7500) == 1
    assert count(doubtful / 2, 5000) == 1


def test_a_hand_over_parts_two_voices_only_where_the_sound_is_in_doubt():
    def count(apart, text):
        first, second = stretches([centre(1), np.cos(apart) * centre(1) + np.sin(apart) * centre(2)])
        said = [replace(first, words=(Word(text, 0, 4800),)), replace(second, words=(Word("Yes.", 5000, 9800),))]
        return len(follow(said, [1]).speakers)

    doubtful = max(apart for apart in np.arange(0, 2, 0.02) if count(apart, "It is raining.") == 1)
    assert count(doubtful, "Ann Lee joins us now.") == count(doubtful, "What happened?") == 2
    assert count(doubtful / 2, "Ann Lee joins us now.") == 1
    assert count(doubtful + 0.02, "It is raining and") == 1


def test_a_man_and_a_woman_are_not_one_voice_where_the_sound_is_in_doubt():
    def count(apart, *females):
        spoken = stretches([centre(1), np.cos(apart) * centre(1) + np.sin(apart) * centre(2)])
        for piece, female in zip(spoken, females, strict=True):
            piece.voice.stats[:, scoring.FEMALE] *= female
        return len(follow(spoken).speakers)

    doubtful = max(apart for apart in np.arange(0, 2, 0.02) if count(apart, 4, 4) == 1)
    assert count(doubtful - 0.04, 4, -4) == 2


def test_voices_are_told_apart_on_a_channel_that_makes_them_alike():
    people = [person for story in range(10) for person in [0] * 2 + [2 * story + 1] * 3 + [2 * story + 2] * 3]
    # The first voices to be heard differ enough to show what the channel adds to all.
    spoken = stretches([(1.6 if 0 < person < 7 else 1) * centre(person) + centre(99) for person in people])
    assert len(follow(spoken).speakers) == 21


def test_sound_with_no_words_among_words_is_no_speaker():
    voice = Voice(((0, 3000), (3000, 6000)), np.array([stats(centre(n), 3) for n in (1, 2)]))
    _, part = diarisation.step(diarisation.State(), [Spoken(0, 6000, voice, (Word("Hello.", 3500, 4000),), "en")], 6000)
    assert (len(part.speakers), [turn.text for turn in part.turns]) == (1, ["Hello."])


@pytest.mark.parametrize(
    ("start", "shots", "roles", "reviewed"),
    [
        (25_000, [Shot(25_000)], {}, False),
        (28_000, [], {}, True),
        (25_000, [Shot(25_000, returns=True)], {}, True),
        (25_000, [], {3: "anchor"}, True),
    ],
)
def test_speakers_are_reviewed_when_a_story_ends(start, shots, roles, reviewed):
    state, _ = diarisation.step(diarisation.State(), stretches(MISLEADING), 25_000)
    _, part = diarisation.step(replace(state, roles=roles), stretches([centre(3)], start), start + 5000, shots=shots)
    assert bool(part.revisions) == reviewed


def test_a_turn_comes_at_once_and_is_revised_when_more_is_known():
    spoken = stretches(MISLEADING)
    state, first = diarisation.step(diarisation.State(), spoken[:2], 10_000)
    assert ([turn.speaker for turn in first.turns], first.end) == (["S1", "S2"], 10_000)
    _, second = diarisation.step(state, spoken[2:], 25_000, final=True)
    (speaker,) = join([first, second]).speakers
    assert second.revisions == (Revision(5000 if speaker.id == "S1" else 0, speaker.id),)


def intervals(most):
    times = st.lists(st.integers(0, 6000), max_size=2 * most, unique=True).map(sorted)
    return times.map(lambda times: list(zip(times[::2], times[1::2], strict=False)))


@settings(max_examples=100)
@given(intervals(4), intervals(10))
def test_every_word_lands_in_exactly_one_turn(spans, times):
    words = tuple(Word(str(n), *span) for n, span in enumerate(times))
    voice = Voice(tuple(spans), np.array([stats(centre(n), 2) for n in range(len(spans))]))
    _, part = diarisation.step(diarisation.State(), [Spoken(0, 6000, voice, words, "en")], 6000)
    assert tuple(part.words) == words
    assert all(0 <= turn.start < turn.end <= 6000 for turn in part.turns)
    assert all(before.end <= after.start for before, after in pairwise(part.turns))
    assert all(turn.start <= word.end and word.start <= turn.end for turn in part.turns for word in turn.words)


def test_nothing_heard_gives_an_empty_timeline():
    _, part = diarisation.step(diarisation.State(), [], 5000, final=True)
    assert (part.end, part.turns, part.speakers) == (5000, (), ())
