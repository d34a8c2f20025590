"""From what someone typed to the query for every form that counts as the same: inflected, respelt, misheard."""

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from appliance import dictionary, numerals, phonetics
from appliance.service.search import analyser, inflections, orthography
from appliance.service.search.analyser import Token
from appliance.service.search.indexer import (
    LONGEST_ACRONYM_LETTERS,
    LONGEST_NAME_TOKENS,
    PLURAL_ACRONYM,
    SHORT_KATAKANA,
)
from appliance.service.search.query import NOTHING, Mark, Phrase, Query, Slot, Sound, any_of, facet, sound_key

HALF_LETTERS = 3  # the fewest in each half of a word that is also written as two
_MONTHS = re.compile("january|february|march|april|may|june|july|august|september|october|november|december")

# These are written with a hyphen, a space or neither. Since 1990, Portuguese doubles an r or s that is joined to one.
_PREFIX = "agro|anti|auto|bio|c[iy]ber|co|contra|corona|eco|euro|extra|infra|micro|mini|neo|non|semi|super|tele|ultra"
_PREFIXED = re.compile(rf"({_PREFIX}|e(?=mail))(?:r(?=r)|s(?=s))?(\w{{4,}})")
_ALIKE = [
    set(words.split())
    for words in ("st saint", "mt mount", "dr doctor doutor", "sr senhor senor", "mr mister", "jr junior", "sta santa")
]

Slots = tuple[Slot, ...]


def plain(text: str) -> Query:
    """Words in a row, each in any of its inflections."""
    singular = text[:-1] if PLURAL_ACRONYM.fullmatch(text) else text
    plural = facet("plural", singular) if PLURAL_ACRONYM.fullmatch(f"{singular}s") else NOTHING
    return any_of([_written(text, inflected=True), _written(singular, inflected=True), plural, _whole(text)])


def exact(text: str) -> Query:
    return any_of([_written(text, inflected=False), _whole(text)])


def name(text: str) -> Query:
    """Someone or something named. One word must have been taken for a name: "Pena", but not "vale a pena"."""
    return any_of([facet("name", analyser.spelling(text)), _written(text, False, is_name=True), _whole(text, True)])


def place(text: str) -> Query:
    """By its name alone. A recogniser may write Porto as "porto", which is a possible mention after "no"."""
    return any_of([name(text), facet("where", analyser.spelling(text), is_guess=True)])


def misheard(text: str) -> Query:
    """A name's spoken form, which is a possible mention of it."""
    tokens = analyser.analyse(text.split())
    slots = tuple(Slot((token.text,)) for token in tokens)
    return any_of([Phrase(slots, is_guess=True), _sound(tokens)]) if tokens else NOTHING


def run_together(text: str) -> Query:
    """Words that need not be in a row may still be one name, which was written as one word or misheard.

    And only in a row is a small number told from an article: `1 de maio`.
    """
    tokens = analyser.analyse(text.split())
    in_a_row = _written(text, inflected=True) if any(token.text.isdecimal() for token in tokens) else NOTHING
    return any_of([*(Phrase(slots) for slots in _joined(tokens)), in_a_row, _whole(text)])


@functools.lru_cache(maxsize=1 << 12)
def _written(text: str, inflected: bool, is_name: bool = False) -> Query:
    """A reading that holds in one language alone finds only stories in it: "once" is 11 in Spanish."""
    is_prefix = text.endswith("*")
    phrases: list[Phrase] = []
    for wording, language in product(_wordings(text.rstrip("*")), ("", *dictionary.LANGUAGES)):
        tokens = analyser.analyse(wording.split(), language)
        if not tokens:
            return NOTHING
        slots = [_slot(tokens, at, language, inflected, is_name) for at in range(len(tokens))]
        if is_prefix:
            slots[-1] = Slot(tuple(sorted({tokens[-1].text, dictionary.fold(tokens[-1].written)})), is_prefix=True)
        others = () if is_prefix else _respaced(tokens, tuple(slots), language, inflected)
        for reading in (*_accented(tokens, tuple(slots)), *others):
            if Phrase(reading) not in phrases:
                phrases.append(Phrase(reading, language))
    return any_of(phrases)


def _wordings(text: str) -> list[str]:
    """An & is no token, and is said as a word. Spanish doubles the initials of a plural: EEUU, EE. UU."""
    others = [re.sub(r"(?<=\w) ?& ?(?=\w)", word, text) for word in (" and ", " e ", " y ")]
    others.append(re.sub(r"(?<=\w) and (?=[A-Z])", " & ", text))
    others.append(re.sub(r"^(([A-Z])\2)(([A-Z])\4)$", r"\1.\3.", text))
    return list(dict.fromkeys([text, *others]))


