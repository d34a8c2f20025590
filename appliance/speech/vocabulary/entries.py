"""Names and phrases to listen for, and the file that lists them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from appliance.errors import NewswatchError
from appliance.formats.text import read_text
from appliance.formats.words import INVISIBLE

MOST_ENTRIES = 500_000
MOST_WORDS, MOST_LETTERS = 16, 48  # in an entry; in a word

_WORD = re.compile(r"[^\W_]+")
_SOUNDS_LIKE = re.compile(r"=|\t|\bsounds like\b:?", re.IGNORECASE)
_CLUTTER = re.compile(r"^(?:[-*•]|\d+[.)])\s+|\s+#\s.*")  # a bullet, a number in a list, a remark
_COLUMNS = re.compile(r';|",|,"')
_IN_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff]) | (?=[\u3040-\u9fff])")

Phrase = tuple[str, ...]


class Entry(Struct, frozen=True):
    text: str
    sounds_like: tuple[str, ...] = ()
    trusted: bool = True  # a subscriber's entry is not: it only settles what the model itself nearly heard


def phrase(text: str) -> Phrase:
    """Words as the lexicon knows them: lower case, and parted by anything that is not a letter or digit."""
    return tuple(_WORD.findall(unicodedata.normalize("NFC", text).lower()))


def key(words: Iterable[str]) -> str:
    """What a phrase is looked up by. In Japanese, it does not matter where a recogniser parts the words."""
    text = " ".join(words)
    return text if text.isascii() else _IN_UNSPACED.sub("", text)


def fits(words: Phrase) -> bool:
    return 0 < len(words) <= MOST_WORDS and max(map(len, words)) <= MOST_LETTERS


def read(path: Path, languages: Iterable[str] = ()) -> list[Entry]:
    """One entry a line: `Xi Jinping`, or `Xi Jinping = shi jin ping, chi jinping`. `#` starts a comment line."""
    lines = INVISIBLE.sub("", read_text(path, "ja" if "ja" in languages else None)).splitlines()
    if len(lines) > MOST_ENTRIES:
        raise NewswatchError(f"{path}: more than {MOST_ENTRIES:,} lines")
    entries = []
    for number, line in enumerate(lines, 1):
        text, *spoken = _SOUNDS_LIKE.split(_CLUTTER.sub("", line.strip()), maxsplit=1)
        text = " ".join(text.split()).strip('",;( ')  # as a spreadsheet or a memo leaves it
        if text.startswith("#") or not _WORD.search(text):
            continue
        if _COLUMNS.search(text):  # more names, or how this one sounds: a wrong guess would replace one by another
            raise NewswatchError(f"{path}:{number}: put one name or phrase on a line, and = before how it sounds")
        sounds_like = tuple(form for forms in spoken for form in re.split(r"[,;|\t]", forms) if _WORD.search(form))
        if any(len(form) > 2 * MOST_WORDS and not fits(phrase(form)) for form in (text, *sounds_like)):
            raise NewswatchError(
                f"{path}:{number}: put one name or phrase on a line, of at most {MOST_WORDS} words "
                f"of {MOST_LETTERS} letters"
            )
        entries.append(Entry(unicodedata.normalize("NFC", text), sounds_like))
    return entries
