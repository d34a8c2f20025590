"""A service as packets on the true timeline, through any change. Files and live sources both come this way."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from av import Packet
from av.stream import Stream

from appliance.errors import NewswatchError
from appliance.media.clock import JITTER_MS, LONGEST_LOSS_MS, PICTURE, SKEW_MS, Clock
from appliance.media.program import Frame, Program, tick_ms
from appliance.media.selector import Selector
from appliance.media.silence import Silence
from appliance.media.stamps import without_strays
from appliance.media.tracks import SILENCE, TAPE_PROVIDER, Track, TrackChoice
from appliance.media.transport import Arrival

LONGEST_PAUSE_MS = 6 * 3_600_000  # believed of a container that keeps its own timeline
LONGEST_LIVE_LOSS_MS = 700  # any longer leap is closed here, and then judged by when the packets came
SUBTITLE_SKEW_MS = 10_000


class TimedPacket(NamedTuple):
    position: float  # ms; of a picture, when it is decoded
    packet: Packet
    is_sound: bool  # of the track that is heard
    program: Program
    track: Track
    length: float = 0
    jump: float = 0  # a leap of the stamps that was closed before this packet
    arrival: Arrival = Arrival()

    @property
    def is_picture(self) -> bool:
        return self.packet.stream is self.program.picture

    @property
    def is_silence(self) -> bool:
        """Whether it is sound that was made up, because only the picture came."""
        return self.is_sound and self.track.number == SILENCE

    @property
    def shown(self) -> float:
        """The position at which a picture is shown."""
        packet = self.packet
        delay = 0 if packet.pts is None or packet.dts is None else (packet.pts - packet.dts) * tick_ms(packet.stream)
        return self.position + (delay if abs(delay) < LONGEST_LOSS_MS else 0)


class Demuxer:
    def __init__(self, programs: Iterator[Program], choice: TrackChoice, live: bool = False) -> None:
        """Reads as far as the first sound that is announced, and says so if it is not what was asked for."""
        self.warnings: list[str] = []
        self.dropped: list[str] = []
        self._live = live
        self._has_subtitles = live
        self._programs = (program for program in programs if program.tracks or (live and program.picture))
        self._selector = Selector(choice, self.warnings, live)
        if (first := next(self._programs, None)) is None:
            raise NewswatchError("it has no audio track")
        self._begin(first)
        longest_loss = LONGEST_LOSS_MS if first.may_jump else LONGEST_PAUSE_MS
        self.clock = Clock(LONGEST_LIVE_LOSS_MS if live else longest_loss, wraps=first.is_transport)

    def packets(self, picture: bool = True, subtitles: bool = False) -> Iterator[TimedPacket]:
        """In the order sent. Live, that is all the streams; of a file, the sound that is heard and what is asked."""
        self._has_subtitles = subtitles or self._live
        yield from self._place(picture)
        for program in self._programs:
            self.program = program
            self.clock.spliced |= program.spliced and self.clock.end > 0
            if not program.tracks or any(track.stream.codec_context for track in program.tracks):
                self._begin(program)
                yield from self._place(picture)
            else:
                self.dropped = ["some of its sound is in a format that cannot be decoded"]

    def origin(self, track: Track | None = None) -> float | None:
        """The stamp of time 0: the first sound, or the first picture if a player would show that earlier."""
        sound, picture = map(_first_stamp, ((track or self._tracks[0]).stream, self.program.picture))
        if sound is None or picture is None:
            return picture if sound is None else sound
        if not self.program.may_jump:
            return min(sound, picture)
        is_tape = self.program.service.provider.startswith(TAPE_PROVIDER)
        return picture if SKEW_MS < sound - picture <= LONGEST_LOSS_MS and not is_tape else sound

    def _begin(self, program: Program) -> None:
        self.program = program
        self._silence = Silence(program) if self._live and program.picture else None
        self._tracks = self._selector.begin(program, self._silence.track if self._silence else None)

    def _place(self, picture: bool) -> Iterator[TimedPacket]:
        program, clock = self.program, self.clock
        last: Track | None = None
        stamps: dict[int, float] = {}  # where each audio stream has got to, by its own clock
        overlaps, stamped = False, math.inf
        frames = program.frames(self._streams(picture))
        frames = without_strays(frames) if program.is_transport else frames
        for frame, track in self._selector.select(self._silence.fill(frames) if self._silence else frames):
            if clock.offset is None and (origin := self.origin(track)) is not None:
                clock.offset = -origin
            packet, stream, stamp, length, arrival, new_clock = frame
            clock.spliced |= new_clock and clock.end > 0
            if length and (stamp := stamps.get(stream.index) if stamp is None else stamp) is not None:
                stamps[stream.index] = stamp + length
            overlaps |= last is not None and track.stream is not last.stream
            last = track
            if stream is track.stream:
                # Damage can make more sound than the stamps have room for. As long as they rise, they are right.
                if program.is_transport and frame.stamp is not None:
                    has_risen, stamped = stamped < frame.stamp and not clock.spliced, frame.stamp
                    overlaps |= has_risen and JITTER_MS < clock.end - clock.position(stamped) < 2 * SKEW_MS
                # Tracks are not sent in step, so one that takes over may begin with what was heard already.
                if overlaps and stamp is not None and 0 < clock.end - clock.position(stamp) - length / 2 < 2 * SKEW_MS:
                    continue
                is_lead_in = not program.may_jump and packet.is_discard  # which the decoder drops
                position = clock.end if is_lead_in else clock.place(stamp if overlaps else frame.stamp, length)
                overlaps = False
                yield TimedPacket(position, packet, True, program, track, length, clock.jump, arrival)
            elif stream is program.picture and stamp is not None:
                position = clock.follow(PICTURE, stamp) if program.may_jump else clock.position(stamp)
                if picture:
                    yield TimedPacket(position, packet, False, program, track)
            elif (self._live or stream in program.subtitles) and stream is not program.picture:
                yield TimedPacket(self._beside(frame, stamp), packet, False, program, track, length)

    def _beside(self, frame: Frame, stamp: float | None) -> float:
        """The position of another track's sound, or of a subtitle, which may be sent well ahead or unstamped."""
        if stamp is None:
            return self.clock.end
        if frame.length:
            return self.clock.follow(frame.stream.id, stamp)
        position = self.clock.position(stamp)
        is_believed = abs(position - self.clock.end) < SUBTITLE_SKEW_MS or not self.program.may_jump
        return position if is_believed else self.clock.end

    def _streams(self, picture: bool) -> list[Stream]:
        program = self.program
        tracks = [track for track in program.tracks if track.stream.codec_context] if self._live else self._tracks
        streams: list[Stream] = list(dict.fromkeys(track.stream for track in tracks))
        # Where the clock may jump, the picture is read even if unwanted: it tells a long loss from a jump.
        if program.picture and (picture or program.may_jump):
            streams.append(program.picture)
        return streams + program.subtitles if self._has_subtitles else streams


def _first_stamp(stream: Stream | None) -> float | None:
    return stream.start_time * tick_ms(stream) if stream and stream.start_time is not None else None
