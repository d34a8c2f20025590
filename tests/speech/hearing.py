"""Recognition of test sound, with the real models."""

import jiwer

from appliance.audio import pieces
from appliance.audio.sounds import Sounds
from appliance.pipeline import analysis
from appliance.speech.recognition import Speech, recognise
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import Audio


def cut(samples):
    return pieces.step(pieces.State(), Audio(0, samples[: len(samples) // 16 * 16].astype("f")), final=True)[1]


def hear(samples, *languages, vocabulary=None):
    return hear_pieces(cut(samples), *languages, vocabulary=vocabulary)


def hear_pieces(parts, *languages, vocabulary=None):
    found = recognise([Speech(piece, languages, vocabulary and str(vocabulary)) for piece in parts])
    heard = [analysis.Heard(p.start, p.end, Sounds(()), u) for p, u in zip(parts, found, strict=True)]
    return [piece.utterance for piece in analysis.stitch(analysis.Seam(), heard)[1]]


def text(utterances):
    return " ".join(word.text for utterance in utterances for word in utterance.words)


def errors(said, utterances):
    return jiwer.wer(" ".join(phrase(said)), " ".join(phrase(text(utterances))))
