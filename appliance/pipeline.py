"""The stages in order. Files and live channels both go through them:

    sound -> pieces.step -> hear -> follow -> index -> stories

`hear` and `index` are heavy and pure, so they can run on any box. `follow` and `index` remember, in states that can
be stored: any chunking of the input, and any restart, gives the same result.
"""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import fingerprints, jingles, sounds, speakers, voices
from appliance.job import Job
from appliance.speech.recognition import Speech, recognise
from appliance.speech.utterance import Utterance
from appliance.stories import indexing
from appliance.timeline import Shot, Story, Timeline, Turn

IndexState = indexing.State


class Request(Speech, frozen=True):
    words_only: bool = False


class Heard(Struct, frozen=True):
    start: int
    end: int
    sounds: sounds.Sounds
    utterance: Utterance
    voice: voices.Voice | None = None
    prints: fingerprints.Prints | None = None


class State(Struct, frozen=True):
    talk: speakers.State = field(default_factory=speakers.State)
    sound: jingles.State = field(default_factory=jingles.State)
    heard_until: int = 0


def hear(requests: Sequence[Request]) -> list[Heard]:
    """Everything that a piece tells on its own. Music and noise never reach the recogniser."""
    classes = [sounds.classify(request.piece) for request in requests]
    spoken = [replace(r, piece=replace(r.piece, speech=c.speech)) for r, c in zip(requests, classes, strict=True)]
    heard = []
    for request, sound, utterance in zip(spoken, classes, recognise(spoken), strict=True):
        piece, whole = request.piece, not request.words_only
        voice = voices.measure(piece) if whole and piece.speech else None
        heard.append(
            Heard(piece.start, piece.end, sound, utterance, voice, fingerprints.take(piece) if whole else None)
        )
    return heard


def follow(
    state: State, heard: Sequence[Heard], job: Job, shots: Sequence[Shot] = (), final: bool = False
) -> tuple[State, Timeline]:
    """Who speaks, and where the jingles are."""
    until = heard[-1].end if heard else state.heard_until
    spoken = [
        speakers.Spoken(h.start, h.end, h.voice, h.utterance.words, h.utterance.language, h.sounds.background)
        for h in heard
        if h.voice is not None and h.utterance.words  # a voice with no words is a noise that passed for one
    ]
    talk, said = speakers.step(state.talk, spoken, until, job.voices, final)
    prints = [h.prints for h in heard if h.prints is not None]
    segments = [segment for h in heard for segment in h.sounds.segments]
    sound, played = jingles.step(state.sound, prints, segments, job.known_jingles, final)
    return State(talk, sound, until), replace(
        said,
        end=until if final else min(said.end, played.end),
        segments=played.segments,
        speakers=said.speakers if job.gender else tuple(replace(speaker, gender=None) for speaker in said.speakers),
        shots=tuple(shots),
        unheard=tuple(span for h in heard for span in h.utterance.unheard),
    )


def index(state: IndexState, part: Timeline, job: Job, final: bool = False) -> tuple[IndexState, list[Story]]:
    """The stories that this part of the timeline completes, with their topics, names and summaries."""
    return indexing.step(state, part, job.indexer, final)


def words_alone(heard: Heard) -> Timeline:
    """In place of `follow` and `index`, for a transcript with no speakers and no stories."""
    words, language = heard.utterance.words, heard.utterance.language
    turns = (Turn(words[0].start, words[-1].end, None, language, words, heard.sounds.background),) if words else ()
    return Timeline(heard.end, heard.sounds.segments, turns=turns, unheard=heard.utterance.unheard)
