from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from appliance import numerals
from appliance.speech import figures
from appliance.timeline import Word

# What was said, then how it is written. A line with no arrow stays as it is.
CASES = {
    "en": """
        one of the men said that no one had seen the two brothers
        It sent twelve astronauts in nineteen sixty-nine. → It sent 12 astronauts in 1969.
        in nineteen oh three, twenty twenty-four and twenty-twenty → in 1903, 2024 and 2020
        Nineteen sixty six was the year. → 1966 was the year.
        in two thousand and two thousand and one → in 2000 and 2001
        in nineteen hundred, some nineteen hundred homes → in 1900, some 1,900 homes
        the two thousand eight Olympics → the 2008 Olympics
        In two thousand, three hundred people died → In 2000, 300 people died
        over one thousand, three hundred kilometres → over 1,300 kilometres
        some two thousand, three hundred of them children → some 2,000, 300 of them children
        in ten sixty-six → in 1066
        the mid-nineteen sixties and the eighteen hundreds → the mid-1960s and the 1800s
        a man in his twenties, back in the sixties
        On december seventeenth, nineteen oh three → On december 17th, 1903
        on May first and the third of June → on May 1st and the 3rd of June
        on July four, two thousand → on July 4, 2000
        they may first march on the Fourth of July
        the twenty-first century, her one hundredth birthday → the 21st century, her 100th birthday
        the twelfth and the sixtieth, the second time → the 12th and the 60th, the second time
        a tenth of them, two thirds, three twenty-fifths
        thirty-five deaths in eighteen months → 35 deaths in 18 months
        up to $423 dollars → up to $423
        in two thousand seven two thousand eight → in 2007 2008
        the thirty second advert shows twenty first responders and nine eleven-year-olds
        about ten fifteen feet
        she came twenty third on her twenty-second birthday → she came 23rd on her 22nd birthday
        a thirty second advert lasts thirty seconds → a 30 second advert lasts 30 seconds
        about one point seven kilograms → about 1.7 kilograms
        zero point oh five, three point one four, two point fifty → 0.05, 3.14, 2.50
        at one point five people were trapped
        at one point five percent → at 1.5%
        a ten-point plan for a twenty-five-year-old → a 10-point plan for a 25-year-old
        up sixteen per cent, or two and a half percent, or 3 percent → up 16%, or 2.5%, or 3%
        five to ten percent → 5 to 10%
        two and a half million people in two and a half years → 2.5 million people in two and a half years
        three point five billion dollars. → $3.5 billion.
        3.5 million dollars and 30 thousand people → $3.5 million and 30,000 people
        it costs five dollars and fifty cents, not one dollar → it costs $5.50, not $1
        five to ten million dollars → 5 to 10 million dollars
        twenty euros and five kilometres → 20 euros and 5 kilometres
        three million people, half a million dollars, a million reasons, half a percent
        two million three hundred thousand and five → 2,300,005
        between one million and twelve million → between one million and 12 million
        a hundred and fifty, more than a hundred, a hundred thousand → 150, more than 100, 100,000
        a few hundred, many hundred thousand, a thousand times, hundreds of them
        two or three hundred, between two and three thousand
        twenty to thirty thousand → 20 to 30 thousand
        between two hundred and three hundred → between 200 and 300
        between five hundred and one million
        the last twenty four, forty eight hours → the last 24, 48 hours
        fifty-fifty, fifteen twenty minutes, two twenty-year-olds
        not more than eight and thirty
        between five and twenty → between five and 20
        at ten thirty, seven oh five a.m. or six p.m. → at 10:30, 7:05 a.m. or 6 p.m.
        after nine eleven they called nine one one, twenty four seven → after 9/11 they called 911, 24/7
        COVID nineteen at the G twenty → COVID-19 at the G20
        a Boeing seven thirty seven on FM twenty nine seventy eight → a Boeing 737 on FM 2978
        twenty-twenty hindsight → 20/20 hindsight
        the Luna Twenty-four and Apollo eleven → the Luna 24 and Apollo 11
        Formula One, Nine Inch Nails, Twenty One Pilots, Ocean's Eleven and the Big Ten
        Twelve people had forty winks.
        1,500, 007, 3:2, 1960s, 21st, 1.50 and B52
    """,
    "pt": """
        um dos homens e uma das duas mulheres, segundo o quarto relatório
        em mil novecentos e sessenta e seis → em 1966
        em dois mil e vinte e dois mil e vinte e um → em 2020 e 2021
        em dois mil, cerca de dois mil adeptos → em 2000, cerca de dois mil adeptos
        três vírgula cinco milhões de euros → 3,5 milhões de euros
        dois milhões e meio de pessoas → 2,5 milhões de pessoas
        um milhão e meio, um milhão de euros, meio milhão, mil milhões, mil pessoas
        um vírgula dois mil milhões → 1,2 mil milhões
        três mil e quinhentos milhões de euros → 3500 milhões de euros
        um milhão e duzentos mil → 1.200.000
        custou doze milhões e vinte pessoas saíram → custou 12 milhões e 20 pessoas saíram
        trinta mil, doze mil e quinhentas e cem mil → 30 mil, 12.500 e 100 mil
        dezasseis por cento e vinte por cento → 16% e 20%
        um por cento, zero vírgula zero cinco por cento, 16 por cento → 1%, 0,05%, 16%
        vendido por cento e vinte euros → vendido por 120 euros
        entre dois e três por cento → entre 2 e 3%
        entre dois mil e três mil
        entre mil e mil e quinhentos → entre mil e 1500
        entre vinte e trinta mil → entre 20 e 30 mil
        a vinte e cinco de abril, a um de maio e no dia cinco → a 25 de abril, a 1 de maio e no dia 5
        o vinte cinco de Abril → o 25 de Abril
        de dois a nove de junho → de 2 a 9 de junho
        o Vinte e Cinco de Abril e o primeiro de maio → o 25 de Abril e o primeiro de maio
        às doze e quarenta e nove. → às 12h49.
        às vinte e uma e trinta, às oito horas → às 21h30, às 8 horas
        às dez e meia, durante oito horas
        o vigésimo quinto aniversário, a décima segunda vez → o 25.º aniversário, a 12.ª vez
        um décimo do total, na quinta-feira
        no século vinte e um, nos anos sessenta → no século XXI, nos anos 60
        a seleção sub-vinte e um e a covid dezanove → a seleção sub-21 e a covid-19
        cinco euros e três quilómetros → 5 euros e 3 quilómetros
        dois mil euros e três mil milhões de euros → 2000 euros e 3 mil milhões de euros
        a um ponto três jornadas antes do fim
        vinte é cinco vezes quatro → 20 é cinco vezes quatro
        Sete Rios, Três Marias, a Avenida Nove de Julho, as Doze Ribeiras e os Cem Soldos
        mil e uma noites, oito ou oitenta, são outros quinhentos, o onze inicial
        1.500, 3,5 milhões, 25.º, 12h30, século XX
    """,
    "pt-br": """
        dezesseis bilhões de reais e quatorze mil → 16 bilhões de reais e 14 mil
        um mil e seiscentos reais
        são mil, cento e dezenove → são 1119
        o décimo terceiro salário → o 13º salário
    """,
    "es": """
        uno de los hombres y una de las dos mujeres, un segundo
        en mil novecientos sesenta y seis y en dos mil → en 1966 y en 2000
        tres coma cinco millones de euros → 3,5 millones de euros
        dos millones y medio, dos mil millones → 2,5 millones, 2000 millones
        el dieciséis por ciento, el cien por cien → el 16%, el 100%
        subió un veintinueve por ciento → subió un 29%
        hay veintiún heridos y treinta mil evacuados → hay 21 heridos y 30.000 evacuados
        entre cien y doscientas → entre 100 y 200
        el once de marzo y el uno de mayo → el 11 de marzo y el 1 de mayo
        a las diez y veinte de la mañana → a las 10:20 de la mañana
        a las diez y media, el once inicial, las mil y una noches, Tres Cantos
        la vigésima quinta edición del siglo veinte → la 25.ª edición del siglo XX
    """,
    "gl": """
        un dos homes e unha das dúas mulleres beben auga doce
        en mil novecentos sesenta e seis → en 1966
        tres coma cinco millóns de euros → 3,5 millóns de euros
        o dezaseis por cento de douscentos corenta e catro → o 16% de 244
        o vinte e cinco de xullo, doce persoas → o 25 de xullo, 12 persoas
        son vintedous mil e o vixésimo cuarto → son 22.000 e o 24.º
        ás dez e vinte → ás 10:20
    """,
    "fr": "once cent twenty",
}
SPELLERS = {"en": "en", "pt": "pt", "pt-br": "pt_BR", "es": "es"}


