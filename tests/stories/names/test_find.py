"""The real tagger, on sentences that are not among its training sentences."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories import names, places


def found(text, language):
    return {entity.text: entity.type for entity in names.find(text, language)}


@pytest.mark.parametrize(
    ("language", "text", "person", "place", "organisation"),
    [
        ("pt", "{}, do {o}, esteve ontem em {p}.", "Inês Falcão Mendes", "Vila do Conde", "Banco de Portugal"),
        ("en", "{} of the {o} flew to {p} on Monday.", "Helen Prescott", "San Diego", "Royal College of Nursing"),
        ("es", "{}, del {o}, viajó ayer a {p}.", "Lucía Arrieta", "Las Palmas", "Ministerio de Sanidad"),
        ("gl", "{}, da {o}, estivo onte en {p}.", "Iria Castiñeira", "Monforte de Lemos", "Universidade de Vigo"),
        ("ja", "{o}の{}社長は、{p}を訪れました。", "中村健一", "広島県", "三菱電機"),
    ],
)
def test_names_of_several_words_in_each_language(language, text, person, place, organisation):
    expected = {person: "person", place: "place", organisation: "organisation"}
    assert found(text.format(person, p=place, o=organisation), language) == expected


@pytest.mark.parametrize("style", [str, str.upper, str.lower])
def test_context_decides_and_not_capitals(style):
    assert found(style("O deputado Pena disse que a proposta é má."), "pt") == {"Pena": "person"}
    assert found(style("Não vale a pena sair de casa com este frio."), "pt") == {}
    assert found(style("Pena de prisão para quem atear fogos."), "pt") == {}


def test_names_in_captions_come_back_as_printed():
    text = "SENATOR JOHN McCAIN TOLD THE FBI THAT HE HAD BEEN IN SALT LAKE CITY WITH THE BANK OF ENGLAND."
    assert list(found(text, "en")) == ["John McCain", "FBI", "Salt Lake City", "Bank of England"]


def test_a_story_gives_each_name_once_with_its_places():
    text = "Luís Montenegro visitou Ovar.\nMontenegro prometeu obras.\nA população de Ovar aplaudiu."
    person, place = names.find(text, "pt")
    assert (person.text, person.variants, person.within) == ("Luís Montenegro", ("Montenegro",), ())
    assert place.text == "Ovar"
    assert places.lookup("Portugal")[0] in place.within


def test_speech_with_no_punctuation_keeps_its_names():
    text = "e depois a ministra Teresa Albuquerque foi a Viana do Castelo falar com os pescadores " * 40
    assert found(text, "pt") == {"Teresa Albuquerque": "person", "Viana do Castelo": "place"}


def test_decomposed_accents_give_the_same_names():
    text = "João Gonçalves chegou a Évora."
    assert found(unicodedata.normalize("NFD", text), "pt") == {"João Gonçalves": "person", "Évora": "place"}


def test_a_language_that_was_not_trained_on():
    assert found("Angela Merkel est arrivée hier à Paris.", "fr") == {"Angela Merkel": "person", "Paris": "place"}


@pytest.mark.parametrize("text", ["", " \n ", "...", "\u200b", "\x00", "12 345", "a" * 5000])
def test_text_without_names(text):
    assert names.find(text, "pt") == ()


@given(st.lists(st.text(max_size=6) | st.sampled_from(["Rui Costa", "LISBOA", " ", "東京", ". "]), max_size=12))
def test_names_are_never_invented(parts):
    text = "".join(parts)
    for entity in names.find(text, "pt"):
        assert places.fold(entity.text) in places.fold(unicodedata.normalize("NFC", text))
