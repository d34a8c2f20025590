import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance import wire
from appliance.audio import fingerprints
from appliance.audio.fingerprints import FRAME_MS, Fingerprints
from appliance.timeline import Audio
from tests.audio.synthetic import chopped, silence, tune

TUNE = tune(4)


@given(st.integers(0, 2 * 10**12), st.integers(10, 5000))
def test_the_frames_of_pieces_join_up(start, length):
    parts = [fingerprints.take(part) for part in chopped(TUNE, start, length)]
    whole = fingerprints.take(Audio(start, TUNE))
    assert sum(len(part.bits) for part in parts) == sum(len(part.peaks) for part in parts) == len(whole.bits)


def test_a_cut_changes_only_the_frames_beside_it():
    whole = fingerprints.take(Audio(7, TUNE)).bits
    parts = np.concatenate([fingerprints.take(part).bits for part in chopped(TUNE, 7, 2001)])
    assert np.abs(np.flatnonzero((whole != parts).any(1)) - 2008 / FRAME_MS).max() <= 5


def test_the_level_changes_nothing_but_the_level():
    loud, quiet = (fingerprints.take(Audio(0, TUNE * np.float32(gain))) for gain in (4, 0.25))
    assert (loud.bits == quiet.bits).all()
    assert (loud.peaks[:, :3] == quiet.peaks[:, :3]).all()
    assert (loud.peaks[:, 3] > quiet.peaks[:, 3]).all()


def test_silence_leaves_no_print():
    prints = fingerprints.take(Audio(0, silence(1) + np.random.default_rng(0).normal(0, 1e-4, 16000).astype("f")))
    assert not prints.bits.any()
    assert not prints.peaks.any()


def test_prints_cross_the_wire():
    prints = fingerprints.take(Audio(10, TUNE))
    assert (wire.unpack(wire.pack(prints), Fingerprints).bits == prints.bits).all()
