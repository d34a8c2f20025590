import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import wire
from appliance.audio import conversion, scoring, voices
from appliance.errors import NewswatchError
from appliance.timeline import RATE, Audio, Piece, Speaker
from models.voices import station
from tests import material
from tests.audio.synthetic import coded, pink, silence, tune
from tests.audio.talk import conversation, follow, pattern, said, speakers_of


def measure(samples):
    return voices.measure(Piece(0, samples, ((0, len(samples) // 16),)))


def odds(one, other):
    return scoring.odds(*(measure(x).stats.sum(axis=0, keepdims=True) for x in (one, other))).item()


def test_a_quote_of_two_seconds_is_found_inside_a_piece():
    samples, ends = conversation([said("ljspeech", 1), said("george", 1)[-2 * RATE :], said("ljspeech", 2)], pause=0)
    assert [end for _, end in measure(samples).spans] == pytest.approx(ends.tolist(), abs=250)


@given(st.integers(1, 3000), st.data())
def test_any_speech_gives_finite_tallies_inside_the_piece(length, data):
    first = data.draw(st.integers(0, length - 1))
    last = data.draw(st.integers(first + 1, length))
    samples = said("john", 1, 2)[: 16 * length] * data.draw(st.sampled_from([0, 1e-4, 1, 100]))
    voice = wire.unpack(wire.pack(voices.measure(Piece(7, samples, ((7 + first, 7 + last),)))), voices.Voice)
    assert len(voice.spans) == len(voice.stats) >= 1
    assert all(7 <= start < end <= 7 + length for start, end in voice.spans)
    assert np.isfinite(voice.stats).all()


@pytest.mark.parametrize("bed", [tune, pink])
def test_a_voice_is_itself_over_a_bed_and_a_bed_does_not_make_two_voices_one(bed):
    def over(samples):
        return samples + bed(12)[: len(samples)] / 4

    assert odds(said("john", 1, 2), over(said("john", 3, 4))) > 3
    assert odds(over(said("george", 1, 2)), over(said("john", 3, 4))) < 1


def test_the_level_does_not_matter():
    speech = said("cori", 1)
    np.testing.assert_allclose(measure(speech).stats, measure(speech / 8).stats, atol=0.3)


@pytest.mark.parametrize("voice", material.VOICES)
def test_gender(voice):
    clip = material.speech(voice, 6)
    assert follow(clip.samples).speakers[0].gender == clip.gender


def test_a_short_report_with_hard_cuts_noise_and_coding():
    def quote(voice, number, seconds):
        return said(voice, number)[: seconds * RATE] + pink(seconds) / 5

    parts = [said("cori", 0, 1), quote("john", 1, 2), said("cori", 2), quote("john", 2, 3), said("cori", 3, 4)]
    samples, ends = conversation([*parts, quote("ljspeech", 2, 3), said("cori", 5)], pause=0)
    timeline = follow(coded(samples, "mp2")[: len(samples)])
    people = speakers_of(timeline, ends)
    assert pattern([speaker.id for speaker in people]) == "ABABACA"
    assert [speaker.role for speaker in people[:2]] == ["reporter", "other"]
    assert len(timeline.speakers) == 3


def test_known_voices_are_named_and_strangers_are_not():
    known = [
        Speaker(voice, voice.title(), voiceprint=voices.enrol(Audio(0, said(voice, 0, 1, 2))))
        for voice in ("john", "ljspeech")
    ]
    known[0] = replace(known[0], role="anchor")
    samples, ends = conversation([said(voice, -2, -1) for voice in ("john", "cori", "george", "ljspeech")])
    people = speakers_of(follow(samples, known), ends)
    assert [speaker.name for speaker in people] == ["John", None, None, "Ljspeech"]
    assert people[0].role == "anchor"


def test_a_voice_named_in_one_programme_is_known_in_the_next():
    (speaker,) = follow(said("cori", 0, 1, 2)).speakers
    others = [Speaker("none", "None"), Speaker("old", "Old", voiceprint=(-1.0, *speaker.voiceprint[1:]))]
    later = said("cori", 3, 4)
    assert follow(later, [*others, replace(speaker, name="Cori")]).speakers[0].name == "Cori"
    assert follow(later, others).speakers[0].name is None


def test_voiceprints_of_the_first_release_are_still_of_this_model():
    assert (scoring.load().mark, scoring.SIZE) == (53255, 195)


def test_two_men_who_take_turns_are_two_after_a_stations_processing():
    samples, ends = conversation([said("john", 0, 1), said("george", 0, 1), said("john", 2), said("george", 2)])
    people = speakers_of(follow(station.aired(samples)), ends)
    assert pattern([speaker.id for speaker in people]) == "ABAB"
    assert {speaker.gender for speaker in people} == {"male"}


def test_enrolment_leaves_out_the_interviewer():
    sample = conversation([said("john", 0), said("cori", 0, 1, 2), said("john", 1), said("cori", 3)])[0]
    known = [Speaker("cori", "Cori", voiceprint=voices.enrol(Audio(0, sample)))]
    samples, ends = conversation([said("john", 3, 4), said("cori", 4, 5)])
    assert [speaker.name for speaker in speakers_of(follow(samples, known), ends)] == [None, "Cori"]


@pytest.mark.parametrize("samples", [silence(5), said("john", 1)[:RATE]])
def test_enrolment_needs_enough_speech(samples):
    with pytest.raises(NewswatchError, match="3 seconds"):
        voices.enrol(Audio(0, samples))


def test_a_site_can_put_its_own_encoder_in_place(tmp_path, monkeypatch):
    shipped, speech = scoring.load(), said("john", 1)
    monkeypatch.setenv("NEWSWATCH_VOICE_MODEL", str(tmp_path))
    with pytest.raises(NewswatchError, match=r"encoder\.onnx"):
        measure(speech)
    graph = conversion.Graph()
    graph("Gather", "samples", np.arange(8000, 8008), axis=1, outputs=("vector",))
    graph.save(tmp_path / "encoder.onnx", ["samples"], ["vector"])
    with pytest.raises(NewswatchError, match=r"scoring\.npz"):
        measure(speech)
    own = shipped._replace(encoded=np.eye(9, 128, dtype=np.float32), female=shipped.female[248:])
    own = own._replace(weights=own.weights[0])  # as the first release fitted it
    np.savez(tmp_path / "scoring.npz", **own._asdict())
    stats = measure(speech).stats[0]
    assert stats[:8].any() and not stats[9:128].any()
    assert scoring.load().mark != shipped.mark
    assert len(follow(speech).speakers) >= 1
