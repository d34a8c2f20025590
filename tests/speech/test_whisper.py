from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.speech import excerpts
from appliance.speech.utterance import Utterance
from appliance.speech.vocabulary.entries import phrase
from appliance.speech.whisper import alignment, model, recogniser
from appliance.timeline import RATE, Audio, spell
from tests import material
from tests.speech.hearing import errors

MODEL = "whisper-base"


def heard(sounds, language, names=()):
    audios = [Audio(0, samples[: len(samples) // 16 * 16]) for samples in sounds]
    encoded = recogniser.encode(MODEL, [excerpts.cut(audio, [(0, audio.end)]) for audio in audios])
    return recogniser.decode(MODEL, [recogniser.Wanted(own, language, names) for own in encoded])


def test_an_excerpt_does_not_depend_on_its_neighbours():
    sounds = [material.sentences(voice)[1].samples for voice in ("john", "cori", "george")]
    assert heard(sounds, "en") == [heard([sound], "en")[0] for sound in sounds]


def test_two_sentences_are_both_heard_once_and_at_their_times():
    first, second = material.sentences("john")[1], material.sentences("john")[2]
    (words,) = heard([np.concatenate([first.samples, np.zeros(RATE // 2, "f"), second.samples])], "en")
    assert errors(f"{first.text} {second.text}", [Utterance(tuple(words), "en")]) < 0.1
    ending = words[len(first.text.split()) - 1]
    assert ending.end == pytest.approx(len(first.samples) / 16, abs=400)
    assert all(a.start <= a.end <= b.start for a, b in pairwise(words))


def test_a_long_list_of_names_is_a_prompt_and_is_not_written():
    said = material.sentences("john")[1]
    (words,) = heard([said.samples], "en", [f"Ursula von der Leyen {n}" for n in range(100)])
    assert phrase(spell(words, "en")) == phrase(said.text)


def test_a_mark_inside_a_word_does_not_part_it():
    whisper = model.load(MODEL)
    text = "«Son 3,5 millóns», o 16 % da COVID-19, ás 12:30."
    tokens = whisper.tokenizer.encode(f" {text}", add_special_tokens=False).ids
    assert [written.strip() for written, _, _ in recogniser._grouped(whisper, tokens, "gl")] == text.split()


@given(st.integers(0, 2**32 - 1), st.integers(1, 4), st.integers(1, 6))
def test_the_path_is_the_best_of_all(seed, tokens, frames):
    gains = np.random.default_rng(seed).normal(size=(tokens, frames))

    def total(starts):
        return sum(row[a:b].sum() for row, (a, b) in zip(gains, pairwise([*starts, frames]), strict=True))

    paths = ((0, *rest) for rest in combinations_with_replacement(range(frames + 1), tokens - 1))
    assert total(alignment._best_path(gains)) == pytest.approx(max(map(total, paths)))
