import tracemalloc

import numpy as np
import pytest
from av.stream import Disposition
from pytest import approx

from appliance.errors import NewswatchError
from appliance.media.decoding import Recording
from appliance.timeline import RATE
from tests import material
from tests.media.making import joined, multiplex, read, scene, seconds, talk, transport_packets, where, write

FRAME = 0.04  # codecs in a transport stream add a lead-in that nothing declares


def test_a_wav_file_comes_out_sample_for_sample(tmp_path):
    said = talk(5)
    sound, _ = read(material.save(tmp_path / "s.wav", said))
    np.testing.assert_allclose(sound, said, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("s.mp3", "mp3", 44_100),
        ("s.m4a", "aac", 44_100),
        ("s.opus", "libopus", 48_000),
        ("s.webm", "libopus", 48_000),
        ("s.flac", "flac", 22_050),
        ("s.wav", "pcm_s24le", 96_000),
    ],
)
def test_an_encoders_lead_in_does_not_shift_the_times(tmp_path, name, codec, rate):
    said = talk(4)
    sound, _ = read(write(tmp_path / name, said, codec=codec, rate=rate))
    assert where(seconds(said, 2, 3.5), sound) == approx(2, abs=0.002)
    assert len(sound) / RATE == approx(4, abs=0.03)


@pytest.mark.parametrize("inverted", [(0, 8), (3, 6)])
def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path, inverted):
    said = talk(8)
    stereo = np.stack([said, said])
    seconds(stereo[1], *inverted)[:] *= -1
    sound, _ = read(write(tmp_path / "inv.wav", stereo, codec="pcm_s16le"))
    assert np.corrcoef(sound, said)[0, 1] > 0.99
    assert sound.std() == approx(said.std(), rel=0.03)


def test_two_voices_on_two_channels_are_both_heard(tmp_path):
    left, right = talk(5), talk(5, "john")
    sound, _ = read(write(tmp_path / "two.wav", np.stack([left, right]), codec="pcm_s16le"))
    assert np.corrcoef(sound, left + right)[0, 1] > 0.99


@pytest.mark.parametrize("first_codec", ["ac3", "mp2", "aac"])
def test_stereo_may_turn_into_centre_only_surround(tmp_path, first_codec):
    said = talk(20)
    surround = np.zeros((6, 10 * RATE), np.float32)
    surround[2] = seconds(said, 10, 20)
    stereo = write(tmp_path / "a.ts", seconds(said, 0, 10), codec=first_codec)
    sound, _ = read(joined(tmp_path / "ab.ts", stereo, write(tmp_path / "b.ts", surround, codec="ac3", layout="5.1")))
    assert len(sound) / RATE == approx(20, abs=0.1)
    assert where(seconds(said, 4, 6), sound) == approx(4, abs=FRAME)
    assert where(seconds(said, 14, 16), sound) == approx(14, abs=0.1)


@pytest.mark.parametrize("lost", [(4, 7), (4, 16)])
def test_words_after_a_loss_keep_their_times(tmp_path, lost):
    said = talk(20)
    path = write(tmp_path / "gap.ts", said, lost=lost, picture=lambda second: scene(int(second >= 18)))
    sound, shots = read(path)
    assert where(seconds(said, 17, 19), sound) == approx(17, abs=FRAME)
    assert not seconds(sound, lost[0] + 0.5, lost[1] - 0.1).any()
    assert [shot.start for shot in shots] == [approx(18_000, abs=50)]


def test_a_picture_that_runs_on_tells_a_long_loss_from_a_jump(tmp_path):
    said = np.concatenate([talk(3), np.zeros(70 * RATE, np.float32), talk(3, "john")])
    still = scene(0)
    path = write(tmp_path / "gap.ts", said, rate=32_000, lost=(3, 73), picture=lambda second: still)
    assert where(seconds(said, 73.5, 75.5), material.load(path)) == approx(73.5, abs=FRAME)


@pytest.mark.parametrize("picture", [None, lambda second: scene(int(second >= 8))])
def test_a_clock_jump_invents_no_silence(tmp_path, picture):
    said = talk(10)
    sound, shots = read(
        write(tmp_path / "jump.ts", said, leap=(5, 990), picture=picture, options={"pes_payload_size": "0"})
    )
    assert len(sound) / RATE == approx(10, abs=FRAME)
    assert where(seconds(said, 4, 7), sound) == approx(4, abs=FRAME)
    assert [shot.start for shot in shots] == [approx(8000, abs=50)] * bool(picture)


