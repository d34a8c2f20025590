"""Speaker segmentation of one piece: where the voice changes, and statistics for each stretch between changes."""

from itertools import pairwise

import numpy as np
from msgspec import Struct

from appliance.audio import changes, embeddings, features, identification, pieces, scoring, timbre
from appliance.audio.features import FRAME_MS, HOP_SAMPLES
from appliance.audio.timbre import PATCH_FRAMES
from appliance.errors import NewswatchError
from appliance.timeline import Audio, Floats, Piece, Span

SUSPECT_ODDS = -5.5  # of a change, over which the embeddings are asked too
APART_FRAMES = 80  # between two changes
JOIN_ODDS = 8.0  # of one voice, over which a suspected change is dropped: clustering can still join the two
ALIKE_ODDS = -2.0  # under which a stretch of a sample is someone else
LEAST_ENROLLED_SECONDS = 3


class Voice(Struct, frozen=True):
    """The stretches of a piece that each hold one voice, from first sound to last, with statistics for each."""

    spans: tuple[Span, ...]
    stats: np.ndarray


def measure(piece: Piece) -> Voice:
    patch_samples = PATCH_FRAMES * HOP_SAMPLES
    patches = max(-(-len(piece.samples) // patch_samples), 2)
    samples = np.pad(piece.samples, (0, patches * patch_samples - len(piece.samples)))
    runs = [((start - piece.start) // FRAME_MS, -((piece.start - end) // FRAME_MS)) for start, end in piece.speech]
    frames = changes.spoken_frames(runs, patches)
    if not len(frames):
        return Voice((), np.zeros((0, scoring.SIZE), np.float32))
    spectra = features.power(samples)
    mels = timbre.mels(spectra)
    trace = changes.trace(mels)
    places = changes.places(trace, runs)
    odds = changes.odds(trace, runs, places)
    suspects = (odds > SUSPECT_ODDS) & changes.peaks(places, odds, APART_FRAMES)
    edges = frames.searchsorted(places.at[suspects])
    embedded = embeddings.extract(samples, spectra, mels, trace.timbres, np.split(frames, edges))
    kept, stats = _joined(scoring.statistics(embedded, scoring.load()), odds[suspects])
    times = piece.start + FRAME_MS * frames
    bounds = pairwise([0, *edges[kept], len(frames)])
    return Voice(tuple((int(times[a]), min(int(times[b - 1]) + FRAME_MS, piece.end)) for a, b in bounds), stats)


def enrol(*samples: Audio) -> tuple[float, ...]:
    """The voiceprint of whoever speaks most in the samples. Half a minute, from several days, is ample."""
    cut = [piece for audio in samples for piece in pieces.step(pieces.State(), audio, final=True)[1] if piece.speech]
    stats = np.array([row for piece in cut for row in measure(piece).stats]).reshape(-1, scoring.SIZE)
    if len(stats):
        alike = (scoring.odds(stats, stats) > ALIKE_ODDS) | np.eye(len(stats), dtype=bool)
        stats = stats[alike[np.argmax(alike @ stats[:, scoring.SECONDS])]]
    if stats[:, scoring.SECONDS].sum() < LEAST_ENROLLED_SECONDS:
        raise NewswatchError(f"a voice needs at least {LEAST_ENROLLED_SECONDS} seconds of speech to be enrolled")
    return identification.voiceprint(stats.sum(axis=0))


def _joined(stats: Floats, change_odds: np.ndarray) -> tuple[list[int], Floats]:
    """Joins neighbours that prove to be one voice, the surest first. Returns the changes that are left too."""
    kept = list(range(len(change_odds)))
    while kept:
        same = scoring.odds(stats[:-1], stats[1:]).diagonal() - change_odds[kept]
        surest = int(same.argmax())
        if same[surest] < JOIN_ODDS:
            break
        stats[surest + 1] += stats[surest]
        stats = np.delete(stats, surest, axis=0)
        del kept[surest]
    return kept, stats