def heard(text):
    return [Word(word, 100 * n, 100 * n + 90, 1 - n / 1000) for n, word in enumerate(text.split())]


def written(text, language):
    return " ".join(word.text for word in figures.write(heard(text), language))


def values(text, language):
    return [numeral.value for numeral in numerals.find(numerals.TOKEN.findall(text), language)]


@pytest.mark.parametrize(
    ("language", "case"),
    [(language, line.strip()) for language in CASES for line in CASES[language].strip().splitlines()],
)
def test_numbers_are_written_as_in_a_newsroom(language, case):
    said, wanted = case.split(" → ")[0], case.split(" → ")[-1]
    assert written(said, language) == wanted
    assert written(wanted, language) == wanted


def test_a_figure_has_the_time_of_its_words_and_the_least_confidence():
    assert figures.write(heard("paid (three point five million dollars), then"), "en-us") == [
        Word("paid", 0, 90, 1),
        Word("($3.5", 100, 390, 0.997),
        Word("million),", 400, 590, 0.995),
        Word("then", 600, 690, 0.994),
    ]


@settings(max_examples=200)
@given(st.integers(10, 999_999), st.sampled_from(list(SPELLERS)))
def test_a_whole_number_keeps_its_value(number, language):
    text = written(f"x {num2words(number, lang=SPELLERS[language])} x", language)
    assert values(text, language) == [number]
    assert any(map(str.isdigit, text)) or number % 1000 == 0


