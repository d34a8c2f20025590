"""Passing over a stamp that was damaged in transit. Believed, it would shift all that follows."""

from collections.abc import Iterable, Iterator

from appliance.media.clock import JITTER_MS, SKEW_MS, ahead
from appliance.media.program import Frame

MOST_HELD_FRAMES = 2000


def without_strays(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A stamp of sound that leaps waits for the next. If that one goes on from before the leap, it was a stray."""
    due: dict[int, float] = {}  # each stream's next stamp
    suspects: dict[int, tuple[int, float]] = {}  # each stream's: where it is held, and its leap
    held: list[Frame] = []
    for frame in frames:
        if frame.length:
            index = frame.stream.index
            if frame.stamp is not None:
                leap = ahead(frame.stamp, due.get(index, frame.stamp))
                if index in suspects:
                    place, first = suspects.pop(index)
                    if abs(first + leap) < min(abs(leap), SKEW_MS):
                        held[place], leap = held[place]._replace(stamp=None), first + leap
                if abs(leap) > JITTER_MS:
                    suspects[index] = len(held), leap
                due[index] = frame.stamp
            if index in due:
                due[index] += frame.length
        if not suspects and not held:
            yield frame
            continue
        held.append(frame)
        if not suspects or len(held) > MOST_HELD_FRAMES:
            yield from held
            held, suspects = [], {}
    yield from held
