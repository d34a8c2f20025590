"""Shot changes, and returns to a view seen before.

Only key frames are decoded. When two in a row show different views, the cut is at the picture between them
that took the most bytes: an encoder either starts a key frame at a cut, or pays for not doing so.
"""

from copy import copy
from pathlib import Path

import av
import numpy as np
from av import Packet, VideoCodecContext
from av.video.reformatter import VideoReformatter
from msgspec import Struct

from appliance.media.inputs import Input
from appliance.media.tracks import Choice
from appliance.timeline import Shot

WIDTH, HEIGHT = 16, 12  # of a view, which is a thumbnail in YUV
CUT = 0.5  # see _differences
SAME = 0.3
MOST_VIEWS = 200
SHORTEST_SHOT_MS = 700  # a dissolve or a fast pan changes several key frames in a row
AWAY_MS = 3000  # a view that comes back sooner was only interrupted, as by a flash
OFTEN_MS = 400  # where every picture is a key frame, one is decoded this often
STANDS_OUT = 3  # times the next largest predicted picture


class State(Struct):
    views: np.ndarray | None = None  # the shots remembered, the latest last
    left: tuple[int, ...] = ()  # when each was last on screen
    view: np.ndarray | None = None  # the latest key frame
    looked: int = 0  # when that was
    cut: int | None = None
    largest: tuple[int, int] = (0, 0)  # size and time of the largest predicted picture since
    second: int = 0  # size of the next largest


class ShotDetector:
    def __init__(self, state: State | None = None) -> None:
        self.state = copy(state) if state else State()
        self._scaler = VideoReformatter()

    @property
    def settled(self) -> int:
        """No later shot starts before this."""
        return self.state.looked

    def see(self, position: float, packet: Packet) -> Shot | None:
        state, time = self.state, round(position)
        if not packet.is_keyframe:
            state.second = max(state.second, min(packet.size, state.largest[0]))
            if packet.size > state.largest[0]:
                state.largest = (packet.size, time)
            return None
        if state.view is not None and not state.largest[0] and abs(time - state.looked) < OFTEN_MS:
            return None
        view = self._look(packet)
        if view is None:
            return None
        shot = None
        if state.view is None:
            self._remember(view, time)
        elif _differences(view, state.view[None])[0] > CUT:
            size, when = state.largest
            costly = size > packet.size * (0.25 if size > STANDS_OUT * state.second else 0.6)
            shot = self._change(view, when if state.looked < when < time and costly else time)
        state.left = (*state.left[:-1], time)
        state.view, state.looked, state.largest, state.second = view, time, (0, 0), 0
        return shot

    def _change(self, view: np.ndarray, time: int) -> Shot | None:
        state = self.state
        last_seen = self._remember(view, time)
        previous, state.cut = state.cut, time
        if previous is not None and time - previous < SHORTEST_SHOT_MS:
            return None
        return Shot(time, returns=last_seen is not None and time - last_seen >= AWAY_MS)

    def _remember(self, view: np.ndarray, time: int) -> int | None:
        """Puts a view last in the memory, and says when it was on screen before."""
        state = self.state
        views, left, last_seen = view[None][:0] if state.views is None else state.views, list(state.left), None
        if len(views) and view[0].std() > 4:  # every black or white screen looks like the last
            differences = _differences(view, views)
            if differences[nearest := int(differences.argmin())] < SAME:
                views, last_seen = np.delete(views, nearest, 0), left.pop(nearest)
        state.views, state.left = np.concatenate([views, view[None]])[-MOST_VIEWS:], (*left, time)[-MOST_VIEWS:]
        return last_seen

    def _look(self, packet: Packet) -> np.ndarray | None:
        decoder = packet.stream.codec_context
        assert isinstance(decoder, VideoCodecContext)
        if not decoder.is_open:
            decoder.thread_count = 1
            decoder.options = {"skip_loop_filter": "all", "flags2": "+showall"}
            if decoder.name in ("mpeg1video", "mpeg2video", "mjpeg", "dvvideo"):
                decoder.options["lowres"] = "3"  # one value a block, and no inverse transform
        try:
            frames = decoder.decode(packet) + decoder.decode(None)
        except av.FFmpegError:
            frames = []
        decoder.flush_buffers()
        if not frames:
            return None
        # Scaling by area is exact but slow from a full picture, and a sample of its points is as good.
        small = self._scaler.reformat(frames[0], WIDTH * 4, HEIGHT * 4, "yuv444p", interpolation="POINT", threads=1)
        rows = small.to_ndarray().reshape(3, HEIGHT, 4, WIDTH * 4).sum(axis=2, dtype=np.float32)
        return (rows.reshape(3, HEIGHT, WIDTH, 4) @ np.full(4, 1 / 16, np.float32)).round().astype(np.uint8)


def scan(state: State, path: Path, start: int) -> tuple[State, list[Shot]]:
    """The shots of a channel's next recorded segment, whose time 0 is at `start`."""
    detector = ShotDetector(state)
    with Input(path) as segment:
        pictures = (placed for placed in segment.demux(Choice()).packets() if not placed.is_sound)
        seen = [detector.see(start + placed.shown, placed.packet) for placed in pictures]
    return detector.state, [shot for shot in seen if shot]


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
