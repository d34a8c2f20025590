"""Reading EBU STL (EBU Tech 3264): a header of 1024 bytes, and then blocks of 128 with times and text."""

import re
import unicodedata

from appliance.errors import NewswatchError
from appliance.formats.captions import Cue, SubtitleFile

HEADER_BYTES, BLOCK_BYTES = 1024, 128
FRAME_RATE = re.compile(rb"STL(\d\d)\.01")
USER_DATA, LAST_BLOCK = 0xFE, 0xFF
NEW_LINE, PADDING = b"\x8a", b"\x8f"
CODE_PAGES = {b"01": "iso8859-5", b"02": "iso8859-6", b"03": "iso8859-7", b"04": "iso8859-8"}  # any other is Latin
# The upper half of ISO 6937, which Python has no codec for. An accent comes before its letter.
LATIN = dict(
    enumerate(
        " ¡¢£$¥#§¤‘“«←↑→↓°±²³×µ¶·÷’”»¼½¾¿"
        " \u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0308\u030a\u0327\u0332\u030b\u0328\u030c"
        "—¹®©™♪¬¦    ⅛⅜⅝⅞ΩÆĐªĦ ĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ-",
        0xA0,
    )
)


def is_stl(data: bytes) -> bool:
    return bool(FRAME_RATE.match(data, 3))


def read(data: bytes) -> SubtitleFile:
    header = FRAME_RATE.match(data, 3)
    if not header or not int(header[1]):
        raise NewswatchError("it is not EBU STL, whose header names a format such as STL25.01")
    if len(data) < HEADER_BYTES or data[len(data) - len(data) % BLOCK_BYTES :].strip(b"\0\x1a\r\n "):
        raise NewswatchError("it is cut short")
    rate, code_page, programme_start = int(header[1]), CODE_PAGES.get(data[12:14]), data[256:264]
    cues, text = [], b""
    for at in range(HEADER_BYTES, len(data) - BLOCK_BYTES + 1, BLOCK_BYTES):
        block = data[at : at + BLOCK_BYTES]
        extension, is_comment = block[3], block[15]
        if extension == USER_DATA or is_comment:
            continue
        text += block[16:].partition(PADDING)[0]
        if extension == LAST_BLOCK:
            lines = (_decoded(line, code_page) for line in text.split(NEW_LINE))
            cues.append(Cue(_time(block[5:9], rate), _time(block[9:13], rate), tuple(filter(None, lines))))
            text = b""
    stated = bytes(int(programme_start[at : at + 2]) for at in (0, 2, 4, 6)) if programme_start.isdigit() else bytes(4)
    return SubtitleFile(cues, _time(stated, rate))


def _time(timecode: bytes, rate: int) -> int:
    hours, minutes, seconds, frames = timecode
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + frames * 1000 // rate


def _decoded(line: bytes, code_page: str | None) -> str:
    """Teletext's colour codes take the place of a space, and the codes for italics take none."""
    line = re.sub(rb"[\x00-\x1f]", b" ", re.sub(rb"[\x7f-\x9f]", b"", line))
    if code_page:
        text = line.decode(code_page, "replace")
    else:
        text = re.sub("([\u0300-\u036f])(.)", r"\2\1", line.decode("latin-1").translate(LATIN))
    return " ".join(unicodedata.normalize("NFC", text).split())
