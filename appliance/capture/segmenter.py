"""Writing stamped packets to the tape as short segments, without decoding them."""

from contextlib import suppress

import av
from av.container import OutputContainer
from av.stream import Stream

from appliance.capture.tape import LONGEST_SEGMENT_MS, Tape
from appliance.capture.timestamps import Stamped
from appliance.media.demuxer import TimedPacket
from appliance.media.program import Program
from appliance.media.remuxer import SOUND, TICK, copy_stream
from appliance.media.tracks import TAPE_PROVIDER, Track

SEGMENT_MS = 4000
WITHOUT_KEY_FRAME_MS = 10_000
HOLE_MS = 1000  # a shorter one stays inside its segment
KEPT_SOUND = {*SOUND, "s302m", "dts", "truehd"}
# Each packet goes to the kernel at once, so a killed recorder loses only the few that were being grouped.
OPTIONS = {"flush_packets": "1", "max_delay": "400000", "max_interleave_delta": "200000", "pat_period": "1"}


class Segmenter:
    """A segment has one set of streams: the track that is heard, the picture, the other tracks and the subtitles."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._draft = tape.folder / "open.part"
        self._output: OutputContainer | None = None
        self._program: Program | None = None
        self._track: Track | None = None
        self._streams: dict[Stream, Stream] = {}  # by the stream that each copies, as are the next two
        self._ticks: dict[Stream, int] = {}
        self._scales: dict[Stream, float] = {}  # from its ticks to ours
        self._start: float | None = None
        self._end = 0.0

    def write(self, stamped: Stamped) -> int | None:
        """Gives the end of the segment that this packet has closed, if any."""
        placed, start, end, _ = stamped
        closed = self.close() if self._is_cut(stamped) else None
        output = self._output or self._open(placed)
        packet, source = placed.packet, placed.packet.stream
        if source not in self._streams:
            return closed
        if placed.is_sound:
            if self._start is None:
                self._start = start
                # The name tells a later recorder where this segment belongs, should this one be killed.
                self._draft = self._draft.replace(self._tape.folder / f"{round(start)}.part")
            self._end = end
        scale = self._scales.get(source) or self._scales.setdefault(source, float(packet.time_base / TICK))
        reordering = 0 if packet.pts is None or packet.dts is None else round((packet.pts - packet.dts) * scale)
        ticks = self._ticks[source] = max(round(start * 90), self._ticks.get(source, 0) + 1)
        packet.dts, packet.pts = ticks, ticks + (reordering if 0 < reordering < 90 * SEGMENT_MS else 0)
        packet.duration = round((end - start) * 90)
        packet.time_base, packet.stream = TICK, self._streams[source]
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
        placed = stamped.placed
        if placed.program is not self._program or placed.track is not self._track:
            return True
        if self._start is None:
            return False
        length = self._end - self._start
        if placed.is_sound:
            longest = WITHOUT_KEY_FRAME_MS if placed.program.picture else SEGMENT_MS
            return length >= longest or stamped.start - self._end > HOLE_MS
        # A little early is allowed: a key frame every 2 s should not miss by one frame of sound.
        return length >= SEGMENT_MS - 500 and placed.is_picture and placed.packet.is_keyframe

    def _open(self, placed: TimedPacket) -> OutputContainer:
        program, heard = self._program, self._track = placed.program, placed.track
        others = [track.stream for track in program.tracks if is_kept(track)]
        subtitles = [s for s in program.subtitles if not s.codec_context or s.codec_context.name == "dvbsub"]
        templates = dict.fromkeys([heard.stream, *filter(None, [program.picture]), *others, *subtitles])
        self._draft = self._tape.folder / "open.part"
        output = av.open(str(self._draft), "w", "mpegts", container_options=OPTIONS)
        output.metadata["service_name"] = self._tape.channel
        output.metadata["service_provider"] = f"{TAPE_PROVIDER} {heard.side or ''}".strip()
        self._streams = {template: copy_stream(output, template) for template in templates}
        self._ticks, self._scales = {}, {}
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


def is_kept(track: Track) -> bool:
    decoder = track.stream.codec_context
    return bool(decoder) and decoder.codec.canonical_name in KEPT_SOUND
