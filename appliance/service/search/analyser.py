"""Text as index terms, blind to case and accents.

A word's term is its language's two letters and its stem, so that one language's stems never match
another's. Japanese has no spaces: each character is a term, and a word is a phrase of them.
Facets (a topic, a name, a channel) are terms too, and start with a digit.
"""

import functools
import hashlib
import re
import threading
import unicodedata

import Stemmer

STEMMERS = {"pt": "portuguese", "en": "english", "es": "spanish", "gl": "portuguese"}
UNSTEMMED = "xx"
LANGUAGES = (*STEMMERS, UNSTEMMED)
LONGEST_WORD = 60

_CHARACTERS = (
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_CHARACTER = re.compile(f"[{_CHARACTERS}]")
_WORD = re.compile(f"[{_CHARACTERS}]|[^\\W_{_CHARACTERS}]+")
_SILENT = re.compile("[\u0300-\u036f\u00ad]|(?<=\\w)['’]s\\b")  # accents, soft hyphens and the English possessive
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

# Snowball needs accents to tell plurals, and people search without them.
_PLURALS = {
    "pt": {"oes": "ao", "aes": "ao", "ais": "al", "eis": "el", "ois": "ol", "uis": "ul", "ns": "m"},
    "gl": {"ais": "al", "eis": "el", "ois": "ol"},
    "es": {"ces": "z", "ce": "z"},
}
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        ("ph", "f"), ("ch|sh", "x"), ("c(?=[ei])|z", "s"), ("qu(?=[ei])|c|q", "k"), ("gu(?=[ei])", "g"),
        ("h", ""), ("y", "i"), ("w", "v"), (r"(.)\1+", r"\1"),
    ]
]  # fmt: skip
_stemming = threading.Lock()  # a Snowball stemmer keeps state


def words(text: str) -> list[str]:
    folded = _SILENT.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold()))
    return [word[:LONGEST_WORD] for word in _WORD.findall(unicodedata.normalize("NFC", folded).translate(_LETTERS))]


@functools.lru_cache(maxsize=1 << 16)
def terms(text: str, language: str) -> tuple[str, ...]:
    language = language[:2] if language[:2] in STEMMERS else UNSTEMMED
    return tuple(
        UNSTEMMED + word if _CHARACTER.match(word) else language + _stem(word, language) for word in words(text)
    )


@functools.lru_cache(maxsize=1 << 14)
def facet(kind: str, value: object) -> str:
    return "0" + hashlib.blake2b(f"{kind}:{value}".encode(errors="replace"), digest_size=7).hexdigest()


def is_facet(term: str) -> bool:
    return term[0] == "0"


@functools.lru_cache(maxsize=1 << 14)
def spelling(name: str) -> str:
    return " ".join(words(name))


@functools.lru_cache(maxsize=1 << 14)
def sound(name: str) -> str:
    """What is left of a name when the spellings that sound alike are made one: Zelenskyy and Selenski."""
    text = spelling(name)
    for pattern, replacement in _SOUNDS:
        text = pattern.sub(replacement, text)
    return text


@functools.lru_cache(maxsize=1 << 12)
def near(name: str) -> frozenset[str]:
    """Keys that two spellings share if they sound alike, or differ by one letter inside a long word.

    First and last letters count, as do short words: Fernanda is not Fernando, nor Irão Iraque.
    """
    key = sound(name)
    inner = [at for word in re.finditer(r"\S{7,}", key) for at in range(word.start() + 1, word.end() - 1)]
    return frozenset({key, *(key[:at] + key[at + 1 :] for at in inner)})


@functools.lru_cache(maxsize=1 << 12)
def outlines(name: str) -> frozenset[str]:
    """Keys that a full name shares with a guess at its surname: other vowels, and a consonant lost from a long one."""
    given, _, surname = sound(name).rpartition(" ")
    outline = surname[:1] + re.sub("[aeiou]", "", surname[1:])
    if not given or len(outline) < 4:
        return frozenset()
    inner = range(1, len(outline) - 1) if len(outline) > 5 else ()
    return frozenset(f"{given} {key}" for key in (outline, *(outline[:at] + outline[at + 1 :] for at in inner)))


def _stem(word: str, language: str) -> str:
    if language == UNSTEMMED:
        return word
    if language in _PLURALS:
        word = _singular(word, language)
    with _stemming:
        stem = _stemmer(language).stemWord(word)
    # A short word is told from others by its last vowel: Porto, porta and porte.
    return word if language in _PLURALS and len(stem) <= 4 and word[len(stem) :] in ("a", "e", "o") else stem


def _singular(word: str, language: str) -> str:
    for plural, singular in _PLURALS[language].items():
        if word.endswith(plural) and len(word) > max(len(plural) + 1, 3):
            return word.removesuffix(plural) + singular
    # "crises" is the plural of "crise" and "países" of "país", so both lose what either might.
    for ending in ("s$", "(?<=[rszlnd])e$" if language == "es" else "(?<=[rsz])e$", "s$"):
        word = re.sub(ending, "", word) if len(word) > 3 else word
    return word


@functools.cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(STEMMERS[language], 0)
