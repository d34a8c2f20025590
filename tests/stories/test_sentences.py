import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories import sentences
from tests.stories.scripts import turns


def texts(*lines, **options):
    return [sentence.text for sentence in sentences.split(turns(*lines, **options))]


@pytest.mark.parametrize(
    ("language", "wanted"),
    [
        ("en", ["Mr. Lee met Sen. John F. Ward of the U.S. Navy.", 'He said "no."', "Why?"]),
        ("pt", ["O Dr. Sousa chegou às 9.30.", "A Sra. Lima não.", "Quem é?"]),
        ("ja", ["台風が上陸しました。", "「怖かったです。」", "本当ですか？"]),
    ],
)
def test_full_stops_end_sentences_and_abbreviations_do_not(language, wanted):
    assert texts(" ".join(wanted), language=language) == wanted


def test_a_sentence_runs_across_cues_but_not_across_speakers():
    assert texts("The river rose", "all night.") == ["The river rose all night."]
    assert texts(("A", "The river rose"), ("B", "all night.")) == ["The river rose", "all night."]


def test_unpunctuated_speech_is_split_at_its_breaths():
    line = "the council voted to close the old bridge for repairs"
    assert texts(*[line] * 9)[-3:] == [line] * 3


def test_silence_finishes_a_sentence():
    (turn,) = turns("and that was all")
    state, done = sentences.step(sentences.State(), [turn], turn.end)
    assert not done
    assert [s.text for s in sentences.step(state, [], turn.end + sentences.PAUSE_MS)[1]] == ["and that was all"]


@given(st.lists(st.lists(st.sampled_from(["a", "Dr.", "end.", "so,", "?"]), min_size=1, max_size=120), max_size=6))
def test_every_word_is_kept_in_order_in_sentences_of_bounded_length(lines):
    said = turns(*map(" ".join, lines))
    found = sentences.split(said)
    assert [word for s in found for word in s.words] == [word for turn in said for word in turn.words]
    assert all(len(s.words) <= sentences.MOST_WORDS for s in found)
