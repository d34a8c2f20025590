"""Teletext subtitle pages (ETSI EN 300 706) as DVB carries them (EN 300 472). PyAV has no decoder for them.

The same kind of stream carries the WebVTT cues of an HLS source to the tape, in data units of our own.
"""

import unicodedata
from collections.abc import Iterator

from av import Packet

from appliance.media.subtitles.display import Display
from appliance.media.subtitles.tracks import plain_lines

EBU_DATA = 0x10
LINE_UNITS, LINE_BYTES = (0x02, 0x03), 44
CUE_UNIT = 0x80  # the first that the standard leaves to its users
LAST_ROW, ENHANCEMENTS = 23, 26
START_BOX, END_BOX = 0x0B, 0x0A
HAMMING = bytes.fromhex("15 02 49 5e 64 73 38 2f d0 c7 8c 9b a1 b6 fd ea")  # the code for each four bits

# What each national option puts at these places of ASCII.
NATIONAL_PLACES = "#$@[\\]^_`{|}~"
NATIONAL = [
    "£$@←½→↑#—¼‖¾÷",  # English
    "éïàëêùî#èâôûç",  # French
    "#¤ÉÄÖÅÜ_éäöåü",  # Swedish and Finnish
    "#ůčťžýířéáěúš",  # Czech and Slovak
    "#$§ÄÖÜ^_°äöüß",  # German
    "ç$¡áéíóú¿üñèà",  # Portuguese and Spanish
    "£$é°ç→↑#ùàòèì",  # Italian
    NATIONAL_PLACES,
]
ACCENTS = ["", *"\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0323\u030a\u0327\u0332\u030b\u0328\u030c"]
SUPPLEMENT = (  # the G2 set, from 0x20
    " ¡¢£$¥#§¤‘“«←↑→↓°±²³×µ¶·÷’”»¼½¾¿                ―¹®©™♪€‰α   ⅛⅜⅝⅞ΩÆĐªĦ ĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ "
)

_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # a line is sent lowest bit first
_NIBBLES = {code ^ error: value for value, code in enumerate(HAMMING) for error in (0, *(1 << bit for bit in range(8)))}


class Teletext:
    """Follows one subtitle page: that for the PMT's language at `place`, taking the pages in their own order."""

    def __init__(self, place: int = 0) -> None:
        self._place = place
        self._pages: set[tuple[int, int]] = set()  # every subtitle page that has been seen
        self._page: tuple[int, int] | None = None  # magazine and number
        self._receiving: tuple[int, int] | None = None
        self._national = 0
        self._rows: dict[int, bytes] = {}
        self._placed: dict[tuple[int, int], str] = {}  # characters beyond the national set, by row and column
        self._row = 0  # to which those now go
        self._began = 0
        self._shown: tuple[str, ...] = ()

    def decode(self, time: int, packet: Packet) -> list[Display]:
        units = list(_units(bytes(packet)))
        if cue := b"".join(data for kind, data in units if kind == CUE_UNIT):
            text = cue[4:].decode(errors="replace")
            return [Display(time, plain_lines(text), time + int.from_bytes(cue[:4]))]
        displays = []
        for kind, data in units:
            if kind in LINE_UNITS and len(data) == LINE_BYTES:
                displays += self._line(time, data.translate(_REVERSED)[2:])
        # Some inserters end a page only when they begin the next.
        return displays + (self._display() if self._rows else [])

    def _line(self, time: int, line: bytes) -> list[Display]:
        low, high = _NIBBLES.get(line[0]), _NIBBLES.get(line[1])
        if low is None or high is None:
            return []
        magazine, row = low & 7, high << 1 | low >> 3
        if row == 0:
            return self._header(time, magazine, line[2:10])
        if self._receiving and self._receiving[0] == magazine:
            if row <= LAST_ROW:
                self._rows[row] = line[2:]
            elif row == ENHANCEMENTS:
                self._enhance(line[3:])
        return []

    def _header(self, time: int, magazine: int, coded: bytes) -> list[Display]:
        if not all(byte in _NIBBLES for byte in coded):
            return []
        units, tens, _, erase, _, subtitle, _, control = (_NIBBLES[byte] for byte in coded)
        page, is_serial = (magazine, tens << 4 | units), control & 1
        displays = []
        if self._receiving and (is_serial or self._receiving[0] == magazine):
            displays, self._receiving = self._display(), None
        if subtitle & 8 and max(units, tens) <= 9:
            self._pages.add(page)
            pages = sorted(self._pages, key=lambda page: (page[0] or 8, page[1]))
            if page == pages[min(self._place, len(pages) - 1)]:
                if erase & 8 or page != self._page:
                    self._rows, self._placed = {}, {}
                self._page = self._receiving = page
                self._national, self._began = control >> 1, time
        return displays

    def _enhance(self, coded: bytes) -> None:
        """Portuguese needs these for ã, õ and its capitals with accents."""
        for at in range(0, len(coded), 3):
            if (triplet := _unham_24(int.from_bytes(coded[at : at + 3], "little"))) is None:
                continue
            address, mode, data = triplet & 0x3F, triplet >> 6 & 0x1F, triplet >> 11
            if address >= 40:
                self._row = address - 40 if mode in (0x01, 0x04) else self._row
            elif data >= 0x20 and mode == 0x0F:
                self._placed[self._row, address] = SUPPLEMENT[data - 0x20]
            elif data >= 0x20 and mode >= 0x10:
                letter = "@" if (mode, data) == (0x10, 0x2A) else chr(data)
                self._placed[self._row, address] = unicodedata.normalize("NFC", letter + ACCENTS[mode - 0x10])

    def _display(self) -> list[Display]:
        lines = plain_lines("\n".join(self._text(row) for row in sorted(self._rows)))
        if lines == self._shown:
            return []
        self._shown = lines
        return [Display(self._began, lines)]

    def _text(self, row: int) -> str:
        """Only what is inside a box is shown on a subtitle page. A character with the wrong parity is left out."""
        national = dict(zip(NATIONAL_PLACES, NATIONAL[self._national], strict=True))
        codes = [byte & 0x7F if byte.bit_count() % 2 else 0x20 for byte in self._rows[row]]
        is_shown, text = START_BOX not in codes, ""
        for column, code in enumerate(codes):
            is_shown = code == START_BOX or (is_shown and code != END_BOX)
            letter = national.get(chr(code), chr(code)) if 0x20 <= code < 0x7F else " "
            text += self._placed.get((row, column), letter) if is_shown else " "
        return text


def cue_packet(text: str, length_ms: int) -> bytes:
    cue = min(max(length_ms, 0), 2**31).to_bytes(4) + text.encode()
    parts = (cue[at : at + 255] for at in range(0, len(cue), 255))
    return bytes([EBU_DATA]) + b"".join(bytes([CUE_UNIT, len(part)]) + part for part in parts)


def _units(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 1
    while at + 2 <= len(data):
        yield data[at], data[at + 2 : at + 2 + data[at + 1]]
        at += 2 + data[at + 1]


def _unham_24(code: int) -> int | None:
    """Eighteen bits, with one wrong bit put right. None if two are wrong."""
    syndrome = 0x1F
    for place in range(1, 24):
        syndrome ^= place if code >> (place - 1) & 1 else 0
    if syndrome and (code.bit_count() % 2 or syndrome > 23):
        return None
    code ^= 1 << syndrome >> 1
    return code >> 2 & 0x1 | code >> 3 & 0xE | code >> 4 & 0x7F0 | code >> 5 & 0x3F800
