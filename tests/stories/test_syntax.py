import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories.summaries import syntax


@pytest.mark.parametrize(
    ("sentence", "subject", "verb", "object"),
    [
        ("A câmara de Ovar visita amanhã as obras do porto.", "câmara", "visita", "obras"),
        ("The union's leaders don't back the new pay offer.", "leaders", "back", "offer"),
        ("El temporal ha cerrado tres puertos en Asturias.", "temporal", "cerrado", "puertos"),
        ("Os mariscadores pediron axudas á Xunta.", "mariscadores", "pediron", "axudas"),
    ],
)
def test_one_parser_finds_subject_verb_and_object_in_four_languages(sentence, subject, verb, object):
    (root,) = [node for node in syntax.parse(sentence) if not node.head]
    assert [node.text for node in (*root.having("nsubj"), root, *root.having("obj"))] == [subject, verb, object]


def is_projective_tree(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    reached = list(range(1, len(heads) + 1))
    for _ in heads:
        reached = [heads[token - 1] if token else 0 for token in reached]
    return heads.count(0) == 1 and not any(reached) and not any(a < c < b < d for a, b in arcs for c, d in arcs)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_the_best_tree_is_the_best_of_all(count):
    trees = list(filter(is_projective_tree, itertools.product(range(count + 1), repeat=count)))
    for seed in range(10):
        arcs = np.random.default_rng(seed).normal(size=(count + 1, count + 1))
        best = max(trees, key=lambda heads, arcs=arcs: arcs[range(1, count + 1), heads].sum())
        assert tuple(syntax.best_tree(arcs)[1:]) == best


@given(st.text(max_size=200))
def test_any_text_gives_one_tree_of_its_tokens(text):
    nodes = syntax.parse(text)
    assert [node.subtree for node in nodes if not node.head] == [nodes] * bool(nodes)
