"""Putting a feed's packets on channel time: the source's own pace, tied to the wall clock."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import av

from appliance.capture.sources import Feed
from appliance.media.clock import Clock

SETTLING_MS = 1000
LONGEST_BURST = 60_000
LAG_WINDOW_MS = 20_000
MOST_LAG = 15_000
MOST_LEAD = 30_000
SUBTITLE_SKEW = 10_000


class Stamped(NamedTuple):
    place: int  # in the feed's streams; 0 is the sound
    packet: av.Packet
    start: float
    end: float


def _steady() -> float:
    return time.monotonic() * 1000


def _wall() -> float:
    return time.time() * 1000


def stamp(
    feed: Feed, not_before: int, wall: Callable[[], float] = _wall, steady: Callable[[], float] = _steady
) -> Iterator[Stamped]:
    """Channel time never goes back, whatever the wall clock does: nothing is stamped before `not_before`."""
    clock = Clock()
    placed = _place(feed, clock, steady)
    burst, origin = _settle(placed, clock, wall, steady)
    # What a server replays on connecting may be on the tape already; that part is dropped.
    origin = max(origin, not_before - clock.end)
    for place, packet, start, end in burst:
        if origin + start >= not_before:
            yield Stamped(place, packet, origin + start, origin + end)

    began, window, lag = steady() - clock.end / 1.01, steady(), float("inf")
    for place, packet, start, end in placed:
        if place == 0:
            at = steady()
            lag = min(lag, wall() - origin - end)
            if at - window > LAG_WINDOW_MS:
                # Even the promptest packet was late: the clock was stepped, or the source runs slow.
                origin += lag if lag > MOST_LAG else 0
                window, lag = at, float("inf")
            if not feed.pushed and (lead := end / 1.01 - (at - began) - MOST_LEAD) > 0:
                time.sleep(min(lead / 1000, 1))  # a file served as fast as it is read
        yield Stamped(place, packet, origin + start, origin + end)


def _place(feed: Feed, clock: Clock, steady: Callable[[], float]) -> Iterator[Stamped]:
    """On a timeline from 0, with jumps of the source's clock closed and losses kept."""
    pictures = [stream.type == "video" for stream in feed.streams]
    ticks_ms: dict[int, float] = {}  # a packet's time base is a Fraction, which is slow to make
    heard = steady()
    for place, packet in feed.packets:
        at = steady()
        if at - heard >= feed.patience_s * 1000:
            raise TimeoutError
        tick = ticks_ms.get(place) or ticks_ms.setdefault(place, float(1000 * packet.time_base))
        ticks = packet.pts if packet.dts is None else packet.dts
        stamp = None if ticks is None else ticks * tick
        if place == 0:
            heard, length = at, (packet.duration or 0) * tick
            clock.place(stamp, length, None if feed.bursts else at)
            yield Stamped(place, packet, clock.end - length, clock.end)
        elif pictures[place]:
            if stamp is not None:
                position = clock.place_picture(stamp)
                yield Stamped(place, packet, position, position)
        else:
            position = clock.end if stamp is None else stamp + clock.offset
            position = position if abs(position - clock.end) < SUBTITLE_SKEW else clock.end
            yield Stamped(place, packet, position, position)


def _settle(
    placed: Iterator[Stamped], clock: Clock, wall: Callable[[], float], steady: Callable[[], float]
) -> tuple[list[Stamped], float]:
    """The first packets come in a burst, out of buffers. The channel time of 0 shows once it is over."""
    burst, origin, began = [], float("inf"), float("inf")
    try:
        for stamped in placed:
            burst.append(stamped)
            if stamped.place == 0:
                origin, began = min(origin, wall() - clock.end), min(began, steady())
                if steady() - began > SETTLING_MS or clock.end > LONGEST_BURST:
                    break
    except (av.FFmpegError, OSError):
        if not burst:
            raise
    return burst, min(origin, wall())
