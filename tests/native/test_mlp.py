"""Every kernel set against NumPy, and against the others."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

from appliance.native import mlp

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
lengths = st.lists(st.integers(1, 90), min_size=1, max_size=4)


def everywhere(operation):
    """The result, which must have the same bits with each kernel set that this processor runs."""
    before, results = mlp.current_kernels(), []
    try:
        for name in mlp.supported_kernels():
            mlp.use_kernels(name)
            results.append(operation())
    finally:
        mlp.use_kernels(before)
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])
    return results[0]


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def apart(x, lengths):
    return np.split(x, np.cumsum(lengths)[:-1])


ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: x.clip(0),
    "silu": lambda x: x * sigmoid(x),
    "gelu": lambda x: x * sigmoid(1.5957691 * (x + 0.044715 * x**3)),
}


@given(seeds, st.integers(0, 20), st.integers(1, 200), st.integers(1, 200), st.sampled_from(list(ACTIVATIONS)))
def test_a_layer_is_close_to_the_float_one(rng, rows, inputs, outputs, activation):
    x, bias, residual = normal(rng, rows, inputs), normal(rng, outputs), normal(rng, rows, outputs)
    weight = normal(rng, outputs, inputs) / inputs**0.5
    layer = mlp.Linear(mlp.pack(weight, bias))
    found = everywhere(lambda: layer(x, activation, residual))
    np.testing.assert_allclose(found, ACTIVATIONS[activation](x @ weight.T + bias) + residual, atol=0.07)


@given(seeds, st.integers(0, 20), st.integers(1, 7), st.integers(1, 200))
def test_seven_bits_are_close_too(rng, rows, blocks, outputs):
    x, bias = normal(rng, rows, 64 * blocks), normal(rng, outputs)
    weight = normal(rng, outputs, 64 * blocks) / (64 * blocks) ** 0.5
    layer = mlp.Linear(mlp.pack(weight, bias, bits=7))
    np.testing.assert_allclose(everywhere(lambda: layer(x)), x @ weight.T + bias, atol=0.14)


@given(seeds, st.sampled_from([64, 1024, 4096]))
def test_seven_bits_at_full_scale_do_not_overflow(rng, inputs):
    rotated = rng.choice([-63.0, 63.0], (9, inputs))
    rotated[0, 1:], rotated[1, 1:], rotated[:2, 0] = 63, -63, (-63, 63)
    x = (rotated.reshape(-1, 64) @ hadamard(64) / 64).reshape(9, -1).astype(np.float32)
    weight = np.vstack([x, -x])
    layer = mlp.Linear(mlp.pack(weight, bits=7))
    np.testing.assert_allclose(everywhere(lambda: layer(x)), x.astype(float) @ weight.T, rtol=1e-6, atol=0.1)


def test_with_one_huge_input_seven_bits_beat_eight():
    rng = np.random.default_rng(0)
    x, weight = normal(rng, 50, 1024), normal(rng, 64, 1024)
    x[:, 5], weight[:, 5] = 100, 0
    seven, eight = ((mlp.Linear(mlp.pack(weight, bits=bits))(x) - x @ weight.T).std() for bits in (7, 8))
    assert seven < eight


@given(seeds, st.sampled_from([4, 1024, 4096]))
def test_products_at_full_scale_do_not_saturate(rng, inputs):
    x = rng.choice([-127.0, 127.0], (7, inputs)).astype(np.float32)
    x[0], x[1] = 127, -127
    weight = np.vstack([x, -x])
    np.testing.assert_allclose(everywhere(lambda: mlp.Linear(mlp.pack(weight))(x)), x @ weight.T, rtol=1e-6, atol=0.1)


@given(seeds, st.integers(1, 20))
def test_a_row_does_not_depend_on_its_batch(rng, rows):
    x, layer = normal(rng, rows, 50) * rng.uniform(0, 100, (rows, 1)), mlp.Linear(mlp.pack(normal(rng, 70, 50)))
    np.testing.assert_array_equal(layer(x, "silu"), np.vstack([layer(row[None], "silu") for row in x]))


@given(seeds, st.sampled_from([16, 48, 384]))
def test_layer_norm(rng, size):
    x, affine = normal(rng, 5, size) * 30 + 5, normal(rng, 2, size)
    wanted = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * affine[0] + affine[1]
    np.testing.assert_allclose(everywhere(lambda: mlp.layer_norm(x, affine)), wanted, atol=1e-4)


@given(seeds, lengths, st.integers(1, 3), st.sampled_from([16, 32, 48]), st.booleans())
def test_attention_stays_within_each_sequence(rng, lengths, heads, size, relative):
    width, longest = heads * size, max(lengths)
    qkv, positions, bias = (
        normal(rng, sum(lengths), 3 * width),
        normal(rng, width, 2 * longest - 1),
        normal(rng, 2, width),
    )
    wanted = []
    for rows in apart(qkv, lengths):
        q, k, v = rows.reshape(len(rows), 3, heads, size).transpose(1, 2, 0, 3)
        u, w = bias.reshape(2, heads, 1, size) * relative
        distance = np.arange(len(rows)) - np.arange(len(rows))[:, None] + longest - 1
        far = np.einsum("hid,hdij->hij", q + w, positions.reshape(heads, size, -1)[:, :, distance])
        weights = np.exp(((q + u) @ k.transpose(0, 2, 1) + far * relative) / size**0.5)
        wanted.append((weights / weights.sum(2, keepdims=True) @ v).transpose(1, 0, 2).reshape(len(rows), -1))
    extra = (np.stack([mlp.pack(head.T) for head in np.split(positions, heads)]), bias) if relative else ()
    np.testing.assert_allclose(
        everywhere(lambda: mlp.attend(qkv, lengths, heads, *extra)), np.vstack(wanted), atol=0.08
    )


@given(seeds, st.integers(1, 4), st.integers(1, 40), st.integers(1, 3), st.sampled_from([16, 64]))
def test_a_query_sees_only_its_places_in_the_cache(rng, rows, kept, heads, size):
    queries, cache = normal(rng, rows, heads * size), normal(rng, kept, 2 * heads * size)
    places = np.where(np.arange(30) < rng.integers(1, 31, (rows, 1)), rng.integers(kept, size=(rows, 30)), -1)
    found = everywhere(lambda: mlp.attend_cached(queries, mlp.bfloat16(cache), places, heads)[0])
    weights = mlp.attend_cached(queries, mlp.bfloat16(cache), places, heads)[1].reshape(rows, heads, -1)
    for row, seen in enumerate(places):
        keys, values = cache[seen[seen >= 0]].reshape(-1, 2, heads, size).transpose(1, 2, 0, 3)
        wanted = np.exp(np.einsum("hd,hjd->hj", queries[row].reshape(heads, size), keys) / size**0.5)
        wanted /= wanted.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(weights[row, :, : wanted.shape[1]], wanted, atol=0.01)
        np.testing.assert_allclose(found[row], np.einsum("hj,hjd->hd", wanted, values).ravel(), atol=0.03)


@given(seeds, lengths)
def test_convolution_stays_within_each_sequence(rng, lengths):
    x, filters = normal(rng, sum(lengths), 64), normal(rng, 10, 32)
    wanted = []
    for rows in apart(x, lengths):
        gated = np.pad(rows[:, :32] * sigmoid(rows[:, 32:]), ((4, 4), (0, 0)))
        wanted.append(sum(gated[tap : tap + len(rows)] * filters[tap] for tap in range(9)) + filters[9])
    found = everywhere(lambda: mlp.convolve(x, lengths, filters))
    np.testing.assert_allclose(found, ACTIVATIONS["silu"](np.vstack(wanted)), atol=1e-4)


@given(seeds, st.integers(1, 20))
def test_halving(rng, rows):
    def halved(x, filters):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1))
        return (windows[::2, ::2] * filters[:9].T.reshape(-1, 3, 3)).sum((3, 4)) + filters[9]

    x, stem, filters = normal(rng, rows, 8), normal(rng, 10, 16), normal(rng, 10, 16)
    first = halved(x[:, :, None], stem).clip(0)
    wanted = halved(first, filters).reshape(-1, 32)
    np.testing.assert_allclose(everywhere(lambda: mlp.halve(x, filters, stem)), wanted, atol=1e-4)
    np.testing.assert_allclose(everywhere(lambda: mlp.halve(first.reshape(-1, 64), filters)), wanted, atol=1e-4)


@given(seeds, lengths)
def test_the_greedy_search_follows_the_transducer(rng, lengths):
    size, blank = 16, 20
    embeddings, frames = normal(rng, blank + 1, size), normal(rng, sum(lengths), size)
    layers = np.stack([mlp.pack(normal(rng, 4 * size, 2 * size) / 4) for _ in range(2)])
    projection, head = mlp.pack(normal(rng, size, size)), mlp.pack(normal(rng, blank + 4, size))

    def advance(state, token):
        x, after = embeddings[token], []
        for layer, (hidden, cell) in zip(layers, state, strict=True):
            i, f, g, o = mlp.Linear(layer)(np.r_[x, hidden][None]).reshape(4, size)
            cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
            x = sigmoid(o) * np.tanh(cell)
            after.append((x, cell))
        return after

    def first_tokens(rows):  # only three: later, rounding may send the two searches different ways
        state, at, tokens = advance(np.zeros((2, 2, size)), blank), 0, []
        while at < len(rows) and len(tokens) < 3:
            scores = mlp.Linear(head)((rows[at] + mlp.Linear(projection)(state[1][0][None])).clip(0))[0]
            token, duration = scores[: blank + 1].argmax(), scores[blank + 1 :].argmax()
            if token != blank:
                tokens.append((token, at))
                state = advance(state, token)
            at += max(duration, token == blank)
        return tokens

    def search():
        found = mlp.Transducer(embeddings, layers, projection, head).greedy(frames, lengths)
        return np.array([(token.id, token.frame) for tokens in found for token in tokens[:3]])

    np.testing.assert_array_equal(
        everywhere(search), [t for rows in apart(frames, lengths) for t in first_tokens(rows)]
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda x: mlp.Linear(mlp.pack(np.ones((4, 5))))(x),
        lambda x: mlp.Linear(mlp.pack(np.ones((4, 48)))[:-1])(x),
        lambda x: mlp.Linear(np.zeros(900, np.uint8))(x),
        lambda x: mlp.Linear(mlp.pack(np.ones((4, 48)), bits=7))(x),
        lambda x: mlp.layer_norm(x, x),
        lambda x: mlp.attend(x, [2], 1),
        lambda x: mlp.attend(x, [3], 2),
        lambda x: mlp.attend_cached(x, np.zeros((2, 96), np.uint16), [[2]], 1),
        lambda x: mlp.attend_cached(x, np.zeros((2, 48), np.uint16), [[0]], 1),
        lambda x: mlp.convolve(x, [3], x),
        lambda x: mlp.halve(x, x),
        lambda _: mlp.use_kernels("quantum"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(call):
    with pytest.raises(ValueError, match=r"\w+"):
        call(np.ones((3, 48), np.float32))


@given(seeds, st.integers(1, 12), st.integers(1, 8), st.integers(1, 4))
def test_an_lstm_is_close_to_the_float_one_and_keeps_its_sequences_apart(rng, steps, sequences, sixteens):
    size = 16 * sixteens
    weight, bias = normal(rng, 4 * size, size) / size**0.5, normal(rng, 4 * size)
    inputs, packed = normal(rng, steps, sequences, 4 * size), mlp.pack(weight, bias)
    found = everywhere(lambda: mlp.lstm(packed, inputs.reshape(-1, 4 * size), sequences)).reshape(steps, -1, size)
    hidden = cell = np.zeros((sequences, size))
    for step in range(steps):
        taken, kept, candidate, shown = np.split(inputs[step] + hidden @ weight.T + bias, 4, axis=1)
        cell = sigmoid(kept) * cell + sigmoid(taken) * np.tanh(candidate)
        hidden = sigmoid(shown) * np.tanh(cell)
        np.testing.assert_allclose(found[step], hidden, atol=0.02)
    np.testing.assert_array_equal(mlp.lstm(packed, inputs[:, -1], 1), found[:, -1])


@pytest.mark.parametrize(("rows", "columns", "sequences"), [(4, 60, 2), (5, 64, 2), (4, 64, 0), (0, 64, 1)])
def test_an_lstm_refuses_what_does_not_fit(rows, columns, sequences):
    with pytest.raises(ValueError, match="not fit"):
        mlp.lstm(mlp.pack(np.ones((64, 16))), np.ones((rows, columns)), sequences)
