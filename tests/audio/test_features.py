import numpy as np
import pytest
from scipy.fft import dct

from appliance.audio import features


@pytest.mark.parametrize("length", [0, 159, 160, 16_080])
def test_there_is_a_row_for_each_whole_hop(length):
    assert features.power(np.zeros(length, np.float32)).shape == (length // 160, 257)


def test_a_click_is_loudest_in_its_own_row():
    samples = np.zeros(1600, np.float32)
    samples[5 * 160 + 80] = 1
    assert features.power(samples).sum(axis=1).argmax() == 5


def test_cepstra_are_the_orthonormal_cosine_transform():
    logs = np.random.default_rng(0).normal(size=(5, 40)).astype(np.float32)
    np.testing.assert_allclose(features.mfcc(logs), dct(logs, norm="ortho")[:, :13], atol=1e-5)
