import functools
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance import wire
from appliance.audio import pieces
from appliance.timeline import RATE, Audio
from tests import material
from tests.audio.synthetic import pink, silence, tune
from tests.audio.talk import conversation, cut, said

EPOCH = 1_750_000_000_123


@functools.cache
def mixed():
    samples = np.concatenate([silence(2), said("john", 0), said("cori", 1), silence(2.5), said("ljspeech", 2)])
    return samples, [wire.pack(piece) for piece in cut(samples, EPOCH)]


def covered(found, samples, start=0):
    """The share of the loud 10 ms of `samples`, which begin at `start`, that lie in or beside speech."""
    power = (samples[: len(samples) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1)
    times = start + 10 * np.flatnonzero(power > power.mean() / 4)
    spans = np.array([span for piece in found for span in piece.speech]).reshape(-1, 2)
    return ((times[:, None] > spans[:, 0] - 100) & (times[:, None] < spans[:, 1] + 100)).any(axis=1).mean()


@settings(max_examples=12)
@given(st.lists(st.integers(0, 14_000), max_size=6).map(sorted))
def test_any_chunking_or_restart_gives_the_same_pieces(edges):
    (samples, expected), state, found = mixed(), pieces.State(), []
    for start, end in pairwise([0, *edges, len(samples) // 16]):
        stored = wire.pack(state)
        following, some = pieces.step(state, Audio(EPOCH + start, samples[16 * start : 16 * end]))
        assert wire.pack(state) == stored
        state, found = wire.unpack(wire.pack(following), pieces.State), found + some
    assert [wire.pack(piece) for piece in found + pieces.step(state, None, final=True)[1]] == expected


@given(st.integers(0, 9000), st.integers(0, 5000))
def test_pieces_tile_any_excerpt_and_hold_their_speech(start, length):
    samples = mixed()[0][16 * start : 16 * (start + length)]
    found = cut(samples, EPOCH)
    assert np.array_equal(np.concatenate([samples[:0], *(piece.samples for piece in found)]), samples)
    assert [piece.start for piece in found] == [EPOCH, *(piece.end for piece in found)][:-1]
    assert all(piece.start <= first < last <= piece.end for piece in found for first, last in piece.speech)


@pytest.mark.parametrize("pause", [0.25, 0])
def test_a_piece_ends_at_each_change_of_voice(pause):
    voices = ["john", "ljspeech", "george", "cori", "pt_male"]
    samples, ends = conversation([said(voice, 1) for voice in voices], pause)
    edges = np.array([piece.end for piece in cut(samples)])
    assert np.abs(edges[:, None] - ends).min(axis=0).max() < 300
    assert len(edges) <= len(ends) + 1


@pytest.mark.parametrize("voice", ["john", "ljspeech"])
def test_one_voice_is_cut_seldom_and_in_pauses(voice):
    samples, _ = conversation([said(voice, n) for n in range(8)], pause=0.6)
    found = cut(samples)
    assert 10_000 < found[-1].end / len(found) < 18_000
    for piece in found[:-1]:
        assert samples[16 * (piece.end - 30) : 16 * (piece.end + 30)].std() < samples.std() / 10


def test_a_cut_in_running_speech_carries_the_sound_on_both_sides():
    samples = np.tile(said("ljspeech", *range(6)), 2)
    seams = [(a, b) for a, b in pairwise(cut(samples)) if a.after is not None]
    assert seams
    for earlier, later in seams:
        assert len(earlier.after) >= 1.2 * RATE
        assert np.array_equal(earlier.after, later.samples[: len(earlier.after)])


def test_speech_with_no_pause_is_cut_at_quiet_moments_in_bounded_memory():
    samples, state, found = np.tile(said("ljspeech", *range(6)), 4), pieces.State(), []
    for start in range(0, len(samples), 5 * RATE):
        state, some = pieces.step(state, Audio(start // 16, samples[start : start + 5 * RATE]))
        found += some
        assert len(state.samples) < 23 * RATE
    assert len(found) >= 4
    for piece in found:
        assert piece.end - piece.start <= 18_000
        assert samples[16 * piece.end - 160 : 16 * piece.end + 160].std() < samples.std() / 4


def test_a_long_pause_is_its_own_pieces_and_speech_keeps_a_margin():
    first, *rests, last = cut(np.concatenate([said("john", 1), silence(25), said("john", 2)]))
    assert [(bool(piece.speech), piece.end - piece.start <= 10_000) for piece in rests] == [(False, True)] * 3
    assert 360 <= first.end - first.speech[-1][1] <= 440
    assert 360 <= last.speech[0][0] - last.start <= 440


def test_a_scrap_stays_with_what_follows_it():
    samples = np.concatenate([said("john", 1)[: RATE // 2], silence(1.8), said("john", 2)])
    assert len(cut(samples)) == 1


def test_a_piece_comes_within_five_seconds_of_its_end():
    speech = said("john", 1)
    (piece,) = pieces.step(pieces.State(), Audio(0, np.concatenate([speech, silence(5)])))[1]
    assert covered([piece], speech) == 1


@pytest.mark.parametrize("gain", [0.1, 0.005])
def test_faint_speech_after_loud_speech_is_found(gain):
    loud, faint = 2 * said("george", 1), gain * said("cori", 1, 2)
    samples, ends = conversation([loud, faint], pause=0.5)
    assert covered(cut(samples), faint, ends[0] + 250) > 0.97


def test_speech_under_music_as_loud_is_found():
    speech, music = material.speech("cori", 10).samples, tune(25)
    music[8 * RATE : 8 * RATE + len(speech)] += speech * music.std() / speech.std()
    assert covered(cut(music), speech, 8000) > 0.98


def test_faint_noise_holds_no_speech():
    assert not any(piece.speech for piece in cut(pink(20) / 30))


def test_a_jump_in_time_ends_the_piece_and_loses_nothing():
    speech = said("john", 1)
    state, _ = pieces.step(pieces.State(), Audio(0, speech))
    found = pieces.step(state, Audio(60_000, speech), final=True)[1]
    assert [(piece.start, len(piece.samples)) for piece in found] == [(0, len(speech)), (60_000, len(speech))]


def test_samples_that_are_not_numbers_do_not_deafen_it():
    speech = said("john", 1)
    samples = np.concatenate([np.full(RATE, np.nan, np.float32), np.full(RATE, np.inf, np.float32), speech])
    assert covered(cut(samples), speech, 2000) > 0.98
