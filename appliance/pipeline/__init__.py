"""The steps, which `appliance.driver` takes files and channels through:

    sound -> pieces.step -> hear -> follow -> annotate -> index -> stories
    picture, subtitles -> viewer -> read ------^

`hear`, `read` and `index` are heavy and pure, so they can run on any box. The others and `index` remember, in states
that can be stored: any chunking of the input, and any restart, gives the same result.
"""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import diarisation, jingles
from appliance.audio.turns import Spoken
from appliance.audio.voices import Voice
from appliance.job import Job
from appliance.pipeline.analysis import Heard, Request, Seam, hear, stitch
from appliance.pipeline.screen import annotate, read
from appliance.stories import indexing
from appliance.timeline import Shot, Story, Timeline, Turn, join

__all__ = ["Heard", "IndexState", "Request", "State", "annotate", "follow", "hear", "index", "read", "words_alone"]

IndexState = indexing.State


class State(Struct, frozen=True):
    talk: diarisation.State = field(default_factory=diarisation.State)
    sound: jingles.State = field(default_factory=jingles.State)
    heard_until: int = 0
    seam: Seam = field(default_factory=Seam)


def follow(
    state: State, heard: Sequence[Heard], job: Job, shots: Sequence[Shot] = (), final: bool = False
) -> tuple[State, Timeline]:
    """Who speaks, and where the jingles are."""
    seam, heard = stitch(state.seam, heard)
    until = heard[-1].end if heard else state.heard_until
    spoken = [_spoken(h, h.voice) for h in heard if h.voice is not None and h.utterance.words]
    talk, said = diarisation.step(state.talk, spoken, until, job.voices, final, shots)
    prints = [h.prints for h in heard if h.prints is not None]
    segments = [segment for h in heard for segment in h.sounds.segments]
    sound, played = jingles.step(state.sound, prints, segments, job.known_jingles, final)
    return State(talk, sound, until, seam), replace(
        said,
        end=until if final else min(said.end, played.end),
        segments=played.segments,
        speakers=said.speakers if job.gender else tuple(replace(speaker, gender=None) for speaker in said.speakers),
        shots=tuple(shots),
        unheard=tuple(span for h in heard for span in h.utterance.unheard),
    )


def index(state: IndexState, part: Timeline, job: Job, final: bool = False) -> tuple[IndexState, list[Story]]:
    """The stories that this part of the timeline completes or revises, with their topics, names and summaries."""
    return indexing.step(state, part, job.indexer, final)


def words_alone(state: State, heard: Sequence[Heard]) -> tuple[State, Timeline]:
    """In place of `follow` and `index`, for a transcript with no speakers and no stories."""
    seam, heard = stitch(state.seam, heard)
    parts = []
    for piece in heard:
        turns = tuple(
            Turn(words[0].start, words[-1].end, None, language, words, piece.sounds.background)
            for language, words in piece.utterance.passages()
        )
        parts.append(Timeline(piece.end, piece.sounds.segments, turns=turns, unheard=piece.utterance.unheard))
    return replace(state, seam=seam), join(parts)


def _spoken(piece: Heard, voice: Voice) -> Spoken:
    said = piece.utterance
    languages = tuple(said.language_at(word.start) for word in said.words)
    return Spoken(piece.start, piece.end, voice, said.words, said.language, piece.sounds.background, languages)
