"""Fitting the boundary model's weights by conditional likelihood."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from appliance.stories import lattice
from appliance.stories.boundaries import KINDS
from appliance.stories.evidence import REACH, Evidence

TABLES = ("manner", "opening", "cohesion")
# Strong priors, since real programmes differ from synthetic ones: no single clue may grow decisive.
SHARED_PENALTY, KIND_PENALTY = 2.0, 8.0
LENGTH = 120  # sentences in a row of the batch

Weights = dict[str, dict[str, np.ndarray]]


class Example(NamedTuple):
    evidence: Evidence
    depth: int
    kind: int


def fit(examples: Sequence[Example], keep: Callable[[str], bool] = lambda _: True, rounds: int = 120) -> Weights:
    """A weight is a part that all kinds share plus a smaller one for each. Measurements not kept get 0."""
    names = {table: list(getattr(examples[0].evidence, table)) for table in TABLES}
    rows = _rows(examples)
    real = np.array([[example is not None for example in row] for row in rows]).T
    flat = [row[n] for n in range(LENGTH) for row in rows if row[n] is not None]
    x = {table: np.array([_values(example.evidence, table) for example in flat], np.float32) for table in TABLES}
    for table in TABLES:
        x[table] *= np.array([keep(name) for name in names[table]])
    truth = np.zeros((*real.shape, REACH, len(KINDS)))
    truth[(*np.nonzero(real), [example.depth for example in flat], [example.kind for example in flat])] = 1
    true_changes = np.einsum("tba,tbc->ac", truth[:-1].sum(2), truth[1:, :, 0])
    sizes = [len(names[table]) for table in TABLES]
    penalty = np.array([SHARED_PENALTY, *[KIND_PENALTY] * len(KINDS)]) * np.ones((sum(sizes) + len(KINDS), 1))
    penalty[: sizes[0]] = penalty[-len(KINDS) :] = SHARED_PENALTY
    spread = [values.reshape(-1, values.shape[-1]).std(0) for values in x.values()]
    scale = 1 / np.maximum(np.concatenate([*spread, np.ones(len(KINDS))]), 0.1)[:, None] / 10  # speeds convergence

    def tables(free: np.ndarray) -> list[np.ndarray]:
        return np.split(free[:, :1] + free[:, 1:], np.cumsum(sizes))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        free = point.reshape(penalty.shape) * scale
        manner, opening, cohesion, changes = (table.astype(np.float32) for table in tables(free))
        going_on = (x["cohesion"].reshape(-1, sizes[2]) @ cohesion).reshape(len(flat), REACH - 1, -1)
        own = np.concatenate([(x["opening"] @ opening)[:, None], going_on], 1) + (x["manner"] @ manner)[:, None]
        scores = np.zeros(truth.shape)
        scores[..., 0, :] = -60  # padding only carries a passage on
        scores[real] = own - own.max((1, 2), keepdims=True)
        odds, moves = np.exp(scores), np.exp(changes.astype(float))
        first = np.zeros(truth.shape[1:])
        first[:, 0] = odds[0, :, 0]
        forward, states = lattice.posteriors(lattice.normalised(first), odds[1:], moves)
        forward = np.concatenate([lattice.normalised(first)[None], forward])
        total = (
            np.log(first.sum((1, 2))).sum() + np.log(lattice.advance(forward[:-1], odds[1:], moves).sum((2, 3))).sum()
        )
        before = forward[:-1].sum(2)
        pairs = before[..., None] * moves * (states[:, :, 0] / (before @ moves))[:, :, None]
        opened = np.zeros(first.shape)
        opened[:, 0] = states[0, :, 1] + pairs[0].sum(-1)
        error = (np.concatenate([opened[None], states]) - truth)[real].astype(np.float32)
        slopes = np.concatenate([
            x["manner"].T @ error.sum(1),
            x["opening"].T @ error[:, 0],
            x["cohesion"].reshape(-1, sizes[2]).T @ error[:, 1:].reshape(-1, len(KINDS)),
            pairs.sum((0, 1)) - true_changes,
        ])  # fmt: skip
        slopes = np.column_stack([slopes.sum(1), slopes]) + penalty * free
        value = total - np.vdot(scores, truth) - (changes * true_changes).sum() + (penalty * free**2).sum() / 2
        return value, (slopes * scale).ravel()

    found = minimize(
        loss, np.zeros(penalty.size), jac=True, method="L-BFGS-B", options={"maxiter": rounds, "maxcor": 40}
    )
    values = tables(found.x.reshape(penalty.shape) * scale)
    names["changes"] = list(KINDS)
    return {table: dict(zip(names[table], rows, strict=True)) for table, rows in zip(names, values, strict=True)}


def as_toml(weights: Weights) -> str:
    lines = [f"# Written by train.py. Log odds for a passage of each kind: {', '.join(KINDS)}."]
    for table, rows in weights.items():
        lines += ["", f"[{table}]", *(f'"{name}" = {row.round(3).tolist()}' for name, row in rows.items())]
    return "\n".join(lines) + "\n"


def _values(evidence: Evidence, table: str) -> np.ndarray:
    values = np.array(list(getattr(evidence, table).values()), np.float32)
    return values.T[np.minimum(np.arange(REACH - 1), values.shape[1] - 1)] if table == "cohesion" else values


def _rows(examples: Sequence[Example]) -> list[list[Example | None]]:
    """Whole passages, packed into rows of equal length."""
    starts = [n for n, example in enumerate(examples) if example.depth == 0]
    rows: list[list[Example | None]] = [[]]
    for start, end in zip(starts, [*starts[1:], len(examples)], strict=True):
        if len(rows[-1]) + end - start > LENGTH:
            rows.append([])
        rows[-1] += examples[start:end][:LENGTH]
    return [row + [None] * (LENGTH - len(row)) for row in rows]
