"""Subtitles as teletext packets for a transport stream (ETSI EN 300 706 and EN 300 472)."""

import unicodedata
from collections.abc import Iterator, Sequence

HAMMING = bytes.fromhex("15 02 49 5e 64 73 38 2f d0 c7 8c 9b a1 b6 fd ea")
PORTUGUESE = 5  # the national option
NATIONAL = dict(zip("ç¡áéíóú¿üñèà", "#@[\\]^_`{|}~", strict=True))
ACCENTS = {"\u0300": 1, "\u0301": 2, "\u0302": 3, "\u0303": 4, "\u0308": 8, "\u0327": 11}
DOUBLE_HEIGHT, START_BOX, END_BOX = "\x0d", "\x0b", "\x0a"
COLUMNS = 40
LONGEST_LINE = COLUMNS - 5


def page(lines: Sequence[str], number: int = 0x888) -> bytes:
    """One packet that shows the lines, or clears the screen."""
    magazine = number >> 8 & 7
    rows, triplets = [], []
    for row, line in zip(range(24 - 2 * len(lines), 24, 2), lines, strict=True):
        text = f"{DOUBLE_HEIGHT}{START_BOX * 2}{line}{END_BOX * 2}".center(COLUMNS)
        triplets += [(40 + row, 0x04, 0), *_accents(text)]
        plain = [NATIONAL.get(letter, unicodedata.normalize("NFD", letter)[0]) for letter in text]
        rows.append(_line(magazine, row, _with_parity("".join(plain))))
    enhancements = []
    for at in range(0, len(triplets), 12):
        filled = [*triplets[at : at + 12], *[(63, 0x1F, 0x7F)] * 13][:13]
        coded = b"".join(_hamming_24(address | mode << 6 | data << 11) for address, mode, data in filled)
        enhancements.append(_line(magazine, 26, bytes([HAMMING[at // 12]]) + coded))
    units = [_header(magazine, number & 0xFF), *enhancements, *rows, _header(magazine, 0xFF)]
    units += [b"\xff\x2c" + b"\xff" * 44] * (-(len(units) + 1) % 4)  # so that it fills whole transport packets
    return b"\x10" + b"".join(units)


def _accents(text: str) -> Iterator[tuple[int, int, int]]:
    for column, letter in enumerate(text):
        base, *marks = unicodedata.normalize("NFD", letter)
        if marks and letter not in NATIONAL:
            yield column, 0x10 + ACCENTS[marks[0]], ord(base)


def _header(magazine: int, number: int) -> bytes:
    erase, subtitle, no_header = 8, 8, 1
    nibbles = [number & 15, number >> 4, 0, erase, 0, subtitle, no_header, PORTUGUESE << 1]
    return _line(magazine, 0, bytes(HAMMING[nibble] for nibble in nibbles) + _with_parity(" " * 32))


def _line(magazine: int, row: int, data: bytes) -> bytes:
    address = bytes([HAMMING[magazine | (row & 1) << 3], HAMMING[row >> 1]])
    return b"\x03\x2c\xe7\xe4" + bytes(int(f"{byte:08b}"[::-1], 2) for byte in address + data)


def _with_parity(text: str) -> bytes:
    return bytes(code | (code.bit_count() % 2 == 0) << 7 for code in text.encode("ascii"))


def _hamming_24(value: int) -> bytes:
    places = [place for place in range(1, 24) if place & (place - 1)]
    code = sum((value >> bit & 1) << (place - 1) for bit, place in enumerate(places))
    for check in (1, 2, 4, 8, 16):
        covered = sum(code >> (place - 1) & 1 for place in places if place & check)
        code |= (covered % 2 == 0) << (check - 1)
    return (code | (code.bit_count() % 2 == 0) << 23).to_bytes(3, "little")
