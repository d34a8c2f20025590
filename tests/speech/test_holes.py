import numpy as np
import pytest

from appliance.speech import excerpts, holes
from appliance.speech.parakeet.recogniser import parakeet
from appliance.speech.utterance import Utterance
from appliance.timeline import Piece, Word
from tests import material
from tests.speech.hearing import errors


def decode(cuts, _):
    return parakeet().decode(cuts, [None] * len(cuts))


def test_a_skipped_sentence_is_decoded_again():
    said = [material.sentences(voice)[1] for voice in ("john", "cori", "george")]
    edges = np.cumsum([0] + [len(clip.samples) // 16 for clip in said]).tolist()
    piece = Piece(0, np.concatenate([clip.samples for clip in said]), ((0, edges[-1]),))
    (whole,) = decode([excerpts.cut(piece, piece.speech)], [0])
    skipped = [word for word in whole if not edges[1] - 100 <= word.start < edges[2] - 100]
    (words,) = holes.filled([piece], [skipped], decode)
    assert errors(" ".join(clip.text for clip in said), [Utterance(tuple(words), "en")]) < 0.05


def test_speech_that_never_gives_words_is_tried_whole_and_in_halves():
    piece, tried = Piece(0, np.ones(16 * 6000, "f"), ((500, 5500),)), []

    def deaf(cuts, _):
        tried.append(len(cuts))
        return [[] for _ in cuts]

    assert holes.filled([piece], [[]], deaf) == [[]]
    assert tried == [1, 2]


@pytest.mark.parametrize(("confidence", "kept"), [(0.95, True), (0.4, False)])
def test_a_short_remark_that_was_passed_over_is_kept_only_if_it_is_clear(confidence, kept):
    piece = Piece(0, np.ones(16 * 3000, "f"), ((100, 600), (1000, 2900)))
    remark, sentence = Word("Sim.", 100, 600, confidence), Word("Continuemos.", 1000, 2900)
    (words,) = holes.filled([piece], [[sentence]], lambda cuts, _: [[remark] for _ in cuts])
    assert words == [remark] * kept + [sentence]


def test_a_word_of_the_run_up_is_not_doubled():
    piece = Piece(0, np.ones(16 * 3000, "f"), ((900, 2600),))
    known = [Word("I", 1000, 1080), Word("think", 1080, 1400)]
    again = [Word("I", 920, 1000), Word("think", 1000, 1400), Word("so.", 1400, 2600)]
    (words,) = holes.filled([piece], [known], lambda cuts, _: [again for _ in cuts])
    assert [word.text for word in words] == ["I", "think", "so."]


def test_a_pause_is_no_hole():
    words = [Word("a", 0, 1000), Word("b", 5000, 6000)]
    assert holes.find([(0, 1200), (4800, 6000)], words) == []
    assert holes.find([(0, 1200), (2000, 6000)], words) == [[(1000, 1200), (2000, 5000)]]
