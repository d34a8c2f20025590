"""The set phrases of broadcast news: greetings, openings, hand-overs, sign-offs, teasers and sales talk."""

import functools
import re
import tomllib
import unicodedata
from typing import Literal

from appliance import hub

FOLDER = hub.SHIPPED / "boundaries" / "phrases"
CUES = (
    "greeting", "resuming", "headlines", "opening", "link", "today", "sequel", "personal", "question",
    "handover", "signoff", "thanks", "teaser", "farewell", "selling",
)  # fmt: skip
CEREMONY = frozenset({"greeting", "resuming", "headlines", "handover", "signoff", "thanks", "farewell"})

_FULL_STOP = re.compile(r"[.?!…。？！][\"'”’»)\]」』]*$")
_ABBREVIATION = re.compile(
    r"\W*(?:(?:[a-z]\.){2,}|(?-i:[B-HJ-Z])\.|(?:mr|mrs|ms|dr|dra|sr|sra|srs|prof|eng|st|sta|sto|gen|gov|sen|rep|lt|col|sgt|capt"
    r"|rev|vs|jr|mt|ft|av|avda|ee|uu|núm|n\.?º|exmo|exma|dña)\.)",
    re.IGNORECASE,
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_ACCENTED = ("preamble", "stumble")  # "E" may be cut, and "e e" is a stumble, but "é" is a verb
_SHORTHANDS = {"NAME": r"(?-i:[A-ZÀ-Ý][a-zà-ÿ]+)", "INITIALS": r"(?-i:[A-Z]{2,5}\d?)"}


@functools.lru_cache(maxsize=256)  # cutting, typing and summing up each ask about the same sentences
def cues(text: str, language: str) -> frozenset[str]:
    """The kinds of phrase in a sentence."""
    plain, patterns = fold(text).lstrip(" -–—>\"'«“¿¡"), _patterns(language)
    return frozenset(cue for cue in CUES if cue in patterns and patterns[cue].search(plain))


def ends_sentence(word: str) -> bool:
    return bool(_FULL_STOP.search(word)) and not _ABBREVIATION.fullmatch(word)


def without_preamble(text: str, language: str) -> str:
    """A sentence from its news on: "Good evening, and first, a storm…" gives "A storm…"."""
    while found := _patterns(language)["preamble"].match(text):
        text = text[found.end() :]
    return text[:1].upper() + text[1:]


def is_ceremony(text: str, found: frozenset[str]) -> bool:
    """Whether a sentence with these cues runs the programme and tells no news."""
    return bool(found & CEREMONY) or ("opening" in found and len(text) < 45 and not found & {"today"})


def count(kind: Literal["stumble", "chatter", "signature"], text: str, language: str) -> int:
    """How often a sentence stumbles, speaks to the viewer or of the programme, or gives only the speaker's name."""
    pattern = _patterns(language).get(kind)
    return len(pattern.findall(text if kind in _ACCENTED else fold(text))) if pattern else 0


def fold(text: str) -> str:
    """Text without accents, which captions and recognisers often drop."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text))).replace("’", "'")


@functools.cache
def _patterns(language: str) -> dict[str, re.Pattern[str]]:
    """A language with no file of its own gets the phrases that all share."""
    files = [path for path in FOLDER.glob("*.toml") if path.stem in ("any", language[:2])]
    tables = [tomllib.loads(path.read_text("utf-8")) for path in sorted(files)]
    patterns = {}
    for cue in {cue for table in tables for cue in table}:
        phrases = [phrase for table in tables for phrase in table.get(cue, ())]
        # Phrases begin and end at a word's edge. Only Latin letters count, as Japanese has no such edges.
        source = rf"(?<![a-zà-ÿ])(?:{'|'.join(phrases)})(?:(?<![a-zà-ÿ])|(?![a-zà-ÿ']))"
        source += r"[\s,:;.!、。–—-]*" if cue == "preamble" else ""
        source = source if cue in _ACCENTED else fold(source)
        patterns[cue] = re.compile(re.sub("NAME|INITIALS", lambda found: _SHORTHANDS[found[0]], source), re.IGNORECASE)
    return patterns
