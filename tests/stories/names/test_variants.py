import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories.names.tagger import TYPES, TaggedName
from appliance.stories.names.variants import join


def joined(type, *texts):
    return [(entity.text, *entity.variants) for entity in join([TaggedName(text, type, 1) for text in texts], "pt")]


@pytest.mark.parametrize(
    ("type", "full", "short"),
    [
        ("person", "Marcelo Rebelo de Sousa", "Marcelo"),
        ("person", "Marcelo Rebelo de Sousa", "Rebelo de Sousa"),
        ("person", "George W. Bush", "George Bush"),
        ("person", "石破茂", "石破"),
        ("person", "ドナルド・トランプ", "トランプ"),
        ("organisation", "Fundo Monetário Internacional", "FMI"),
        ("organisation", "Polícia de Segurança Pública", "PSP"),
        ("organisation", "Apple Inc.", "Apple"),
        ("organisation", "FC Porto", "Porto"),
        ("place", "Estados Unidos", "EUA"),
    ],
)
def test_true_variants_are_joined_in_either_order(type, full, short):
    assert joined(type, full, short) == joined(type, short, full, short) == [(full, short)]


@pytest.mark.parametrize(
    ("type", "texts"),
    [
        ("person", ["António Costa Silva", "António Costa"]),
        ("person", ["Bill Clinton", "Hillary Clinton", "Clinton"]),
        ("organisation", ["Sporting de Braga", "Sporting"]),
        ("organisation", ["Scania", "Ania"]),
        ("place", ["Guiné-Bissau", "Guiné"]),
        ("place", ["Viana do Castelo", "Castelo"]),
    ],
)
def test_different_names_stay_apart(type, texts):
    assert joined(type, *texts) == [(text,) for text in texts]


def test_a_doubtful_type_yields_to_the_story_and_a_sure_one_does_not():
    def types(*mentions):
        return [entity.type for entity in join([TaggedName(*mention) for mention in mentions], "pt")]

    assert types(("Luís Montenegro", "person", 1), ("Montenegro", "place", 0.6)) == ["person"]
    assert types(("Braga", "organisation", 0.99), ("Braga", "place", 0.5)) == ["organisation"]
    assert types(("Braga", "organisation", 0.99), ("Braga", "place", 0.99)) == ["organisation", "place"]


def test_a_country_that_acts_is_still_that_country():
    (team,) = join([TaggedName("Portugal", "organisation", 1)], "pt")
    (both,) = join([TaggedName("Russia", "organisation", 1), TaggedName("Russia", "place", 1)], "en")
    assert (team.type, team.within[0]) == ("place", "PT")
    assert (both.type, both.within[0]) == ("place", "RU")


def test_the_gazetteer_the_lists_and_the_story_overrule_a_sure_tagger():
    def types(*mentions):
        return {entity.text: entity.type for entity in join([TaggedName(*one, 0.99) for one in mentions], "en")}

    assert types(("North Korea", "organisation"), ("Erdogan", "place")) == {"North Korea": "place", "Erdogan": "person"}
    assert types(("Ann Quilliam", "person"), ("Quilliam", "place")) == {"Ann Quilliam": "person"}
    assert types(("Walt Disney", "person"), ("Disney", "organisation"))["Disney"] == "organisation"
    assert types(("Luís Montenegro", "person"), ("Montenegro", "place"))["Montenegro"] == "place"


texts = st.lists(st.sampled_from(["Ana", "Costa", "de", "Porto", "AC", "EUA"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(st.builds(TaggedName, texts, st.sampled_from(TYPES), st.floats(0.1, 1))))
def test_no_spelling_is_lost_or_listed_twice(mentions):
    entities = join(mentions, "pt")
    assert {text for e in entities for text in (e.text, *e.variants)} == {mention.text for mention in mentions}
    assert len({(entity.text, entity.type) for entity in entities}) == len(entities)
