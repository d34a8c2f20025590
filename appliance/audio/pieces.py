"""Cuts a stream of sound into pieces at pauses and voice changes.

Sound is analysed in blocks counted from the start of the stream, and cuts are decided after each
block, so the pieces do not depend on how the sound arrives. Positions here count 10 ms frames.
"""

from itertools import pairwise

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from appliance.audio import activity, changes, features
from appliance.audio.activity import BLOCK
from appliance.audio.features import FRAME_MS, HOP
from appliance.timeline import Audio, Floats, Piece

MARGIN = 15  # kept around speech
BREAK = 100  # a pause this long becomes a piece of its own
SCRAP = 100  # less speech than this waits twice as long for more
SHORTEST, USUAL, LONGEST = 400, 1200, 1500  # for a piece of one voice that goes on speaking
GOOD_PAUSE = 45  # long enough to end a sentence
LONGEST_REST = 1000  # a piece with no speech
FORESIGHT = 220  # heard past a cut before it is made

Runs = list[tuple[int, int]]


class State(Struct, frozen=True):
    """The sound since the last cut, and a row of analysis for each frame of its whole blocks."""

    start: int | None = None
    samples: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    chances: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    cepstra: np.ndarray = field(default_factory=lambda: np.zeros((0, changes.CEPSTRA), np.float32))
    before: np.ndarray = field(default_factory=lambda: np.zeros(2 * HOP, np.float32))  # the end of the last block
    memory: activity.Memory = field(default_factory=activity.Memory)


def step(state: State, audio: Audio | None, final: bool = False) -> tuple[State, list[Piece]]:
    """The pieces that more sound completes. Sound that does not follow on from the last starts afresh."""
    pieces: list[Piece] = []
    if audio is not None and len(audio.samples):
        if state.start is not None and Audio(state.start, state.samples).end != audio.start:
            state, pieces = step(state, None, final=True)
        start = audio.start if state.start is None else state.start
        samples = np.concatenate([state.samples, np.nan_to_num(audio.samples, posinf=0, neginf=0)], dtype=np.float32)
        state = replace(state, start=start, samples=samples)
    while len(state.samples) - len(state.chances) * HOP >= BLOCK:
        state = _analyse(state)
        while cut := _next_cut(state, final=False):
            state = _take(state, cut, pieces)
    if not final:
        return state, pieces
    state = _analyse(state)
    while len(state.samples):
        state = _take(state, _next_cut(state, final=True), pieces)
    return State(), pieces


def _analyse(state: State) -> State:
    """Adds the next block, filled up with silence at the end of the stream."""
    block = state.samples[len(state.chances) * HOP :][:BLOCK]
    frames, lead = -(-len(block) // HOP), len(state.before)
    samples = np.zeros(lead + BLOCK, np.float32)
    samples[:lead], samples[lead : lead + len(block)] = state.before, block
    memory, chances = activity.chances(state.memory, samples[lead - activity.CONTEXT :])
    # The last row would reach past the block, so the rows are taken one frame late.
    cepstra = features.mfcc(features.log_mel(features.power(samples)[1:-1]), changes.CEPSTRA)
    return replace(
        state,
        chances=np.concatenate([state.chances, chances[:frames]]),
        cepstra=np.concatenate([state.cepstra, cepstra[:frames]]),
        before=samples[-lead:],
        memory=memory,
    )


def _take(state: State, cut: int, pieces: list[Piece]) -> State:
    """Moves the sound before a cut into a new piece."""
    assert state.start is not None
    sound = Audio(state.start, state.samples[: cut * HOP].copy())
    speech = tuple(
        (sound.start + first * FRAME_MS, min(sound.start + last * FRAME_MS, sound.end))
        for first, last in activity.voiced(state.chances)
        if first < cut
    )
    pieces.append(Piece(sound.start, sound.samples, speech))
    return replace(
        state,
        start=sound.end,
        samples=state.samples[cut * HOP :],
        chances=state.chances[cut:],
        cepstra=state.cepstra[cut:],
    )


def _next_cut(state: State, final: bool) -> int:
    """Where the first piece ends, or 0 if that cannot be told yet."""
    heard, runs = len(state.chances), activity.voiced(state.chances)
    if not runs:
        return min(heard, LONGEST_REST) if final or heard >= LONGEST_REST + BREAK else 0
    if runs[0][0] >= BREAK - MARGIN:
        return min(runs[0][0] - MARGIN, LONGEST_REST)
    runs, ended = _until_break(runs, heard)
    if not (ended or final):
        return _cut_in_speech(state, runs, heard - FORESIGHT)
    return _cut_in_speech(state, runs, heard) or (runs[-1][1] + MARGIN if ended else heard)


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
    if horizon < changes.LEAST:
        return 0
    speech = np.zeros(len(state.chances), bool)
    for first, last in runs:
        speech[first:last] = True
    places, pauses, depths = _places(state.cepstra[:, 0], speech, runs)
    scores = changes.scores(state.cepstra, speech, places, pauses)
    rivals = np.where(np.abs(places[:, None] - places) < SCRAP, scores, -np.inf).max(axis=1, initial=-np.inf)
    changed = (scores > 0) & (scores == rivals)
    end = runs[-1][1]
    roomy = (places >= SHORTEST) & (places <= end - SCRAP)
    allowed = places <= min(horizon, LONGEST)
    if (due := allowed & (changed | roomy & (pauses >= GOOD_PAUSE))).any():
        return int(places[due][0])
    reach = min(horizon, end + MARGIN)
    usable = allowed & roomy & ((pauses > 0) | (reach > LONGEST))
    if reach > USUAL and usable.any() and (reach > LONGEST or horizon < len(speech)):
        return int(places[usable][np.argmax((10 * pauses + depths)[usable])])
    return LONGEST if reach > LONGEST else 0


def _places(levels: Floats, speech: np.ndarray, runs: Runs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where a cut would split no word: each pause and each dip in level, with the pause's length and the dip's depth."""
    smooth = np.convolve(np.pad(levels, 12, "edge"), np.ones(7) / 7, "valid")
    around = sliding_window_view(smooth, 19)
    level = around[:, 9]
    pauses = np.where(speech & (around.argmin(axis=1) == 9), 0, -1)
    for first, last in runs:
        pauses[first : first + MARGIN] = pauses[max(last - MARGIN, first) : last] = -1
    for (_, last), (first, _) in pairwise(runs):
        # The detector is late at both ends of a pause, so its quietest moment may lie just before.
        low, high = max(last - 5, first - BREAK // 2, 0), max(first - MARGIN, last) + 1
        pauses[low + level[low:high].argmin() if first - last < 2 * MARGIN else max((last + first) // 2, low)] = (
            first - last
        )
    places = np.flatnonzero(pauses >= 0)
    return places, pauses[places], around[places].max(axis=1) - level[places]
