import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories import places

OVAR, LISBON = "PT-0115", "PT-1106"


def test_a_town_knows_what_contains_it():
    chain = places.within(OVAR)
    assert chain[:3] == (OVAR, "PT-01", "PT")
    assert {*places.lookup("Europa"), *places.lookup("União Europeia")} <= set(chain)
    assert chain[-1] == "001"


@pytest.mark.parametrize(
    ("inner", "outer"),
    [
        ("Albufeira", "Algarve"),
        ("Sines", "Alentejo"),
        ("Ponta Delgada", "Azores"),
        ("O Grove", "Galiza"),
        ("Houston", "Texas"),
        ("Glasgow", "Escócia"),
        ("Gaza", "Middle East"),
        ("仙台市", "宮城県"),
        ("横浜", "Japão"),
    ],
)
def test_regions_contain_their_towns(inner, outer):
    assert places.lookup(outer)[0] in places.within(places.lookup(inner)[0])


@pytest.mark.parametrize("name", ["Lisboa", "LISBON", " lisbóa ", "リスボン", "ﾘｽﾎﾞﾝ", "cidade de Lisboa"])
def test_lookup_is_blind_to_case_accents_and_language(name):
    assert LISBON in places.lookup(name)


@pytest.mark.parametrize("name", ["", "the", "Terra do Nunca", "?"])
def test_an_unknown_name_has_no_place(name):
    assert places.lookup(name) == ()
    assert places.resolve([name], "pt") == [()]


def test_labels_follow_the_language():
    labels = [places.label(LISBON, language) for language in ("pt", "en", "ja", "fr")]
    assert labels == ["Lisboa", "Lisbon", "リスボン", "Lisbon"]
    assert places.label(OVAR, "ja") == "Ovar"
    assert places.label("nowhere", "pt") == "nowhere"


@pytest.mark.parametrize(
    ("names", "language", "inside"),
    [
        (["Lagos"], "pt", "PT"),
        (["Lagos"], "en", "NG"),
        (["Lagos", "Nigéria"], "pt", "NG"),
        (["Cuba"], "pt", "CU"),
        (["Cuba", "Portugal", "Lisboa"], "pt", "CU"),
        (["Cuba", "Alentejo"], "pt", "PT"),
        (["Santiago"], "gl", "ES.58"),
        (["Santiago", "Chile"], "es", "CL"),
        (["Georgia", "Russia"], "en", "GE"),
        (["Georgia", "Atlanta"], "en", "US"),
        (["Valência"], "pt", "ES"),
        (["Granada"], "es", "ES"),
        (["Washington"], "en", "US.DC"),
        (["Lisboa"], "pt", LISBON),
    ],
)
def test_namesakes_are_told_apart_by_audience_and_story(names, language, inside):
    assert inside in places.resolve(names, language)[0]


def test_every_place_lies_in_the_world_and_is_found_by_its_label():
    for id in {id for ids in places.index().values() for id in ids.split()}:
        assert places.within(id)[-1] == "001"
        assert id in places.lookup(places.label(id, "pt").partition(" (")[0])


@given(st.text(st.characters(max_codepoint=0x24F, exclude_characters="ı")))
def test_folding_ignores_case(name):
    assert places.fold(name.upper()) == places.fold(name.lower()) == places.fold(name)


def test_an_obscure_foreign_namesake_needs_support_from_the_story():
    assert places.resolve(["Maceda", "Ovar"], "pt")[0] == ()
    assert "ES.58" in places.resolve(["Maceda", "Galiza"], "pt")[0]
