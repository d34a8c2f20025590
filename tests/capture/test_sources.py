"""Each kind of source, against a real sender."""

import socket
import sys
import time
from fractions import Fraction
from itertools import pairwise

import av
import msgspec
import numpy as np
import pytest

from appliance.capture.order import Assignment, Input, Source
from appliance.capture.tape import Tape, now
from tests.capture.rack import (
    FFMPEG,
    PICTURE,
    TONE,
    certificate,
    ffmpeg,
    free_port,
    pitch,
    recording,
    running,
    sending,
    serving,
    sound_of,
    until,
)


def first_segment(data, source):
    with recording(data, source) as (tape, _):
        return until(tape.segments)[0]


def codecs(segment):
    with av.open(str(segment.path)) as container:
        return [stream.codec_context and stream.codec_context.codec.canonical_name for stream in container.streams]


def refusal(data, source):
    with recording(data, source) as (tape, _):
        reason = until(lambda: tape.status().reason)
    assert not tape.segments()
    return reason


@pytest.mark.parametrize(("scheme", "muxer"), [("udp", "mpegts"), ("rtp", "rtp_mpegts")])
def test_datagrams_are_copied_and_stamped_with_the_wall_clock(tmp_path, scheme, muxer):
    address, began = f"{scheme}://127.0.0.1:{free_port()}", now()
    with sending(*TONE, *PICTURE, "-c:a", "mp2", "-c:v", "mpeg2video", "-f", muxer, address):
        segment = first_segment(tmp_path, Source(address))
    assert began - 1000 < segment.start < segment.end < now() + 1000
    assert 3400 < segment.end - segment.start < 5000
    assert codecs(segment) == ["mp2", "mpeg2video"]
    assert pitch(sound_of([segment])) == 440


@pytest.mark.root
def test_multicast_in_a_network_of_its_own(tmp_path):
    address = "udp://239.0.0.1:1234"
    send = " ".join([*FFMPEG, "-re", *TONE, "-f", "mpegts", address])
    network = "ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo"
    script = f"{network}; {send} & exec $0 -m appliance.capture.recorder"
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "sh", "-c", script, sys.executable]
    with running(*isolated, stdin=-1, bufsize=0) as box:
        box.stdin.write(msgspec.json.encode(Assignment(str(tmp_path), "tv", Source(address), now())) + b"\n")
        assert pitch(sound_of(until(Tape(tmp_path, "tv").segments))) == 440


@pytest.mark.parametrize(
    ("encoder", "muxer", "kept"), [("ac3", "mpegts", "ac3"), ("libmp3lame", "mp3", "mp3"), ("libvorbis", "ogg", "aac")]
)
def test_http_as_tvheadend_and_icecast_send_it(tmp_path, encoder, muxer, kept):
    address = f"http://127.0.0.1:{free_port()}/stream"
    with running(*FFMPEG, "-readrate", 4, *TONE, "-c:a", encoder, "-f", muxer, "-listen", 1, address):
        segment = first_segment(tmp_path, Source(address))
    assert codecs(segment) == [kept]
    assert pitch(sound_of([segment])) == 440


@pytest.mark.parametrize("kind", ["mpegts", "fmp4"])
def test_a_growing_hls_playlist_over_tls(tmp_path, kind):
    pem, playlist = certificate(tmp_path), tmp_path / "live.m3u8"
    hls = ["-c:v", "libx264", "-g", 25, "-f", "hls", "-hls_time", 1, "-hls_segment_type", kind, playlist]
    with sending(*TONE, *PICTURE, *hls), serving(tmp_path, pem) as server:
        until(playlist.exists)
        segment = first_segment(tmp_path, Source(f"{server.url}/live.m3u8", certificates=str(pem)))
    assert codecs(segment) == ["aac", "h264"]
    assert pitch(sound_of([segment])) == 440
    with av.open(str(segment.path)) as container:
        assert sum(1 for _ in container.decode(video=0)) > 80


def test_an_encrypted_playlist_behind_a_redirection_and_a_password(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "key").write_bytes(bytes(range(16)))
    (tmp_path / "keying").write_text(f"../key\n{tmp_path}/key\n")
    hls = [
        "-hls_key_info_file",
        tmp_path / "keying",
        "-hls_base_url",
        "../",
        "-hls_segment_filename",
        tmp_path / "%d.ts",
    ]
    ffmpeg(*TONE, "-t", 6, *hls, tmp_path / "private/list.m3u8")
    with serving(tmp_path) as server:
        address = server.url.replace("://", "://ana:s3cret@") + "/moved/far/away"
        assert pitch(sound_of([first_segment(tmp_path, Source(address))])) == 440


def test_an_unknown_certificate_is_refused(tmp_path):
    ffmpeg(*TONE, "-t", 6, tmp_path / "a.ts")
    with serving(tmp_path, certificate(tmp_path)) as server:
        assert "certificate" in refusal(tmp_path, Source(f"{server.url}/a.ts"))
    assert not server.requests


