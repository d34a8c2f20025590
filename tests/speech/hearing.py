"""Recognition of test sound, with the real models."""

from itertools import pairwise

import jiwer

from appliance.audio import pieces
from appliance.speech import seams
from appliance.speech.recognition import Speech, recognise
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import Audio


def cut(samples):
    return pieces.step(pieces.State(), Audio(0, samples[: len(samples) // 16 * 16].astype("f")), final=True)[1]


def hear(samples, *languages, vocabulary=None):
    found = recognise([Speech(piece, languages, vocabulary and str(vocabulary)) for piece in cut(samples)])
    return found[:1] + [seams.stitched(before.words, utterance) for before, utterance in pairwise(found)]


def text(utterances):
    return " ".join(word.text for utterance in utterances for word in utterance.words)


def errors(said, utterances):
    return jiwer.wer(" ".join(phrase(said)), " ".join(phrase(text(utterances))))
