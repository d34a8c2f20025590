import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories.topics import calibration, holdout, terms
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.timeline import Word


@st.composite
def trees(draw):
    parents, path = [-1], []
    for n in range(1, draw(st.integers(2, 20))):
        path = path[: draw(st.integers(0, len(path)))]
        parents.append(path[-1] if path else -1)
        path.append(n)
    return Hierarchy([str(n) for n in range(len(parents))], np.array(parents, np.int32))


@given(trees())
def test_sums_along_the_tree(tree):
    classes, identity = range(len(tree)), np.eye(len(tree), dtype=np.float32)
    above = np.array([[other in tree.path(n) for other in classes] for n in classes])
    assert np.array_equal(tree.downwards(identity), above)
    assert np.array_equal(tree.upwards(identity), above.T)
    assert all(list(range(n, tree.ends[n])) == list(np.flatnonzero(above[:, n])) for n in classes)


@given(trees(), st.integers(0, 99))
def test_no_topic_scores_above_its_parent(tree, seed):
    own = np.random.default_rng(seed).dirichlet([0.1] * len(tree), 2).T.astype(np.float32)
    scores = calibration.scores(tree, tree.upwards(own), calibration.UNCALIBRATED)
    assert np.all(scores <= np.where(tree.parents < 0, 1, scores[tree.parents]))


def test_labels_say_nothing_of_what_lies_beneath_them():
    tree = Hierarchy(list("0abcde"), np.array([-1, -1, 1, 2, 1, -1], np.int32))
    assert calibration.truth(tree, [1]).tolist() == [0, 1, -1, -1, -1, 0]
    assert calibration.truth(tree, [1, 2]).tolist() == [0, 1, 1, -1, 0, 0]


def test_terms_ignore_case_accents_plurals_and_empty_words():
    assert set(terms.of_text("Os INCÊNDIOS da serra")[0]) == set(terms.of_text("incendio na Serra,")[0])


def test_japanese_terms_do_not_depend_on_how_words_were_cut():
    cut = [Word(text, 0, 0) for text in ("地", "震が", "発生")]
    assert set(terms.of_words(cut)[0]) == set(terms.of_text("地震が発生")[0])


def test_a_text_stays_held_out_however_it_is_typed():
    assert all(holdout.part(f"Notícia {n}.") == holdout.part(f" NOTICIA  {n}") for n in range(50))
