"""Cuts a stream of sound into pieces that are long within one voice, and end where the voice changes.

Sound is analysed in blocks counted from the start of the stream, and cuts are decided after each
block, so the pieces do not depend on how the sound arrives. Positions and lengths here count 10 ms frames.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import activity, changes, features, timbre, verification
from appliance.audio.activity import BLOCK
from appliance.audio.changes import Places, Runs, Trace
from appliance.audio.features import FRAME_MS, HOP_SAMPLES
from appliance.audio.timbre import PATCH_FRAMES
from appliance.timeline import Audio, Floats, Piece

MARGIN_FRAMES = 40  # kept around speech
SCRAP_FRAMES = 60  # so little speech is not cut off from its neighbours
SHORTEST_FRAMES, LONGEST_FRAMES = 600, 1800  # of a piece that is cut for its length. Alerts wait for the longest
REST_FRAMES, LONGEST_REST_FRAMES = 120, 1000  # a pause that becomes pieces of its own, and the most in one
FORESIGHT_FRAMES = 180  # of speech are heard past a place before the voices on its two sides are compared

# The longer a piece has grown, the shorter the pause that ends it: the lengths, and the pause asked for at each.
GROWTH_FRAMES, PAUSE_FRAMES = (400, 1000, 1300, 1600), (250, 120, 60, 40)

# A sentence may go on across a shorter pause than this, so the piece carries the next words with it.
SENTENCE_PAUSE_FRAMES, LOOKAHEAD_FRAMES = 30, 120
TIGHT_PAUSE_FRAMES, OVERLAP_FRAMES = 8, 64  # a cut with less of a pause may split a word, so both pieces hear past it

# Log odds of a change of voice: over the first the speaker embeddings are asked too, and over the others it is cut.
# More is asked in running speech, where a needless cut costs most.
SUSPECT_ODDS, ODDS_IN_PAUSE, ODDS_IN_SPEECH = -2.0, -1.0, 1.5
PAUSE_ODDS = 3.0  # added for a pause, when the places of one change compete
APART_FRAMES = 80  # of speech between two changes


class State(Struct, frozen=True):
    """The sound since the last cut, and a row of analysis for each frame of its whole blocks."""

    start: int | None = None
    samples: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    chances: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    trace: Trace = field(default_factory=Trace)
    block_end: np.ndarray = field(default_factory=lambda: np.zeros(2 * HOP_SAMPLES, np.float32))
    memory: activity.DetectorState = field(default_factory=activity.DetectorState)
    overlap: Floats | None = None  # the end of the last piece, if speech ran on from it
    judged: int = 0  # there is no reason to cut before this


class Cut(NamedTuple):
    at: int
    lookahead: int = 0  # how much of the sound after it the earlier piece carries
    overlap: int = 0  # how much of the sound before it the later piece carries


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
        state = replace(state, judged=_horizon(state, activity.voiced(state.chances)))
    if not final:
        return state, pieces
    if len(state.samples) > len(state.chances) * HOP_SAMPLES:
        state = _analyse(state)
    while len(state.samples):
        state = _take(state, _next_cut(state, final=True) or Cut(len(state.chances)), pieces)
    return State(), pieces


def _analyse(state: State) -> State:
    """Adds the next block, filled up with silence at the end of the stream."""
    block = state.samples[len(state.chances) * HOP_SAMPLES :][:BLOCK]
    frames = math.ceil(len(block) / (PATCH_FRAMES * HOP_SAMPLES)) * PATCH_FRAMES
    lead = len(state.block_end)
    samples = np.zeros(lead + BLOCK, np.float32)
    samples[:lead] = state.block_end
    samples[lead : lead + len(block)] = block
    memory, chances = activity.chances(state.memory, samples[lead - activity.CONTEXT :])
    # The last row would reach past the block, so the rows are taken one frame late.
    trace = changes.trace(timbre.mels(features.power(samples)[1 : 1 + frames]))
    return replace(
        state,
        chances=np.concatenate([state.chances, chances[:frames]]),
        trace=state.trace.then(trace),
        block_end=samples[-lead:],
        memory=memory,
    )


def _take(state: State, cut: Cut, pieces: list[Piece]) -> State:
    """Moves the sound before a cut into a new piece."""
    assert state.start is not None
    sound = Audio(state.start, state.samples[: cut.at * HOP_SAMPLES].copy())
    speech = tuple(
        (sound.start + first * FRAME_MS, min(sound.start + last * FRAME_MS, sound.end))
        for first, last in activity.voiced(state.chances)
        if first < cut.at and first * HOP_SAMPLES < len(sound.samples)
    )
    after = state.samples[cut.at * HOP_SAMPLES : min(cut.at + cut.lookahead, len(state.chances)) * HOP_SAMPLES]
    pieces.append(Piece(sound.start, sound.samples, speech, state.overlap, after.copy() if len(after) else None))
    return replace(
        state,
        start=sound.end,
        samples=state.samples[cut.at * HOP_SAMPLES :],
        chances=state.chances[cut.at :],
        trace=state.trace.after(cut.at),
        overlap=sound.samples[-cut.overlap * HOP_SAMPLES :] if cut.overlap else None,
        judged=0,
    )


def _next_cut(state: State, final: bool) -> Cut | None:
    """Where the first piece ends, if that can be told yet."""
    heard, runs = len(state.chances), activity.voiced(state.chances)
    silent = runs[0][0] if runs else heard
    if silent >= LONGEST_REST_FRAMES + REST_FRAMES:
        return Cut(LONGEST_REST_FRAMES)
    if not runs:
        return None
    if silent >= REST_FRAMES:
        return Cut(min(_whole_patches(silent - MARGIN_FRAMES), LONGEST_REST_FRAMES))
    runs, rests = _until_rest(runs, heard)
    if cut := _cut_in_speech(state, runs, ended=rests or final):
        return cut
    return Cut(_whole_patches(runs[-1][1] + MARGIN_FRAMES)) if rests else None


def _whole_patches(frames: int) -> int:
    return frames // PATCH_FRAMES * PATCH_FRAMES


def _until_rest(runs: Runs, heard: int) -> tuple[Runs, bool]:
    """The runs before the first long pause, and whether there is one."""
    for count, ((_, last), (following, _)) in enumerate(pairwise([*runs, (heard, heard)]), 1):
        if following - last >= max(np.interp(last, GROWTH_FRAMES, PAUSE_FRAMES), REST_FRAMES):
            return runs[:count], True
    return runs, False


def _horizon(state: State, runs: Runs) -> int:
    """The last frame that has enough speech after it to be judged."""
    spoken = changes.spoken_frames(runs, len(state.trace.timbres))
    return int(spoken[-FORESIGHT_FRAMES]) if len(spoken) >= FORESIGHT_FRAMES else 0


def _cut_in_speech(state: State, runs: Runs, ended: bool) -> Cut | None:
    """The first change of voice or good pause; failing those, the best place in a piece that has grown too long."""
    heard = len(state.chances)
    places = changes.places(state.trace, runs)
    spoken = changes.spoken_frames(runs, len(state.trace.timbres))
    said = spoken.searchsorted(places.at)  # how much speech lies before each place
    allowed = (said >= SCRAP_FRAMES) & (said <= len(spoken) - SCRAP_FRAMES) & (places.at <= LONGEST_FRAMES)
    due = allowed & (places.at > state.judged) & (places.at <= (heard if ended else _horizon(state, runs)))
    too_long = runs[-1][1] > LONGEST_FRAMES
    good = places.pause >= np.interp(places.at, GROWTH_FRAMES, PAUSE_FRAMES)
    good &= too_long or not ended  # with the end in sight, a cut would only leave a short piece
    odds = _change_odds(state, runs, places, said) if due.any() else np.zeros(len(due))
    for n in np.flatnonzero(due):
        changed = odds[n] > SUSPECT_ODDS and _is_change(state, runs, places, n, odds[n])
        if changed or good[n]:
            return _cut_at(places, n, changed)
    if too_long and (ended or heard >= LONGEST_FRAMES + LOOKAHEAD_FRAMES):
        return _forced_cut(places, allowed & (places.at >= SHORTEST_FRAMES))
    return None


def _forced_cut(places: Places, allowed: np.ndarray) -> Cut:
    """The longest pause or the deepest dip, and of two alike the later."""
    if not allowed.any():
        return Cut(LONGEST_FRAMES, LOOKAHEAD_FRAMES, OVERLAP_FRAMES)
    merits = (places.pause + places.depth) * places.at
    return _cut_at(places, np.where(allowed, merits, -np.inf).argmax(), changed=False)


def _change_odds(state: State, runs: Runs, places: Places, said: np.ndarray) -> np.ndarray:
    """The detector's odds, at one place for each change. It is unsure of that by a word, so a pause is preferred."""
    odds = changes.odds(state.trace, runs, places)
    ranks = odds + PAUSE_ODDS * np.minimum(places.pause / SENTENCE_PAUSE_FRAMES, 1)
    return np.where(changes.peaks(places._replace(at=said), ranks, APART_FRAMES), odds, -np.inf)


def _is_change(state: State, runs: Runs, places: Places, n: np.intp, odds: float) -> bool:
    one_voice = verification.same_voice(state.samples, state.trace, runs, places.at[n])
    return odds - one_voice > (ODDS_IN_PAUSE if places.pause[n] else ODDS_IN_SPEECH)


def _cut_at(places: Places, n: np.intp, changed: bool) -> Cut:
    at, pause = int(places.at[n]), int(places.pause[n])
    overlap = OVERLAP_FRAMES if pause < TIGHT_PAUSE_FRAMES else 0
    if changed or pause >= SENTENCE_PAUSE_FRAMES:
        return Cut(at, overlap, overlap)
    return Cut(at, pause // 2 + LOOKAHEAD_FRAMES, overlap)
