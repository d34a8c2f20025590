"""Cutting a programme into stories, fillers and adverts while it is on air.

As each sentence arrives, `features` measures it, `scores` weighs the measurements, and `decoder` cuts within seconds.
`hindsight` then revises those cuts, by weights that `calibration` fits to real programmes.
"""

from itertools import takewhile

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.stories import sentences, styles
from appliance.stories.boundaries import features, hindsight, scores
from appliance.stories.boundaries.context import Context
from appliance.stories.boundaries.decoder import SILENCE_MS, Decoder, Draft, Line
from appliance.stories.boundaries.features import SLACK_MS
from appliance.stories.boundaries.hindsight import Passage, Weights
from appliance.stories.boundaries.scores import LAYOUTS
from appliance.stories.headlines import SAME_STORY_MS
from appliance.stories.sentences import Sentence
from appliance.timeline import Timeline, latest

__all__ = ["Passage", "State", "drafts", "step"]

MOST_STRAPS = 200


class State(Struct, frozen=True):
    splitting: sentences.State = sentences.State()
    waiting: tuple[Sentence, ...] = ()  # whole, but ending after the last part did
    around: Timeline = Timeline()  # segments, shots and repeats that no sentence has passed yet, and recent straps
    memory: Context = Context()
    passage: tuple[Line, ...] = ()  # known to belong together
    layouts: tuple[float, ...] = (1.0,) * len(LAYOUTS)  # the belief in each, for that passage or else the one before
    pending: tuple[Line, ...] = ()  # each may yet open a passage
    review: hindsight.State = field(default_factory=hindsight.State)


def step(
    state: State, part: Timeline, final: bool = False, weights: Weights | None = None
) -> tuple[State, list[Passage]]:
    """The passages that end with this part of the timeline, or change. Each replaces those that it overlaps."""
    state, ended = drafts(state, part, final)
    review, passages, _ = hindsight.revise(state.review, ended, weights or hindsight.shipped())
    return replace(state, review=review), passages


def drafts(state: State, part: Timeline, final: bool = False) -> tuple[State, list[Draft]]:
    """The first half of `step`: what the decoder cuts off."""
    splitting, whole = sentences.step(state.splitting, part.turns, part.end, final)
    queued = [*state.waiting, *whole]
    ready = list(takewhile(lambda sentence: final or sentence.end <= part.end, queued))
    waiting = queued[len(ready) :]

    decoder = Decoder(state.passage, state.layouts, state.pending)
    context = state.memory
    around = _extended(state.around, part)
    for sentence, vector in zip(ready, sentences.embed(ready), strict=True):
        decoder.wait(sentence.start, sentence.end, around)
        context, found = features.extract(context, sentence, vector, around, styles.shipped())
        stung = found.opening["jingle.between"] > 0
        decoder.add(Line(sentence, vector, scores.odds(found), stung, hindsight.marks(found)))
        around = _after(around, sentence.end - SLACK_MS)

    unread = [*waiting, splitting.unfinished] if splitting.unfinished else waiting
    now = min([part.end, *(sentence.start for sentence in unread)])
    decoder.wait(now, unread[0].end if unread else now, around)
    if final:
        decoder.close()
    if not (decoder.passage or decoder.pending):
        around = _after(around, now - SILENCE_MS)  # hours of music must not pile up
    state = State(
        splitting, tuple(waiting), around, context,
        tuple(decoder.passage), tuple(decoder.layouts.tolist()), tuple(decoder.pending), state.review,
    )  # fmt: skip
    return state, decoder.done


def _extended(around: Timeline, part: Timeline) -> Timeline:
    return Timeline(
        segments=around.segments + tuple(s for s in part.segments if s.kind in ("jingle", "music", "noise")),
        shots=around.shots + part.shots,
        repeats=around.repeats + part.repeats,
        screen=latest(text for text in around.screen + part.screen if text.kind != "ticker"),
    )


def _after(around: Timeline, time: int) -> Timeline:
    latest = next((shot for shot in reversed(around.shots) if shot.start < time), None)  # shows that there is a picture
    return Timeline(
        segments=tuple(segment for segment in around.segments if segment.end > time),
        shots=tuple(shot for shot in around.shots if shot.start >= time or shot is latest),
        repeats=tuple(repeat for repeat in around.repeats if repeat.end > time),
        screen=tuple(text for text in around.screen if text.end > time - SAME_STORY_MS)[-MOST_STRAPS:],
    )
