"""Cuts a stream of sound into pieces at pauses and voice changes.

Sound is analysed in blocks counted from the start of the stream, and cuts are decided after each
block, so the pieces do not depend on how the sound arrives. Positions here count 10 ms frames.
"""

from itertools import pairwise

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import activity, changes, features, timbre
from appliance.audio.activity import BLOCK
from appliance.audio.changes import Runs, Trace
from appliance.audio.features import FRAME_MS, HOP_SAMPLES
from appliance.audio.timbre import PATCH_FRAMES
from appliance.timeline import Audio, Floats, Piece

MARGIN = 16  # kept around speech
BREAK = 150  # a pause this long becomes a piece of its own
SCRAP = 80  # so little speech is not cut off from its neighbours, and waits twice as long for more
SHORTEST, AMPLE, LONGEST = 400, 700, 1500  # for a piece of one voice that goes on speaking
GOOD_PAUSE = 45  # long enough to end a sentence
LONGEST_REST = 1000  # a piece with no speech
FORESIGHT = 220  # heard past a cut before it is made
OVERLAP = 64  # of its neighbour that a piece carries, when there is no pause between them

# Log odds. A needless cut costs words, most of all in running speech; a missed one only a second decoding.
CHANGE_IN_PAUSE, CHANGE_IN_SPEECH = -0.5, -0.2


class State(Struct, frozen=True):
    """The sound since the last cut, and a row of analysis for each frame of its whole blocks."""

    start: int | None = None
    samples: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    chances: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    trace: Trace = field(default_factory=Trace)
    before: np.ndarray = field(
        default_factory=lambda: np.zeros(2 * HOP_SAMPLES, np.float32)
    )  # the end of the last block
    memory: activity.Memory = field(default_factory=activity.Memory)
    overlap: Floats | None = None  # the end of the last piece, if speech ran on from it


def step(state: State, audio: Audio | None, final: bool = False) -> tuple[State, list[Piece]]:
    """The pieces that more sound completes. Sound that does not follow on from the last starts afresh."""
    pieces: list[Piece] = []
    if audio is not None and len(audio.samples):
        if state.start is not None and Audio(state.start, state.samples).end != audio.start:
            state, pieces = step(state, None, final=True)
        start = audio.start if state.start is None else state.start
        samples = np.concatenate([state.samples, np.nan_to_num(audio.samples, posinf=0, neginf=0)], dtype=np.float32)
        state = replace(state, start=start, samples=samples)
    while len(state.samples) - len(state.chances) * HOP_SAMPLES >= BLOCK:
        state = _analyse(state)
        while cut := _next_cut(state, final=False):
            state = _take(state, cut, pieces)
    if not final:
        return state, pieces
    if len(state.samples) > len(state.chances) * HOP_SAMPLES:
        state = _analyse(state)
    while len(state.samples):
        state = _take(state, _next_cut(state, final=True), pieces)
    return State(), pieces


def _analyse(state: State) -> State:
    """Adds the next block, filled up with silence at the end of the stream."""
    block = state.samples[len(state.chances) * HOP_SAMPLES :][:BLOCK]
    frames, lead = -(-len(block) // (PATCH_FRAMES * HOP_SAMPLES)) * PATCH_FRAMES, len(state.before)
    samples = np.zeros(lead + BLOCK, np.float32)
    samples[:lead], samples[lead : lead + len(block)] = state.before, block
    memory, chances = activity.chances(state.memory, samples[lead - activity.CONTEXT :])
    # The last row would reach past the block, so the rows are taken one frame late.
    trace = changes.trace(timbre.mels(features.power(samples)[1 : 1 + frames]))
    return replace(
        state,
        chances=np.concatenate([state.chances, chances[:frames]]),
        trace=state.trace.then(trace),
        before=samples[-lead:],
        memory=memory,
    )


def _take(state: State, cut: int, pieces: list[Piece]) -> State:
    """Moves the sound before a cut into a new piece."""
    assert state.start is not None
    sound = Audio(state.start, state.samples[: cut * HOP_SAMPLES].copy())
    runs = activity.voiced(state.chances)
    speech = tuple(
        (sound.start + first * FRAME_MS, min(sound.start + last * FRAME_MS, sound.end))
        for first, last in runs
        if first < cut and first * HOP_SAMPLES < len(sound.samples)
    )
    running = any(first < cut < last - activity.SHORTEST for first, last in runs)
    after = (
        state.samples[cut * HOP_SAMPLES : min(cut + OVERLAP, len(state.chances)) * HOP_SAMPLES].copy()
        if running
        else None
    )
    pieces.append(Piece(sound.start, sound.samples, speech, state.overlap, after))
    return replace(
        state,
        start=sound.end,
        samples=state.samples[cut * HOP_SAMPLES :],
        chances=state.chances[cut:],
        trace=state.trace.after(cut),
        overlap=sound.samples[-OVERLAP * HOP_SAMPLES :] if running else None,
    )


def _next_cut(state: State, final: bool) -> int:
    """Where the first piece ends, or 0 if that cannot be told yet."""
    heard, runs = len(state.chances), activity.voiced(state.chances)
    if not runs:
        return min(heard, LONGEST_REST) if final or heard >= LONGEST_REST + BREAK else 0
    if runs[0][0] >= BREAK - 2 * MARGIN:
        return min((runs[0][0] - MARGIN) // PATCH_FRAMES * PATCH_FRAMES, LONGEST_REST)
    runs, ended = _until_break(runs, heard)
    if not (ended or final):
        return _cut_in_speech(state, runs, heard - FORESIGHT)
    end = min((runs[-1][1] + MARGIN) // PATCH_FRAMES * PATCH_FRAMES, heard) if ended or heard > LONGEST else heard
    return _cut_in_speech(state, runs, heard) or end


def _until_break(runs: Runs, heard: int) -> tuple[Runs, bool]:
    """The runs before the first long pause, and whether there is one."""
    spoken = 0
    for count, ((first, last), (following, _)) in enumerate(pairwise([*runs, (heard, heard)]), 1):
        spoken += last - first
        if following - last >= (BREAK if spoken >= SCRAP else 2 * BREAK):
            return runs[:count], True
    return runs, False


def _cut_in_speech(state: State, runs: Runs, horizon: int) -> int:
    """The first voice change or good pause before the horizon; failing those, the best place in a long piece."""
    if horizon < SCRAP:
        return 0
    places = changes.places(state.trace, runs)
    odds, at, end = changes.odds(state.trace, runs, places), places.at, runs[-1][1]
    changed = (odds > np.where(places.pause, CHANGE_IN_PAUSE, CHANGE_IN_SPEECH)) & changes.peaks(places, odds, SCRAP)
    allowed = (at <= min(horizon, LONGEST)) & (at >= runs[0][0] + SCRAP) & (at <= end - SCRAP)
    if (due := allowed & (changed | (at >= AMPLE) & (places.pause >= GOOD_PAUSE))).any():
        return int(at[due][0])
    if min(horizon, end + MARGIN) <= LONGEST:
        return 0
    merits = np.where(allowed & (at >= SHORTEST), places.pause + places.depth + 2 * odds.clip(-6, 0), -np.inf)
    return int(at[merits.argmax()]) if np.isfinite(merits).any() else LONGEST
