"""Fitting the boundary model's weights by conditional likelihood."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from appliance.stories.boundaries import lattice
from appliance.stories.boundaries.features import DEPTHS, BoundaryFeatures
from appliance.stories.boundaries.scores import LAYOUTS

TABLES = ("manner", "opening", "cohesion")
# Strong priors, since real programmes differ from synthetic ones: no single clue may grow decisive.
SHARED_PENALTY, LAYOUT_PENALTY = 8.0, 8.0
# A convention of broadcasting means the same in both, so the programmes alone say what it is worth.
CONVENTIONS = (
    "jingle.between", "phrase.signed_off", "screen.new_headline", "phrase.link_after_lead", "phrase.link_after_report",
)  # fmt: skip
CONVENTION_PENALTY = 0.2
LENGTH, OVERLAP = 48, 6  # in sentences, of the rows of the batch

Weights = dict[str, dict[str, np.ndarray]]


class Example(NamedTuple):
    evidence: BoundaryFeatures
    depth: int
    layout: int


def fit(examples: Sequence[Example], keep: Callable[[str], bool] = lambda _: True, rounds: int = 70) -> Weights:
    """A weight is a part that all layouts share plus a smaller one for each. Measurements not kept get 0."""
    names = {table: list(getattr(examples[0].evidence, table)) for table in TABLES}
    rows = _rows(examples)
    flat = [row[n] for n in range(LENGTH) for row in rows]
    x = {table: np.array([_values(example.evidence, table) for example in flat], np.float32) for table in TABLES}
    for table in TABLES:
        x[table] *= np.array([keep(name) for name in names[table]])
    truth: np.ndarray = np.zeros((len(flat), DEPTHS, len(LAYOUTS)))
    truth[range(len(flat)), [example.depth for example in flat], [example.layout for example in flat]] = 1
    truth = truth.reshape(LENGTH, len(rows), DEPTHS, -1)
    true_changes = np.einsum("tba,tbc->ac", truth[:-1].sum(2), truth[1:, :, 0])
    sizes = [len(names[table]) for table in TABLES]
    penalty = np.array([SHARED_PENALTY, *[LAYOUT_PENALTY] * len(LAYOUTS)]) * np.ones((sum(sizes) + len(LAYOUTS), 1))
    penalty[: sizes[0]] = penalty[-len(LAYOUTS) :] = SHARED_PENALTY
    penalty[np.flatnonzero(np.isin([name for own in names.values() for name in own], CONVENTIONS)), 0] = (
        CONVENTION_PENALTY
    )
    spread = [values.reshape(-1, values.shape[-1]).std(0) for values in x.values()]
    scale = 1 / np.maximum(np.concatenate([*spread, np.ones(len(LAYOUTS))]), 0.1)[:, None] / 10  # speeds convergence

    def tables(free: np.ndarray) -> list[np.ndarray]:
        return np.split(free[:, :1] + free[:, 1:], np.cumsum(sizes))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        free = point.reshape(penalty.shape) * scale
        manner, opening, cohesion, changes = (table.astype(np.float32) for table in tables(free))
        going_on = (x["cohesion"].reshape(-1, sizes[2]) @ cohesion).reshape(len(flat), DEPTHS - 1, -1)
        own = np.concatenate([(x["opening"] @ opening)[:, None], going_on], 1) + (x["manner"] @ manner)[:, None]
        scores = (own - own.max((1, 2), keepdims=True)).reshape(truth.shape).astype(float)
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
        error = (np.concatenate([opened[None], states]) - truth).reshape(own.shape).astype(np.float32)
        slopes = np.concatenate([
            x["manner"].T @ error.sum(1),
            x["opening"].T @ error[:, 0],
            x["cohesion"].reshape(-1, sizes[2]).T @ error[:, 1:].reshape(-1, len(LAYOUTS)),
            pairs.sum((0, 1)) - true_changes,
        ])  # fmt: skip
        slopes = np.column_stack([slopes.sum(1), slopes]) + penalty * free
        value = total - np.vdot(scores, truth) - (changes * true_changes).sum() + (penalty * free**2).sum() / 2
        return value, (slopes * scale).ravel()

    found = minimize(
        loss, np.zeros(penalty.size), jac=True, method="L-BFGS-B", options={"maxiter": rounds, "maxcor": 40}
    )
    values = tables(found.x.reshape(penalty.shape) * scale)
    names["changes"] = list(LAYOUTS)
    return {table: dict(zip(names[table], rows, strict=True)) for table, rows in zip(names, values, strict=True)}


def as_toml(weights: Weights) -> str:
    lines = [f"# Written by train.py. Log odds for a passage of each layout: {', '.join(LAYOUTS)}."]
    for table, rows in weights.items():
        lines += ["", f"[{table}]", *(f'"{name}" = {row.round(3).tolist()}' for name, row in rows.items())]
    return "\n".join(lines) + "\n"


def _values(evidence: BoundaryFeatures, table: str) -> np.ndarray:
    values = np.array(list(getattr(evidence, table).values()), np.float32)
    return values.T[np.minimum(np.arange(DEPTHS - 1), values.shape[1] - 1)] if table == "cohesion" else values


def _rows(examples: Sequence[Example]) -> list[Sequence[Example]]:
    """A row starts with a passage and ends anywhere, as the look-ahead does."""
    rows, end = [], 0
    for start, example in enumerate(examples[:-LENGTH]):
        if example.depth == 0 and start >= end - OVERLAP:
            end = start + LENGTH
            rows.append(examples[start:end])
    return rows
