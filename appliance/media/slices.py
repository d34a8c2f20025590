"""Up to two seconds for a browser's Media Source: a fragmented MP4 that plays alone, and joins the next.

Its picture is copied where browsers can show it as it is. Radio and gaps get a picture too, since a Media Source's
tracks cannot come and go.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import av
from av import Packet
from av.container import OutputContainer

from appliance.media import slates as cards
from appliance.media.demuxer import TimedPacket
from appliance.media.inputs import LANDMARKS_APART_MS
from appliance.media.playback import Part, Pictures, packets
from appliance.media.slates import Slate
from appliance.media.writers import PLAIN, SIZES, Look, PictureWriter, Quality, SoundWriter, look_of

OVERLAP_MS = 64  # three AAC frames, encoded on each side and dropped, so that a join does not click
USUAL_KEY_FRAMES_APART_MS = 2500
LONGEST_LEAD_IN_MS = 5000  # a copy begins at its key frame; player.js knows this too
ORIGIN_MS = 10_000  # the stamp of a slice's start; and this
TICK = Fraction(1, 90_000)
IDR = re.compile(rb"\0\0\x01[\x25\x45\x65]")  # other key frames lean on pictures before them
OPTIONS = {"movflags": "empty_moov+default_base_moof+frag_custom+frag_discont", "avoid_negative_ts": "disabled"}
# One field of 1080i is 540 lines, so it needs no deinterlacing.
QUALITIES = {"normal": Quality(960, 540, 30, 24, 96_000), "small": SIZES["small"]}


def cut(parts: Sequence[Part], start: int, end: int, size: str, slates: Sequence[Slate], may_copy: bool) -> bytes:
    """`may_copy` allows pictures from up to LONGEST_LEAD_IN_MS before the start, and a few after the end."""
    since, until, quality = start - OVERLAP_MS, end + OVERLAP_MS, QUALITIES[size]
    reach = USUAL_KEY_FRAMES_APART_MS
    look = look_of(packets(parts, since, until, reach))
    if look and look.first > OVERLAP_MS:
        reach = LANDMARKS_APART_MS
    may_copy = may_copy and not slates and all(part.path.suffix == ".ts" for part in parts)
    wanted = list(packets(parts, since, until, reach)) if may_copy and look and look.suits_browsers else []
    copied = _copyable(wanted, end - since)
    data = io.BytesIO()
    pictures: list[Packet] = []
    sounds: list[Packet] = []
    with av.open(data, "w", "mp4", OPTIONS) as file:
        picture = None
        if copied:
            pictures = _copy(copied, file)
        else:
            picture = _encoder(file, look, quality, end - start, cards.since(slates, start), pictures)
        sound = SoundWriter(file, quality, until - since, cards.since(slates, since), sounds.extend)
        for placed in wanted if copied else _from_key_frame(packets(parts, since, until, reach)):
            if placed.is_sound:
                sound.add(placed)
            elif picture:
                picture.add(placed._replace(position=placed.position - OVERLAP_MS))
        sound.finish(until - since)
        if picture:
            picture.finish(end - start)
        inside = [packet for packet in sounds if OVERLAP_MS <= _position(packet) < end - since]
        file.mux(_moved(pictures, ORIGIN_MS) + _moved(inside, ORIGIN_MS - OVERLAP_MS))
    return data.getvalue()


def _encoder(
    file: OutputContainer, look: Look | None, quality: Quality, length: int, slates: list[Slate], into: list[Packet]
) -> PictureWriter:
    writer = PictureWriter(file, look or PLAIN, quality, length, slates, into.extend)
    writer.stream.codec_context.max_b_frames = 0  # so that it ends where the next one starts
    writer.pictures = Pictures(threads=2)  # somebody is waiting
    return writer


def _from_key_frame(wanted: Iterable[TimedPacket]) -> Iterator[TimedPacket]:
    """Without the pictures before the last key frame that precedes the start. Decoding is most of a slice's cost."""
    held: list[TimedPacket] = []
    has_begun = False
    for placed in wanted:
        if placed.is_sound or has_begun:
            yield placed
        elif placed.position <= OVERLAP_MS:
            held = [placed] if placed.packet.is_keyframe else [*held, placed]
        else:
            has_begun = True
            yield from (*held, placed)


def _copyable(wanted: list[TimedPacket], end: int) -> list[TimedPacket]:
    """The pictures from the last key frame before the start, or none if they would not play alone."""
    pictures = [placed for placed in wanted if not placed.is_sound]
    keys = [n for n, placed in enumerate(pictures) if placed.packet.is_keyframe and placed.position <= OVERLAP_MS + 20]
    inside = [n for n, placed in enumerate(pictures) if placed.position < end]
    if not keys or not inside:
        return []
    pictures = pictures[keys[-1] : inside[-1] + 1]
    kinds = {(stream.name, stream.width, stream.height) for p in pictures if (stream := p.program.picture)}
    is_whole = pictures[0].position - OVERLAP_MS > -LONGEST_LEAD_IN_MS and pictures[-1].position > end - 500
    return pictures if is_whole and len(kinds) == 1 and IDR.search(bytes(pictures[0].packet)) else []


def _copy(pictures: list[TimedPacket], file: OutputContainer) -> list[Packet]:
    stream = file.add_stream_from_template(pictures[0].packet.stream, opaque=True)
    decoded = -ORIGIN_MS * 90
    for placed in pictures:
        packet, shown = placed.packet, round((placed.position - OVERLAP_MS) * 90)
        delay = 0 if packet.pts is None or packet.dts is None else packet.pts - packet.dts
        decoded = max(shown - delay, decoded + 1)
        packet.stream, packet.time_base, packet.dts, packet.pts = stream, TICK, decoded, max(shown, decoded)
    return [placed.packet for placed in pictures]


def _position(packet: Packet) -> Fraction:
    return (packet.pts or 0) * packet.time_base * 1000


def _moved(written: list[Packet], by_ms: int) -> list[Packet]:
    for packet in written:
        scale, shift = packet.time_base / TICK, by_ms * 90
        pts, dts, duration = (round((ticks or 0) * scale) for ticks in (packet.pts, packet.dts, packet.duration))
        packet.time_base, packet.pts, packet.dts, packet.duration = TICK, pts + shift, dts + shift, duration
    return written
