"""Finding a channel's jingles from one sample each, and laying them over the sound classes.

The grain of each sample's first seconds is compared with the stream at every frame. Where it fits, the whole
samples decide which jingle it is and where it starts, since a channel's jingles often share a tune.
"""

import logging
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from appliance.audio import fingerprints
from appliance.audio.fingerprints import BITS, FRAME_MS, Prints, frame_at, pack
from appliance.errors import NewswatchError
from appliance.timeline import RATE, SAMPLES_A_MS, Audio, Floats, JingleKind, Segment, Timeline

log = logging.getLogger(__name__)

KINDS: tuple[JingleKind, ...] = get_args(JingleKind)
SHORTEST, LONGEST = 800, 60_000
MOST = 200
HEAD = 3000 // FRAME_MS
# Shares of a sample's grain: the part that is compared, and within it the part that is hardest to drown.
TRUSTED, CORE = 0.1, 0.015
# Likeness runs from 0 (chance) to 1. Unrelated sound stays under SUSPECT. The core survives noise, while the same
# notes in another passage bring it to about 0.7. So does a voice 12 dB over the jingle, so less is asked there.
SUSPECT, ALONE, UNDER_SPEECH = 0.3, 0.82, 0.58
FADED = 0.15  # the likeness under which a jingle has been cut short
PAUSE = 1500  # a shorter pause in speech is part of the speech


class Pattern(NamedTuple):
    """A sample, on a grid of frames that starts `offset` ms into it."""

    kind: JingleKind
    length: int
    offset: int
    grain: np.ndarray
    trusted: np.ndarray
    counts: np.ndarray  # of trusted bits, by frame
    core: np.ndarray  # of the head


Jingles = tuple[Pattern, ...]


