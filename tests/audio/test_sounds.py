from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance import wire
from appliance.audio import pieces, sounds
from appliance.timeline import RATE, Audio, Piece
from tests import material
from tests.audio.synthetic import coded, levelled, pink, silence, song, tune

EPOCH = 1_750_000_000_123


def cut(samples):
    audio = Audio(EPOCH, samples[: len(samples) // 16 * 16].astype(np.float32))
    return pieces.step(pieces.State(), audio, final=True)[1]


def hear(samples):
    return [sounds.classify(piece) for piece in cut(samples)]


def share(heard, kind):
    segments = [segment for one in heard for segment in one.segments]
    return sum(s.end - s.start for s in segments if s.kind == kind) / (segments[-1].end - segments[0].start)


def confirmed(heard):
    return [span for one in heard for span in one.speech]


def talk(voice, seconds=12):
    return levelled(material.speech(voice, seconds).samples)


@pytest.mark.parametrize("voice", ["ljspeech", "john", "pt_female", "pt_male", "es_male", "ja_female"])
@pytest.mark.parametrize(("background", "gain"), [("clean", 0), ("music", 0.25), ("music", 0.5), ("noise", 0.3)])
def test_speech_is_kept_and_its_background_named(voice, background, gain):
    clean = talk(voice)
    parts = cut(clean + gain * (tune if background == "music" else pink)(25)[: len(clean)])
    heard = [sounds.classify(piece) for piece in parts]
    assert {span for piece in parts for span in piece.speech} <= set(confirmed(heard))
    assert share(heard, "speech") > 0.9
    assert max(heard, key=lambda one: one.segments[-1].end - one.segments[0].start).background == background


@pytest.mark.parametrize("gain", [0.01, 0.1, 8])
def test_speech_is_speech_at_any_level(gain):
    assert share(hear((talk("cori") * gain).clip(-1, 1)), "speech") > 0.9


def test_speech_on_a_telephone_line_is_speech():
    spectrum = np.fft.rfft(samples := talk("pt_female"))
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    assert share(hear(coded(np.fft.irfft(spectrum * ((hertz > 300) & (hertz < 3400))), "mp2")), "speech") > 0.9


def test_two_minutes_of_faint_pink_noise_hold_no_speech():
    heard = hear(0.06 * pink(120))
    assert not confirmed(heard)
    assert share(heard, "noise") > 0.95


def test_instrumental_music_is_music():
    heard = hear(np.r_[tune(20), 0.2 * tune(20, seed=1)])
    assert not confirmed(heard)
    assert share(heard, "music") > 0.95


def test_a_song_is_music_though_the_detector_takes_it_for_speech():
    parts = cut(song(24))
    heard = [sounds.classify(piece) for piece in parts]
    assert sum(end - start for piece in parts for start, end in piece.speech) > 5000
    assert not confirmed(heard)
    assert share(heard, "music") > 0.95


@pytest.mark.parametrize("hiss", [0, 0.004])
def test_silence_is_silence(hiss):
    assert share(hear(silence(5) + hiss * pink(5)), "silence") == 1


def test_changes_are_placed_within_a_piece():
    samples = np.r_[tune(4), talk("john")[: 4 * RATE], pink(4), silence(3)]
    segments = sounds.classify(Piece(0, samples, ((4000, 8000),))).segments
    assert [segment.kind for segment in segments] == ["music", "speech", "noise", "silence"]
    assert [segment.end for segment in segments] == pytest.approx([4000, 8000, 12_000, 15_000], abs=250)


def test_clear_speech_that_the_detector_missed_is_recognised_all_the_same():
    spans = sounds.classify(Piece(0, talk("john")[: 5 * RATE])).speech
    assert sum(end - start for start, end in spans) > 4400


MIXED = np.r_[tune(2), talk("george", 3), silence(1), pink(2)]


@given(st.integers(0, 6000), st.integers(0, 6000), st.sets(st.integers(0, 6000), max_size=8))
def test_segments_tile_any_piece_and_cover_its_confirmed_speech(offset, length, edges):
    audio = Audio(EPOCH, MIXED[offset * 16 :][: length * 16])
    edges = sorted(EPOCH + edge for edge in edges if EPOCH + edge <= audio.end)
    heard = sounds.classify(Piece(EPOCH, audio.samples, tuple(zip(edges[::2], edges[1::2], strict=False))))
    assert wire.unpack(wire.pack(heard), sounds.Sounds) == heard
    assert [EPOCH, *(s.end for s in heard.segments)] == [*(s.start for s in heard.segments), audio.end]
    assert all(segment.start < segment.end for segment in heard.segments)
    assert all(before[1] <= after[0] for before, after in pairwise(heard.speech))
    for start, end in heard.speech:
        assert any(s.kind == "speech" and s.start <= start < end <= s.end for s in heard.segments)
