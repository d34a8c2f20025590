import numpy as np
import pytest

from appliance.audio import turns
from appliance.audio.turns import HANDOVER_ODDS, MID_SENTENCE_ODDS, QUESTION_ODDS, SCRAP_ODDS, Spoken
from appliance.audio.voices import Voice
from appliance.timeline import Turn, Word


def words(text, start=0):
    return tuple(Word(word, start + 300 * n, start + 300 * n + 300) for n, word in enumerate(text.split()))


@pytest.mark.parametrize(
    ("language", "before", "odds"),
    [
        ("en", "Our chief national security correspondent Ann Lee is here. It looks ominous.", HANDOVER_ODDS),
        ("en", "The road is still closed. Back to you.", HANDOVER_ODDS),
        ("en", "Back to you. The road is still closed.", 0),
        ("pt", "A repórter Ana Lopes está em direto no local.", HANDOVER_ODDS),
        ("es", "Nos lo cuenta Marta Ruiz.", HANDOVER_ODDS),
        ("gl", "Conectamos con Uxía Pena.", HANDOVER_ODDS),
        ("ja", "現場から 中継です。", HANDOVER_ODDS),
        ("pt", "E o que vai fazer agora?", QUESTION_ODDS),
        ("en", "Why? Nobody knows.", 0),
        ("en", "The minister met Dr.", MID_SENTENCE_ODDS),
        ("en", "Our correspondent in", MID_SENTENCE_ODDS),
        ("en", "", 0),
    ],
)
def test_words_tell_whether_the_voice_goes_on(language, before, odds):
    turn = Turn(0, 900, None, language, words("one two three"))
    assert turns.continuity(words(before, -300 * len(before.split())), turn) == odds


def test_a_last_word_belongs_to_its_sentence_unless_that_was_broken_off():
    before = words("near the south")
    assert turns.continuity(before, Turn(1000, 1300, None, "en", words("pole.", 1000))) == SCRAP_ODDS
    assert turns.continuity(before, Turn(4000, 4300, None, "en", words("Yes.", 4000))) == 0


def split(text, change, languages=()):
    said = words(text)
    voice = Voice(((0, change), (change, said[-1].end)), np.zeros((2, 0)))
    return turns.split(Spoken(0, said[-1].end, voice, said, "en", "clean", languages))


@pytest.mark.parametrize("change", [900, 1200, 1500])
def test_a_change_one_word_from_the_end_of_a_sentence_is_put_there(change):
    first, second = split("Another has been charged. Our reporter is there.", change)
    assert (first.text, first.end, second.start) == ("Another has been charged.", 1200, 1200)


def test_a_change_further_inside_a_sentence_stays():
    assert split("Another has been charged. Our reporter is there.", 1800)[1].text == "is there."


def test_each_turn_has_the_language_of_most_of_its_words():
    found = split("He said so. Não é verdade.", 900, ("en", "en", "en", "en", "pt", "pt"))
    assert [turn.language for turn in found] == ["en", "pt"]
