"""Fits scoring.npz to the voice encoder: python -m models.voices.fit_scoring DATA

With NEWSWATCH_VOICE_MODEL set, it fits the encoder in that folder and writes there.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from appliance.audio import clusters, encoder, features, likeness, timbre, voices
from appliance.audio.likeness import Measures, Scoring
from appliance.timeline import Floats
from models.voices.programmes import Studio, coded, load


class Sample(NamedTuple):
    measures: Measures
    people: np.ndarray
    takes: np.ndarray  # a clip under one condition
    clips: np.ndarray
    genders: np.ndarray


def sample(studio: Studio, conditions: int) -> Sample:
    """Stretches of 1 to 4 s from every clip: as it is, and through other microphones and over backgrounds."""
    rng, found, labels = studio.rng, [], []
    for person in studio.people:
        for path in person.paths[:8]:
            for condition in range(conditions):
                x = load(path)[:192_000]
                if condition:
                    x = studio.recoloured(x) if rng.random() < 0.5 else x
                    x = studio.over(x, studio.pick([studio.music, studio.noise]), 7, 22)
                    x = coded(x) if rng.random() < 0.2 else x
                x = x[: len(x) // 640 * 640]
                spectra = features.power(x)
                mels = timbre.mels(spectra)
                edges = np.cumsum(4 * rng.choice([20, 40, 40, 80, 120], 20))
                stretches = np.split(np.arange(len(mels)), edges[edges < len(mels) - 70])
                found.append(voices.describe(x, spectra, mels, timbre.rows(mels), stretches))
                labels += [(person.id, f"{path}{condition}", str(path), person.gender)] * len(stretches)
    return Sample(Measures(*map(np.concatenate, zip(*found, strict=True))), *np.array(labels).T)


def projection(vectors: Floats, people: np.ndarray, size: int, shrinkage: float) -> Floats:
    """Partly whitens what varies within a voice, and keeps the directions in which most then varies."""
    ids, index, counts = np.unique(people, return_inverse=True, return_counts=True)
    means = np.array([vectors[people == id].mean(axis=0) for id in ids])
    within = np.cov((vectors - means[index]).T, aweights=counts[index] ** -0.5)
    values, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(values + shrinkage * values.mean())
    matrix = whitening @ np.linalg.eigh(np.cov((vectors @ whitening).T))[1][:, ::-1][:, :size]
    matrix = np.pad(matrix, ((0, 0), (0, size - matrix.shape[1])))
    return np.vstack([matrix, -means.mean(axis=0) @ matrix]).astype(np.float32)


def gender(*samples: Sample) -> Floats:
    x = np.vstack([np.hstack(s.measures[:2]) for s in samples])
    genders, people = np.concatenate([s.genders for s in samples]), np.concatenate([s.people for s in samples])
    _, index, counts = np.unique(people, return_inverse=True, return_counts=True)
    weights, labelled = counts[index] ** -0.5, genders != ""
    model = LogisticRegression(C=3, class_weight="balanced", max_iter=500)
    model.fit(x[labelled], genders[labelled] == "f", weights[labelled])
    return np.append(model.coef_, model.intercept_).astype(np.float32)


def trials(tune: Sample, model: Scoring, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Terms and answers for pairs of groups of stretches. The two of a pair never share a clip."""
    tallies, takes = likeness.tallies(tune.measures, model), np.unique(tune.takes, return_inverse=True)[1]
    clips = np.unique(tune.clips, return_inverse=True)[1]
    groups = np.zeros((900, len(tallies)), np.float32)
    for group, first in zip(groups, rng.integers(len(tallies), size=len(groups)), strict=True):
        own = np.flatnonzero(tune.people == tune.people[first])
        chosen = [takes[first], *takes[rng.choice(own, rng.choice([0, 0, 1, 3]))]]
        group[np.isin(takes, chosen) if rng.random() < 0.65 else first] = 1
    people, heard = tune.people[groups.argmax(axis=1)], groups @ np.eye(clips.max() + 1, dtype=np.float32)[clips]
    apart = np.triu(heard @ heard.T == 0)
    return likeness.terms(groups @ tallies, groups @ tallies, model.crowd)[:, apart].T, (people[:, None] == people)[
        apart
    ]


def fit(train: Sample, tune: Sample) -> Scoring:
    sizes = [part.stop - part.start for part in (likeness.ENCODED, likeness.TIMBRE)]
    encoded = projection(train.measures.encoded, train.people, sizes[0], 3)
    timbres = projection(train.measures.timbres, train.people, sizes[1], 2)
    model = Scoring(encoded, timbres, gender(train, tune), *np.zeros((2, 0), np.float32))
    crowd = clusters.totals(likeness.tallies(train.measures, model), np.unique(train.people, return_inverse=True)[1])[1]
    model = model._replace(crowd=timbre.unit(crowd[:, likeness.ENCODED]))
    terms, same = trials(tune, model, np.random.default_rng(0))
    odds = LogisticRegression(C=10, class_weight="balanced", fit_intercept=False, solver="newton-cholesky")
    return model._replace(weights=odds.fit(terms, same).coef_[0].astype(np.float32))


def main(data: Path) -> None:
    model = fit(sample(Studio(data, "train"), 3), sample(Studio(data, "tune"), 4))
    np.savez_compressed((encoder.site_folder() or Path(__file__).parent) / "scoring.npz", **model._asdict())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
