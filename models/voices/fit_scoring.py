"""Fits scoring.npz to the voice encoder: python -m models.voices.fit_scoring DATA

With NEWSWATCH_VOICE_MODEL set, it fits the encoder in that folder and writes there. What stored voiceprints depend
on is kept from an existing file (the projections, and the weights across sessions): delete it for a new encoder.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from appliance.audio import clustering, embeddings, features, scoring, timbre
from appliance.audio.embeddings import Embeddings
from appliance.audio.scoring import Scoring
from appliance.timeline import RATE, Floats
from models.voices.corpus import Person
from models.voices.programmes import Studio, load
from models.voices.station import aired, coded


class Take(NamedTuple):
    """One recording of a person, under one condition."""

    person: Person
    recording: str
    samples: Floats


class Sample(NamedTuple):
    """A row for each stretch."""

    embedded: Embeddings
    people: np.ndarray
    genders: np.ndarray
    recordings: np.ndarray
    takes: np.ndarray


def clips(studio: Studio, conditions: int) -> Iterator[Take]:
    """Every clip: as it is, and through other microphones and over backgrounds."""
    for person in studio.people:
        for path in person.paths[:8]:
            clip = load(path)[: 12 * RATE]
            yield Take(person, str(path), clip)
            for _ in range(conditions - 1):
                x = studio.recoloured(clip) if studio.rng.random() < 0.5 else clip
                x = studio.over(x, studio.pick([studio.music, studio.noise]), 7, 22)
                yield Take(person, str(path), coded(x) if studio.rng.random() < 0.2 else x)


def sessions(studio: Studio) -> Iterator[Take]:
    """Each sitting at a microphone: with and without a background, as it is and as a station would air it."""
    for person in studio.people:
        for paths in person.sessions[:3]:
            speech = np.concatenate([load(path) for path in paths])[: 24 * RATE]
            mixed = studio.over(speech, studio.pick([studio.music, studio.noise]), 14, 26)
            yield from (Take(person, str(paths[0]), x) for x in (speech, mixed, aired(speech), aired(mixed)))


def sample(takes: Iterable[Take], rng: np.random.Generator) -> Sample:
    """The takes in stretches of 1 to 5 s."""
    found, labels = [], []
    for number, (person, recording, samples) in enumerate(takes):
        samples = samples[: len(samples) // 640 * 640]
        spectra = features.power(samples)
        mels = timbre.mels(spectra)
        edges = np.cumsum(4 * rng.choice([20, 40, 40, 80, 120], 30))
        stretches = np.split(np.arange(len(mels)), edges[edges < len(mels) - 70])
        found.append(embeddings.extract(samples, spectra, mels, timbre.rows(mels), stretches))
        labels += [(person.id, person.gender, recording, number)] * len(stretches)
    return Sample(Embeddings(*map(np.concatenate, zip(*found, strict=True))), *np.array(labels).T)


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


def projected(train: Sample) -> Scoring:
    """A scoring that has only its projections and its cohort."""
    encoded = projection(train.embedded.encoded, train.people, scoring.ENCODED.stop - scoring.ENCODED.start, 3)
    timbres = projection(train.embedded.timbres, train.people, scoring.TIMBRE.stop - scoring.TIMBRE.start, 2)
    model = Scoring(encoded, timbres, gender(train), *np.zeros((2, 0), np.float32))
    people = np.unique(train.people, return_inverse=True)[1]
    crowd = clustering.totals(scoring.statistics(train.embedded, model), people)[1]
    return model._replace(crowd=timbre.unit(crowd[:, scoring.ENCODED]))


def gender(voices: Sample) -> Floats:
    """Log odds by a heavily shrunk linear discriminant of the encoder's vector.

    With so few speakers, a freer classifier learns who they are, and so does the timbre network: it gets no weight.
    """
    labelled = voices.genders != ""
    vectors, female = voices.embedded.encoded[labelled], voices.genders[labelled] == "f"
    _, index, counts = np.unique(voices.people[labelled], return_inverse=True, return_counts=True)
    weights = 1 / counts[index]  # each person counts once
    woman, man = (np.average(vectors, axis=0, weights=weights * own) for own in (female, ~female))
    within = np.cov((vectors - np.where(female[:, None], woman, man)).T, aweights=weights)
    direction = np.linalg.solve(within + 2 * within.diagonal().mean() * np.eye(len(within)), woman - man)
    middle = (woman + man) / 2
    scale = LogisticRegression(C=1e4, class_weight="balanced", fit_intercept=False)
    direction *= scale.fit((vectors - middle) @ direction[:, None], female, weights).coef_.item()
    return np.r_[direction, np.zeros(timbre.SIZE), -direction @ middle].astype(np.float32)


def across_sessions(tune: Sample, model: Scoring, rng: np.random.Generator) -> Floats:
    """Weights for one voice against two, from pairs of groups of stretches that share no recording."""
    groups = np.zeros((900, len(tune.takes)), np.float32)
    for group, first in zip(groups, rng.integers(len(tune.takes), size=len(groups)), strict=True):
        own = np.flatnonzero(tune.people == tune.people[first])
        chosen = tune.takes[[first, *rng.choice(own, rng.choice([0, 0, 1, 3]))]]
        group[np.isin(tune.takes, chosen) if rng.random() < 0.65 else first] = 1
    people = tune.people[groups.argmax(axis=1)]
    recordings = groups @ (tune.recordings[:, None] == np.unique(tune.recordings))
    return _weights(groups, tune, model, people[:, None] == people, recordings @ recordings.T == 0)


def within_session(tune: Sample, model: Scoring, rng: np.random.Generator) -> Floats:
    """Weights for one sitting against two voices, from pairs of runs of stretches that share none."""
    groups = np.zeros((1500, len(tune.takes)), np.float32)
    firsts = rng.integers(len(tune.takes), size=len(groups))
    for group, first in zip(groups, firsts, strict=True):
        group[first : first + rng.integers(1, 6)] = 1
        group *= tune.takes == tune.takes[first]
    takes, people = tune.takes[firsts], tune.people[firsts]
    same = takes[:, None] == takes
    return _weights(groups, tune, model, same, (same | (people[:, None] != people)) & (groups @ groups.T == 0))


def _weights(groups: Floats, tune: Sample, model: Scoring, same: np.ndarray, tried: np.ndarray) -> Floats:
    stats, tried = groups @ scoring.statistics(tune.embedded, model), np.triu(tried)
    odds = LogisticRegression(C=10, class_weight="balanced", fit_intercept=False, solver="newton-cholesky")
    return odds.fit(scoring.terms(stats, stats, model.crowd)[:, tried].T, same[tried]).coef_[0].astype(np.float32)


def main(data: Path) -> None:
    path, rng = (embeddings.site_folder() or Path(__file__).parent) / "scoring.npz", np.random.default_rng(0)
    train, tune = Studio(data, "train"), Studio(data, "tune")
    if path.exists():
        model = scoring.load()
        across = np.atleast_2d(model.weights)[0]
    else:
        model = projected(sample(clips(train, 3), train.rng))
        across = across_sessions(sample(clips(tune, 4), tune.rng), model, np.random.default_rng(0))
    within = within_session(sample(sessions(tune), rng), model, rng)
    female = gender(sample([*sessions(train), *sessions(tune)], rng))
    np.savez_compressed(path, **model._replace(female=female, weights=np.stack([across, within]))._asdict())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
