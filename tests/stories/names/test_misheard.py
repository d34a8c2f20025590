import pytest

from appliance.stories import indexing, places
from appliance.stories.names import misheard
from appliance.timeline import Entity, Turn, Word


def country(heard, confidence=0.3, type="place", others=(), language="en"):
    entities = [Entity(heard, type), *(Entity(id, "place", places.within(id)) for id in others)]
    found = misheard.placed(entities, [Word(f"{heard},", 0, 0, confidence)], language)[0]
    assert found.text == heard
    return places.country(found.within)


@pytest.mark.parametrize(
    ("heard", "language", "id"), [("Averrow", "en", "PT"), ("Yokahama", "en", "JP"), ("Bragansa", "pt", "PT")]
)
def test_a_doubted_name_is_placed_by_its_sound(heard, language, id):
    assert country(heard, language=language) == id


def test_other_names_are_left_alone():
    assert country("Averrow", confidence=0.9) is None
    assert country("Averrow", type="person") is None
    assert country("Quilliamtown") is None
    assert country("Averrow", language="ja") is None


def test_the_storys_countries_must_allow_it():
    assert country("Averrow", others=["CA"]) is None
    assert country("Averrow", others=["CA", "PT"]) == "PT"


def test_a_story_lies_in_the_country_of_its_misheard_town():
    said = ["Floods", "have", "closed", "the", "schools", "in", "Averrow", "this", "morning."]
    words = tuple(Word(text, n, n + 1, 0.3 if text == "Averrow" else 1) for n, text in enumerate(said))
    (town,) = indexing.Indexer("en").index([Turn(0, len(said), None, "en", words)]).entities
    assert "PT" in town.within
