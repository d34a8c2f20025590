from decimal import Decimal

import pytest

from appliance import numerals


def found(text, language):
    return numerals.find(numerals.TOKEN.findall(text), language)


@pytest.mark.parametrize(
    ("language", "value", "forms"),
    [
        ("pt", 25, "vinte e cinco; VINTE E CINCO; 25; vigésimo quinto; 25.º; 25ª; 25%; vinte e cinco por cento"),
        ("pt", 1500, "mil e quinhentas; 1500; 1.500"),
        ("pt-br", 3_500_000, "três vírgula cinco milhões; tres milhoes e meio; 3,5 milhões; 3.500.000; 3.5 milhões"),
        ("pt", 2 * 10**9, "dois mil milhões; 2 mil milhões; dois bilhões"),
        ("pt", 2 * 10**12, "dois biliões"),
        ("pt", 21, "século XXI; século vinte e um"),
        ("en", 1966, "nineteen sixty-six; 1966; 1,966; one thousand nine hundred and sixty six"),
        ("en", 1004, "one thousand and fourth; 1,004th; 1004th"),
        ("en", 1960, "nineteen sixties; 1960s"),
        ("en", 1_000_000, "a million; one million; 1 million; 1,000,000"),
        ("en", "1234.5", "1,234.5; 1234.50; twelve hundred thirty four point five"),
        ("es", 21_000, "veintiún mil; veintiun mil; 21.000; 21 mil"),
        ("gl", 244, "douscentos corenta e catro; duascentas corenta e catro; 244"),
        ("ja", 1500, "1,500; 1500"),
    ],
)
def test_every_form_of_a_number_has_its_value(language, value, forms):
    for form in forms.split(";"):
        assert [numeral.value for numeral in found(form, language)] == [Decimal(value)], form


def test_a_numeral_says_where_it_is():
    assert found("custa dois milhões, ou dez por cento", "pt") == [
        numerals.Numeral(1, 3, Decimal(2_000_000), scale=2),
        numerals.Numeral(5, 8, Decimal(10), percent=2),
    ]


@pytest.mark.parametrize("language", numerals.LEXICONS)
def test_the_library_knows_every_listed_word(language):
    lexicon = numerals.LEXICONS[language]
    unknown = [word for word in (*lexicon.cardinals, *lexicon.ordinals) if not found(word, language)]
    assert unknown == (["segundo"] if language == "es" else [])  # alone, it takes that for the unit of time


@pytest.mark.parametrize("text", ["9" * 5000, "1." * 5000 + "1", "1,2,3", "B52", "4x4", "novo", "tens", "²", "٣x"])
def test_other_tokens_are_no_numbers(text):
    assert found(text, "pt") == found(text, "en") == []
