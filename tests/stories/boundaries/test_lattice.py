from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories.boundaries import lattice


@given(st.integers(0, 1000), st.integers(1, 5))
def test_posteriors_equal_a_sum_over_every_way_to_cut(seed, length):
    rng = np.random.default_rng(seed)
    odds, changes, belief = rng.uniform(0.1, 2, (length, 3, 2)), rng.uniform(0.1, 2, (2, 2)), np.zeros((3, 2))
    belief[1, 0] = 1
    wanted = np.zeros(odds.shape)
    for openings in product((None, 0, 1), repeat=length):
        depth, layout, weight, path = 1, 0, 1.0, np.zeros(odds.shape)
        for n, opened in enumerate(openings):
            weight *= 1 if opened is None else changes[layout, opened]
            depth, layout = (min(depth + 1, 2), layout) if opened is None else (0, opened)
            weight *= odds[n, depth, layout]
            path[n, depth, layout] = 1
        wanted += weight * path
    assert np.allclose(lattice.posteriors(belief, odds, changes)[1], wanted / wanted[0].sum())
