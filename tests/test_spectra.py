import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance import spectra
from appliance.timeline import RATE


@given(st.integers(0, 2000), st.sampled_from([400, 512]))
def test_power_matches_a_transform_of_each_frame(length, n_fft):
    samples, window = np.random.default_rng(length).normal(size=length).astype(np.float32), spectra.hann(400)
    expected = [abs(np.fft.rfft(samples[at : at + 400] * window, n_fft)) ** 2 for at in range(0, length - 399, 160)]
    found = spectra.spectrogram(samples, window, 160, n_fft)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, np.reshape(expected, (-1, n_fft // 2 + 1)), rtol=1e-3, atol=1e-3)


def test_mel_filters_have_unit_area_and_are_evenly_spaced_under_a_kilohertz():
    filters, hertz = spectra.mel_filters(40, 16384), RATE / 16384
    assert filters.sum(axis=0) * hertz == pytest.approx(1, abs=1e-3)
    assert filters.argmax(axis=0)[:13] * hertz == pytest.approx(73.57 * np.arange(1, 14), abs=1)
