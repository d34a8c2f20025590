"""Each kind of subtitle, from a file and from the tape."""

import struct
from fractions import Fraction
from itertools import groupby

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from pytest import approx

from appliance.capture.player import Player
from appliance.capture.segmenter import Segmenter
from appliance.capture.tape import Tape
from appliance.capture.timestamps import Stamped
from appliance.media.decoding import Recording
from appliance.media.demuxer import Demuxer
from appliance.media.inputs import Input
from appliance.media.program import programs
from appliance.media.subtitles.display import Display
from appliance.media.subtitles.teletext import Teletext
from appliance.media.tracks import TrackChoice
from appliance.media.tuner import Tuner
from appliance.media.viewer import Viewer
from appliance.pipeline import read
from appliance.screen.footage import Footage
from examples.making import teletext
from tests.capture.rack import ffmpeg
from tests.media.making import scene, talk, write

CUES = {1: ("A Conceição já não", "está em São João."), 5: ("Água: é às três!",)}
SLICE, CAPTIONS = b"\0\0\1\1", b"\0\0\1\xb2GA94\x03"  # start codes of MPEG-2
EPOCH = 1_800_000_000_000


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write(tmp_path_factory.mktemp("plain") / "plain.ts", talk(8), picture=lambda second: scene(0))


def with_subtitles(plain, path, *streams, picture=lambda second, data: data):
    """Each stream is a codec, a language, and its packets by the second."""
    with av.open(plain) as source, av.open(path, "w") as file:
        copies = {stream: file.add_stream_from_template(stream) for stream in source.streams}
        waiting = []
        for codec, language, packets in streams:
            stream = file.add_mux_stream(codec)
            stream.metadata["language"] = language
            waiting += [(second, stream, data) for second, data in packets.items()]
        waiting.sort(key=lambda entry: entry[0])
        for packet in (packet for packet in source.demux() if packet.size):
            new = av.Packet(bytes(packet))
            if packet.stream.type == "video":
                new = av.Packet(
                    picture(float((packet.pts - packet.stream.start_time) * packet.time_base), bytes(packet))
                )
            new.pts, new.dts, new.time_base, new.is_keyframe = (
                packet.pts,
                packet.dts,
                packet.time_base,
                packet.is_keyframe,
            )
            new.stream = copies[packet.stream]
            while waiting and waiting[0][0] <= packet.dts * packet.time_base:
                second, stream, data = waiting.pop(0)
                text = av.Packet(data)
                text.stream, text.time_base, text.pts, text.dts = (
                    stream,
                    Fraction(1, 1000),
                    1000 * second,
                    1000 * second,
                )
                file.mux(text)
            file.mux(new)
    return path


def from_file(path):
    with Recording(path) as recording:
        return list(recording.view(Viewer(["pt"])))


def from_tape(path):
    segmenter = Segmenter(tape := Tape(path.parent / "data", "tv"))
    tape.folder.mkdir(parents=True, exist_ok=True)
    with Input(path) as file:
        for placed in Demuxer(programs(Tuner(file.chunks()), True), TrackChoice(), live=True).packets():
            segmenter.write(Stamped(placed, EPOCH + placed.position, EPOCH + placed.position + placed.length, None))
    segmenter.close()
    viewer, player, seen = Viewer(["pt"]), Player(EPOCH), []
    for segment in tape.scan(EPOCH - 1000):
        player.play(
            segment, lambda decoded, shown, packet: seen.extend(viewer.see(decoded - EPOCH, shown - EPOCH, packet))
        )
    return seen


def shown(seen):
    displays = read(Footage(displays=tuple(one for one in seen if isinstance(one, Display)))).displays
    return {display.start / 1000: display.lines for display in displays if display.lines}


def check(seen, cues=CUES):
    found = shown(seen)
    assert list(found.values()) == list(cues.values())
    assert list(found) == approx(list(cues), abs=0.7)


def dvb(lines):
    """One display set of white letters with a black outline, in four bits a pixel (ETSI EN 300 743)."""
    image = Image.new("P", (600, 40 * max(len(lines), 1)))
    font = ImageFont.truetype("DejaVuSans.ttf", 28)
    pen = ImageDraw.Draw(image)
    pen.fontmode = "1"
    for row, line in enumerate(lines):
        pen.text((300, 20 + 40 * row), line, 1, font, "mm", stroke_width=2, stroke_fill=2)

    def field(rows):
        coded = b""
        for row in rows:
            nibbles = "".join(
                f"{colour:x}" * len(list(run)) if colour else "0c" * len(list(run)) for colour, run in groupby(row)
            )
            coded += b"\x11" + bytes.fromhex(nibbles + "00" + "0" * (len(nibbles) % 2)) + b"\xf0"
        return coded

    top, bottom = (field(np.asarray(image)[first::2].tolist()) for first in (0, 1))
    version = len(lines) << 4
    segments = {
        0x10: bytes([10, version | 0x0B]) + (struct.pack(">BBHH", 0, 0xFF, 60, 440) if lines else b""),
        0x11: struct.pack(">BBHHBBBBHHH", 0, version | 0x0F, *image.size, 0x4B, 0, 0, 3, 0, 0, 0xF000),
        0x13: struct.pack(">HBHH", 0, version | 1, len(top), len(bottom)) + top + bottom,
        0x80: b"",
    }
    return b"".join(struct.pack(">BBHH", 0x0F, kind, 1, len(body)) + body for kind, body in segments.items())


