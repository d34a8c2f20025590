"""Text files as people save them: UTF-8, UTF-16 with its byte order mark, or their language's Windows code page."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from bs4 import UnicodeDammit

from appliance.errors import NewswatchError

LARGEST = 64 << 20


def decode(data: bytes, language: str | None = None) -> str:
    """The text, with Unix line ends."""
    if data in (b"", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE):
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp932" if language == "ja" else "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise NewswatchError("this is not text: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, language: str | None = None, largest: int = LARGEST) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(largest + 1)
        if len(data) > largest:
            raise NewswatchError(f"it is larger than the limit of {largest / (1 << 20):g} MB")
        return decode(data, language)
    except (OSError, NewswatchError) as error:
        raise NewswatchError(f"{path}: {getattr(error, 'strerror', error)}") from error
