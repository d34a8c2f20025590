"""Shot changes, and returns to a view seen before.

Only a few pictures are decoded. When two in a row show different views, the sizes of the packets between them say
where the cut is: an encoder either starts a key frame at a cut, or pays for not doing so.
"""

import math
from collections.abc import Sequence
from copy import copy
from itertools import pairwise

import numpy as np
from av import Packet, VideoFrame
from av.video.reformatter import VideoReformatter
from msgspec import Struct
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from appliance.media.sampler import JITTER_MS, Picture
from appliance.timeline import Shot

WIDTH, HEIGHT = 16, 12  # of a view, which is a thumbnail in YUV
CUT = 0.5  # see _differences
SAME = 0.3
PANNED = 0.4
PAN_CELLS = 1, 3
MOST_VIEWS = 200
MOST_SIZES = 600
SHORTEST_SHOT_MS = 700
DISSOLVE_MS = 1100  # a dissolve or a fast pan changes several pictures in a row, with no packet that stands out
AWAY_MS = 3000  # a view that comes back sooner was only interrupted, as by a flash
STANDS_OUT = 2  # times the third largest predicted picture: the second may bring a strap
RHYTHM_KEYS = 3

Sized = tuple[int, int]  # a packet's time and its bytes


class State(Struct):
    views: np.ndarray | None = None  # the shots remembered, the latest last
    left: tuple[int, ...] = ()  # when each was last on screen
    view: np.ndarray | None = None  # the latest picture
    looked: int = 0  # when that was
    cut: int | None = None
    keys: tuple[Sized, ...] = ()  # since then, after the last few before
    predicted: tuple[Sized, ...] = ()


class ShotDetector:
    def __init__(self, state: State) -> None:
        self._state = copy(state)
        self._keys, self._predicted = list(state.keys), list(state.predicted)
        self._scaler = VideoReformatter()

    @property
    def state(self) -> State:
        return replace(self._state, keys=tuple(self._keys), predicted=tuple(self._predicted))

    def weigh(self, time: int, packet: Packet) -> None:
        sizes = self._keys if packet.is_keyframe else self._predicted
        sizes.append((time, packet.size))
        del sizes[:-MOST_SIZES]

    def see(self, picture: Picture) -> Shot | None:
        state, time, view = self._state, picture.time, self._view(picture.frame)
        keys = [key for key in self._keys if key[0] <= time]
        shot = None
        if state.view is None:
            self._remember(view, time)
        elif _differences(view, state.view[None])[0] > CUT:
            predicted = [packet for packet in self._predicted if state.looked < packet[0] <= time]
            when, is_clear = _cut(keys, predicted, state.looked, time)
            if is_clear or not _is_pan(state.view, view):
                shot = self._change(view, when, is_clear)
        state.left = (*state.left[:-1], time)
        state.view, state.looked = view, time
        self._keys = self._keys[max(len(keys) - RHYTHM_KEYS, 0) :]
        self._predicted = [packet for packet in self._predicted if packet[0] > time]
        return shot

    def _change(self, view: np.ndarray, time: int, is_clear: bool) -> Shot | None:
        state = self._state
        last_seen = self._remember(view, time)
        previous, state.cut = state.cut, time
        if previous is not None and time - previous < (SHORTEST_SHOT_MS if is_clear else DISSOLVE_MS):
            return None
        return Shot(time, returns=last_seen is not None and time - last_seen >= AWAY_MS)

    def _remember(self, view: np.ndarray, time: int) -> int | None:
        """Puts a view last in the memory, and says when it was on screen before."""
        state = self._state
        views, left, last_seen = view[None][:0] if state.views is None else state.views, list(state.left), None
        if len(views) and view[0].std() > 4:  # every black or white screen looks like the last
            differences = _differences(view, views)
            if differences[nearest := int(differences.argmin())] < SAME:
                views, last_seen = np.delete(views, nearest, 0), left.pop(nearest)
        state.views, state.left = np.concatenate([views, view[None]])[-MOST_VIEWS:], (*left, time)[-MOST_VIEWS:]
        return last_seen

    def _view(self, frame: VideoFrame) -> np.ndarray:
        # Scaling by area is exact but slow from a full picture, and a sample of its points is as good.
        small = self._scaler.reformat(frame, WIDTH * 4, HEIGHT * 4, "yuv444p", interpolation="POINT", threads=1)
        rows = small.to_ndarray().reshape(3, HEIGHT, 4, WIDTH * 4).sum(axis=2, dtype=np.float32)
        return (rows.reshape(3, HEIGHT, WIDTH, 4) @ np.full(4, 1 / 16, np.float32)).round().astype(np.uint8)


def _cut(keys: Sequence[Sized], predicted: Sequence[Sized], since: int, until: int) -> tuple[int, bool]:
    """When the view changed, and whether a predicted picture shows that clearly."""
    *_, (_, third), (_, second), (when, size) = [(until, 0)] * 3 + sorted(predicted, key=lambda packet: packet[1])
    key_size = keys[-1][1] if keys else 0
    rhythm = max((after[0] - before[0] for before, after in pairwise(keys)), default=0)
    # Each key frame since, with whether it came early and how far its size is from the last one's.
    odd = [
        (b[0] - a[0] < rhythm - JITTER_MS, abs(math.log(b[1] / a[1])), b[0]) for a, b in pairwise(keys) if b[0] > since
    ]
    is_early, _, key_time = max(odd, default=(False, 0, when))
    if size > 0.6 * key_size or (not is_early and size > STANDS_OUT * third and size > 0.15 * key_size):
        return when, size > 1.5 * second
    return key_time, False


def _is_pan(before: np.ndarray, view: np.ndarray) -> bool:
    """Whether the middle of a view was in the one before, a little way off."""
    rows, columns = PAN_CELLS
    middle = view[:, rows:-rows, columns:-columns]
    places = sliding_window_view(before, middle.shape).reshape(-1, *middle.shape)
    return bool(_differences(middle, places).min() < PANNED)


def _differences(view: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How unlike a view each of the others is: about 0 for the same camera, about 1 for unrelated pictures.

    It is the distance in the typical cell, over the contrast of the pictures. So a presenter's gestures,
    a caption and a changing inset count for little, and a dim scene is judged like a bright one.
    """
    view, others = view.astype(np.float32), others.astype(np.float32)
    distance = np.median(np.abs(others - view).sum(axis=1).reshape(len(others), -1), axis=1)
    return distance / (0.5 * (_contrast(view) + _contrast(others)) + 8)


def _contrast(views: np.ndarray) -> np.ndarray:
    return np.abs(views - views.mean(axis=(-2, -1), keepdims=True)).sum(axis=-3).mean(axis=(-2, -1))
