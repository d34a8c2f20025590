"""Recognition of test sound, with the real models."""

import jiwer

from appliance.audio import pieces
from appliance.speech.recognition import Speech, recognise
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import Audio


def cut(samples):
    return pieces.step(pieces.State(), Audio(0, samples[: len(samples) // 16 * 16].astype("f")), final=True)[1]


def hear(samples, *languages, vocabulary=None):
    return recognise([Speech(piece, languages, vocabulary and str(vocabulary)) for piece in cut(samples)])


def text(utterances):
    return " ".join(word.text for utterance in utterances for word in utterance.words)


def errors(said, utterances):
    return jiwer.wer(" ".join(phrase(said)), " ".join(phrase(text(utterances))))
