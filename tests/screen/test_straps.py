import pytest

from appliance.screen import straps
from appliance.screen.grid import Box
from appliance.screen.ocr import Line


def lines(first, second="", top=55, left=8, shade=200):
    """The second is in smaller type."""
    upper = Line(first, Box(top, top + 2.5, left, left + 2 * len(first)), 40, 0)
    return [upper, Line(second, Box(top + 4.5, top + 6, left, left + 1.3 * len(second)), shade, 0)][: 1 + bool(second)]


def kinds(shown, language="pt", names=()):
    return {strap.text: strap.kind for strap in straps.sort(shown, language, names)}


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize(
    ("language", "first", "second", "is_name"),
    [
        ("es", "Nuria Castaño", "Cruz Roja", True),
        ("pt", "Tomé Caldeira", "Padeiro", True),
        ("en", "Mei Lin Chow", "Passenger", True),
        ("pt", "Liga dos Campeões", "Benfica joga hoje", False),
        ("en", "White House", "President to speak", False),
        ("gl", "Rías Baixas", "Comeza a vendima", False),
    ],
)
def test_a_name_that_is_in_no_list_is_told_from_a_subject(language, first, second, is_name, case):
    assert ("name" in kinds(lines(case(first), second), language).values()) == is_name


def test_a_name_of_plain_words_is_known_by_being_set_like_the_channels_others():
    doubtful = lines("DAWN CHURCH", "Volunteer")
    assert "name" not in kinds(doubtful, "en", [lines("TOM BAKER", "Farmer", top=50)]).values()
    assert kinds(doubtful, "en", [lines("TOM BAKER", "Farmer")]) == {"DAWN CHURCH\nVolunteer": "name"}


def test_a_kicker_in_the_headlines_own_type_is_no_part_of_it():
    shown = lines("ECONOMIA") + lines("SALÁRIO MÍNIMO SOBE EM MAIO", top=59)
    assert kinds(shown) == {"ECONOMIA": "other", "SALÁRIO MÍNIMO SOBE EM MAIO": "headline"}


def test_a_poster_and_a_sign_at_the_side_of_the_picture_are_no_headlines():
    motto = "THE FORCE AWAKENS"
    assert kinds(lines(motto, top=12), "en")[motto] == "headline"
    assert kinds(lines(motto, top=12, left=1), "en")[motto] == "other"
    assert kinds([Line("STAR", Box(4, 11, 8, 40), 40, 0), *lines(motto, top=12)], "en")[motto] == "other"


@pytest.mark.parametrize(
    ("line", "headline"),
    [("POLÍTICA Crise na habitação", "Crise na habitação"), ("ECONOMIA CRESCE EM MAIO", "ECONOMIA CRESCE EM MAIO")],
)
def test_a_section_is_no_part_of_the_headline_unless_it_is_its_first_word(line, headline):
    assert kinds(lines(line)) == {headline: "headline"}


def test_a_headline_over_a_name_and_role_is_not_itself_the_name():
    shown = lines("SPORTING GOLEIA EM ALVALADE", "IVO ROSA, Juiz")
    assert kinds(shown) == {"SPORTING GOLEIA EM ALVALADE": "headline", "IVO ROSA\nJuiz": "name"}
