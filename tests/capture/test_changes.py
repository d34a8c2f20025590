"""What a channel's tape holds when the service changes under the recorder."""

import io
import json
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from appliance.capture.tape import Tape
from appliance.media import slates
from appliance.media.clips import Part, cut
from tests.capture.rack import NOON, TONE, codecs, ffmpeg, gaps_of, heard, lay, record
from tests.media.broadcast import Sound, air, keeping, seconds_in, whole
from tests.media.making import dual_mono, multiplexed, read, talk, where, write

MAIN = Sound(language="por")
DESCRIPTION = Sound(pid=0x100, language="por", disposition=Disposition.visual_impaired, ahead=100)
ENGLISH = Sound(pid=0x100, language="eng", ahead=100)


def streams(segment):
    with av.open(str(segment.path)) as container:
        return [(stream.type, stream.language) for stream in container.streams]


def test_audio_description_is_added_ahead_of_the_main_sound(tmp_path):
    timed = air(0, 8, MAIN) + air(8, 16, DESCRIPTION, MAIN) + air(16, 26, MAIN)
    for number, choice in enumerate([{}, {"track": "1"}]):
        tape = record(tmp_path / str(number), timed, **choice)
        assert seconds_in(heard(tape)) == list(range(26))
        assert not tape.gaps()


def test_pid_and_codec_change_together(tmp_path):
    tape = record(tmp_path, air(0, 6, picture="mpeg2video") + air(6, 12, Sound("ac3", pid=0x201), picture="libx264"))
    assert seconds_in(heard(tape)) == list(range(12))
    assert not tape.gaps()


@pytest.mark.parametrize("announced", [True, False])
def test_a_picture_that_starts_after_the_connection_is_recorded(tmp_path, announced):
    late = air(0, 20, picture="libx264", picture_from=12) if announced else air(0, 12) + air(12, 20, picture="libx264")
    tape = record(tmp_path, late)
    cut([Part(segment.path, segment.start) for segment in tape.segments()], NOON, NOON + 20_000, tmp_path / "clip.mp4")
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        greys = {round(frame.time, 1): frame.to_ndarray(format="rgb24").mean() for frame in clip.decode(video=0)}
    blank = sum(slates.BACKGROUND) / 3
    assert [greys[5.0], greys[13.0], greys[19.0]] == pytest.approx([blank, 40 + 65, 40 + 95], abs=4)
    assert seconds_in(heard(tape)) == list(range(20))


@pytest.mark.parametrize(("choice", "first"), [({"languages": ("pt",)}, 0), ({"languages": ("en", "pt")}, 100)])
def test_the_channels_language_is_heard_and_every_track_is_kept(tmp_path, choice, first):
    tape = record(tmp_path, air(0, 12, ENGLISH, MAIN, DESCRIPTION.but(pid=0x102, ahead=200)), **choice)
    assert seconds_in(heard(tape)) == list(range(first, first + 12))
    (tmp_path / "copy.ts").write_bytes(b"".join(segment.path.read_bytes() for segment in tape.segments()))
    for track, start in ((None, first), ("por", 0), ("eng", 100), (3, 200)):
        assert seconds_in(read(tmp_path / "copy.ts", track=track)[0]) == list(range(start, start + 12))


def test_a_track_that_is_announced_and_not_sent_does_not_stop_the_tape(tmp_path, capfd):
    timed = keeping(air(0, 30, ENGLISH, MAIN), lambda second, pid: pid != MAIN.pid or not 10 < second < 18)
    tape = record(tmp_path, timed, languages=("pt",))
    found = seconds_in(heard(tape))
    assert [second % 100 for second in found] == list(range(30))
    assert found[:10] + found[24:] == [*range(10), *range(24, 30)]
    assert not tape.gaps()
    assert "track 2 was not sent for a time, so track 1 was heard instead" in capfd.readouterr().err


def grey_at(tape, *seconds):
    """Which second's picture a clip shows at each of these."""
    path, segments = tape.folder / "clip.mp4", tape.segments()
    cut([Part(segment.path, segment.start) for segment in segments], NOON, segments[-1].end, path)
    with av.open(str(path)) as clip:
        greys = {round(frame.time, 1): frame.to_ndarray(format="rgb24").mean() for frame in clip.decode(video=0)}
    return [round((greys[second] - 40) / 5) for second in seconds]


