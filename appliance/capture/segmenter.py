"""Writing stamped packets to the tape as short segments, without decoding them."""

from collections.abc import Sequence
from contextlib import suppress

import av
from av.container import OutputContainer
from av.stream import Stream

from appliance.capture.encoder import TICK
from appliance.capture.tape import LONGEST_SEGMENT_MS, Tape
from appliance.capture.timestamps import Stamped

SEGMENT_MS = 4000
WITHOUT_KEY_FRAME_MS = 10_000
HOLE_MS = 1000  # a shorter one stays inside its segment
HEADROOM_MS = 60_000  # a picture may be stamped before the first sound
# Each packet goes to the kernel at once, so a killed recorder loses only the few that were being grouped.
OPTIONS = {"flush_packets": "1", "max_delay": "400000", "max_interleave_delta": "200000", "pat_period": "1"}


class Segmenter:
    def __init__(self, tape: Tape, streams: Sequence[Stream]) -> None:
        self._tape = tape
        self._templates = streams
        self._picture = next((place for place, stream in enumerate(streams) if stream.type == "video"), None)
        self._draft = tape.folder / "open.part"
        self._output: OutputContainer | None = None
        self._streams: list[Stream] = []
        self._origin: float | None = None
        self._ticks = [0] * len(streams)
        self._scales: dict[int, float] = {}  # from each stream's ticks to ours
        self._start: float | None = None
        self._end = 0.0

    def write(self, stamped: Stamped) -> int | None:
        """Gives the end of the segment that this packet has closed, if any."""
        place, packet, start, end = stamped
        closed = self.close() if self._is_cut(stamped) else None
        output = self._output or self._open()
        if self._origin is None:
            self._origin = start - HEADROOM_MS
        if place == 0:
            if self._start is None:
                self._start = start
                # The name tells a later recorder where this segment belongs, should this one be killed.
                self._draft = self._draft.replace(self._tape.folder / f"{round(start)}.part")
            self._end = end
        scale = self._scales.get(place) or self._scales.setdefault(place, float(packet.time_base / TICK))
        reordering = 0 if packet.pts is None or packet.dts is None else max(packet.pts - packet.dts, 0)
        ticks = self._ticks[place] = max(round((start - self._origin) * 90), self._ticks[place] + 1)
        packet.dts, packet.pts = ticks, ticks + round(reordering * scale)
        packet.duration = round((packet.duration or 0) * scale)
        packet.time_base, packet.stream = TICK, self._streams[place]
        with suppress(av.InvalidDataError):  # a packet damaged in transit
            output.mux_one(packet)
        return closed

    def close(self) -> int | None:
        output, start, self._output, self._start = self._output, self._start, None, None
        if output:
            output.close()
            if start is not None and round(self._end) > round(start):
                self._tape.add(self._draft, round(start), round(self._end))
                return round(self._end)
            self._draft.unlink(missing_ok=True)
        return None

    def _is_cut(self, stamped: Stamped) -> bool:
        if self._start is None:
            return False
        length = self._end - self._start
        if stamped.place == 0:
            longest = SEGMENT_MS if self._picture is None else WITHOUT_KEY_FRAME_MS
            return length >= longest or stamped.start - self._end > HOLE_MS
        # A little early is allowed: a key frame every 2 s should not miss by one frame of sound.
        return stamped.place == self._picture and stamped.packet.is_keyframe and length >= SEGMENT_MS - 500

    def _open(self) -> OutputContainer:
        self._draft = self._tape.folder / "open.part"
        output = av.open(str(self._draft), "w", "mpegts", container_options=OPTIONS)
        self._streams = [_copy(output, template) for template in self._templates]
        output.start_encoding()
        self._output = output
        return output


def salvage(tape: Tape) -> None:
    """Puts on the tape what a recorder was writing when it was killed, or when the disk filled."""
    for draft in tape.folder.glob("*.part"):
        if draft.stem.isdecimal():
            with suppress(av.FFmpegError, IndexError), av.open(str(draft), "r", "mpegts") as container:
                sound = container.demux(container.streams.audio[0])
                ticks = [(packet.pts, packet.duration or 0) for packet in sound if packet.pts is not None]
                if 0 < (length := (sum(ticks[-1]) - ticks[0][0]) // 90) <= LONGEST_SEGMENT_MS:
                    tape.add(draft, int(draft.stem), int(draft.stem) + length)
        draft.unlink(missing_ok=True)


def _copy(output: OutputContainer, template: Stream) -> Stream:
    if template.codec_context is None:
        stream = output.add_mux_stream("dvb_teletext")
    else:
        stream = output.add_stream_from_template(template, opaque=True)
    if template.language:
        stream.metadata["language"] = template.language
    return stream
