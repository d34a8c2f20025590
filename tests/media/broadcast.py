"""A broadcast whose every second has a pitch of its own, so that a recording shows what it has and where."""

from dataclasses import dataclass, replace
from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

from appliance.timeline import RATE

LOWEST_HZ, STEP_HZ, PITCHES = 300, 20, 250
FPS = 5


@dataclass(frozen=True)
class Sound:
    codec: str = "mp2"
    rate: int = 48_000
    layout: str = "stereo"
    pid: int = 0x101
    language: str | None = None
    disposition: Disposition = Disposition(0)  # noqa: RUF009 - a constant
    ahead: int = 0  # seconds by which its pitches are ahead, to tell it from another track
    samples: object = None  # or 16 kHz sound of its own, from second 0

    def but(self, **changes):
        return replace(self, **changes)

    def signal(self, start, end):
        times = np.arange(round(start * self.rate), round(end * self.rate)) / self.rate
        if self.samples is not None:
            return np.interp(times * RATE, np.arange(len(self.samples)), self.samples, right=0)
        return 0.3 * np.sin(2 * np.pi * (LOWEST_HZ + STEP_HZ * ((times // 1 + self.ahead) % PITCHES)) * times)


class Sink(list):
    now = 0

    def write(self, data):
        self.append((self.now, data))


def air(start, end, *sounds, clock=0, service=1, name="Um", picture=None, picture_from=0, muxer="mpegts", **options):
    """The seconds from `start` to `end` as (ms at which it is sent, bytes). Stamps are `clock` seconds ahead."""
    sink, packets = Sink(), []
    sounds = () if options.pop("mute", False) else sounds or [Sound()]
    options = {"flush_packets": "1", "max_delay": "200000", "max_interleave_delta": "100000"} | options
    if muxer == "mpegts":
        options |= {"mpegts_service_id": str(service), "mpegts_pmt_start_pid": str(0x1000 + service)}
    with av.open(sink, "w", muxer, container_options=options) as output:
        output.metadata["service_name"] = name
        for sound in sounds:
            stream = output.add_stream(sound.codec, sound.rate, layout=sound.layout)
            stream.id, stream.disposition = sound.pid, sound.disposition
            stream.metadata.update({"language": sound.language} if sound.language else {})
            channels = np.tile(sound.signal(start, end).astype(np.float32), (stream.layout.nb_channels, 1))
            frame = av.AudioFrame.from_ndarray(channels, "fltp", sound.layout)
            frame.sample_rate, frame.time_base = sound.rate, Fraction(1, sound.rate)
            frame.pts = round((start + clock + 1) * sound.rate)
            # Whole frames only, and no lead-in, so that parts join as an encoder's own output would.
            made = stream.encode(frame) + stream.encode(None)
            packets += [p for p in made if start <= _second(p, clock) + p.duration * p.time_base / 2 < end]
        if picture:
            stream = output.add_stream(picture, FPS, {"g": str(FPS), "bf": "0", "threads": "1"}, width=64, height=48)
            stream.id = 0x1FF
            for number in range(round(max(start, picture_from) * FPS), round(end * FPS)):
                frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 40 + number % 200, np.uint8), "rgb24")
                frame.pts = number + round((clock + 1) * FPS)
                packets += stream.encode(frame)
            packets += stream.encode(None)
        sink.now = 1000 * start
        for packet in sorted(packets, key=lambda packet: _second(packet, clock)):
            length = packet.duration * packet.time_base if packet.stream.type == "audio" else 0
            sink.now = max(sink.now, 1000 * float(_second(packet, clock) + length))
            output.mux(packet)
    return gathered(sink)


def gathered(timed, within_ms=200):
    """In fewer pieces, as a receiver takes them."""
    groups = {}
    for at, data in timed:
        groups.setdefault(at // within_ms, []).append((at, data))
    return [(group[-1][0], b"".join(data for _, data in group)) for group in groups.values()]


def whole(timed):
    return b"".join(data for _, data in timed)


def later(timed, by_ms):
    return [(at + by_ms, data) for at, data in timed]


def pids(data):
    return [int.from_bytes(data[at + 1 : at + 3]) & 0x1FFF for at in range(0, len(data), 188)]


def keeping(timed, keep):
    """Only the packets for which `keep(second, pid)` holds."""
    return [
        (at, b"".join(data[188 * n : 188 * n + 188] for n, pid in enumerate(pids(data)) if keep(at / 1000, pid)))
        for at, data in timed
    ]


def seconds_in(samples):
    """Which second of the broadcast is heard in the middle of each second of a recording. None is silence."""
    found = []
    for second in range(round(len(samples) / RATE)):
        middle = samples[second * RATE + 2 * RATE // 5 : second * RATE + 3 * RATE // 5]
        pitch = np.abs(np.fft.rfft(middle, RATE)).argmax()
        found.append(round((pitch - LOWEST_HZ) / STEP_HZ) if len(middle) and middle.std() > 0.02 else None)
    return found


def _second(packet, clock):
    return packet.dts * packet.time_base - Fraction(clock) - 1
