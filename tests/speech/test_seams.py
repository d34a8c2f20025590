from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.speech import seams
from appliance.timeline import Piece, Word
from tests import material
from tests.speech.hearing import hear_pieces, text


def timed(sentence, start):
    return [Word(word, start + 300 * n, start + 300 * n + 300) for n, word in enumerate(sentence.split())]


@pytest.mark.parametrize(
    ("earlier", "lookahead", "later", "begins", "spliced"),
    [
        ("soldiers shot and", "killed at lea.", "Killed at least five.", 900, "killed at least five."),
        ("we heard from", "Maria Costa.", "Maria Costa, who", 900, "Maria Costa, who"),
        ("that is all.", "now the", "Now the weather.", 900, "Now the weather."),
        ("they came in", "from the", "In from the sea.", 600, "from the sea."),  # both heard the word on the cut
        ("they came in", "from the", "The sea.", 1200, "from the sea."),  # the later piece missed its first word
        ("born in 1966", "", "66 in Faro.", 550, "in Faro."),
        ("the rain stopped,", "", "The sun rose.", 1500, "the sun rose."),
        ("the rain stopped,", "", "Rosa said.", 1500, "Rosa said."),
        ("the rain stopped.", "", "but too late.", 1500, "But too late."),
    ],
)
def test_a_sentence_reads_on_across_a_cut(earlier, lookahead, later, begins, spliced):
    words = seams.splice(timed(earlier, 0), timed(lookahead, 900), timed(later, begins))
    assert " ".join(word.text for word in words) == spliced


def test_words_that_the_lookahead_missed_are_not_lost():
    later = timed("the prime minister of Spain", 900)
    assert seams.splice(timed("and he met", 0), [later[3]], later) == later


def test_a_number_that_outlasts_the_lookahead_is_left_to_the_later_piece():
    piece = Piece(0, np.zeros(16 * 900, "f"), ((0, 900),), after=np.zeros(16 * 1200, "f"))
    own, lookahead = seams.divide(piece, [*timed("foi em", 0), Word("1960", 600, 1750), Word("e", 1750, 2100)])
    words = own + seams.splice(own, lookahead, [Word("1966", 600, 2300), *timed("que abriu", 2300)])
    assert " ".join(word.text for word in words) == "foi em 1966 que abriu"


def test_a_last_word_drawn_over_the_lookahead_swallows_nothing():
    piece = Piece(0, np.zeros(16 * 900, "f"), ((0, 900),), after=np.zeros(16 * 1200, "f"))
    own, lookahead = seams.divide(piece, [Word("ponte.", 600, 2100)])
    later = timed("O Goberno dixo onte", 950)
    assert seams.splice(own, lookahead, later) == later


@pytest.mark.parametrize("share", [0.3, 0.45, 0.6])
def test_real_speech_cut_anywhere_in_a_sentence_is_one_sentence(share):
    samples = material.sentences("cori")[2].samples
    end = len(samples) // 16
    at = int(end * share)
    first = Piece(0, samples[: 16 * at], ((0, at),), after=samples[16 * at : 16 * (at + 1200)])
    second = Piece(at, samples[16 * at : 16 * end], ((at, end),), before=samples[16 * (at - 640) : 16 * at])
    said = text(hear_pieces([first, second], "en"))
    assert said[:-1] == "Thousands of supporters filled the streets of Lisbon to celebrate"


@given(st.lists(st.tuples(st.integers(-500, 1500), st.integers(0, 600)), max_size=12).map(sorted))
def test_fitted_words_are_in_order_inside_the_piece_and_none_is_empty(times):
    words = seams.fitted([Word("a", start, start + length) for start, length in times], 0, 1000)
    assert len(words) == len(times)
    assert all(0 <= word.start < word.end <= 1000 for word in words)
    assert all(a.end <= b.start for a, b in pairwise(words))
