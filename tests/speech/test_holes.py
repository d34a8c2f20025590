import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance.speech import clips, holes
from appliance.speech.parakeet.recogniser import parakeet
from appliance.speech.utterance import Utterance
from appliance.timeline import Piece, Word
from tests import material
from tests.speech.hearing import errors


def test_a_skipped_sentence_is_decoded_again():
    said = [material.sentences(voice)[1] for voice in ("john", "cori", "george")]
    edges = np.cumsum([0] + [len(clip.samples) // 16 for clip in said]).tolist()
    piece = Piece(0, np.concatenate([clip.samples for clip in said]), ((0, edges[-1]),))
    passes = []

    def skipping(cuts, _):
        """The real model, made to skip the middle sentence the first time."""
        found = parakeet().decode(cuts, [None] * len(cuts))
        passes.append(len(cuts))
        return found if len(passes) > 1 else [[w for w in found[0] if not edges[1] - 100 <= w.start < edges[2] - 100]]

    (words,) = holes.decode_whole([piece], skipping)
    assert errors(" ".join(clip.text for clip in said), [Utterance(tuple(words), "en")]) < 0.05
    assert passes[:2] == [1, 1]


def test_speech_that_never_gives_words_is_tried_whole_and_in_halves():
    piece, tried = Piece(0, np.ones(16 * 6000, "f"), ((500, 5500),)), []

    def deaf(cuts, _):
        tried.append([cut.spans for cut in cuts])
        return [[] for _ in cuts]

    assert holes.decode_whole([piece], deaf) == [[]]
    assert [len(spans) for spans in tried] == [1, 1, 2, 2]
    assert tried[1] == [((500, 5500),)]


def test_a_pause_is_no_hole():
    words = [Word("a", 0, 1000), Word("b", 5000, 6000)]
    assert holes.find([(0, 1200), (4800, 6000)], words) == []
    assert holes.find([(0, 1200), (2000, 6000)], words) == [[(1000, 1200), (2000, 5000)]]


@given(st.lists(st.integers(0, 3000), min_size=2, max_size=10, unique=True).map(sorted), st.integers(0, 2**41))
def test_every_moment_of_a_clip_maps_back_to_its_own_sound(edges, start):
    piece = Piece(start, np.repeat(np.arange(3000, dtype="f"), 16))
    speech = [(start + a, start + b) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    clip = clips.cut(piece, speech)
    moments = [clip.instant(ms) - start for ms in range(len(clip.samples) // 16)]
    assert moments == clip.samples[::16].tolist()
    assert {at - start for a, b in speech for at in range(a, b)} <= set(moments)