def test_a_clock_reset_loses_no_sound(tmp_path):
    once = write(tmp_path / "p.ts", talk(6), picture=lambda second: scene(int(second >= 3)))
    single, _ = read(once)
    double, shots = read(joined(tmp_path / "pp.ts", once, once))
    assert len(double) == 2 * len(single)
    assert np.corrcoef(double, np.tile(single, 2))[0, 1] > 0.99
    assert [shot.start for shot in shots] == approx([3000, 6000, 9000], abs=100)


def test_a_pause_in_a_container_with_its_own_timeline_is_real(tmp_path):
    said = talk(6)
    sound, _ = read(write(tmp_path / "pause.mkv", said, leap=(3, 100)))
    assert where(seconds(said, 4, 5.5), sound) == approx(104, abs=FRAME)


@pytest.mark.parametrize("label", [("por", Disposition.visual_impaired), ("qad", Disposition(0))])
def test_audio_description_is_passed_over_unless_chosen(tmp_path, label):
    described, own, english = talk(3), talk(3, "john"), talk(3, "cori")
    labels = [label, ("por", Disposition(0)), ("eng", Disposition(0))]
    path = write(tmp_path / "ad.ts", described, own, english, labels=labels)
    for track, expected in ((None, own), (1, described), ("3", english), ("POR", own), ("eng", english)):
        assert where(seconds(expected, 0.5, 2.5), read(path, track=track)[0]) is not None
    with pytest.raises(NewswatchError, match=r"ad.ts: it has no audio track 4, only: 1: ... \S+ \(audio description"):
        Recording(path, track=4)


def test_a_multiplex_gives_the_chosen_service_or_lists_them(tmp_path):
    one, two = talk(3), talk(3, "john")
    path = multiplex(tmp_path / "mux.ts", [(11, "Canal Um", one), (12, "Notícias", two)])
    for service, expected in ((11, one), ("12", two), ("notícias", two)):
        assert where(seconds(expected, 0.5, 2.5), read(path, service=service)[0]) is not None
    for service in (None, 13):
        with pytest.raises(NewswatchError, match=r"mux.ts: .*11 \(Canal Um\), 12 \(Notícias\)"):
            Recording(path, service=service)


def test_services_that_are_only_announced_need_no_choice(tmp_path):
    said = talk(3, "john")
    path = multiplex(tmp_path / "mux.ts", [(11, "Um", talk(3)), (12, "Dois", said)])
    path.write_bytes(b"".join(p for p in transport_packets(path) if int.from_bytes(p[1:3]) & 0x1FFF != 0x100 + 11))
    assert where(seconds(said, 0.5, 2.5), read(path)[0]) is not None


def test_useless_files_get_one_line_with_the_cause(tmp_path):
    (tmp_path / "empty.ts").touch()
    (tmp_path / "text.ts").write_text("export const news = 1;\n" * 200)
    (tmp_path / "mute.ppm").write_bytes(b"P6 2 2 255\n" + bytes(12))
    (tmp_path / "folder.ts").mkdir()
    material.save(tmp_path / "blank.wav", np.zeros(0))
    causes = {"empty.ts": "is empty", "text.ts": "not audio or video", "mute.ppm": "no audio track"}
    causes |= {"folder.ts": "not a file", "absent.ts": "no such file", "blank.wav": "no sound"}
    for name, cause in causes.items():
        with pytest.raises(NewswatchError, match=rf"\A.*{name}: .*{cause}.*\Z"):
            read(tmp_path / name)


@pytest.mark.parametrize(("name", "codec"), [("cut.ts", "mp2"), ("cut.wav", "pcm_s16le"), ("cut.mkv", "ac3")])
def test_a_recording_cut_in_mid_packet_gives_everything_up_to_the_cut(tmp_path, name, codec):
    said = talk(10)
    path = write(tmp_path / name, said, codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10 | 1])
    sound, _ = read(path)
    assert len(sound) / RATE == approx(7, abs=0.1)
    assert where(seconds(said, 5, 6.8), sound) == approx(5, abs=FRAME)


def test_damage_in_the_middle_shifts_nothing(tmp_path):
    said = talk(10)
    path = write(tmp_path / "bad.ts", said, picture=lambda second: scene(0))
    packets, random = transport_packets(path), np.random.default_rng(0)
    for number in range(len(packets) * 3 // 10, len(packets) * 4 // 10):
        packets[number] = packets[number][: random.choice([0, 4, 30])].ljust(188, random.bytes(1))
    path.write_bytes(b"".join(packets))
    assert where(seconds(said, 7, 9), read(path)[0]) == approx(7, abs=FRAME)


def test_memory_does_not_grow_with_length(tmp_path):
    path = material.save(tmp_path / "long.wav", talk(600))
    tracemalloc.start()
    with Recording(path) as recording:
        assert recording.duration == max(audio.end for audio in recording.read()) == 600_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 << 20
