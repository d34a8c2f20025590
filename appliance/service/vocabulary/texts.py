"""Newsroom scripts and articles: the .txt files of texts/ and texts/BLOCK/ in the data folder."""

import functools
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from appliance.capture.schedule import has_words
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.formats.text import read_text
from appliance.service.clock import DAY
from appliance.service.setup import host
from appliance.timeline import Word

log = logging.getLogger(__name__)

MAX_BYTES = 1 << 20
MOST_FILES = 2000
KEPT_DAYS = 30
HALF_LIFE_DAYS = 3
OTHER_BLOCK_WEIGHT = 0.25
POSTED_PREFIX = "posted-"


def add(text: str, block: str = "") -> Path:
    """The same text twice is one file."""
    path = _folder() / block / f"{POSTED_PREFIX}{hashlib.sha256(text.encode()).hexdigest()[:16]}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")
    return path


def weighed(languages: Sequence[str], on_air: Sequence[str], now: int) -> list[tuple[Path, int, float]]:
    """The recent texts in these languages: path, time and weight. `on_air` is the programme's titles and categories."""
    files = [path for pattern in ("*", "*/*") for path in _folder().glob(pattern) if path.suffix.lower() == ".txt"]
    found: list[tuple[Path, int, float]] = []
    for modified, path in sorted(((p.stat().st_mtime_ns, p) for p in files if p.is_file()), reverse=True):
        # Whole days, so that the graph is not built anew every time.
        age = max(now // DAY - modified // 1_000_000 // DAY, 0)
        if age <= KEPT_DAYS and len(found) < MOST_FILES and _is_in(tuple(languages), path, modified):
            fitting = path.parent == _folder() or has_words(on_air, path.parent.name)
            found.append((path, modified, 0.5 ** (age / HALF_LIFE_DAYS) * (1 if fitting else OTHER_BLOCK_WEIGHT)))
    return found


def forget(before: int) -> None:
    """Those that were posted. What the newsroom has put there is its own to remove."""
    for path in _folder().glob(f"**/{POSTED_PREFIX}*.txt"):
        if path.stat().st_mtime_ns // 1_000_000 < before:
            path.unlink()


def read(path: Path) -> str:
    return read_text(path, max_bytes=MAX_BYTES)


def _folder() -> Path:
    return host().data / "texts"


@functools.lru_cache(8 * MOST_FILES)
def _is_in(languages: tuple[str, ...], path: Path, _modified: int) -> bool:
    from appliance.speech.languages import LANGUAGES, base, written

    try:
        words = [Word(text, 0, 0) for text in read(path).split()[:200]]
    except NewswatchError as error:
        log.warning("%s", error)
        return False
    expected = [base(language) for language in languages if base(language) in LANGUAGES]
    return "auto" in languages or (bool(expected) and written(words, expected) in expected)
