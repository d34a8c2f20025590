"""Broadcast-like media files, made on the spot."""

from fractions import Fraction

import av
import numpy as np
from scipy.signal import correlate, resample_poly

from appliance.media.decoding import Recording
from appliance.timeline import RATE, Audio, Shot
from tests import material
from tests.media.broadcast import Sound, air, pids, whole

FPS = 25
SIZE = (176, 144)


def talk(seconds, voice="ljspeech"):
    return np.resize(material.speech(voice).samples, round(seconds * RATE))


def scene(number, drift=0):
    """A picture of its own for each number. `drift` pans it by that many pixels."""
    blocks = np.random.default_rng(number).integers(30, 225, (6, 8, 3), np.uint8)
    return np.roll(blocks.repeat(24, 0).repeat(22, 1), drift, axis=1)


def write(path, *tracks, codec="mp2", layout="stereo", rate=48_000, picture=None, video="mpeg2video", **more):
    """`tracks` are 16 kHz sound, mono or [channel, sample]; `picture` gives the image at a second.

    `lost` is an interval of seconds without sound packets, and `leap` is (second, seconds that the clock gains).
    """
    lost, (leap_at, leap) = more.get("lost", (0, 0)), more.get("leap", (0, 0))
    with av.open(str(path), "w", options=more.get("options")) as file:
        file.metadata.update(more.get("metadata", {}))
        sounds = [file.add_stream(codec, rate, layout=layout) for _ in tracks]
        for stream, (language, disposition) in zip(sounds, more.get("labels", ()), strict=False):
            stream.metadata["language"], stream.disposition = language, disposition
        packets = []
        if picture:
            stream = file.add_stream(video, FPS, {"g": "12", "bf": "2", "threads": "1"} | more.get("coding", {}))
            stream.width, stream.height = SIZE
            if "pixel" in more:
                stream.codec_context.sample_aspect_ratio = more["pixel"]
            for number in range(tracks[0].shape[-1] * FPS // RATE):
                frame = av.VideoFrame.from_ndarray(picture(number / FPS), "rgb24")
                frame.pts = number
                packets += stream.encode(frame)
            packets += stream.encode(None)
        for stream, track in zip(sounds, tracks, strict=True):
            channels = np.broadcast_to(track, (stream.layout.nb_channels, track.shape[-1]))
            frame = av.AudioFrame.from_ndarray(
                np.ascontiguousarray(resample_poly(channels, rate, RATE, axis=1)), "fltp", layout
            )
            frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
            packets += [p for p in stream.encode(frame) + stream.encode(None) if not lost[0] <= _second(p) < lost[1]]
        for packet in sorted(packets, key=_second):
            if leap and _second(packet) >= leap_at:
                packet.pts, packet.dts = (stamp + round(leap / packet.time_base) for stamp in (packet.pts, packet.dts))
            file.mux(packet)
    return path


def multiplex(path, services):
    """One transport stream with a service for each (number, name, sound)."""
    timed = {
        number: air(0, len(sound) // RATE, Sound(pid=0x100 + number, samples=sound), service=number, name=name)
        for number, name, sound in services
    }
    path.write_bytes(whole(multiplexed(timed)))
    return path


def multiplexed(services):
    """Broadcasts by their service numbers, under one PAT."""
    table = b"".join(number.to_bytes(2) + (0xF000 + number).to_bytes(2) for number in services)
    section = bytes([0, 0xB0, 9 + len(table), 0, 1, 0xC1, 0, 0]) + table
    pat = (b"G\x40\0\x10\0" + section + _crc(section)).ljust(188, b"\xff")
    return [
        (at, b"".join(data[188 * n : 188 * n + 188] if pid else pat for n, pid in enumerate(pids(data))))
        for at, data in sorted((part for timed in services.values() for part in timed), key=lambda part: part[0])
    ]


def dual_mono(path, left, right):
    """MP2 whose frames are flagged as two programmes. FFmpeg codes the sides apart in any case."""
    with av.open(write(path.with_suffix(".mp2"), np.stack([left, right]))) as stereo, av.open(path, "w") as dual:
        stream = dual.add_stream_from_template(stereo.streams[0], opaque=True)
        for packet in stereo.demux():
            if data := bytes(packet):
                flagged = av.Packet(data[:3] + bytes([data[3] & 0x3F | 0x80]) + data[4:])
                flagged.stream, flagged.time_base = stream, packet.time_base
                flagged.pts = flagged.dts = packet.pts
                dual.mux(flagged)
    return path


def transport_packets(path):
    data = path.read_bytes()
    return [data[at : at + 188] for at in range(0, len(data), 188)]


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def read(path, **choice):
    """(samples, shots), checking the order that the pipeline relies on."""
    chunks, shots, end = [], [], 0
    with Recording(path, **choice) as recording:
        for item in recording.read(shots=True):
            if isinstance(item, Shot):
                assert item.start >= end and all(item.start > shot.start for shot in shots)
                shots.append(item)
            else:
                assert isinstance(item, Audio) and item.start == end and item.samples.dtype == np.float32
                assert 0 < len(item.samples) == (item.end - item.start) * 16 <= 10 * RATE
                chunks.append(item.samples)
                end = item.end
    return np.concatenate(chunks), shots


def notes(path, **choice):
    """(warnings, what was dropped)"""
    with Recording(path, **choice) as recording:
        for _ in recording.read():
            pass
    return recording.warnings, recording.dropped


def where(part, sound):
    """The second at which a part is heard in a sound, or None."""
    match = np.abs(correlate(sound, part, "valid"))
    at = int(match.argmax())
    likeness = match[at] / (np.linalg.norm(part) * np.linalg.norm(sound[at : at + len(part)]) + 1e-9)
    return at / RATE if likeness > 0.9 else None


def seconds(sound, start, end):
    return sound[..., round(start * RATE) : round(end * RATE)]


def _second(packet):
    return packet.dts * packet.time_base


def _crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    return crc.to_bytes(4)
