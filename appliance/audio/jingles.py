"""Finding a channel's jingles from one sample each, and laying them over the sound classes.

Each sample's first seconds are looked for at every frame. Where one matches, the whole samples decide which jingle
it is and where it starts, since a channel's jingles often share a tune.
"""

import logging
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import landmarks
from appliance.audio.fingerprints import BITS, FRAME_MS, Fingerprints, frame_at
from appliance.audio.landmarks import HEAD_FRAMES, SPAN_FRAMES, SPEEDS, Template
from appliance.errors import NewswatchError
from appliance.timeline import RATE, SAMPLES_A_MS, Floats, JingleKind, Segment, Timeline

log = logging.getLogger(__name__)

KINDS: tuple[JingleKind, ...] = get_args(JingleKind)
SHORTEST_MS, LONGEST_MS = 800, 60_000
MOST_JINGLES = 200
PAUSE_MS = 1500  # a shorter pause in speech is part of the speech
TAIL_MS = 1000  # a jingle that is lost no sooner than this before its end has only faded out


class Jingle(NamedTuple):
    kind: JingleKind
    template: Template


Jingles = tuple[Jingle, ...]


class State(Struct, frozen=True):
    """The segments held back, and the bits from the first frame at which a jingle may still start."""

    segments: tuple[Segment, ...] = ()
    frame: int = 0
    bits: np.ndarray = field(default_factory=lambda: np.zeros((0, BITS // 64), np.uint64))
    end: int | None = None


def samples(folder: Path) -> list[Path]:
    """The files of a folder that are named as jingles."""
    try:
        paths = sorted(path for path in folder.iterdir() if _kind(path.name) and path.is_file())
    except OSError as error:
        raise NewswatchError(f"{folder}: cannot read the folder of jingles: {error.strerror}") from error
    if not paths:
        raise NewswatchError(f"{folder}: no file's name starts with opening, closing, filler or break")
    if len(paths) > MOST_JINGLES:
        raise NewswatchError(f"{folder}: holds {len(paths)} jingles, and the limit is {MOST_JINGLES}")
    if others := sorted(path.name for path in folder.glob("[!.]*") if path.is_file() and not _kind(path.name)):
        log.warning("%s: not used, as their names start with none of %s: %s", folder, ", ".join(KINDS), others[:10])
    return paths


def load(sounds: Mapping[str, Floats]) -> Jingles:
    """Jingles from their samples, by file name."""
    jingles = []
    for name, sound in sounds.items():
        if not (kind := _kind(Path(name).name)):
            raise NewswatchError(f"{name}: a jingle's name starts with opening, closing, filler or break")
        audible = np.flatnonzero(np.abs(sound) > max(np.abs(sound).max(initial=0) / 300, 3e-4))
        sound = sound[audible[0] : audible[-1] + 1] if len(audible) else sound[:0]
        if not SHORTEST_MS <= len(sound) // SAMPLES_A_MS <= LONGEST_MS:
            raise NewswatchError(
                f"{name}: holds {len(sound) / RATE:.1f} s of sound, and a jingle needs "
                f"{SHORTEST_MS / 1000:g} to {LONGEST_MS / 1000:g} s"
            )
        jingles.append(Jingle(kind, landmarks.template(sound)))
    return tuple(jingles)


def step(
    state: State, prints: Sequence[Fingerprints], segments: Sequence[Segment], jingles: Jingles, final: bool = False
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
        state = State(_without_pauses(held), state.frame, np.concatenate([state.bits, piece.bits]), piece.end)
        state, done = _settle(state, jingles, final=False)
        settled += done
    if final:
        state, done = _settle(state, jingles, final=True)
        settled += done
    return state, Timeline(state.segments[0].start if state.segments else state.end or 0, tuple(settled))


def _kind(name: str) -> JingleKind | None:
    return next((kind for kind in KINDS if name.lower().startswith(kind)), None)


def _without_pauses(segments: list[Segment]) -> tuple[Segment, ...]:
    """Pieces are cut in pauses, so neither neighbour can tell that the speech goes on."""
    spoken = [n for n, segment in enumerate(segments) if segment.kind == "speech"]
    for before, after in reversed(list(pairwise(spoken))):
        if segments[after].start - segments[before].end < PAUSE_MS:
            segments[before : after + 1] = [Segment(segments[before].start, segments[after].end, "speech")]
    return tuple(segments)


def _settle(state: State, jingles: Jingles, final: bool) -> tuple[State, list[Segment]]:
    if state.end is None or not state.segments:
        return state, []
    held, settled = list(state.segments), []
    longest = max((jingle.template.frames for jingle in jingles), default=0)
    needed = HEAD_FRAMES + max(longest + frame_at(PAUSE_MS) + 2, SPAN_FRAMES)  # to judge a start and its rivals
    bits = np.pad(state.bits, ((0, needed), (0, 0))) if final else state.bits
    starts = len(state.bits) if final or not jingles else max(len(bits) - SPAN_FRAMES, 0)
    stream = landmarks.signs(bits if jingles else bits[:0])
    spoken = _under_speech(held, (state.frame + np.arange(starts)) * FRAME_MS)
    scores = np.array([landmarks.matches(jingle.template, stream, spoken) for jingle in jingles], ndmin=3)
    searched = 0
    for at in np.flatnonzero(scores.any(axis=(0, 1))).tolist():
        if at < searched:
            continue
        if at + needed > len(bits):
            starts = at
            break
        found = _best(jingles, scores[..., at:], stream[:, at:], (state.frame + at) * FRAME_MS)
        found = replace(found, start=max(found.start, held[0].start), end=min(found.end, state.end))
        settled += [*_before(held, found.start), found]
        held = _after(held, found.end)
        searched = frame_at(found.end) - state.frame - 4  # the next may follow at once
        if not held:
            break
    searched = max(searched, starts)
    until = state.end if final else min((state.frame + searched - 1) * FRAME_MS, state.end - PAUSE_MS - 1)
    rest = State(tuple(_after(held, until)), state.frame + searched, state.bits[searched:], state.end)
    return rest, settled + _before(held, until)


def _under_speech(segments: list[Segment], starts: np.ndarray) -> np.ndarray:
    """For each start, whether there is speech well inside the head of a jingle that began there."""
    spoken = np.zeros(len(starts), bool)
    for segment in segments:
        if segment.kind == "speech":
            spoken |= (segment.start < starts + HEAD_FRAMES * FRAME_MS - 500) & (segment.end > starts + 500)
    return spoken


def _best(jingles: Jingles, scores: np.ndarray, stream: np.ndarray, time: int) -> Segment:
    """The jingle that matches at the first frame, or a better one that overlaps its head."""
    lengths = [len(jingles[n].template.samples) for n in np.flatnonzero(scores[..., 0].any(axis=1))]
    scores = scores[..., : min(HEAD_FRAMES, min(lengths) // SAMPLES_A_MS // FRAME_MS - 8)]
    rivals = []
    for n in np.flatnonzero(scores.any(axis=(1, 2))):
        index, at = divmod(int(scores[n].argmax()), scores.shape[2])
        (kind, template), speed, start = jingles[n], SPEEDS[index], time + at * FRAME_MS
        evidence, frames = landmarks.follow(template, speed, stream[:, at:])
        length = round(len(template.samples) / SAMPLES_A_MS / speed.rate / speed.tempo)
        if frames * FRAME_MS < length - TAIL_MS:
            length = max(frames * FRAME_MS, SHORTEST_MS)
        rivals.append((evidence, Segment(start, start + length, "jingle", kind)))
    return max(rivals, key=lambda rival: rival[0])[1]


def _before(segments: list[Segment], time: int) -> list[Segment]:
    return [replace(segment, end=min(segment.end, time)) for segment in segments if segment.start < time]


def _after(segments: list[Segment], time: int) -> list[Segment]:
    return [replace(segment, start=max(segment.start, time)) for segment in segments if segment.end > time]
