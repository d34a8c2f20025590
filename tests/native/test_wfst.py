"""The steered search, on a small random transducer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.native import mlp
from appliance.native.wfst import Graph, compile_fst, read_fst
from appliance.speech.vocabulary import graph
from appliance.speech.vocabulary.entries import Entry
from appliance.speech.vocabulary.ngrams import Text

PIECES = [" a", " b", " c", "a", "b", "c", "ab", " "]


def random_speech(seed):
    rng = np.random.default_rng(seed)

    def layer(outputs, inputs):
        return mlp.pack(rng.normal(0, 0.4, (outputs, inputs)))

    model = mlp.Transducer(rng.normal(size=(9, 16)).astype("f"), layer(64, 32)[None], layer(16, 16), layer(12, 16))
    return model, rng.normal(size=(50, 16)).astype("f")


def searches(seed, entries, texts=()):
    (model, frames), lengths = random_speech(seed), [20, 0, 30]
    compiled = graph.build(entries, texts)
    steered = Graph(read_fst(compiled.lexicon), read_fst(compiled.ngrams), PIECES).search(model, frames, lengths, 6, 7)
    return [
        ["".join(PIECES[t.id] for t in tokens) for tokens in found]
        for found in (model.greedy(frames, lengths), steered)
    ]


@given(st.integers(0, 10_000))
def test_with_nothing_to_add_it_is_the_greedy_search(seed):
    for entries in ([], [Entry("Xyz Wuv")]):
        plain, steered = searches(seed, entries)
        assert steered == plain


@pytest.mark.parametrize("source", [([Entry("cabac")], []), ([Entry("cab ac")], []), ([], [Text("cabac cabac. " * 3)])])
def test_what_is_listed_is_found_more_often(source):
    wanted = source[0][0].text if source[0] else "cabac"
    found = [[f" {' '.join(texts)} ".count(f" {wanted} ") for texts in searches(seed, *source)] for seed in range(30)]
    plain, steered = np.sum(found, axis=0)
    assert steered > plain + 3


def test_a_damaged_graph_is_refused():
    whole = compile_fst("0 1 5 5\n1 0\n")
    for damaged in (whole[:-3], whole[:-4] + b"\x09\0\0\0", compile_fst("0 0 0 0\n")):
        with pytest.raises(ValueError, match=r"graph|arc"):
            read_fst(damaged)


def test_a_graph_that_forbids_everything_still_gives_a_path():
    model, frames = random_speech(0)
    endless = read_fst(compile_fst("0 0 5 5\n"))  # no state is final, so every promise is minus infinity
    (tokens,) = Graph(endless, endless, [" "] * len(PIECES)).search(model, frames, [50], 6, 7)
    assert [token.id for token in tokens] == [token.id for token in model.greedy(frames, [50])[0]]


def test_the_search_ends_on_frames_that_are_not_numbers():
    model, frames = random_speech(0)
    frames[10:20], frames[30] = np.nan, np.inf
    compiled = graph.build([Entry("cabac")])
    (tokens,) = Graph(read_fst(compiled.lexicon), read_fst(compiled.ngrams), PIECES).search(model, frames, [50], 6, 7)
    assert all(0 <= token.id < len(PIECES) and token.frame < 50 for token in tokens)