class State(Struct, frozen=True):
    """The segments held back, and the grain from the first frame at which a jingle may still start."""

    segments: tuple[Segment, ...] = ()
    frame: int = 0
    grain: np.ndarray = field(default_factory=lambda: np.zeros((0, BITS // 64), np.uint64))
    end: int | None = None


def samples(folder: Path) -> list[Path]:
    """The files of a folder that are named as jingles."""
    try:
        paths = sorted(path for path in folder.iterdir() if _kind(path.name) and path.is_file())
    except OSError as error:
        raise NewswatchError(f"{folder}: cannot read the folder of jingles: {error.strerror}") from error
    if not paths:
        raise NewswatchError(f"{folder}: no file's name starts with opening, closing, filler or break")
    if len(paths) > MOST:
        raise NewswatchError(f"{folder}: holds {len(paths)} jingles, and the limit is {MOST}")
    if others := sorted(path.name for path in folder.glob("[!.]*") if path.is_file() and not _kind(path.name)):
        log.warning("%s: not used, as their names start with none of %s: %s", folder, ", ".join(KINDS), others[:10])
    return paths


def load(sounds: Mapping[str, Floats]) -> Jingles:
    """Jingles from their samples, by file name."""
    patterns = []
    for name, sound in sounds.items():
        if not (kind := _kind(Path(name).name)):
            raise NewswatchError(f"{name}: a jingle's name starts with opening, closing, filler or break")
        audible = np.flatnonzero(np.abs(sound) > max(np.abs(sound).max(initial=0) / 300, 3e-4))
        sound = sound[audible[0] : audible[-1] + 1] if len(audible) else sound[:0]
        if not SHORTEST <= len(sound) // SAMPLES_A_MS <= LONGEST:
            raise NewswatchError(
                f"{name}: holds {len(sound) / RATE:.1f} s of sound, and a jingle needs "
                f"{SHORTEST / 1000:g} to {LONGEST / 1000:g} s"
            )
        patterns += [_pattern(kind, sound, offset) for offset in (0, FRAME_MS // 2)]
    return tuple(patterns)


def step(
    state: State, prints: Sequence[Prints], segments: Sequence[Segment], jingles: Jingles, final: bool = False
) -> tuple[State, Timeline]:
    """Takes the prints and the segments of the same pieces, and gives the segments that are now final."""
    settled: list[Segment] = []
    coming = list(reversed(segments))
    for piece in prints:
        if piece.start != state.end:  # the first piece, or the first after a loss of signal
            settled += _settle(state, jingles, final=True)[1]
            state = State(frame=frame_at(piece.start))
        held = list(state.segments)
        while coming and coming[-1].start < piece.end:
            held.append(coming.pop())
        state = State(_without_pauses(held), state.frame, np.concatenate([state.grain, piece.grain]), piece.end)
        state, done = _settle(state, jingles, final=False)
        settled += done
    if final:
        state, done = _settle(state, jingles, final=True)
        settled += done
    return state, Timeline(state.segments[0].start if state.segments else state.end or 0, tuple(settled))


def _kind(name: str) -> JingleKind | None:
    return next((kind for kind in KINDS if name.lower().startswith(kind)), None)


def _pattern(kind: JingleKind, sound: Floats, offset: int) -> Pattern:
    relief = fingerprints.relief(Audio(0, sound[offset * SAMPLES_A_MS :]))
    strength = np.abs(relief)
    strength[:3] = strength[-3:] = 0  # these frames hear the cut
    tilted = strength * np.sqrt(np.arange(BITS) + 12)  # or the bass would take every place
    parts = np.array_split(tilted, max(len(tilted) // HEAD, 1))
    trusted = np.concatenate([part > np.quantile(part, 1 - TRUSTED) for part in parts])
    core = strength[:HEAD] > np.quantile(strength[:HEAD], 1 - CORE)
    return Pattern(
        kind, len(sound) // SAMPLES_A_MS, offset, pack(relief > 0), pack(trusted), trusted.sum(1), pack(core)
    )


def _without_pauses(segments: list[Segment]) -> tuple[Segment, ...]:
    """Pieces are cut in pauses, so neither neighbour can tell that the speech goes on."""
    spoken = [n for n, segment in enumerate(segments) if segment.kind == "speech"]
    for before, after in reversed(list(pairwise(spoken))):
        if segments[after].start - segments[before].end < PAUSE:
            segments[before : after + 1] = [Segment(segments[before].start, segments[after].end, "speech")]
    return tuple(segments)


def _settle(state: State, jingles: Jingles, final: bool) -> tuple[State, list[Segment]]:
    if state.end is None or not state.segments:
        return state, []
    held, settled = list(state.segments), []
    longest = max((len(pattern.grain) for pattern in jingles), default=0)
    needed = HEAD + max(longest + frame_at(PAUSE) + 2, HEAD)  # to judge a start and its rivals, with the pauses known
    grain = np.pad(state.grain, ((0, needed), (0, 0))) if final else state.grain
    starts = len(state.grain) if final or not jingles else max(len(grain) - HEAD, 0)
    suspects = np.array([_suspect(pattern, grain, starts) for pattern in jingles]).reshape(len(jingles), starts)
    searched = 0
    for at in np.flatnonzero(suspects.any(0)).tolist():
        if at < searched:
            continue
        if at + needed > len(grain):
            starts = at
            break
        if jingle := _best(jingles, suspects[:, at:], grain[at:], (state.frame + at) * FRAME_MS, held):
            jingle = replace(jingle, start=max(jingle.start, held[0].start), end=min(jingle.end, state.end))
            settled += [*_before(held, jingle.start), jingle]
            held = _after(held, jingle.end)
            searched = frame_at(jingle.end) - state.frame - 4  # the next may follow at once
            if not held:
                break
    searched = max(searched, starts)
    until = state.end if final else min((state.frame + searched - 1) * FRAME_MS, state.end - PAUSE - 1)
    rest = State(tuple(_after(held, until)), state.frame + searched, state.grain[searched:], state.end)
    return rest, settled + _before(held, until)


def _likeness(pattern: Pattern, bits: np.ndarray, grain: np.ndarray, starts: int) -> np.ndarray:
    """Of these bits of the pattern's head, at each start."""
    if not starts:
        return np.zeros(0)
    head, bits = pattern.grain[:HEAD].ravel(), bits[:HEAD].ravel()
    differences = sliding_window_view(grain.ravel(), len(head))[:: grain.shape[1]][:starts] ^ head
    differences &= bits
    return 1 - 2 * np.bitwise_count(differences).sum(1, np.int32) / max(np.bitwise_count(bits).sum(), 1)


def _suspect(pattern: Pattern, grain: np.ndarray, starts: int) -> np.ndarray:
    """A short sample fits more easily by chance, so it must fit better."""
    return _likeness(pattern, pattern.trusted, grain, starts) >= SUSPECT * max(HEAD / len(pattern.grain), 1) ** 0.5


def _best(jingles: Jingles, suspects: np.ndarray, grain: np.ndarray, time: int, held: list[Segment]) -> Segment | None:
    """If a jingle starts at the first frame: it, or the better one that overlaps its head."""
    spoken = any(part.kind == "speech" for part in _before(_after(held, time + 500), time + HEAD * FRAME_MS - 500))
    fits = suspects[:, :HEAD].copy()
    for n in np.flatnonzero(fits.any(1)):
        fits[n] &= _likeness(jingles[n], jingles[n].core, grain, fits.shape[1]) >= (UNDER_SPEECH if spoken else ALONE)
    if not fits[:, 0].any():
        return None
    reach = min(HEAD, *(len(jingles[n].grain) - 8 for n in np.flatnonzero(fits[:, 0])))
    rivals = [_follow(jingles[n], grain[at:], time + at * FRAME_MS) for n, at in np.argwhere(fits[:, :reach]).tolist()]
    return max(rivals, key=lambda rival: rival[0])[1]


def _follow(pattern: Pattern, grain: np.ndarray, time: int) -> tuple[float, Segment]:
    """The evidence for the whole of a jingle, and its segment, which ends early where the jingle was cut short."""
    wrong = np.bitwise_count((grain[: len(pattern.grain)] ^ pattern.grain) & pattern.trusted).sum(1, np.int32)
    evidence = np.cumsum(pattern.counts * (1 - FADED) - 2 * wrong)
    heard = (int(evidence.argmax()) + 1) * FRAME_MS
    start = time - pattern.offset
    length = max(heard, SHORTEST) if pattern.length - heard > 1000 else pattern.length
    return evidence.max(), Segment(start, start + length, "jingle", pattern.kind)


def _before(segments: list[Segment], time: int) -> list[Segment]:
    return [replace(segment, end=min(segment.end, time)) for segment in segments if segment.start < time]


def _after(segments: list[Segment], time: int) -> list[Segment]:
    return [replace(segment, start=max(segment.start, time)) for segment in segments if segment.end > time]
