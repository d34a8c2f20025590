"""The words of each language and their headwords, from simplemma's lists.

The lists take seconds to load and 100 MB each. So they are turned once into sorted lines of text, which are searched
by bisection, and by spellings without accents, since that is how people type.
"""

import functools
import re
import subprocess
import sys
import threading
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from importlib.metadata import version
from typing import NamedTuple

from appliance.files import cached

LANGUAGES = ("pt", "en", "es", "gl")
VERB_ENDINGS = ("ar", "er", "ir", "por", "pôr")
LAYOUT = 2  # raised whenever `_compile` writes something else

_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Second persons, literary tenses and attached pronouns are most of the lists, and are hardly heard in the news.
_SELDOM_HEARD = re.compile(
    r"(?:stes?|ss?eis|sses|[aei]rdes?|[aei]r[ea]is|r?i[ae]is|veis|bais|[aei]r[ae]s|rias|[aei]des|[ai]vas|abas|[ai]res?"
    r"|(?:ss?e|r|ra|re|ria|ia|va|ba)mos|(?:ndo|[aeid]r?)(?:me|te|se|nos|os)?(?:me|te|l[aeo]s?|nos))$"
)
_NOT_THIRD_PERSON = re.compile(r"(?:mos|is|[aeéá]s|ei|[ií]|é|d|(?<!d)o|ss?e[mn]?|ria[mn]?|re[mn]?)$")
_loading = threading.Lock()


class Form(NamedTuple):
    text: str  # with its accents, and its capital if it is a name
    headword: str


@functools.lru_cache(maxsize=1 << 16)
def fold(text: str) -> str:
    """Without case or accents."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


@functools.lru_cache(maxsize=1 << 16)
def lookup(folded: str, language: str) -> tuple[Form, ...]:
    """The words that are spelt so but for case and accents."""
    pairs = (entry.split(":") for entry in _line(folded, language))
    return tuple(Form(text or folded, headword or text or folded) for text, headword in pairs)


def forms_of(headword: str, language: str) -> list[str]:
    """Of a verb in Portuguese, Spanish or Galician, only those in which news is told."""
    return _line(f"+{headword}", language)


def is_ordinary(folded: str, language: str) -> bool:
    """Whether it is a word, and not only a name."""
    return any(form.text.islower() for form in lookup(folded, language))


def _line(key: str, language: str) -> list[str]:
    if language not in LANGUAGES:
        return []
    with _loading:
        lines = _lines(language)

    def line_at(place: int) -> bytes:
        return lines[lines.rfind(b"\n", 0, place) + 1 : lines.find(b"\n", place)]

    wanted = f"{key} ".encode(errors="replace")
    line = line_at(bisect_left(range(len(lines) - 1), wanted, key=line_at))
    return line.decode().split()[1:] if line.startswith(wanted) else []


@functools.cache
def _lines(language: str) -> bytes:
    command = [sys.executable, "-m", __name__, language]  # which gives its memory back when it ends
    return cached(f"dictionaries/{language}-{version('simplemma')}-{LAYOUT}", lambda: subprocess.check_output(command))


def _compile(language: str) -> bytes:
    """A line is a folded word and its `form:headword` pairs, or `+headword` and its forms. Repeats are left out."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    lines: defaultdict[str, str] = defaultdict(str)
    for form, headword in DefaultDictionaryFactory().get_dictionary(language).items():
        if not (form.isalpha() and headword.isalpha()):
            continue
        folded = form.lower() if form.isascii() else fold.__wrapped__(form)
        is_verb = language != "en" and headword.endswith(VERB_ENDINGS) and form not in (headword, f"{headword}es")
        if is_verb and _SELDOM_HEARD.search(folded):
            continue
        lines[folded] += f" {form * (form != folded)}:{headword * (headword != form)}"
        if (is_verb and (form.endswith("ão") or not _NOT_THIRD_PERSON.search(form))) or language == "en":
            lines[f"+{headword}"] += f" {form}"
    return b"".join(sorted(f"{key}{values}\n".encode() for key, values in lines.items()))


if __name__ == "__main__":
    sys.stdout.buffer.write(_compile(sys.argv[1]))
