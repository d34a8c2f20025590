"""Measures the voices in one piece: where they change, and a tally for each stretch between changes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from appliance.audio import changes, encoder, features, foreground, known, likeness, pieces, timbre
from appliance.audio.features import FRAME_MS, HOP
from appliance.audio.timbre import PATCH
from appliance.errors import NewswatchError
from appliance.timeline import Audio, Floats, Piece, Span

DOUBT = -5.5  # log odds of a change, over which the encoder is asked too
APART = 80  # frames between two changes
JOIN = 8.0  # log odds of one voice, over which a suspected change is dropped: clustering can still join the two
LEAST_ENROLLED = 3  # seconds


class Voice(Struct, frozen=True):
    """The stretches of a piece that each hold one voice, from first sound to last, with a tally for each."""

    spans: tuple[Span, ...]
    tallies: np.ndarray


def measure(piece: Piece) -> Voice:
    patches = max(-(-len(piece.samples) // (PATCH * HOP)), 2)
    samples = np.pad(piece.samples, (0, patches * PATCH * HOP - len(piece.samples)))
    runs = [((start - piece.start) // FRAME_MS, -((piece.start - end) // FRAME_MS)) for start, end in piece.speech]
    frames = np.flatnonzero(changes.spoken(runs, patches).repeat(PATCH))
    if not len(frames):
        return Voice((), np.zeros((0, likeness.SIZE), np.float32))
    spectra = features.power(samples)
    mels = timbre.mels(spectra)
    trace = changes.trace(mels)
    places = changes.places(trace, runs)
    odds = changes.odds(trace, runs, places)
    suspects = (odds > DOUBT) & changes.peaks(places, odds, APART)
    edges = frames.searchsorted(places.at[suspects])
    measures = describe(samples, spectra, mels, trace.timbres, np.split(frames, edges))
    kept, tallies = _joined(likeness.tallies(measures, likeness.scoring()), odds[suspects])
    times = piece.start + FRAME_MS * frames
    bounds = pairwise([0, *edges[kept], len(frames)])
    return Voice(tuple((int(times[a]), min(int(times[b - 1]) + FRAME_MS, piece.end)) for a, b in bounds), tallies)


def describe(
    samples: Floats, spectra: Floats, mels: Floats, timbres: Floats, stretches: Sequence[np.ndarray]
) -> likeness.Measures:
    """Runs the networks over stretches, each given as the frame numbers of whole patches."""
    shares, folder = foreground.shares(mels), encoder.site_folder()
    sizes = np.sqrt(mels)
    whole, voice = sizes.sum(axis=1), (sizes * shares).sum(axis=1)
    return likeness.Measures(
        encoder.replacement(folder, samples, stretches) if folder else encoder.ge2e(spectra, shares, stretches),
        timbre.unit(np.array([timbres[frames[::PATCH] // PATCH].sum(axis=0) for frames in stretches])),
        np.array([len(frames) * FRAME_MS / 1000 for frames in stretches], np.float32),
        np.array([1 - voice[frames].sum() / whole[frames].sum() for frames in stretches], np.float32),
    )


def enrol(*samples: Audio) -> tuple[float, ...]:
    """The voiceprint of whoever speaks most in the samples. Half a minute, from several days, is ample."""
    cut = [piece for audio in samples for piece in pieces.step(pieces.State(), audio, final=True)[1] if piece.speech]
    tallies = np.array([tally for piece in cut for tally in measure(piece).tallies]).reshape(-1, likeness.SIZE)
    if len(tallies):
        alike = (likeness.odds(tallies, tallies) > -2) | np.eye(len(tallies), dtype=bool)
        tallies = tallies[alike[np.argmax(alike @ tallies[:, likeness.SECONDS])]]
    if tallies[:, likeness.SECONDS].sum() < LEAST_ENROLLED:
        raise NewswatchError(f"a voice needs at least {LEAST_ENROLLED} seconds of speech to be enrolled")
    return known.voiceprint(tallies.sum(axis=0))


def _joined(tallies: Floats, change_odds: np.ndarray) -> tuple[list[int], Floats]:
    """Joins neighbours that prove to be one voice, the surest first. Returns the changes that are left too."""
    kept = list(range(len(change_odds)))
    while kept:
        same = likeness.odds(tallies[:-1], tallies[1:]).diagonal() - change_odds[kept]
        if same[surest := int(same.argmax())] < JOIN:
            break
        tallies[surest + 1] += tallies[surest]
        tallies = np.delete(tallies, surest, axis=0)
        del kept[surest]
    return kept, tallies
