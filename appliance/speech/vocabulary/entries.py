"""Names and phrases to listen for, and the file that lists them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from appliance.errors import NewswatchError
from appliance.formats.flaws import Flaws
from appliance.formats.text import UNREADABLE, read_text
from appliance.formats.words import INVISIBLE

MOST_ENTRIES = 500_000
MOST_LIST_WORDS, MOST_LIST_LETTERS = 1_200_000, 10_000_000  # in all: they bound the memory that its graph takes
MOST_WORDS, MOST_LETTERS = 16, 48  # in an entry; in a word

_WORD = re.compile(r"[^\W_]+")
_SOUNDS_LIKE = re.compile(r"=|\t|\bsounds like\b:?", re.IGNORECASE)
_CLUTTER = re.compile(r"^(?:[-*•]|\d+[.)])\s+|\s+#\s.*")  # a bullet, a number in a list, a remark
_COLUMNS = re.compile(r';|",|,"|\||(?<!\d),(?=\w)')
_IN_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff]) | (?=[\u3040-\u9fff])")

Phrase = tuple[str, ...]


class Entry(Struct, frozen=True):
    text: str
    sounds_like: tuple[str, ...] = ()
    trusted: bool = True  # a subscriber's entry is not: it is spotted, and changes no word


def phrase(text: str) -> Phrase:
    """Words as the lexicon knows them: lower case, and parted by anything that is not a letter or digit."""
    return tuple(_WORD.findall(unicodedata.normalize("NFC", text).lower()))


def key(words: Iterable[str]) -> str:
    """What a phrase is looked up by. In Japanese, it does not matter where a recogniser parts the words."""
    text = " ".join(words)
    return text if text.isascii() else _IN_UNSPACED.sub("", text)


def fits(words: Phrase) -> bool:
    return 0 < len(words) <= MOST_WORDS and max(map(len, words)) <= MOST_LETTERS


def read(path: Path, languages: Iterable[str] = (), flaws: Flaws | None = None) -> list[Entry]:
    """One entry a line: `Xi Jinping`, or `Xi Jinping = shi jin ping, chi jinping`. `#` starts a comment line.

    A line that cannot be used is left out. It is logged, and added to `flaws`.
    """
    flaws = Flaws() if flaws is None else flaws
    source = INVISIBLE.sub("", read_text(path, "ja" if "ja" in languages else None))
    if source.rstrip().count("\n") >= MOST_ENTRIES:
        raise NewswatchError(f"{path}: more than {MOST_ENTRIES:,} lines")
    entries = []
    spellings: dict[str, str] = {}
    words = letters = 0
    for number, line in enumerate(source.split("\n"), 1):
        try:
            entry = _entry(line)
        except ValueError as error:
            flaws.add(f"{line.strip()[:40]!r} is left out: {error}", number)
            continue
        if entry is None:
            continue
        entries.append(entry)
        for form in (entry.text, *entry.sounds_like):
            heard = phrase(form)
            words, letters = words + len(heard), letters + len(form)
            earlier = spellings.setdefault(key(heard), entry.text)
            if earlier != entry.text and phrase(earlier) != phrase(entry.text):
                flaws.add(f"{form.strip()!r} is already written as {earlier!r}", number)
        if words > MOST_LIST_WORDS or letters > MOST_LIST_LETTERS:
            raise NewswatchError(f"{path}: more than {MOST_LIST_WORDS:,} words or {MOST_LIST_LETTERS:,} letters in all")
    if flaws and not entries:
        raise NewswatchError(f"{path}: {flaws}")
    flaws.warn(path)
    return entries


def _entry(line: str) -> Entry | None:
    """None for a comment, or a line with no words."""
    line = _CLUTTER.sub("", line.strip())
    if line.startswith(("#", '"#', "```")) or not _WORD.search(line):
        return None
    text, *spoken = _SOUNDS_LIKE.split(line, maxsplit=1)
    text = " ".join(text.split()).strip('",;( ')  # as a spreadsheet or a memo leaves it
    sounds_like = tuple(form for forms in spoken for form in re.split(r"[,;|\t]", forms) if _WORD.search(form))
    if UNREADABLE in line:
        raise ValueError("it has a character that cannot be read")
    # Columns are more names, or how this one sounds: a wrong guess would replace one name by another.
    if _COLUMNS.search(text) or not _WORD.search(text):
        raise ValueError("put one name or phrase on a line, and = before how it sounds")
    if any(len(form) > 2 * MOST_WORDS and not fits(phrase(form)) for form in (text, *sounds_like)):
        raise ValueError(f"put one name or phrase on a line, of at most {MOST_WORDS} words of {MOST_LETTERS} letters")
    return Entry(unicodedata.normalize("NFC", text), sounds_like)
