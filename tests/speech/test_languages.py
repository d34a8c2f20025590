from itertools import groupby

import jiwer
import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from appliance import pipeline
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.speech import languages, recognition, spelling
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import RATE, Piece, Word, spell
from tests import material
from tests.speech.hearing import cut, errors, hear, text


def words(sentence):
    return [Word(word, n, n + 1) for n, word in enumerate(sentence.split())]


def in_turn(*clips):
    return np.concatenate([np.pad(clip.samples, (0, 3 * RATE)) for clip in clips])


def labels(utterances):
    return [language for language, _ in groupby(utterance.language for utterance in utterances if utterance.words)]


def test_portuguese_on_the_telephone_with_an_english_name_stays_portuguese():
    clip = material.sentences("pt_female")[3]
    found = hear(sosfilt(butter(6, [300, 3400], "band", fs=RATE, output="sos"), clip.samples), "pt")
    assert labels(found) == ["pt"]
    assert errors(clip.text, found) < 0.3


@pytest.mark.parametrize("lasting", [False, True])
def test_drift_into_english_is_heard_again_in_portuguese(lasting, monkeypatch):
    if lasting:  # Parakeet's second hearing is no better, so Whisper must step in
        monkeypatch.setattr(recognition.parakeet(), "decode", lambda cuts, _: [[] for _ in cuts])
    clip = material.sentences("pt_male")[0]
    speech = recognition.Speech(cut(clip.samples)[0], ("pt",))
    again, language = recognition._checked(
        speech, words("One incident destroyed the factory during the night."), ["pt"]
    )
    assert language == "pt"
    assert "fábrica durante a noite" in spell(again, "pt")


def test_without_whisper_a_quote_keeps_its_words_and_the_download_is_not_tried_for_every_piece(monkeypatch):
    tried = []

    def unavailable(model):
        tried.append(model)
        raise NewswatchError("cannot download the model")

    monkeypatch.setattr(recognition.whisper, "load", unavailable)
    monkeypatch.setattr(recognition, "_arbiter_failed", -float("inf"))
    quote = material.sentences("john")[4]
    found = hear(in_turn(quote, quote), "pt")
    assert text(found).count("the economy would recover") == 2
    assert tried == [recognition.ARBITER]


def test_an_english_quote_on_a_portuguese_channel_stays_english():
    clips = material.sentences("pt_male")[0], material.sentences("john")[4]
    found = hear(in_turn(*clips), "pt")
    assert labels(found) == ["pt", "en"]
    assert "the economy would recover" in text(found)


def test_a_channel_with_two_languages_labels_each_turn():
    clips = [material.sentences(voice)[n] for n in (0, 1) for voice in ("pt_female", "es_female")]
    assert labels(hear(in_turn(*clips), "pt", "es")) == ["pt", "es", "pt", "es"]


def test_two_languages_in_one_piece_are_labelled_apart():
    clips = material.sentences("pt_female")[0], material.sentences("es_male")[0]
    samples = np.concatenate([clip.samples for clip in clips])
    piece = Piece(0, samples, ((0, len(samples) // 16),))
    heard = pipeline.hear([pipeline.Request(piece, ("pt", "es"))])
    alone = pipeline.words_alone(pipeline.State(), heard)[1]
    with_speakers = pipeline.follow(pipeline.State(), heard, Job(("pt", "es")), final=True)[1]
    assert labels(alone.turns) == labels(with_speakers.turns) == ["pt", "es"]


@pytest.mark.parametrize(("sentence", "close"), [("Carlos.", True), ("O governo não aprovou o orçamento.", False)])
def test_the_sound_decides_only_where_the_text_cannot(sentence, close):
    assert languages.is_close(words(sentence), ["pt", "es"]) == close


def test_auto_finds_the_languages_and_japanese_has_word_times():
    japanese, spanish = material.sentences("ja_female")[0], material.sentences("es_male")[0]
    first, second = (utterance for utterance in hear(in_turn(japanese, spanish), "auto") if utterance.words)
    assert (first.language, second.language) == ("ja", "es")
    assert jiwer.cer("".join(phrase(japanese.text)), "".join(phrase(spell(first.words, "ja")))) < 0.2
    assert [word.start for word in first.words] == sorted(word.start for word in first.words)
    assert first.words[-1].end == pytest.approx(len(japanese.samples) / 16, abs=600)
    assert errors(spanish.text, [second]) < 0.15


def test_whisper_invents_nothing_for_hiss():
    hiss = Piece(0, np.random.default_rng(0).normal(0, 0.01, 3 * RATE).astype("f"), ((0, 3000),))
    assert recognition.recognise([recognition.Speech(hiss, ("ja",))])[0].words == ()


def test_an_unknown_language_is_named():
    with pytest.raises(NewswatchError, match="portuguese is not a language"):
        recognition.check(["portuguese"])


@pytest.mark.parametrize(
    ("sentence", "language"),
    [
        ("Manchester United, Arsenal, Tottenham Hotspur.", "pt"),
        ("Sim.", "pt"),
        ("20 30", "pt"),
        ("We have never seen anything like this before.", "en"),
        ("Доброе утро.", "ru"),
    ],
)
def test_only_clear_text_is_doubted(sentence, language):
    assert languages.written(words(sentence), ["pt"]) == language


@pytest.mark.parametrize(
    ("language", "heard", "written"),
    [
        ("en", "Neighbors organized a colorful center.", "Neighbours organised a colourful centre."),
        (
            "en",
            "They traveled to seize the prize, a citizen's honorary size.",
            "They travelled to seize the prize, a citizen's honorary size.",
        ),
        ("en", "At Pearl Harbor the defense's humorous", "At Pearl Harbor the defence's humorous"),
        ("en", "Belize emphasized the supersized assizes", "Belize emphasised the supersized assizes"),
        ("en", "Gray told Mr. Honor of a gray anti-Labor vote", "Gray told Mr. Honor of a grey anti-Labor vote"),
        ("en", "humoral and behavioral", "humoral and behavioural"),
        ("en-us", "the color", "the color"),
        ("pt", "Que dêmos a Jérôme o Rhône e Angoulême.", "Que dêmos a Jérôme o Rhône e Angoulême."),
        ("pt", "O prêmio econômico de Antônio, sem contato.", "O prémio económico de António, sem contacto."),
        ("pt", "Eles têm estômago, paciência e um fato.", "Eles têm estômago, paciência e um fato."),
    ],
)
def test_spelling_follows_the_channel(language, heard, written):
    once = spelling.follow(words(heard), language)
    assert spell(once, language) == written
    assert spelling.follow(once, language) == once


def test_a_listed_name_keeps_the_sites_spelling():
    spelt = spelling.follow(words("o prêmio de Antônio."), "pt", frozenset({"Antônio", "Fagundes"}))
    assert spell(spelt, "pt") == "o prémio de Antônio."
