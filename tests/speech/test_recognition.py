from itertools import pairwise

import jiwer
import numpy as np
import pytest
from msgspec.structs import replace

from appliance import batch
from appliance.audio.sounds import Sounds
from appliance.job import Job
from appliance.native import mlp
from appliance.speech.recognition import Speech, recognise
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import RATE, Piece, Segment, Word
from tests import material
from tests.speech.hearing import cut, errors, hear, text


def test_words_have_case_punctuation_times_and_confidence():
    clip = material.sentences("cori")[2]
    found = hear(np.r_[np.zeros(2 * RATE), clip.samples, np.zeros(RATE)], "en")
    words = [word for utterance in found for word in utterance.words]
    assert text(found)[:-1] == "Thousands of supporters filled the streets of Lisbon to celebrate"
    assert text(found)[-1] in ".,"
    assert words[0].start == pytest.approx(2000, abs=250)
    assert words[-1].end == pytest.approx(2000 + len(clip.samples) / 16, abs=400)
    assert all(a.start <= a.end <= b.start for a, b in pairwise(words))
    assert all(0.8 < word.confidence <= 1 for word in words)


def test_noise_lowers_confidence():
    clip = material.sentences("john")[4].samples
    noisy = clip + np.random.default_rng(0).normal(0, 2.5 * clip.std(), len(clip)).astype("f")
    spans = ((0, len(clip) // 16),)
    clear, doubtful = recognise([Speech(Piece(0, x, spans), ("en",)) for x in (clip, noisy)])
    assert np.mean([w.confidence for w in doubtful.words]) < np.mean([w.confidence for w in clear.words]) - 0.05


@pytest.mark.parametrize("pause", [0, 0.25])
def test_a_new_voice_every_few_seconds_loses_no_sentence(pause):
    voices = [material.sentences(voice)[:3] for voice in ("ljspeech", "john", "cori", "george")]
    clips = [clip for turn in zip(*voices, strict=True) for clip in turn]
    found = hear(np.concatenate([np.pad(clip.samples, (0, int(pause * RATE))) for clip in clips]), "en")
    assert errors(" ".join(clip.text for clip in clips), found) < 0.03
    assert not any(utterance.unheard for utterance in found)


def test_seven_minutes_with_no_pause_have_no_fault_at_a_seam(tmp_path):
    clips = material.sentences("john")
    rounds = 7 * 60 * RATE // sum(len(clip.samples) for clip in clips) + 1
    sound = np.concatenate([clip.samples for clip in clips] * rounds)
    assert max(piece.end - piece.start for piece in cut(sound)) <= 18_000
    found = batch.transcribe(material.save(tmp_path / "long.wav", sound), Job(("en",))).turns
    said = phrase(" ".join(clip.text for clip in clips)) * rounds
    aligned = jiwer.process_words(" ".join(said), " ".join(phrase(text(found))))
    assert aligned.insertions + aligned.deletions <= 2
    assert aligned.wer < 0.015  # the model hears "this summer" for "the summer" in every round


def test_a_voice_in_loud_music_is_kept_only_if_its_words_are_clear_or_a_remark():
    spoken = Sounds((Segment(0, 3000, "speech"),), ((0, 3000),), "music")
    music = Sounds((Segment(0, 3000, "music"),))
    doubtful = replace(music, if_spoken=spoken)
    clear, unclear = [Word("clear", 0, 1, 0.99)], [Word("sung", 0, 1, 0.9)] * 6
    assert doubtful.judged(clear * 6, after_speech=False) == spoken
    assert doubtful.judged(unclear, after_speech=False) == doubtful.judged(clear, after_speech=False) == music
    assert doubtful.judged(unclear, after_speech=True) == spoken
    song = replace(doubtful, segments=(Segment(0, 15_000, "music"),))
    assert not song.judged(unclear, after_speech=True).speech


def test_a_piece_does_not_depend_on_its_neighbours():
    three = [Speech(cut(material.sentences(voice)[0].samples)[0], ("en",)) for voice in ("john", "cori", "george")]
    assert recognise(three) == [recognise([speech])[0] for speech in three]


def test_a_processor_without_vnni_hears_the_same():
    loud = material.sentences("george")[3].samples * 4
    found = []
    for name in reversed(mlp.supported_kernels()):  # the fastest last, so that it stays in use
        mlp.use_kernels(name)
        found.append(hear(loud, "en"))
    assert text(found[0]) == "The sun should return at the weekend."
    assert all(other == found[0] for other in found)


@pytest.mark.parametrize("samples", [16, 160, 1600])
def test_a_scrap_of_sound_gives_no_words(samples):
    piece = Piece(0, np.zeros(samples, "f"), ((0, samples // 16),))
    assert recognise([Speech(piece, ("pt",))])[0].words == ()