@pytest.mark.parametrize("way", [from_file, from_tape])
@pytest.mark.parametrize(("codec", "coded"), [("dvb_teletext", teletext.page), ("dvb_subtitle", dvb)])
def test_teletext_and_dvb_subtitles(plain, tmp_path, way, codec, coded):
    packets = {second: coded(lines) for second, lines in (CUES | {3: (), 7: ()}).items()}
    check(way(with_subtitles(plain, tmp_path / "a.ts", (codec, "por", packets))))


def test_of_several_only_that_in_the_channels_language_is_followed(plain, tmp_path):
    english = {second: teletext.page(["Good evening"]) for second in (2, 6)}
    images, pages = ({second: coded(lines) for second, lines in CUES.items()} for coded in (dvb, teletext.page))
    images = {second + 1: data for second, data in images.items()}
    streams = ("dvb_teletext", "eng", english), ("dvb_subtitle", "por", images), ("dvb_teletext", "por", pages)
    check(from_file(with_subtitles(plain, tmp_path / "a.ts", *streams)))


@pytest.mark.parametrize("way", [from_file, from_tape])
def test_closed_captions_in_pictures_that_are_sent_out_of_order(plain, tmp_path, way):
    pairs = [b"\x14\x20", b"\x14\x70", b"BI", b"G ", b"GA", b"TO", b"R.", b"\x14\x2f"]  # load, place, letters, show

    def captioned(second, picture):
        number = round(25 * second) - 90  # so that it lies across two segments of the tape
        pair = pairs[number] if 0 <= number < len(pairs) else b"\x14\x2c" if number == 60 else b"\0\0"
        data = CAPTIONS + b"\x41\xff\xfc" + bytes(b | (b.bit_count() % 2 == 0) << 7 for b in pair) + b"\xff"
        return picture.replace(SLICE, data + SLICE, 1)

    check(way(with_subtitles(plain, tmp_path / "a.ts", picture=captioned)), {3.9: ("BIG GATOR.",)})


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mov_text"), ("a.mkv", "srt"), ("a.mkv", "ass")])
def test_a_files_own_text_track(plain, tmp_path, name, codec):
    cues = (f"{n}\n00:00:0{n},000 --> 00:00:0{n + 2},000\n<i>{chr(10).join(CUES[n])}</i>\n" for n in CUES)
    (tmp_path / "a.srt").write_text("\n".join(cues), "utf-8")
    ffmpeg("-i", plain, "-i", tmp_path / "a.srt", "-c:v", "copy", "-c:a", "aac", "-c:s", codec, tmp_path / name)
    check(from_file(tmp_path / name))


@pytest.mark.parametrize("way", [from_file, from_tape])
def test_webvtt_of_a_playlist(plain, tmp_path, way):
    ffmpeg("-i", plain, "-c", "copy", "-hls_time", 4, "-hls_list_size", 0, tmp_path / "main.m3u8")
    head = "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:126000,LOCAL:00:01:00.000\n\n"
    first, second = (f"01:0{n}.000 --> 01:0{n + 4}.000\n<v Ana>{chr(10).join(CUES[n])}\n\n" for n in CUES)
    (tmp_path / "0.vtt").write_text(head + first, "utf-8")
    (tmp_path / "1.vtt").write_text(head + first + second, "utf-8")
    entries = "#EXTINF:4,\n0.vtt\n#EXTINF:3,\n1.vtt\n#EXTINF:1,\nmissing.vtt\n"
    (tmp_path / "text.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n{entries}#EXT-X-ENDLIST\n")
    (tmp_path / "master.m3u8").write_text(
        '#EXTM3U\n#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="pt",LANGUAGE="pt",URI="text.m3u8"\n'
        '#EXT-X-STREAM-INF:BANDWIDTH=1,SUBTITLES="s"\nmain.m3u8\n'
    )
    check(way(tmp_path / "master.m3u8"))


@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=30), st.integers(0, 400))
def test_a_damaged_teletext_page_does_not_harm_the_next(damage, length):
    data, decoder = bytearray(teletext.page(CUES[1])), Teletext()
    for place, byte in damage:
        data[place % len(data)] = byte
    decoder.decode(0, av.Packet(bytes(data[: len(data) - length % len(data)])))
    assert decoder.decode(1000, av.Packet(teletext.page(CUES[5])))[-1] == Display(1000, CUES[5])


def test_damaged_packets_of_every_kind_cost_no_sound(plain, tmp_path):
    noise = np.random.default_rng(0)
    good = dvb(CUES[1])
    images = {second: good[: 40 * second] + noise.bytes(500) for second in range(7)}
    pages = {second: b"\x10" + noise.bytes(183) for second in range(7)}
    path = with_subtitles(
        plain, tmp_path / "a.ts", ("dvb_subtitle", "por", images), ("dvb_teletext", "eng", pages),
        picture=lambda second, data: data.replace(SLICE, CAPTIONS + noise.bytes(40) + SLICE, 1),
    )  # fmt: skip
    seen = from_file(path)
    assert len(shown(seen)) <= 8 * 20
    assert seen[-1].end == from_file(plain)[-1].end
