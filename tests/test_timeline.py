import pytest
from msgspec.structs import replace

from appliance.timeline import Repeat, Segment, Speaker, Story, Timeline, Turn, Word, join, validate

TURN = Turn(100, 900, "S1", "pt", (Word("Boa", 100, 400), Word("noite", 400, 900)))
SOUND = Timeline(1000, (Segment(0, 1000, "speech"),), (Speaker("S1"),), (TURN,), (Story(100, 900),))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"end": 950}, "a segment ends after the timeline, at 0 ms"),
        ({"stories": (Story(900, 100),)}, "a story ends before it starts"),
        ({"stories": (Story(100, 500), Story(400, 900))}, "a story starts before the last one ends, at 400 ms"),
        ({"speakers": ()}, "speaker is not listed"),
        ({"turns": (replace(TURN, end=300),)}, "a word lies outside its turn"),
        ({"turns": (replace(TURN, words=TURN.words[::-1]),)}, "a word starts before the last one ends"),
        ({"turns": (replace(TURN, words=(Word("Boa", 100, 400, 1.5),)),)}, "confidence"),
        ({"repeats": (Repeat(100, 900, first=500),)}, "before its first airing"),
    ],
)
def test_each_broken_invariant_is_named(change, fault):
    validate(SOUND)
    with pytest.raises(ValueError, match=fault):
        validate(replace(SOUND, **change))


@pytest.mark.parametrize(("ending", "count"), [("where", 1), ("over.", 2)])
def test_a_new_background_parts_turns_only_between_sentences(ending, count):
    first = Turn(0, 1000, "S1", "en", (Word(ending, 0, 1000),), "noise")
    second = Turn(1000, 2000, "S1", "en", (Word("soldiers", 1000, 2000),), "clean")
    assert len(join([Timeline(2000, turns=(first, second))]).turns) == count
