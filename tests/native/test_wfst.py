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


def searches(seed, entries, texts=()):
    rng = np.random.default_rng(seed)

    def layer(outputs, inputs):
        return mlp.pack(rng.normal(0, 0.4, (outputs, inputs)))

    model = mlp.Transducer(rng.normal(size=(9, 16)).astype("f"), layer(64, 32)[None], layer(16, 16), layer(12, 16))
    frames, lengths = rng.normal(size=(50, 16)).astype("f"), [20, 0, 30]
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
