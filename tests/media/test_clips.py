import io
import struct
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from pytest import approx

from appliance.errors import NewswatchError
from appliance.media.clips import Part, cut, keyframe
from appliance.timeline import RATE
from tests.media.making import joined, read, scene, seconds, talk, transport_packets, where, write

EPOCH = 1_800_000_000_000


def each_second(second):
    return scene(int(second + 1e-6))


def shown(file):
    """The scene in each picture of a clip or JPEG, by time."""
    scenes = np.stack([scene(number)[12::24, 11::22] for number in range(60)]).astype(int)
    with av.open(file) as container:
        small = [(f.time, f.to_ndarray(width=176, height=144, format="rgb24")) for f in container.decode(video=0)]
    return {
        round(time or 0, 2): int(np.abs(scenes - image[12::24, 11::22]).sum((1, 2, 3)).argmin())
        for time, image in small
    }


@pytest.mark.parametrize(("name", "video", "codec"), [("in.ts", "mpeg2video", "mp2"), ("in.mp4", "libx264", "aac")])
def test_a_clip_has_the_sound_and_pictures_of_its_interval(tmp_path, name, video, codec):
    source = write(tmp_path / name, talk(12), codec=codec, picture=each_second, video=video)
    clip = tmp_path / "clip: 1.mp4"
    cut([Part(source, EPOCH)], EPOCH + 6500, EPOCH + 10_500, clip)
    sound, _ = read(clip)
    assert len(sound) / RATE == approx(4, abs=0.03)
    assert where(seconds(read(source)[0], 7, 10), sound) == approx(0.5, abs=0.003)
    pictures = shown(clip)
    assert len(pictures) == 100
    assert [pictures[time] for time in (0, 0.44, 0.56, 3.44, 3.56, 3.96)] == [6, 6, 7, 9, 10, 10]
    data = clip.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(clip) as container:
        assert [(s.codec_context.name, s.format.name) for s in container.streams] == [
            ("h264", "yuv420p"),
            ("aac", "fltp"),
        ]


def test_a_clip_follows_the_transcripts_timeline_across_clock_resets(tmp_path):
    parts = [
        write(tmp_path / f"{n}.ts", talk(18, v), picture=lambda s, n=n: each_second(s + 18 * n))
        for n, v in enumerate(("ljspeech", "john", "cori"))
    ]
    source = joined(tmp_path / "all.ts", *parts)
    whole, _ = read(source)
    for _ in range(2):  # the second time it skips ahead
        cut([Part(source, 0)], 48_500, 52_000, tmp_path / "clip.mp4")
        assert where(seconds(whole, 49, 51), read(tmp_path / "clip.mp4")[0]) == approx(0.5, abs=0.003)
        assert shown(tmp_path / "clip.mp4")[1.0] == 49


