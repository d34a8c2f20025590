"""CEA-608 closed captions, which travel inside the pictures (ATSC A/53). They are taken out without decoding any."""

import heapq
from itertools import count

from av import Packet

from appliance.media.subtitles import tracks
from appliance.media.subtitles.display import Display

MARK = b"GA94\x03"
HEAD_BYTES = 2048  # captions come before a picture's slices
MOST_REORDERED = 32


class Cea608:
    def __init__(self) -> None:
        self._decoder = tracks.decoder("cc_dec")
        self._decoder.options = {"real_time": "1", "real_time_latency_msec": "0", "data_field": "first"}
        self._waiting: list[tuple[float, int, bytes]] = []  # pictures are sent out of order
        self._numbers = count()
        self._lines: tuple[str, ...] = ()

    def decode(self, decoded: float, shown: float, packet: Packet) -> list[Display]:
        if MARK in memoryview(packet)[:HEAD_BYTES].tobytes():
            heapq.heappush(self._waiting, (shown, next(self._numbers), _triplets(bytes(packet))))
        displays = []
        while self._waiting and (self._waiting[0][0] <= decoded or len(self._waiting) > MOST_REORDERED):
            time, _, triplets = heapq.heappop(self._waiting)
            screen = tracks.decode(self._decoder, triplets) if triplets else None
            if screen is not None and (lines := tracks.lines(screen)) != self._lines:
                self._lines = lines
                displays.append(Display(round(time), lines))
        return displays


def _triplets(picture: bytes) -> bytes:
    """Each has a byte that says which field it is for, and two characters. Those of the first field are kept."""
    found = []
    for data in picture.split(MARK, 3)[1:]:
        triplets = [data[at : at + 3] for at in range(2, 2 + 3 * (data[0] & 0x1F), 3)] if data else []
        found += [triplet for triplet in triplets if len(triplet) == 3 and triplet[0] & 7 == 4]
    return b"".join(found)
