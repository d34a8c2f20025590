import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.native import bic


def distance(frames, first, cut, last, penalty=1.0):
    return bic.distances(frames, *np.array([[first], [cut], [last]]), penalty)[0]


@given(st.integers(1, 14), st.lists(st.integers(0, 200), min_size=3, max_size=3, unique=True).map(sorted))
def test_it_matches_numpy(size, split):
    frames = np.random.default_rng(size).normal(3, 2, (200, size)).astype(np.float32)

    def spread(first, last):
        covariance = np.cov(frames[first:last], rowvar=False, bias=True) if last - first > 1 else 0
        return (last - first) / 2 * np.linalg.slogdet(covariance + bic.RIDGE * np.eye(size))[1]

    first, cut, last = split
    expected = spread(first, last) - spread(first, cut) - spread(cut, last)
    assert distance(frames, *split, penalty=0) == pytest.approx(expected, abs=1e-4)


def test_it_peaks_where_the_source_changes_and_is_negative_within_one():
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(0, 1, (300, 13)), rng.normal(1, 2, (200, 13))])
    assert max(range(50, 450, 10), key=lambda cut: distance(frames, 0, cut, 500)) == 300
    assert distance(frames, 0, 150, 300) < 0 < distance(frames, 0, 300, 500)


def test_digital_silence_has_a_finite_distance():
    assert distance(np.full((100, 13), -130.0), 0, 50, 100, penalty=0) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("split", [(-1, 5, 9), (0, 0, 9), (0, 9, 9), (0, 5, 11)])
def test_a_split_outside_the_frames_is_refused(split):
    with pytest.raises(ValueError, match="each split"):
        distance(np.zeros((10, 2)), *split)