def _slot(tokens: Sequence[Token], at: int, language: str, inflected: bool, is_name: bool) -> Slot:
    token = tokens[at]
    if _is_acronym(tokens, at):
        return Slot((token.text,), Mark.ACRONYM.value)
    if at in (0, len(tokens) - 1) and SHORT_KATAKANA.fullmatch("".join(one.text for one in tokens)):
        return Slot((token.text,), (Mark.LAST if at else Mark.FIRST).value)
    forms = {token.text}
    if inflected and token.written.isalpha() and token.text.isalpha():
        respelt = token.text != dictionary.fold(token.written)
        for word in (token.written, token.text) if respelt else (token.written,):
            forms.update(_forms(word, language, inflected))
    if token.written.istitle():
        forms.update(*(words for words in _ALIKE if token.text in words))
    if any(analyser.CHARACTER.match(other.text) for other in tokens[at + 1 : at + 2]):  # a counter: 3人, 三人
        forms.update(*(pair for pair in zip("123456789", analyser.KANJI_DIGITS, strict=True) if token.text in pair))
    if token.value and len(tokens) > 1:
        forms.add(str(token.value))
    elif token.text.isdecimal() and (len(tokens) > 1 or token.is_ordinal):
        is_date = any(_MONTHS.fullmatch(other.text) or other.text == "de" for other in tokens)
        forms.update(_small_numbers(language).get((token.text, token.is_ordinal), ()))
        forms.update(_small_numbers(language).get((token.text, not token.is_ordinal), ()) if is_date else ())
    is_lone_name = is_name and len(tokens) == 1 and token.text.isalpha() and not analyser.CHARACTER.match(token.text)
    return Slot(tuple(sorted(forms)), Mark.NAME.value if is_lone_name else 0)


def _accented(tokens: Sequence[Token], slots: Slots) -> list[Slots]:
    """Accents that were typed count for a word on its own which would be another without them: Pará, para."""
    token, slot = tokens[0], slots[0]
    has_accents = dictionary.fold(token.written) != token.written.lower()
    if len(slots) > 1 or slot.mark or slot.is_prefix or not has_accents:
        return [slots]
    if not inflections.is_word_without_accents(token.text):
        return [slots]
    rest = tuple(form for form in slot.forms if form != token.text)
    return [(Slot((token.text,), Mark.ACCENTED.value),), *([(Slot(rest),)] if rest else [])]


def _forms(word: str, language: str, inflected: bool) -> tuple[str, ...]:
    forms = inflections.of(word, language) if inflected else [word]
    return tuple(sorted({orthography.standard(form, language) for form in forms}))


def _is_acronym(tokens: Sequence[Token], at: int) -> bool:
    """A few capitals, unless all of a phrase is shouted; or the letter of a code such as A2."""
    token = tokens[at]
    if not (token.text.isalpha() and token.written.isupper()):
        return False
    if len(token.text) == 1:
        return any(other.first == token.first and other.text[0].isdigit() for other in tokens)
    words = [other for other in tokens if other.text.isalpha()]
    is_shouted = all(word.written.isupper() for word in words) and any(
        len(word.text) > LONGEST_ACRONYM_LETTERS for word in words
    )
    return len(token.text) <= LONGEST_ACRONYM_LETTERS and not is_shouted


@functools.cache
def _small_numbers(language: str) -> dict[tuple[str, bool], list[str]]:
    """The words that the analyser leaves as words, by their digits and by whether they are ordinals."""
    found: dict[tuple[str, bool], list[str]] = {}
    lexicon = numerals.LEXICONS.get(language)
    for word in (*lexicon.cardinals, *lexicon.ordinals) if lexicon else ():
        for token in analyser.analyse([word], language):
            if token.value:
                found.setdefault((str(token.value), token.is_ordinal), []).append(token.text)
    return found


def _respaced(tokens: Sequence[Token], slots: Slots, language: str, inflected: bool) -> Iterator[Slots]:
    """The same thing in more tokens or fewer, or for an English date, in the other order."""
    if language:
        yield from _compounds(tokens, slots, language, inflected)
    if not language:
        yield from _joined(tokens)
        for at, token in enumerate(tokens):
            for parts in _dictated(token, in_a_code=len(tokens) > 1):
                yield (*slots[:at], *(Slot((part,)) for part in parts), *slots[at + 1 :])
    elif language == "en":
        if len(tokens) == 1 and not slots[0].mark:
            yield from _halves(tokens[0].text, language, HALF_LETTERS + 1)
        words = [at for at, token in enumerate(tokens) if token.text not in ("of", "the")]
        months = [at for at in words[:2] if _MONTHS.fullmatch(tokens[at].text)]
        days = [at for at in words[:2] if tokens[at].value or re.fullmatch(r"\d\d?", tokens[at].text)]
        if months and days:
            month, day, rest = slots[months[0]], slots[days[0]], slots[words[1] + 1 :]
            for date in ((month, day), (day, month), (day, Slot(("of",)), month), (month, Slot(("the",)), day)):
                yield (*date, *rest)


