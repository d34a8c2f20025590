import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import NewswatchError
from appliance.stories import thesaurus
from appliance.stories.thesaurus import Concept, Thesaurus, tree

SPORT, FOOTBALL = "medtop:15000000", "medtop:20001065"


def concept(id, parent=None):
    return Concept(str(id), None if parent is None else str(parent), {"": f"topic {id}"})


def test_iptc_is_the_default():
    iptc = thesaurus.load()
    assert (len(iptc), len(iptc.children())) == (1084, 17)
    assert iptc.ancestors(FOOTBALL) == ("medtop:20000822", SPORT)
    assert FOOTBALL in iptc.descendants(SPORT)
    assert all({"en", "pt", "es"} <= set(iptc[id].labels) for id in iptc)
    assert all({"gl", "ja"} <= set(iptc[id].labels) for id in iptc.children())


@pytest.mark.parametrize(
    ("id", "language", "label"),
    [
        (SPORT, "pt-PT", "desporto"),
        (SPORT, "ja", "スポーツ"),
        (FOOTBALL, "gl", "futebol"),
        (FOOTBALL, "ja", "football"),
        ("withdrawn", "pt", "withdrawn"),
    ],
)
def test_labels_are_in_the_readers_language_or_the_next_best(id, language, label):
    assert thesaurus.load().label(id, language) == label


@given(st.data())
def test_a_topic_is_followed_by_all_beneath_it_whatever_the_order_of_the_file(data):
    concepts = [concept(n, data.draw(st.sampled_from([None, *range(n)]))) for n in range(data.draw(st.integers(1, 15)))]
    made = Thesaurus(data.draw(st.permutations(concepts)))
    ids = list(made)
    assert sorted(ids) == sorted(one.id for one in concepts)
    for at, id in enumerate(ids):
        beneath = [other for other in ids if id in made.ancestors(other)]
        assert ids[at + 1 : at + 1 + len(beneath)] == beneath == list(made.descendants(id))


@pytest.mark.parametrize(
    ("concepts", "message"),
    [
        ([], "no topics"),
        ([concept(1), concept(4, 2), concept(2, 3), concept(3, 2)], "beneath itself: 2 < 3 < 2"),
        ([concept(1, 1)], "beneath itself: 1 < 1"),
        ([concept(0), *(concept(n + 1, n) for n in range(2000))], "more than 20 levels"),
        (map(concept, range(10**9)), f"more than {tree.MAX_CONCEPTS:,} topics"),
        ([concept("x" * 300)], "longer than 255"),
        ([Concept("1", None, {})], "no label"),
    ],
)
def test_what_is_not_a_tree_is_refused(concepts, message):
    with pytest.raises(NewswatchError, match=message):
        Thesaurus(concepts)
