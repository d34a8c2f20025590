"""The heavy step for sound: what a piece tells on its own, and how the words of neighbours join up."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from appliance.audio import fingerprints, sounds, voices
from appliance.speech import seams
from appliance.speech.recognition import Speech, recognise
from appliance.speech.utterance import Utterance
from appliance.timeline import Piece, Segment, Word


class Request(Speech, frozen=True):
    words_only: bool = False


class Heard(Struct, frozen=True):
    start: int
    end: int
    sounds: sounds.Sounds
    utterance: Utterance
    voice: voices.Voice | None = None
    prints: fingerprints.Fingerprints | None = None


class Seam(Struct, frozen=True):
    """What `stitch` remembers of the piece before."""

    end: int = 0
    words: tuple[Word, ...] = ()
    lookahead: tuple[Word, ...] = ()


def hear(requests: Sequence[Request]) -> list[Heard]:
    """Everything that a piece tells on its own. Music and noise never reach the recogniser."""
    classes = [sounds.classify(request.piece) for request in requests]
    spoken = [
        replace(r, piece=replace(r.piece, speech=(c.if_spoken or c).speech))
        for r, c in zip(requests, classes, strict=True)
    ]
    heard = []
    for request, sound, utterance in zip(spoken, classes, recognise(spoken), strict=True):
        piece, whole = request.piece, not request.words_only
        # Even with no words of its own: it may get some that the piece before heard running into it.
        voice = voices.measure(piece) if whole and piece.speech else None
        heard.append(
            Heard(piece.start, piece.end, sound, utterance, voice, fingerprints.take(piece) if whole else None)
        )
    return heard


def unheard(piece: Piece, language: str) -> Heard:
    """In place of a piece that could not be heard: speech with no words."""
    segment = Segment(piece.start, piece.end, "speech" if piece.speech else "noise")
    return Heard(piece.start, piece.end, sounds.Sounds((segment,), (), "clean"), Utterance((), language, piece.speech))


def stitch(seam: Seam, heard: Sequence[Heard]) -> tuple[Seam, list[Heard]]:
    """The pieces, with songs left out, each word on a cut given to one of them, and every word inside its piece."""
    whole = []
    for piece in heard:
        before = seam if seam.end == piece.start else Seam()
        sound = piece.sounds.judged(piece.utterance.words, after_speech=bool(before.words))
        if piece.sounds.if_spoken and not sound.speech:
            whole.append(replace(piece, sounds=sound, utterance=Utterance((), piece.utterance.language), voice=None))
            seam = Seam()
            continue
        utterance = piece.utterance
        spliced = seams.splice(before.words, before.lookahead, utterance.words)
        words = tuple(seams.fitted(spliced, piece.start, piece.end))
        whole.append(replace(piece, sounds=sound, utterance=replace(utterance, words=words, lookahead=())))
        seam = Seam(piece.end, tuple(spliced), utterance.lookahead)
    return seam, whole
