"""Conversations of the synthetic voices, and the audio stages as far as speakers."""

import numpy as np

from appliance.audio import diarisation, pieces, voices
from appliance.audio.turns import Spoken
from appliance.timeline import Audio, join
from tests import material
from tests.audio.synthetic import levelled, silence


def said(voice, *numbers):
    """Sentences of a voice, at the usual level."""
    return levelled(np.concatenate([material.sentences(voice)[n].samples for n in numbers]))


def conversation(parts, pause=0.25):
    """The samples, and where each part ends."""
    parts = [np.concatenate([part, silence(pause)]) for part in parts]
    return np.concatenate(parts), np.cumsum([len(part) // 16 for part in parts]) - round(500 * pause)


def cut(samples, start=0):
    return pieces.step(pieces.State(), Audio(start, samples), final=True)[1]


def follow(samples, known=()):
    spoken = [Spoken(p.start, p.end, voices.measure(p), (), "en") for p in cut(samples) if p.speech]
    return join([diarisation.step(diarisation.State(), spoken, len(samples) // 16, known, final=True)[1]])


def speakers_of(timeline, ends):
    """Who speaks in the middle of each part."""
    middles, people = (np.r_[0, ends[:-1]] + ends) // 2, {speaker.id: speaker for speaker in timeline.speakers}
    return [next(people[turn.speaker] for turn in timeline.turns if turn.end > middle) for middle in middles]


def pattern(labels):
    """Labels as letters, in order of appearance."""
    order = list(dict.fromkeys(labels))
    return "".join(chr(ord("A") + order.index(label)) for label in labels)