def _compounds(tokens: Sequence[Token], slots: Slots, language: str, inflected: bool) -> Iterator[Slots]:
    """A prefix parted from its word, and a word joined to its prefix or across its hyphen."""
    for at, token in enumerate(tokens):
        parted = _PREFIXED.fullmatch(token.text)
        if parted and not slots[at].mark and dictionary.is_ordinary(parted[2], language):
            yield (*slots[:at], Slot((parted[1],)), Slot(_forms(parted[2], language, inflected)), *slots[at + 1 :])
    for at, (one, other) in enumerate(pairwise(tokens)):
        is_prefix = re.fullmatch(_PREFIX, one.text)
        if (is_prefix or one.first == other.first) and re.fullmatch("[a-z]+", one.text + other.text):
            doubled = (
                other.text[0]
                if is_prefix and language != "en" and re.match("[aeio][rs]", one.text[-1] + other.text)
                else ""
            )
            joined = {one.text + link + form for link in ("", doubled) for form in slots[at + 1].forms}
            yield (*slots[:at], Slot(tuple(sorted(joined))), *slots[at + 2 :])


def _dictated(token: Token, in_a_code: bool) -> Iterator[Sequence[str]]:
    """A flight or a road is read out in pairs, or digit by digit."""
    digits = token.written
    if digits.isdecimal() and digits == token.text and len(digits) in (3, 4) and (in_a_code or len(digits) == 4):
        if digits[-2] != "0":
            yield digits[:-2], digits[-2:]
        yield list(digits)


def _joined(tokens: Sequence[Token]) -> Iterator[Slots]:
    if 1 < len(tokens) <= LONGEST_NAME_TOKENS and all(
        token.text.isascii() and token.text.isalpha() for token in tokens
    ):
        is_name = all(token.written[0].isupper() for token in tokens)
        if is_name or tokens[0].first == tokens[-1].first or all(len(token.text) >= HALF_LETTERS for token in tokens):
            yield (Slot(("".join(token.text for token in tokens),)),)


def _halves(word: str, language: str, fewest: int) -> Iterator[Slots]:
    for at in range(fewest, len(word) - fewest + 1):
        if dictionary.is_ordinary(word[:at], language) and dictionary.is_ordinary(word[at:], language):
            yield Slot((word[:at],)), Slot((word[at:],))


@functools.lru_cache(maxsize=1 << 12)
def _whole(text: str, is_name: bool = False) -> Query:
    """A name whose words were parted elsewhere, and one that was misheard."""
    tokens = analyser.analyse(text.split())
    letters = "".join(token.text for token in tokens)
    if text.endswith("*") or not any(map(str.isalpha, letters)) or len(letters) > 3 * analyser.LONGEST_LETTERS // 4:
        return NOTHING
    if len(tokens) == 1 and _is_acronym(tokens, 0):
        return facet("acronym", letters, is_guess=True) if len(letters) == LONGEST_ACRONYM_LETTERS else NOTHING
    if not (is_name or is_name_like(text)):
        return facet("joined", letters) if len(tokens) > 1 else NOTHING
    parted = [
        Phrase(halves, language, is_guess=True)
        for language in (dictionary.LANGUAGES if len(tokens) == 1 else ())
        for halves in _halves(letters, language, HALF_LETTERS + 1)
    ]
    return any_of([facet("joined", letters), *parted, _sound(tokens), facet("spot", letters, is_guess=True)])


def is_name_like(text: str) -> bool:
    """It has a capital, katakana, or a word that is in no dictionary."""
    for token in analyser.analyse(text.split()):
        if token.written.istitle() or "\u30a1" <= token.text[0] <= "\u30fc":
            return True
        if token.text.isalpha() and token.text.isascii():
            spellings = ((orthography.standard(token.text, code), code) for code in dictionary.LANGUAGES)
            if not any(
                dictionary.is_ordinary(one, code) or dictionary.is_ordinary(token.text, code) for one, code in spellings
            ):
                return True
    return False


def _sound(tokens: Sequence[Token]) -> Query:
    words = [token.text if token.text[0].isdigit() else token.written for token in tokens]
    languages = ["ja"] if analyser.CHARACTER.match(words[0]) else phonetics.languages_of(" ".join(words))
    pronunciations = tuple((code, *(phonetics.sounds(word, code) for word in words)) for code in languages)
    readings = {said for _, *own in pronunciations if len(said := phonetics.joined(own)) >= phonetics.FEWEST_SOUNDS}
    skeletons = set(map(phonetics.skeleton, readings))
    skeletons |= {short for bones in skeletons for short in phonetics.shortened(bones)}
    keys = set(map(sound_key, [*skeletons, *map(phonetics.outline, readings)]))
    return Sound(tuple(sorted(keys)), tuple(token.text for token in tokens), pronunciations) if keys else NOTHING
