"""Which track of a file is heard, and what is said about it."""

import av
import numpy as np
import pytest
from av.stream import Disposition

from appliance.errors import NewswatchError
from appliance.media import headers
from appliance.media.decoding import Recording
from appliance.media.selector import Content, content
from appliance.timeline import RATE
from tests import material
from tests.media.making import dual_mono, notes, read, seconds, talk, where, write

NONE = Disposition(0)


def music(length):
    times = np.arange(length * RATE) / RATE
    notes_hz = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, length * 2 + 1)[(2 * times).astype(int)] / 12)
    chord = sum(np.sin(2 * np.pi * notes_hz * ratio * times) for ratio in (1, 1.25, 1.5))
    return (0.1 * chord * np.exp(-2 * (times % 0.5))).astype(np.float32)


def tone(length):
    return 0.1 * np.sin(np.arange(length * RATE, dtype=np.float32) * 0.4)


def silence(length):
    return np.zeros(length * RATE, np.float32)


def is_heard(said, sound, start=0.5):
    return where(seconds(said, start, start + 2), sound) == pytest.approx(start, abs=0.05)


@pytest.mark.parametrize("voice", material.VOICES)
def test_speech_is_told_from_music_and_from_nothing(voice):
    assert content(talk(4, voice)) == Content.SPEECH
    hiss = np.random.default_rng(0).normal(0, 0.01, 4 * RATE)
    assert [content(sound) for sound in (music(4), tone(4), hiss, silence(4))] == [
        Content.SOUND,
        *[Content.NOTHING] * 3,
    ]


@pytest.mark.parametrize(("name", "codec"), [("two.ts", "mp2"), ("two.mkv", "flac"), ("two.mp4", "aac")])
def test_the_channels_language_chooses_the_track(tmp_path, name, codec):
    english, portuguese = talk(9, "john"), talk(3, "pt_male")
    labels = [("eng", Disposition.default), ("por", NONE)]
    path = write(tmp_path / name, english, portuguese, codec=codec, labels=labels)
    sound, _ = read(path, languages=["pt-br"])
    assert is_heard(portuguese, sound)
    assert len(sound) / RATE == pytest.approx(3, abs=0.1)  # the other is not tacked on
    assert is_heard(english, read(path, languages=["en"])[0])
    assert is_heard(portuguese, read(path, track="pt", languages=["en"])[0])
    assert notes(path, languages=["en"]) == ([], [])


@pytest.mark.parametrize("first", [silence, tone, music])
@pytest.mark.parametrize(("name", "codec"), [("in.ts", "mp2"), ("in.mov", "pcm_s16le")])
def test_among_unlabelled_tracks_the_one_with_speech_is_heard(tmp_path, first, name, codec):
    said = talk(6)
    path = write(tmp_path / name, first(6), said, codec=codec, layout="mono")
    assert is_heard(said, read(path, languages=["pt"])[0])
    assert "track 1 had no speech for a time, so track 2 was heard instead" in notes(path)[0][-1]
    assert not is_heard(said, read(path, track=1)[0])


def test_another_language_is_heard_in_place_of_silence_but_not_of_music(tmp_path):
    said, labels = talk(6), [("por", NONE), ("eng", NONE)]
    assert is_heard(said, read(write(tmp_path / "a.ts", silence(6), said, labels=labels), languages=["pt"])[0])
    assert not is_heard(said, read(write(tmp_path / "b.ts", music(6), said, labels=labels), languages=["pt"])[0])


def test_speech_that_moves_to_another_track_and_back_is_followed(tmp_path):
    said = talk(60)
    first = said * (abs(np.arange(60 * RATE) / RATE - 28) > 20)
    sound, _ = read(write(tmp_path / "in.ts", first, said - first, layout="mono", rate=16_000))
    assert len(sound) / RATE == pytest.approx(60, abs=0.1)
    for start in (1, 9, 25, 45, 49, 57):
        assert where(seconds(said, start, start + 2), seconds(sound, start - 1, start + 3)) == pytest.approx(
            1, abs=0.05
        )


