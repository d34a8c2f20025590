from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from appliance.formats import srt
from appliance.formats.subtitles import COLUMNS_A_SECOND, LINE_COLUMNS, LONGEST_MS, subtitles, width
from appliance.timeline import Timeline
from tests.formats.building import timelines, turn


def lines(text, language="pt"):
    length = 65 * width(text)
    return [subtitle.lines for subtitle in subtitles(Timeline(length, turns=(turn(0, length, text, None, language),)))]


@given(timelines())
def test_subtitles_fit_keep_every_letter_and_never_overlap(timeline):
    shown = subtitles(timeline)
    assert all(1 <= len(s.lines) <= 2 and 0 < s.end - s.start <= LONGEST_MS for s in shown)
    assert all(0 < width(line) <= LINE_COLUMNS for s in shown for line in s.lines)
    assert all(a.end <= b.start for a, b in pairwise(shown))
    for speaker in ("S1", "S2", None):
        said = "".join(word.text for turn in timeline.turns if turn.speaker == speaker for word in turn.words)
        assert "".join(line for s in shown if s.speaker == speaker for line in s.lines).replace(" ", "") == said


@given(timelines(st.text("abc.", min_size=1, max_size=12)))
def test_a_subtitle_stays_long_enough_to_read_unless_the_next_is_due(timeline):
    starts = {word.start for word in timeline.words}
    for shown, following in pairwise(subtitles(timeline)):
        assert shown.start in starts
        rate = 1000 * sum(map(len, shown.lines)) / (shown.end - shown.start)
        assert rate <= COLUMNS_A_SECOND or shown.end == following.start


def test_breaks_follow_the_sense():
    text = "O Governo entregou hoje no Parlamento a proposta de orçamento. "
    text += "A oposição, segundo o Dr. Rui Costa, vota contra."
    assert lines(text) == [
        ("O Governo entregou hoje no Parlamento", "a proposta de orçamento."),
        ("A oposição, segundo o Dr. Rui Costa,", "vota contra."),
    ]


def test_japanese_is_broken_between_phrases_and_counts_double():
    assert lines("今朝、東京で強い地震があり、新幹線が止まりました。", "ja") == [
        ("今朝、東京で強い地震があり、", "新幹線が止まりました。")
    ]


def test_subrip_has_its_own_clock_and_no_markup():
    timeline = Timeline(4_000_000, turns=(turn(3_661_005, 3_663_000, "<b>1 < 2"),))
    assert srt.write(timeline, "") == "1\n01:01:01,005 --> 01:01:03,000\n‹b>1 < 2\n"