@pytest.mark.parametrize(
    ("sounds", "start", "end"),
    [([MAIN], 5, 11), ([Sound("aac")], 4, 26), ([ENGLISH, MAIN], 0, 24), ([Sound("ac3")], 6, 30), ([], 4, 24)],
)
def test_a_picture_is_kept_while_no_sound_comes(tmp_path, sounds, start, end):
    """With no `sounds`, the tables drop the track too."""
    if sounds:
        pids = [sound.pid for sound in sounds]
        timed = air(0, 30, *sounds, picture="libx264")
        timed = keeping(timed, lambda second, pid: pid not in pids or not start <= second <= end)
    else:
        parts = (0, start, False), (start, end, True), (end, 30, False)
        timed = [part for since, to, mute in parts for part in air(since, to, picture="libx264", mute=mute)]
    tape = record(tmp_path, timed, languages=("pt",))
    assert seconds_in(heard(tape)) == [*range(start), *[None] * (end - start), *range(end, 30)]
    assert grey_at(tape, start + 1, start + 3, end - 1, 29) == [start + 1, start + 3, end - 1, 29]
    assert gaps_of(tape) == [(start, end, "the source sends no sound")]


@pytest.mark.parametrize(("jump", "lost"), [(900, 0), (-900, 0), (0, 5)])
def test_a_leap_of_the_clock_under_a_picture_with_no_sound(tmp_path, jump, lost):
    timed = air(0, 20, picture="libx264", clock=1000) + air(20 + lost, 38, picture="libx264", clock=1000 + jump)
    tape = record(tmp_path, keeping(timed, lambda second, pid: pid != MAIN.pid or not 4 <= second <= 32))
    assert seconds_in(heard(tape)) == [*range(4), *[None] * 28, *range(32, 38)]
    assert grey_at(tape, 18, 28, 36) == [18, 28, 36]


def test_a_picture_that_never_has_sound_is_kept_and_the_channel_is_down(tmp_path, capfd):
    tape = record(tmp_path, air(0, 20, picture="libx264", mute=True), track="por")
    assert grey_at(tape, 1, 10, 19) == [1, 10, 19]
    assert "down: the source sends no sound" in capfd.readouterr().err


def test_a_spare_track_that_is_never_sent_costs_nothing(tmp_path):
    tape = record(tmp_path, keeping(air(0, 12, DESCRIPTION, MAIN), lambda second, pid: pid != DESCRIPTION.pid))
    assert seconds_in(heard(tape)) == list(range(12))


def test_the_track_with_the_speech_is_heard_from_the_start(tmp_path):
    said = talk(14)
    tape = record(tmp_path, air(0, 14, Sound(samples=np.zeros(1)), Sound(pid=0x102, samples=said)))
    assert where(said[:32_000], heard(tape)) == pytest.approx(0, abs=0.2)


@pytest.mark.parametrize(("track", "side"), [(None, 0), ("right", 1)])
def test_one_side_of_dual_mono_is_heard_and_clipped(tmp_path, track, side):
    sides = talk(10), talk(10, "john")
    data = dual_mono(tmp_path / "dual.ts", *sides).read_bytes()
    tape = record(tmp_path, [(10_000, data)], track=track)
    cut([Part(segment.path, segment.start) for segment in tape.segments()], NOON, NOON + 9000, tmp_path / "clip.mp4")
    for sound in (heard(tape), read(tmp_path / "clip.mp4")[0]):
        assert where(sides[side][16_000:128_000], sound) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("right", "track", "warns"), [("john", None, True), ("ljspeech", None, False), ("john", "left", False)]
)
def test_the_operator_is_told_of_two_programmes_that_nothing_flags(tmp_path, capfd, right, track, warns):
    path = write(tmp_path / "two.ts", np.stack([talk(24), talk(24, right)]))
    record(tmp_path, [(24_000, path.read_bytes())], track=track)
    assert ("choose track left or right" in capfd.readouterr().err) == warns


def test_sound_that_a_segment_cannot_hold_is_encoded(tmp_path):
    timed = air(0, 12, Sound("pcm_bluray", pid=0x1100), picture="libx264", mpegts_m2ts_mode="1")
    tape = record(tmp_path, timed)
    assert seconds_in(heard(tape)) == list(range(12))
    assert codecs(tape.segments()[1]) == ["aac", "h264"]
    assert not tape.gaps()


