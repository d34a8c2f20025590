"""Words as tokens, so that every way of writing a thing gives the same ones. Transcripts and queries both pass here.

A token has no case or accents, and its standard spelling. A number is its value, however it was written. Letters and
digits part, so "COVID-19" and "covid19" agree. Japanese has no spaces: each character is a token.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from appliance import numerals
from appliance.dictionary import fold
from appliance.service.search import orthography

LONGEST_LETTERS = 60
CHARACTERS = (
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
CHARACTER = re.compile(f"[{CHARACTERS}]")

_LETTER = f"[^\\W\\d_{CHARACTERS}]"
_PIECE = re.compile(
    f"[{CHARACTERS}]|\\d+(?:[.,]\\d+)*(?:(?:st|nd|rd|th|(?<=0)s)(?!{_LETTER}))?|{_LETTER}+|[%$€£.,;:!?。、]"
)
_SILENT = re.compile("[\u0300-\u036f\u00ad]|(?<=\\w)['’][sS]\\b")  # loose accents, soft hyphens, English possessives
_ORDINAL_SIGN = re.compile(r"(?<=\d)\.?[ºª]")
_DOTTED = re.compile(rf"(?<![\w.])(?:{_LETTER}\.)+{_LETTER}(?!\w)\.?")  # U.S.A.
_INITIAL = re.compile(r"[A-Z]\.?,?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"\d+(?:[.,]\d+)?\D*")
_ROMAN = {letters: value for value, letters in numerals.ROMAN.items() if len(letters) > 1} | {"ii": 2, "iii": 3}
_STOPS, _PAUSES, _CURRENCIES = frozenset(".!?。"), frozenset(",;:、"), frozenset("$€£")
KANJI_DIGITS = "一二三四五六七八九"
_KANJI_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "兆": 10**12}
_KANJI_NUMERALS = frozenset((*KANJI_DIGITS, *_KANJI_UNITS))
_KANJI_PART = re.compile(rf"(\d+(?:\.\d+)?|[{KANJI_DIGITS}])?([十百千]?)([万億兆]?)")
_SCALES = {
    "en": ((10**12, "trillion"), (10**9, "billion"), (10**6, "million")),
    "pt": ((10**6, "milhoes"),),
    "es": ((10**6, "millones"),),
    "gl": ((10**6, "millons"),),
}


class Token(NamedTuple):
    text: str
    written: str
    first: int  # the numbers of its first and last word
    last: int
    opens: bool = False  # a sentence
    value: int | None = None  # of a word that is a small number only at times: "um", "one", "segundo"
    is_ordinal: bool = False


class _Piece(NamedTuple):
    written: str
    first: int
    last: int


def analyse(words: Sequence[str], language: str = "") -> list[Token]:
    """With no language, only what holds in all of them is done."""
    language = language[:2]
    pieces = _with_kanji_as_digits(_pieces(words))
    found = {numeral.start: numeral for numeral in numerals.find([piece.written for piece in pieces], language)}
    tokens: list[Token] = []
    place, opens = 0, True
    while place < len(pieces):
        written, first, last = pieces[place]
        if numeral := found.get(place):
            own = _number(numeral, pieces[place : numeral.end], language)
            if place and pieces[place - 1].written in _CURRENCIES and pieces[place - 1].last == first:
                own.append(tokens.pop()._replace(first=own[-1].last, last=own[-1].last))  # "$5" is "5 dollars"
            tokens += [own[0]._replace(opens=opens), *own[1:]]
        elif written in _ROMAN and not opens:
            tokens.append(Token(str(_ROMAN[written]), written, first, last, is_ordinal=True))
        elif written not in _STOPS and written not in _PAUSES:
            tokens.append(Token(_standard(written, language), written, first, last, opens))
        opens = written in _STOPS or (opens and written in _PAUSES)
        place = numeral.end if numeral else place + 1
    return tokens


@functools.lru_cache(maxsize=1 << 14)
def terms(text: str, language: str = "") -> tuple[str, ...]:
    return tuple(token.text for token in analyse(text.split(), language))


def spelling(name: str) -> str:
    return " ".join(terms(name))


@functools.lru_cache(maxsize=1 << 16)
def _standard(written: str, language: str) -> str:
    return re.sub(r"[^\w%$€£]|_", "", orthography.standard(fold(written), language))[:LONGEST_LETTERS] or "x"


def _pieces(words: Sequence[str]) -> list[_Piece]:
    pieces: list[_Piece] = []
    first = 0
    while first < len(words):
        word = words[first]
        if word.isalpha() and word.isascii() and len(word) > 1:  # as most are
            end = first + 1
            pieces.append(_Piece(word, first, first))
        else:
            end = _end_of_word(words, first)
            pieces += [_Piece(written, first, end - 1) for written in _split("".join(words[first:end]))]
        first = end
    return pieces


def _with_kanji_as_digits(pieces: list[_Piece]) -> list[_Piece]:
    """二十五 is 25, and 3万 is 30000. A character on its own stays, since it is more often part of a word."""
    if _KANJI_UNITS.keys().isdisjoint(piece.written for piece in pieces):
        return pieces
    read: list[_Piece] = []
    for is_number, group in groupby(pieces, lambda one: one.written in _KANJI_NUMERALS or one.written[0].isdecimal()):
        run = list(group)
        written = " ".join(piece.written for piece in run)
        if is_number and len(run) > 1 and (value := _kanji_value(written)):
            run = [_Piece(_digits(value), run[0].first, run[-1].last)]
        read += run
    return read


def _kanji_value(pieces: str) -> Decimal | None:
    if not re.fullmatch(r"(?![万億兆])(?:(?:[\d.]+|\w) (?=[十百千万億兆])|[十百千万億兆] )+(?:[\d.]+|\w)", pieces):
        return None
    total = group = Decimal(0)
    for digits, unit, myriad in _KANJI_PART.findall(pieces.replace(" ", "")):
        if digits or unit:
            count = KANJI_DIGITS.find(digits or "一") + 1 or Decimal(digits)
            group += count * _KANJI_UNITS.get(unit, 1)
        if myriad:
            total, group = total + group * _KANJI_UNITS[myriad], Decimal(0)
    return total + group


def _end_of_word(words: Sequence[str], first: int) -> int:
    """Spaces do not part the letters of "D. C." or "B B C", nor the thousands of "10 000"."""
    end = first + 1
    if len(words[first]) > 3:
        return end
    if words[first].isdecimal():
        while end < len(words) and words[end - 1].isdecimal() and re.fullmatch(r"\d{3}\W*", words[end]):
            if len(words[first]) == 3 and not words[first + 1].startswith("000"):  # a Boeing 737 800
                break
            end += 1
    elif _INITIAL.fullmatch(words[first]):
        while end < len(words) and not words[end - 1].endswith(",") and _INITIAL.fullmatch(words[end]):
            end += 1
        if end - first == 2 and not words[first].endswith("."):
            return first + 1
    return end


@functools.lru_cache(maxsize=1 << 16)
def _split(word: str) -> tuple[str, ...]:
    word = _SILENT.sub("", unicodedata.normalize("NFKC", _ORDINAL_SIGN.sub("th", word)))
    word = _DOTTED.sub(lambda dotted: dotted[0].replace(".", ""), word)
    return tuple(part for piece in _PIECE.findall(word) for part in _ungrouped(piece))


def _ungrouped(piece: str) -> Iterator[str]:
    """Three digits after a dot or a comma are thousands in any language, since a query does not say which it is in."""
    if grouped := _THOUSANDS.fullmatch(piece):
        yield piece.replace(grouped[1], "")
    elif piece[0].isdecimal() and not _DECIMAL.fullmatch(piece):
        yield from re.split("[.,]", piece)  # a date, or a version
    else:
        yield piece


def _number(numeral: numerals.Numeral, pieces: Sequence[_Piece], language: str) -> list[Token]:
    written, first, last = " ".join(piece.written for piece in pieces), pieces[0].first, pieces[-1].last
    value, is_ordinal = numeral.value, numeral.kind == "ordinal"
    if written.isalpha() and not written.isupper() and value <= (10 if is_ordinal else 1) and value:
        return [Token(_standard(written, language), written, first, last, value=int(value), is_ordinal=is_ordinal)]
    # Millions keep their word, or "milhões de euros" would find nothing.
    scales = _SCALES.get(language, ()) if value % 10_000 == 0 else ()
    size, scale = next(((size, word) for size, word in scales if value >= size), (1, ""))
    texts = [_digits(value / size) + "s" * (numeral.kind == "decade"), scale, "percent" * bool(numeral.percent)]
    return [Token(text, written, first, last, is_ordinal=is_ordinal) for text in texts if text]


def _digits(value: Decimal) -> str:
    return f"{value.normalize():f}"
