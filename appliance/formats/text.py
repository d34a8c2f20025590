"""Text files as people save them: UTF-8, UTF-16 with its byte order mark, or their language's Windows code page."""

import logging
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from appliance.errors import NewswatchError, naming
from appliance.formats import packing

log = logging.getLogger(__name__)

MAX_BYTES = 64 << 20
UNREADABLE = "\ufffd"  # stands for each byte that is not of the text's encoding
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def code_page(language: str | None) -> str:
    return "cp932" if language == "ja" else "cp1252"


def decode(data: bytes, legacy: str = "cp1252") -> str:
    """The text, with Unix line ends. `legacy` is its encoding if it is not Unicode."""
    text = data.decode(_encoding(data, legacy), "replace").rstrip("\0")
    if len(CONTROL.findall(text, 0, 4096)) > max(min(len(text), 4096) // 20, 2):
        raise NewswatchError("this is not text: save it as UTF-8")
    return text.replace("\ufeff", "").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, language: str | None = None, max_bytes: int = MAX_BYTES) -> str:
    with naming(path):
        text = decode(packing.read(Path(path), max_bytes).data, code_page(language))
    if (position := text.find(UNREADABLE)) >= 0:
        log.warning("%s: line %d has a character that cannot be read", path, text.count("\n", 0, position) + 1)
    return text


def _encoding(data: bytes, legacy: str) -> str:
    """By majority. Detection libraries give up on UTF-8 at the first stray byte, and so garble every accent."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    readable = len(data.decode("utf-8", "ignore"))
    stray = len(data.decode("utf-8", "replace")) - readable
    accents = readable - len(data.decode("ascii", "ignore"))
    return "utf-8" if accents >= max(stray, 1) else legacy
