import pytest

from appliance.formats.words import spread
from appliance.stories import headlines, names, sentences, spellings
from appliance.stories.names import truecasing
from appliance.stories.sentences import Sentence
from appliance.timeline import Caption, ScreenText, Timeline, respelt

QUAKE = ["Um sismo foi sentido esta madrugada no Algarve.", "O IPMA diz que o abalo fez estragos em Faro."]


def said(texts, language="pt", start=100_000):
    times = range(start, start + 10_000 * len(texts), 10_000)
    return [Sentence(spread(text.split(), at, at + 9000), language) for at, text in zip(times, texts, strict=True)]


def strap(text, start=101_000, end=119_000, kind="headline"):
    return ScreenText(start, end, kind, text)


def title(*screen):
    return headlines.title(screen, said(QUAKE), sentences.embed(said(QUAKE)), "pt")


def test_a_strap_is_the_title_unless_it_stands_or_is_about_something_else():
    banner, other = strap("Especial: o país e o sismo", 0, 500_000), strap("Benfica vence e segue na Taça")
    assert title(banner, other, strap("TERRA TREME NO ALGARVE", end=108_000)) == "Terra treme no Algarve"
    assert title(banner) is title(other) is title(strap("Sismo no Algarve", kind="ticker")) is None


@pytest.mark.parametrize(
    ("text", "language", "cased"),
    [
        ("IPMA AVALIA SISMO EM FARO", "pt", "IPMA avalia sismo em Faro"),
        ("PSD E NATO CRITICAM A RÚSSIA", "pt", "PSD e NATO criticam a Rússia"),
        ("¿SUBE LA LUZ EN ESPAÑA?", "es", "¿Sube la luz en España?"),
        ("New Rules For Landlords In Wales", "en", "New rules for landlords in Wales"),
        ("G7 LEADERS MEET IN ROME", "en", "G7 leaders meet in Rome"),
        ("Sismo sentido no Algarve", "pt", "Sismo sentido no Algarve"),
        ("NATO首脳会議が開幕", "ja", "NATO首脳会議が開幕"),
    ],
)
def test_sentence_case(text, language, cased):
    assert truecasing.restore([text], names.find(text.upper(), language), language, QUAKE) == [cased]


def test_only_a_new_headline_speaks_for_a_cut():
    (sentence,) = said(QUAKE[:1])
    old, older = strap("Greve nas escolas", 60_000, 99_000), strap("Bolsa em queda", 0, 59_000)
    assert headlines.change([old, strap("Sismo no Algarve")], 99_000, sentence) == 1
    assert headlines.change([old, strap(old.text)], 99_000, sentence) == 0
    assert headlines.change([old, strap("Sismo no Algarve", kind="ticker")], 99_000, sentence) == 0
    assert headlines.change([strap("Edição especial", 0, 500_000)], 99_000, sentence) == 0
    assert headlines.change([older, strap(old.text, 60_000)], 99_000, sentence) == -1
    assert headlines.change([older, old, strap(old.text)], 99_000, sentence) == -1


def test_a_strap_belongs_to_a_short_link_after_a_sting():
    (sentence,) = said(QUAKE[:1])
    assert headlines.follows_link(3400, 98_300, sentence)
    assert not headlines.follows_link(300, 98_300, sentence) and not headlines.follows_link(3400, 92_000, sentence)


@pytest.mark.parametrize(
    ("heard", "spelt"),
    [
        ("Diz Iolanda Queiroz, que vive em Faro.", "Diz Iolanda Queirós, que vive em Faro."),
        ("Para Yolanda Keirós é cedo.", "Para Iolanda Queirós é cedo."),
        ("Fala Queiroz.", "Fala Queirós."),
        ("Giancarlo Fizichela venceu.", "Giancarlo Fisichella venceu."),
        ("Gian Carlo Fisichella venceu.", "Giancarlo Fisichella venceu."),
        ("O vento e o bento de Paula Bento.", None),
        ("Iolanda Ferreira comprou queijos.", None),
    ],
)
def test_names_on_screen_and_in_subtitles_correct_only_their_twins(heard, spelt):
    screen = (strap("IOLANDA QUEIRÓS\nMoradora", kind="name"), strap("Paulo Bento", kind="name"))
    written = Timeline(screen=screen, captions=(Caption(100_000, 103_000, "O piloto Giancarlo Fisichella venceu."),))
    (sentence,) = said([heard])
    changes = spellings.respellings([sentence], spellings.written_names(written, 100_000, 110_000, "pt"))
    assert " ".join(word.text for word in respelt(sentence.words, changes)) == (spelt or heard)
    assert spellings.written_names(written, 200_000, 210_000, "pt") == []