def test_a_playlist_cannot_lead_to_an_unknown_certificate_or_a_local_file(tmp_path):
    ffmpeg(*TONE, "-t", 6, tmp_path / "a.ts")
    trusted = certificate(tmp_path)
    with serving(tmp_path, trusted) as server, serving(tmp_path, certificate(tmp_path, "stranger")) as stranger:
        for number, target in enumerate([f"{stranger.url}/a.ts", f"file:{tmp_path}/a.ts"]):
            (tmp_path / "list.m3u8").write_text(
                f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{target}\n#EXT-X-ENDLIST\n"
            )
            assert refusal(tmp_path / str(number), Source(f"{server.url}/list.m3u8", certificates=str(trusted)))
    assert not stranger.requests


def test_a_password_is_never_shown(tmp_path, capfd):
    with serving(tmp_path) as server:
        reason = refusal(tmp_path, Source(server.url.replace("://", "://ana:s3cret@") + "/private/missing.ts"))
    assert "404" in reason
    assert "s3cret" not in reason + capfd.readouterr().err


def test_a_command_and_the_chosen_service_of_its_multiplex(tmp_path):
    programs = ["-program", "title=Um:program_num=1:st=0", "-program", "title=Dois:program_num=2:st=1"]
    command = (
        *FFMPEG,
        *TONE,
        "-f",
        "lavfi",
        "-i",
        "sine=880",
        "-map",
        "0",
        "-map",
        "1",
        *programs,
        "-f",
        "mpegts",
        "-",
    )
    assert pitch(sound_of([first_segment(tmp_path / "a", Source("command:x", "dois", command=command))])) == 880
    assert "1 (Um), 2 (Dois)" in refusal(tmp_path / "b", Source("command:x", command=command))
    assert refusal(tmp_path / "c", Source("command:x", command=("false",))) == "the command ended with status 1"


def test_teletext_and_dvb_subtitles_are_kept(tmp_path):
    ffmpeg(*TONE, "-t", 8, tmp_path / "sound.ts")
    payloads = {"dvb_teletext": b"\x10\x03\x2c" + b"\xaa" * 136, "dvb_subtitle": b"\x0f\x80\x00\x01\x00\x00"}
    with av.open(str(tmp_path / "sound.ts")) as sound, av.open(str(tmp_path / "all.ts"), "w") as output:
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
    segment = first_segment(tmp_path, Source("command:x", command=("cat", str(tmp_path / "all.ts"))))
    with av.open(str(segment.path)) as container:
        assert [stream.language for stream in container.streams.subtitles] == ["por", "por"]
        assert {bytes(packet) for packet in container.demux(subtitles=(0, 1)) if packet.size} == set(payloads.values())


def test_a_board_is_encoded_with_sound_and_picture_on_one_clock(tmp_path):
    """A simulated board: a flash and a beep at each even second of the wall clock, from halves that open apart."""
    origin = int(time.time())
    beep = f"sine=440:r=48000,arealtime,asetpts=PTS+(RTCSTART/1e6-{origin})/TB,volume='lt(mod(t,2),0.4)':eval=frame"
    flash = f"color=s=64x48:r=25,realtime,setpts=PTS+(RTCSTART/1e6-{origin})/TB,negate=enable='lt(mod(t,2),0.4)'"
    segment = first_segment(tmp_path, Source("device:x", board=(Input("lavfi", beep, {}), Input("lavfi", flash, {}))))
    assert codecs(segment) == ["aac", "h264"]
    onsets = []
    for kind, level in (("audio", 0.02), ("video", 170)):
        with av.open(str(segment.path)) as container:
            frames = [
                (frame.time, np.abs(frame.to_ndarray()).mean() > level) for frame in container.decode(**{kind: 0})
            ]
        onsets.append([at for (_, was), (at, on) in pairwise(frames) if on and not was])
    assert min(abs(heard - seen) for heard in onsets[0] for seen in onsets[1]) < 0.1


def test_an_absent_board_is_reported_and_tried_again(tmp_path):
    board = (Input("lavfi", "sine", {}), Input("v4l2", str(tmp_path / "video9"), {}))
    with recording(tmp_path, Source("device:x", board=board)) as (tape, _):
        first = until(lambda: tape.status().reason and tape.status())
        until(lambda: tape.status().written > first.written)
    assert first.reason.endswith("video9: No such file or directory")


def test_a_server_that_accepts_and_says_nothing_is_noticed_within_20_s(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(40)
        with recording(tmp_path, Source(f"http://127.0.0.1:{server.getsockname()[1]}/")) as (tape, _):
            with server.accept()[0]:
                began = time.monotonic()
                server.accept()[0].close()
            assert time.monotonic() - began < 20
    assert [gap.reason for gap in tape.gaps()] == ["the source sends nothing"]