def test_a_service_that_leaves_a_multiplex_is_not_replaced_by_its_neighbour(tmp_path):
    other = air(0, 30, Sound(pid=0x201, ahead=100), service=2, name="Dois")
    timed = multiplexed({1: air(0, 8), 2: [part for part in other if part[0] < 8000]})
    tape = record(tmp_path, timed + [part for part in other if part[0] >= 8000], service="1")
    assert seconds_in(heard(tape)) == list(range(8))
    assert tape.status().reason == "the service is no longer in the stream"


@pytest.mark.parametrize("service", ["1", "um"])
def test_a_service_of_a_multiplex_is_followed_to_its_new_number(tmp_path, service):
    def dois(start, end):
        return air(start, end, Sound(pid=0x201, ahead=100), service=2, name="Dois")

    timed = multiplexed({1: air(0, 8), 2: dois(0, 8)})
    timed += multiplexed({2: dois(8, 16), 7: air(8, 16, Sound("aac", pid=0x301), service=7)})
    tape = record(tmp_path, timed, service=service)
    assert seconds_in(heard(tape)) == list(range(16))
    assert gaps_of(tape) == []


def test_teletext_and_dvb_subtitles_are_kept(tmp_path):
    payloads = {"dvb_teletext": b"\x10\x03\x2c" + b"\xaa" * 136, "dvb_subtitle": b"\x0f\x80\x00\x01\x00\x00"}
    with av.open(io.BytesIO(whole(air(0, 8)))) as sound, av.open(str(tmp_path / "all.ts"), "w") as output:
        copy = output.add_stream_from_template(sound.streams[0])
        subtitles = {output.add_mux_stream(name): payload for name, payload in payloads.items()}
        for stream in subtitles:
            stream.metadata["language"] = "por"
        for number, packet in enumerate(packet for packet in sound.demux() if packet.size):
            for stream, payload in subtitles.items() if number % 40 == 0 else ():
                line = av.Packet(payload)
                line.stream, line.pts, line.dts, line.time_base = stream, packet.pts, packet.pts, Fraction(1, 90_000)
                output.mux(line)
            packet.stream = copy
            output.mux(packet)
    segment = record(tmp_path, [(8000, (tmp_path / "all.ts").read_bytes())]).segments()[0]
    assert streams(segment) == [("audio", None), ("subtitle", "por"), ("subtitle", "por")]
    with av.open(str(segment.path)) as container:
        assert {bytes(packet) for packet in container.demux(subtitles=(0, 1)) if packet.size} == set(payloads.values())


def test_mp2_behind_a_large_picture_plays_without_seams(tmp_path):
    """A short probe then takes it for MP3 in some segments."""
    source = ["-f", "lavfi", "-i", "testsrc2=s=480x270:r=5", *TONE, "-t", 9]
    ffmpeg(*source, "-c:a", "mp2", "-b:a", "64k", "-c:v", "mpeg2video", "-q:v", 2, "-g", 5, tmp_path / "tv.ts")
    lay(tape := Tape(tmp_path, "tv"), tmp_path / "tv.ts", NOON)
    assert np.abs(heard(tape)[:140_000] - read(tmp_path / "tv.ts")[0][:140_000]).max() < 1e-4


def test_a_tape_of_the_first_release_is_read_and_goes_on(tmp_path):
    """Its segments have one track, FFmpeg's own names, and stamps that count from each connection."""
    tape = Tape(tmp_path, "tv")
    for start in (0, 4):
        (tmp_path / "old.ts").write_bytes(
            whole(air(start, start + 4, ENGLISH.but(ahead=0), clock=60, name="Service01"))
        )
        tape.add(tmp_path / "old.ts", NOON + 1000 * start, NOON + 1000 * start + 4000)
    status = {"state": "stopped", "reason": "", "written": NOON + 8000, "last_byte": NOON + 8000, "end": NOON + 8000}
    (tape.folder / "status.json").write_text(json.dumps(status))
    record(tmp_path, air(8, 12, MAIN), languages=("pt",))
    cut([Part(segment.path, segment.start) for segment in tape.segments()], NOON, NOON + 12_000, tmp_path / "clip.mp4")
    assert seconds_in(heard(tape)) == seconds_in(read(tmp_path / "clip.mp4")[0]) == list(range(12))