@given(st.integers(1300, 2099))
def test_an_english_year_is_four_digits(year):
    assert written(f"in {num2words(year, to='year')}.", "en") == f"in {year}."


@given(st.integers(0, 99), st.integers(1, 9), st.sampled_from(["en", "pt", "es"]))
def test_a_decimal_keeps_its_value(whole, tenths, language):
    number = Decimal(f"{whole}.{tenths}")
    mark = "." if language == "en" else ","
    assert written(num2words(number, lang=language), language) == f"{whole}{mark}{tenths}"


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["en", "pt", "es"]))
def test_a_range_is_never_written_as_one_number(data, language):
    rounded = st.builds(lambda digits, zeros: digits * 10**zeros, st.integers(1, 10), st.integers(0, 6))
    low, high = sorted(data.draw(st.sets(rounded, min_size=2, max_size=2)))
    frame = {"en": "between {} and {}", "pt": "entre {} e {}", "es": "entre {} y {}"}[language]
    text = written(frame.format(*(num2words(n, lang=language) for n in (low, high))), language)
    assert values(text, language) == [low, high] or not any(map(str.isdigit, text))


@settings(max_examples=300)
@given(st.data(), st.sampled_from(["en", "pt", "es", "gl"]))
def test_any_words_keep_their_order_and_time(data, language):
    some = st.sampled_from(CASES[language].replace("→", "").split())
    words = heard(" ".join(data.draw(st.lists(some, min_size=1, max_size=12))))
    result = figures.write(words, language)
    assert (result[0].start, result[-1].end) == (words[0].start, words[-1].end)
    assert all(one.end < other.start for one, other in pairwise(result))
    assert all(word.text.split() == [word.text] for word in result)
    assert min(word.confidence for word in result) == words[-1].confidence
