"""The one interface to recognition: Parakeet wherever it has the language, and Whisper for the rest."""

import logging
import os
import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from appliance import hub, intervals, processor
from appliance.errors import NewswatchError
from appliance.languages import refusal
from appliance.speech import excerpts, figures, holes, inventions, languages, seams, spelling
from appliance.speech.excerpts import Excerpt
from appliance.speech.parakeet.recogniser import LANGUAGES, parakeet
from appliance.speech.utterance import Utterance
from appliance.speech.vocabulary import biasing
from appliance.speech.whisper import model as whisper_model
from appliance.speech.whisper import recogniser as whisper
from appliance.timeline import Piece, Word

WHISPER = os.environ.get("NEWSWATCH_WHISPER", "whisper-small")
ARBITER = "whisper-base"  # for pieces in a doubtful language: it tells languages well enough, and is quick
RETRY_SECONDS = 900  # after it could not be downloaded
_arbiter_failed = -float("inf")

log = logging.getLogger(__name__)

Found = tuple[list[Word], str]


class Speech(Struct, frozen=True):
    """A piece to recognise, with its channel's languages and the path of its vocabulary."""

    piece: Piece
    languages: tuple[str, ...]
    vocabulary: str | None = None


def check(listed: Sequence[str]) -> None:
    if why := refusal(listed):
        raise NewswatchError(why)


def prepare(listed: Sequence[str], vocabulary: str | None) -> None:
    """Load what these checked settings need, so that a fault in them shows before any work is done."""
    processor.keep_freed_memory()
    expected = _expected(listed)
    if vocabulary:
        biasing.load(vocabulary, listed)
    if _needs_whisper(expected):
        if WHISPER not in hub.manifest() or not WHISPER.startswith("whisper"):
            raise NewswatchError(f"NEWSWATCH_WHISPER is {WHISPER}: `newswatch models` lists the Whisper models")
        whisper_model.load(WHISPER)
    if not expected or LANGUAGES.intersection(expected):
        parakeet()
        languages.identifier()


def recognise(batch: Sequence[Speech]) -> list[Utterance]:
    """A piece's words never depend on its neighbours in the batch."""
    expected = [_expected(speech.languages) for speech in batch]
    found: list[Found] = [([], (codes or languages.FIRST)[0]) for codes in expected]
    spoken = [n for n, speech in enumerate(batch) if speech.piece.speech]

    sorted_by_whisper = [n for n in spoken if _needs_whisper(expected[n])]
    encoded = whisper.encode(WHISPER, [_whole(batch[n].piece) for n in sorted_by_whisper])
    for n, own in zip(sorted_by_whisper, encoded, strict=True):
        expected[n] = [languages.spoken(own.languages, expected[n])]
    kept = {n: own for n, own in zip(sorted_by_whisper, encoded, strict=True) if _needs_whisper(expected[n])}
    decoded = _whisper(WHISPER, [(batch[n], own, expected[n][0]) for n, own in kept.items()])
    for n, words in zip(kept, decoded, strict=True):
        found[n] = words, expected[n][0]

    rest = [n for n in spoken if n not in kept]
    decoded = _parakeet([batch[n] for n in rest], [_whole(batch[n].piece) for n in rest])
    for n, words in zip(rest, decoded, strict=True):
        found[n] = _checked(batch[n], words, expected[n])
    return [_utterance(speech, *own) for speech, own in zip(batch, found, strict=True)]


def _expected(listed: Sequence[str]) -> list[str]:
    return [] if "auto" in listed else list(dict.fromkeys(map(languages.base, listed)))


def _needs_whisper(expected: Sequence[str]) -> bool:
    return not expected or not LANGUAGES.issuperset(expected)


def _vocabulary(speech: Speech) -> biasing.Vocabulary | None:
    return biasing.load(speech.vocabulary, speech.languages) if speech.vocabulary else None


def _whole(piece: Piece) -> Excerpt:
    widened = seams.with_context(piece)
    return excerpts.cut(widened, widened.speech)


