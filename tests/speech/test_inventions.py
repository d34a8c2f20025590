from appliance.speech import inventions
from appliance.timeline import Word

SAID = [Word("Good", 0, 400, 0.99), Word("Szczecin.", 400, 1000, 0.2)]


def test_a_phrase_crammed_into_no_time_is_dropped():
    phrase = [Word(text, 1000 + 50 * n, 1050 + 50 * n, 0.5) for n, text in enumerate(["I", "think", "that's", "good"])]
    assert inventions.removed(SAID + phrase, [(0, 2000)]) == SAID


def test_a_doubtful_word_after_the_speech_is_dropped():
    assert inventions.removed([*SAID, Word("and", 1100, 1400, 0.5)], [(0, 1150)]) == SAID
    assert inventions.removed([*SAID, Word("Yeah.", 1000, 1200, 0.3)], [(0, 1200)]) == SAID


def test_quick_clear_words_and_a_word_placed_early_are_kept():
    quick = [Word(text, 80 * n, 80 * n + 80, 0.97) for n, text in enumerate(["one", "of", "the"])]
    assert inventions.removed(quick, [(0, 300)]) == quick
    assert inventions.removed([Word("The", 0, 240, 0.6)], [(250, 900)]) == [Word("The", 0, 240, 0.6)]


def test_a_sentence_of_short_guesses_is_dropped_but_a_doubtful_name_is_not():
    filler = [Word(text, 1000 + 150 * n, 1150 + 150 * n, 0.4) for n, text in enumerate(["Yeah,", "that's", "it."])]
    name = Word("Oravec.", 1500, 2200, 0.3)
    assert inventions.removed([*SAID, *filler, name], [(0, 2300)]) == [*SAID, name]
