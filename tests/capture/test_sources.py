"""Datagrams, commands and boards, each against a real sender and in a real recorder."""

import io
import sys
from fractions import Fraction
from itertools import pairwise

import av
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.capture import sources
from appliance.capture.order import Assignment, BoardInput, Source
from appliance.capture.tape import Tape, now
from appliance.capture.udp import Rtp
from appliance.media.clips import Part, keyframe
from tests.capture.rack import (
    FFMPEG,
    PICTURE,
    TONE,
    codecs,
    fetched,
    free_port,
    pitch,
    recording,
    running,
    sending,
    sound_of,
    until,
)


@pytest.mark.parametrize(("scheme", "muxer"), [("udp", "mpegts"), ("rtp", "rtp_mpegts")])
def test_datagrams_are_copied_and_stamped_with_the_wall_clock(tmp_path, scheme, muxer):
    address, began = f"{scheme}://127.0.0.1:{free_port()}", now()
    with (
        sending(*TONE, *PICTURE, "-c:a", "mp2", "-c:v", "mpeg2video", "-f", muxer, address),
        recording(tmp_path, Source(address)) as (tape, _),
    ):
        segment = until(lambda: [segment for segment in tape.segments() if segment.end - segment.start > 3400])[0]
    assert began - 1000 < segment.start < now()
    assert codecs(segment) == ["mp2", "mpeg2video"]
    assert pitch(sound_of([segment])) == 440


@pytest.mark.root
@pytest.mark.parametrize("options", ["", "?localaddr=127.0.0.1&sources=127.0.0.1"])
def test_multicast_in_a_network_of_its_own(tmp_path, options):
    address = "udp://239.0.0.1:1234"
    send = " ".join([*FFMPEG, "-readrate", "3", *TONE, "-f", "mpegts", address])
    network = "ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo src 127.0.0.1"
    script = f"{network}; {send} & exec $0 -m appliance.capture.recorder"
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "sh", "-c", script, sys.executable]
    with running(*isolated, stdin=-1, bufsize=0) as box:
        box.stdin.write(msgspec.json.encode(Assignment(str(tmp_path), "tv", Source(address + options), now())) + b"\n")
        assert pitch(sound_of(until(Tape(tmp_path, "tv").segments))) == 440


@given(st.integers(0, 65535), st.integers(0, 1000), st.integers(1, 20))
def test_rtp_is_put_in_order_without_copies_and_past_a_loss(first, seed, lost):
    delays = np.random.default_rng(seed).integers(0, 9, 100)
    payloads = [(b"G" + bytes([number])).ljust(188) for number in range(100)]
    sent = [b"\x80\x21" + ((first + n) % 65536).to_bytes(2) + bytes(8) + payloads[n] for n in range(100)]
    order = sorted((n for n in range(1, 100) if n != lost), key=lambda n: n + delays[n])
    received = Rtp().unpack([sent[n] for n in [0, *order] for _ in range(1 + n % 2)])
    assert received == b"".join(payloads[:lost] + payloads[lost + 1 :])


def test_a_command_and_the_chosen_service_of_its_multiplex(tmp_path):
    programs = ["-program", "title=Um:program_num=1:st=0", "-program", "title=Dois:program_num=2:st=1"]
    second = ["-f", "lavfi", "-i", "sine=880", "-map", "0", "-map", "1"]
    command = (*FFMPEG, *TONE, *second, *programs, "-t", "5", "-f", "mpegts", "-")
    assert pitch(sound_of(fetched(tmp_path / "a", "command:x", service="dois", command=command).segments())) == 880
    assert "1 (Um), 2 (Dois)" in fetched(tmp_path / "b", "command:x", command=command).status().reason
    assert fetched(tmp_path / "c", "command:x", command=("false",)).status().reason == "the command ended with status 1"


def test_what_a_command_prints_is_logged_without_its_secrets(capfd):
    said = []
    assert not list(sources._run(("sh", "-c", "echo cannot open 'srt://feed:9000?passphrase=s3cret' >&2")))
    until(lambda: said.append(capfd.readouterr().err) or "\n" in "".join(said))
    assert "".join(said) == "cannot open srt://feed:9000?passphrase=***\n"


def test_a_board_is_encoded_with_sound_and_picture_on_one_clock(tmp_path):
    """A simulated board: a flash and a beep at each even second of one clock, from halves that open apart."""
    beep = "sine=440:r=48000,asetpts=PTS+1000.7/TB,volume='lt(mod(t,2),0.4)':eval=frame,arealtime"
    flash = "color=s=64x48:r=25,setpts=PTS+1001/TB,negate=enable='lt(mod(t,2),0.4)',realtime"
    board = (BoardInput("lavfi", beep, {}), BoardInput("lavfi", flash, {}))
    with recording(tmp_path, Source("device:x", board=board)) as (tape, _):
        segment = until(lambda: [segment for segment in tape.segments() if segment.end - segment.start > 3400])[0]
    assert codecs(segment) == ["aac", "h264"]
    onsets = []
    for kind, level in (("audio", 0.02), ("video", 170)):
        with av.open(str(segment.path)) as container:
            frames = [
                (frame.time, np.abs(frame.to_ndarray()).mean() > level) for frame in container.decode(**{kind: 0})
            ]
        onsets.append([at for (_, was), (at, on) in pairwise(frames) if on and not was])
    assert min(abs(heard - seen) for heard in onsets[0] for seen in onsets[1]) < 0.1


@pytest.mark.parametrize(("aspect", "shape"), [(None, Fraction(4, 3)), ("16:9", Fraction(16, 9))])
def test_a_pal_board_is_not_5_to_4(tmp_path, aspect, shape):
    halves = (
        BoardInput("lavfi", "sine,arealtime=speed=2", {}),
        BoardInput("lavfi", "color=s=720x576:r=5,realtime=speed=2", {}, aspect),
    )
    with recording(tmp_path, Source("device:x", board=halves)) as (tape, _):
        jpeg = until(
            lambda: (parts := [Part(s.path, s.start) for s in tape.segments()]) and keyframe(parts, parts[-1].start)
        )
    still = next(av.open(io.BytesIO(jpeg)).decode())
    assert Fraction(still.width, still.height) == shape


def test_an_absent_board_is_reported_and_tried_again(tmp_path):
    board = (BoardInput("lavfi", "sine", {}), BoardInput("v4l2", str(tmp_path / "video9"), {}))
    with recording(tmp_path, Source("device:x", board=board)) as (tape, _):
        first = until(lambda: tape.status().reason and tape.status())
        until(lambda: tape.status().written > first.written)
    assert first.reason.endswith("video9: No such file or directory")