def test_segments_cut_anywhere_play_as_one(tmp_path):
    source = write(tmp_path / "all.ts", talk(12), picture=each_second, options={"pes_payload_size": "0"})
    packets, whole = transport_packets(source), read(source)[0]
    with av.open(source) as container:
        sounds = [(packet.pos // 188, packet.pts) for packet in container.demux(audio=0) if packet.pos]
    tables = [index for index, packet in enumerate(packets) if packet[1:3] == b"\x40\0"]
    edges, parts = [0, *(tables[len(tables) * n // 4] for n in (1, 2, 3)), len(packets)], []
    for first, last in pairwise(edges):
        (path := tmp_path / f"{first}.ts").write_bytes(b"".join(packets[first:last]))
        parts.append(Part(path, EPOCH + (next(pts for at, pts in sounds if at >= first) - sounds[0][1]) // 90))
    cut(parts[::-1], EPOCH + 3300, EPOCH + 11_300, tmp_path / "clip.mp4")
    assert where(seconds(whole, 3.5, 11), read(tmp_path / "clip.mp4")[0]) == approx(0.2, abs=0.003)
    pictures = shown(tmp_path / "clip.mp4")
    assert [pictures[round(0.2 + second, 2)] for second in range(8)] == list(range(3, 11))


def test_a_gap_is_silence_under_a_still_picture(tmp_path):
    said = talk(3, "john")
    first = write(tmp_path / "a.ts", talk(3), picture=each_second)
    second = write(tmp_path / "b.ts", said, codec="ac3", picture=lambda s: scene(20), video="libx264")
    parts = [Part(first, 0), Part(tmp_path / "deleted.ts", 3000), Part(second, 6000)]
    cut(parts, 1000, 60_000, tmp_path / "clip.mp4")
    sound, pictures = read(tmp_path / "clip.mp4")[0], shown(tmp_path / "clip.mp4")
    assert len(sound) / RATE == approx(8, abs=0.1)
    assert np.abs(seconds(sound, 2.2, 4.8)).max() < 1e-3
    assert where(seconds(said, 0.5, 2.5), sound) == approx(5.5, abs=0.02)
    assert [pictures[time] for time in (0.4, 3.0, 4.8, 5.2)] == [1, 2, 2, 20]


def test_oblong_pixels_become_square_and_the_small_size_is_smaller(tmp_path):
    parts = [Part(write(tmp_path / "sd.ts", talk(3), picture=each_second, pixel=Fraction(16, 11)), 0)]
    for size in ("normal", "small"):
        cut(parts, 0, 3000, tmp_path / f"{size}.mp4", size)
        with av.open(tmp_path / f"{size}.mp4") as container:
            assert (container.streams.video[0].width, container.streams.video[0].height) == (256, 144)
    assert (tmp_path / "small.mp4").stat().st_size < 0.7 * (tmp_path / "normal.mp4").stat().st_size


def test_an_interlaced_picture_shows_one_instant(tmp_path):
    def combed(second):  # a wipe that moves on by 8 pixels from each field to the next
        picture, edge = np.full((144, 176, 3), 40, np.uint8), round(second * 25) % 10 * 16
        picture[1::2, :edge] = picture[0::2, : edge + 8] = 220  # the bottom field comes first
        return picture

    source = write(tmp_path / "in.ts", talk(2), picture=combed, video="libx264", coding={"flags": "+ildct"})
    cut([Part(source, 0)], 880, 1080, tmp_path / "clip.mp4")
    for file in (tmp_path / "clip.mp4", *(io.BytesIO(keyframe([Part(source, 0)], 1000, w)) for w in (176, 80))):
        with av.open(file) as container:
            grey = next(container.decode(video=0)).to_ndarray(format="gray")[8:-8].astype(int)
        assert np.ptp(grey, axis=0).max() < 40  # no comb
        assert (abs(grey[0] - 130) < 50).sum() <= 1  # and no blend of the two


def test_radio_gives_sound_only(tmp_path):
    said = talk(12)
    parts = [Part(write(tmp_path / "radio.mp3", said, codec="mp3"), 0)]
    cut(parts, 7000, 10_000, tmp_path / "clip.mp4")
    assert where(seconds(said, 8, 9.5), read(tmp_path / "clip.mp4")[0]) == approx(1, abs=0.003)
    with av.open(tmp_path / "clip.mp4") as container:
        assert not container.streams.video
    assert keyframe(parts, 1000) is None


@pytest.mark.parametrize("interval", [(0, 4000), (9000, 12_000), (6000, 6000), (0, 10**9)])
def test_no_media_or_a_senseless_interval_leaves_no_file(tmp_path, interval):
    source = write(tmp_path / "in.ts", talk(2), picture=each_second)
    with pytest.raises(NewswatchError):
        cut([Part(source, 5000)], *interval, tmp_path / "clip.mp4")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(("name", "video"), [("in.ts", "mpeg2video"), ("in.mp4", "libx264")])
def test_a_keyframe_is_the_picture_at_its_instant(tmp_path, name, video):
    parts = [Part(write(tmp_path / name, talk(8), codec="aac", picture=each_second, video=video), EPOCH)]
    for instant, expected in ((0, 0), (4900, 4), (5100, 5), (7990, 7)):
        jpeg = keyframe(parts, EPOCH + instant, width=320)
        assert jpeg[:2] == b"\xff\xd8" and list(shown(io.BytesIO(jpeg)).values()) == [expected]
    assert keyframe(parts, EPOCH + 60_000) is None


@pytest.mark.parametrize(("degrees", "turns"), [(90, 1), (180, 2), (270, 3)])
def test_a_phones_video_is_upright(tmp_path, degrees, turns):
    flat, phone = (
        write(tmp_path / "flat.mp4", talk(2), codec="aac", picture=each_second, video="libx264"),
        tmp_path / "phone.mp4",
    )
    cosine, sine = (round(65536 * f(np.radians(degrees))) for f in (np.cos, np.sin))
    level, turned = (struct.pack(">9i", c, -s, 0, s, c, 0, 0, 0, 1 << 30) for c, s in ((65536, 0), (cosine, sine)))
    data = flat.read_bytes()
    phone.write_bytes(turned.join(data.rsplit(level, 1)))  # the matrix of its last track, the picture
    cut([Part(phone, 0)], 0, 900, tmp_path / "clip.mp4")
    upright = np.rot90(scene(0), turns)
    for file in (tmp_path / "clip.mp4", io.BytesIO(keyframe([Part(phone, 0)], 500, width=176))):
        with av.open(file) as container:
            picture = next(container.decode(video=0)).to_ndarray(format="rgb24")
        assert picture.shape == upright.shape
        assert np.abs(picture.astype(int) - upright).mean() < 10