def test_a_choice_that_no_label_settles_is_said_to_be_doubtful(tmp_path):
    path = write(tmp_path / "in.ts", talk(3), talk(3, "john"))
    assert "no label says which track to hear" in notes(path, languages=["pt"])[0][0]
    assert notes(path, track=2) == ([], [])


def test_one_side_of_dual_mono_is_heard_and_the_other_can_be_chosen(tmp_path):
    left, right = np.concatenate([talk(4), silence(8)]), talk(12, "john")
    path = dual_mono(tmp_path / "dual.ts", left, right)
    sound, _ = read(path)
    assert is_heard(left, sound)
    assert np.abs(seconds(sound, 5, 12)).max() < 0.01
    assert "dual mono" in notes(path)[0][0]
    for track in ("right", "1 right", "1:Right"):
        assert is_heard(right, read(path, track=track)[0])
    assert is_heard(right, read(dual_mono(path, silence(12), right))[0])


def test_the_languages_of_dual_mono_choose_the_side(tmp_path):
    sides = talk(3, "john"), talk(3, "pt_male")
    path = write(tmp_path / "dual.ts", np.stack(sides), labels=[("eng,por", NONE)])
    assert is_heard(sides[1], read(path, languages=["pt"])[0])
    assert is_heard(sides[0], read(path, track="eng")[0])
    with pytest.raises(NewswatchError, match=r"only: 1 left: eng \S+; 1 right: por"):
        Recording(path, track="spa")


def test_a_side_of_plain_stereo_can_be_chosen(tmp_path):
    sides = talk(3), talk(3, "john")
    path = write(tmp_path / "two.wav", np.stack(sides), codec="pcm_s16le")
    assert is_heard(sides[1], read(path, track="right")[0])


def test_dual_mono_that_nothing_flags_is_said_to_be_doubtful(tmp_path):
    one, other = talk(12), talk(12, "pt_male")
    turn = np.arange(12 * RATE) // (3 * RATE) % 2
    room = np.convolve(one, np.random.default_rng(0).normal(0, 0.03, 1600) * np.exp(-np.arange(1600) / 400))[: len(one)]
    pairs = {"dual": (one, other), "interview": (one * turn, other * (1 - turn)), "room": (one, room)}
    pairs["music"] = music(12), music(13)[RATE // 4 :][: 12 * RATE]
    paths = [
        write(tmp_path / f"{name}.wav", np.stack(pair, dtype=np.float32), codec="pcm_s16le")
        for name, pair in pairs.items()
    ]
    assert [notes(path)[0] for path in paths[1:]] == [[]] * 3
    assert "choose track left or right" in notes(paths[0])[0][0]
    assert notes(paths[0], track="left") == ([], [])


def test_ac3_flagged_as_dual_mono(tmp_path):
    path = write(tmp_path / "stereo.ac3", talk(1), codec="ac3")
    with av.open(path) as container:
        frame, decoder = bytes(next(container.demux())), container.streams.audio[0].codec_context
        assert not headers.is_dual_mono(av.Packet(frame), decoder)
        assert headers.is_dual_mono(av.Packet(frame[:6] + bytes([frame[6] & 0x1F]) + frame[7:]), decoder)


def test_aac_of_two_single_channels_as_in_japan(tmp_path):
    """Each frame is the two mono frames' elements, end to end."""
    sides = talk(4), talk(4, "ja_female")
    elements = []
    for side in sides:
        with av.open(write(tmp_path / "mono.m4a", side, codec="aac", layout="mono")) as container:
            raw = [f"{int.from_bytes(bytes(p)):0{8 * p.size}b}" for p in container.demux() if p.size]
        elements.append([bits.rstrip("0")[:-3] for bits in raw[1:]])  # less the first, a comment, and each one's end
    frames = []
    for left, right in zip(*elements, strict=True):
        bits = left + "0000001" + right[7:] + "111"
        size = -(-len(bits) // 8)
        head = 0xFFF14C80001FFC | (size + 7) << 13
        frames.append(head.to_bytes(7) + int(bits.ljust(8 * size, "0"), 2).to_bytes(size))
    (tmp_path / "dual.aac").write_bytes(b"".join(frames))
    assert is_heard(sides[0], read(tmp_path / "dual.aac")[0])
    assert is_heard(sides[1], read(tmp_path / "dual.aac", track="right")[0])