def _parakeet(batch: Sequence[Speech], first: Sequence[Excerpt]) -> list[list[Word]]:
    """The words of each piece's first excerpt, and of the holes that it leaves."""
    if not batch:
        return []
    vocabularies = [_vocabulary(speech) for speech in batch]
    spoken = [seams.with_context(speech.piece).speech for speech in batch]

    def decode(cuts: Sequence[Excerpt], owners: Sequence[int]) -> list[list[Word]]:
        found = parakeet().decode(cuts, [vocabularies[n] for n in owners])
        return [inventions.removed(words, spoken[n]) for n, words in zip(owners, found, strict=True)]

    return holes.filled([speech.piece for speech in batch], decode(first, range(len(batch))), decode)


def _checked(speech: Speech, words: list[Word], expected: Sequence[str]) -> Found:
    """Text in an unexpected language is either a real quote or drift. Only the sound can tell."""
    words = [word for sentence in spelling.sentences(words) for word in _second_opinion(speech, sentence, expected)]
    language = languages.written(words, expected)
    if language in expected and not languages.is_close(words, expected):
        return words, language
    encoded = _arbiter(speech.piece)
    if encoded is None:
        return words, language
    usual = languages.spoken(encoded.languages, expected)
    if language in expected:
        return words, usual
    if encoded.languages[language] > encoded.languages[usual]:
        return words, language
    return _whisper(ARBITER, [(speech, encoded, usual)])[0], usual


def _second_opinion(speech: Speech, sentence: Sequence[Word], expected: Sequence[str]) -> Sequence[Word]:
    """Drift often ends when its sentence is decoded alone, and that costs far less than Whisper does."""
    if languages.written(sentence, expected) in expected:
        return sentence
    spans = intervals.within(speech.piece.speech, sentence[0].start, sentence[-1].end)
    if not spans:
        return sentence
    alone = Piece(speech.piece.start, speech.piece.samples, tuple(spans))
    (again,) = _parakeet([replace(speech, piece=alone)], [excerpts.tight(alone, spans)])
    return again if 2 * len(again) > len(sentence) and languages.written(again, expected) in expected else sentence


def _arbiter(piece: Piece) -> whisper.Encoded | None:
    """Without this model the words stay as Parakeet wrote them, which is far better than none."""
    global _arbiter_failed
    if time.monotonic() < _arbiter_failed + RETRY_SECONDS:
        return None
    try:
        return whisper.encode(ARBITER, [_whole(piece)])[0]
    except NewswatchError as error:
        _arbiter_failed = time.monotonic()
        log.warning("A doubtful language is left unchecked: %s", error)
        return None


def _whisper(model: str, batch: Sequence[tuple[Speech, whisper.Encoded, str]]) -> list[list[Word]]:
    """The words of each encoded piece, in the language given."""
    vocabularies = [_vocabulary(speech) for speech, _, _ in batch]
    wanted = [
        whisper.Wanted(encoded, language, vocabulary.compiled.prompt if vocabulary else ())
        for (_, encoded, language), vocabulary in zip(batch, vocabularies, strict=True)
    ]
    decoded = zip(whisper.decode(model, wanted), vocabularies, strict=True)
    return [vocabulary.respell(words) if vocabulary else words for words, vocabulary in decoded]


def _utterance(speech: Speech, words: list[Word], language: str) -> Utterance:
    expected = _expected(speech.languages)
    switches = () if _needs_whisper(expected) else languages.switches(words, language, expected)
    unheard = tuple((hole[0][0], hole[-1][1]) for hole in holes.find(speech.piece.speech, words))
    heard = Utterance(tuple(words), language, unheard, switches=switches)
    varieties = {languages.base(variety): variety for variety in reversed(speech.languages)}
    listed = vocabulary.listed_words if (vocabulary := _vocabulary(speech)) else frozenset()
    written: list[Word] = []
    for code, passage in heard.passages():  # with the context still on, so that a number on a cut is whole
        variety = varieties.get(code, code)
        written += figures.write(spelling.follow(passage, variety, listed), variety)
    own, lookahead = seams.divide(speech.piece, written)
    return replace(heard, words=tuple(own), lookahead=tuple(lookahead))
