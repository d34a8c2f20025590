"""HLS from a real server, on a clock that runs as fast as the client asks."""

import gzip
import io
from dataclasses import dataclass, field

import av
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.capture.rack import (
    NOON,
    PICTURE,
    Stopwatch,
    certificate,
    codecs,
    fetched,
    ffmpeg,
    gaps_of,
    heard,
    recorder,
    serving,
    sound_of,
    tune_in,
)
from tests.media.broadcast import Sound, air, pids, seconds_in, whole

AAC = Sound("aac")


def segment(number, *sounds, **options):
    return whole(air(2 * number, 2 * number + 2, *(sounds or [AAC]), **options))


@dataclass
class Live:
    """Segment n holds the seconds 2n and 2n + 1, and is listed once they have aired."""

    timer: Stopwatch
    segments: list
    tags: dict = field(default_factory=dict)  # by the segment that they precede
    window: int = 5
    name: str = "live"
    sequence: object = lambda number: number

    def __call__(self, request):
        name = request.path.rpartition("/")[2]
        if name == f"{self.name}.m3u8":
            return 200, {}, self.playlist()
        if name.startswith(f"{self.name}-"):
            body = self.segments[int(name.partition("-")[2])]
            return (200, {}, body) if body else (404, {}, b"")
        return None

    def playlist(self):
        aired = min(int(self.timer.now // 2000), len(self.segments))
        listed = [
            n for n in range(aired)[-self.window :] if self.sequence(n) - n == self.sequence(aired - 1) - aired + 1
        ]
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:2", f"#EXT-X-MEDIA-SEQUENCE:{self.sequence(listed[0])}"]
        for number in listed:
            lines += [self.tags.get(number, ""), "#EXTINF:2.0,", f"{self.name}-{number}"]
        return "\n".join([*lines, "#EXT-X-ENDLIST" * (aired == len(self.segments))]).encode()


@pytest.fixture
def timer():
    timer = Stopwatch()
    timer.sleep(6000)
    return timer


def watch(folder, timer, *answerers, path="live.m3u8", connections=1, **source):
    def answers(request):
        return next(filter(None, (answerer(request) for answerer in answerers)), None)

    with serving(folder, answers=answers) as server:
        tv, tape = recorder(folder, timer, since=NOON, address=f"{server.url}/{path}", **source)
        for _ in range(connections):
            tune_in(tv, timer)
            timer.sleep(5000 * (connections > 1))
    return tape


def master(*lines):
    return lambda request: request.path == "/master.m3u8" and (200, {}, "\n".join(["#EXTM3U", *lines]).encode())


@pytest.mark.parametrize(("jump", "tag"), [(45, True), (0.5, True), (-1, True), (-900, True), (45, False)])
def test_a_discontinuity_leaves_the_tape_unbroken(tmp_path, timer, jump, tag):
    segments = [segment(n, clock=1000 + jump * (n >= 5)) for n in range(12)]
    tape = watch(tmp_path, timer, Live(timer, segments, {5: "#EXT-X-DISCONTINUITY" * tag}))
    assert seconds_in(heard(tape)) == list(range(24))
    assert not tape.gaps()


def test_an_advert_break_from_another_encoder(tmp_path, timer):
    segments = [segment(n, picture="libx264") for n in range(10)]
    segments[4:7] = [segment(n, Sound("ac3", 44_100, pid=0x201), clock=500, service=9) for n in (4, 5, 6)]
    tape = watch(tmp_path, timer, Live(timer, segments, dict.fromkeys([4, 7], "#EXT-X-DISCONTINUITY")))
    assert seconds_in(heard(tape)) == list(range(20))
    assert not tape.gaps()


@pytest.mark.parametrize("tags", [{}, {5: "#EXT-X-GAP"}, {6: "#EXT-X-DISCONTINUITY"}])
def test_a_missing_segment_costs_only_itself(tmp_path, timer, tags):
    segments = [None if n == 5 else segment(n, clock=300 * (n >= 6 and 6 in tags)) for n in range(10)]
    tape = watch(tmp_path, timer, Live(timer, segments, tags))
    assert seconds_in(heard(tape)) == [*range(10), None, None, *range(12, 20)]
    assert gaps_of(tape) == [(10, 12, "segments were missing from the playlist")]


@pytest.mark.parametrize("failing", ["live-5", "live.m3u8"])
def test_a_server_that_fails_for_a_moment_costs_nothing(tmp_path, timer, failing):
    def outage(request):
        return request.path == f"/{failing}" and 11_000 < timer.now < 13_400 and (503, {}, b"")

    tape = watch(tmp_path, timer, outage, Live(timer, [segment(n) for n in range(10)]))
    assert seconds_in(heard(tape)) == list(range(20))


def test_after_an_outage_it_goes_on_from_the_next_segment(tmp_path, timer):
    def outage(request):
        return 9000 < timer.now < 29_000 and (503, {}, b"")

    tape = watch(tmp_path, timer, outage, Live(timer, [segment(n) for n in range(20)], window=15), connections=4)
    assert seconds_in(heard(tape)) == list(range(40))  # and once it has ended, it is not recorded again
    assert not tape.gaps()
    assert tape.status().reason == "the source ended"


def test_a_recorder_that_starts_late_catches_up_from_the_playlist(tmp_path, timer):
    timer.sleep(12_000)
    with serving(tmp_path, answers=Live(timer, [segment(n) for n in range(12)], window=20)) as server:
        tv, tape = recorder(tmp_path, timer, address=f"{server.url}/live.m3u8")
        tune_in(tv, timer, since=NOON + 4500)
    assert seconds_in(heard(tape)) == [*[None] * 4, *range(4, 24)]


@pytest.mark.parametrize("first", [0, 730, 90_000])
def test_an_encoder_that_restarts_its_numbers(tmp_path, timer, first):
    segments = [segment(n, clock=1000 * (n < 5)) for n in range(10)]
    tape = watch(tmp_path, timer, Live(timer, segments, sequence=lambda n: n + 700 if n < 5 else first + n - 5))
    assert seconds_in(heard(tape)) == list(range(20))
    assert not tape.gaps()


def test_an_initialisation_section_that_is_written_anew_under_its_old_name(tmp_path, timer):
    def fragmented(number):
        sound = AAC if number < 5 else Sound("aac", 32_000, "mono")
        data = segment(number, sound, muxer="mp4", movflags="empty_moov+delay_moov+default_base_moof+frag_discont")
        return data[: data.index(b"moof") - 4], data[data.index(b"moof") - 4 :]

    def section(request):
        return request.path == "/init.mp4" and (200, {}, fragmented(0 if timer.now < 12_000 else 5)[0])

    tags = dict.fromkeys(range(10), '#EXT-X-MAP:URI="init.mp4"')
    tags[5] = f"#EXT-X-DISCONTINUITY\n{tags[5]}"
    tape = watch(tmp_path, timer, section, Live(timer, [fragmented(n)[1] for n in range(10)], tags))
    assert seconds_in(heard(tape)) == list(range(20))


@pytest.mark.parametrize("last", [0x101, 0x1FF])
def test_segments_whose_sound_and_picture_are_not_interleaved(tmp_path, last):
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:6"]
    for start in (0, 6, 12):
        data = whole(air(start, start + 6, AAC, picture="libx264"))
        packets = sorted(enumerate(pids(data)), key=lambda packet: packet[1] == last)
        (tmp_path / f"{start}.ts").write_bytes(b"".join(data[188 * n : 188 * n + 188] for n, _ in packets))
        lines += ["#EXTINF:6,", f"{start}.ts"]
    (tmp_path / "vod.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST"]))
    with serving(tmp_path) as server:
        tape = fetched(tmp_path, f"{server.url}/vod.m3u8")
    assert seconds_in(sound_of(tape.segments())) == list(range(18))


def test_a_stale_copy_of_the_playlist_repeats_nothing(tmp_path, timer):
    live = Live(timer, [segment(n) for n in range(10)])
    stale = live.playlist()
    tape = watch(tmp_path, timer, lambda r: "m3u8" in r.path and 13_000 < timer.now < 15_000 and (200, {}, stale), live)
    assert seconds_in(heard(tape)) == list(range(20))


def test_a_playlist_that_stands_still_is_a_source_that_sends_nothing(tmp_path, timer):
    live = Live(timer, [segment(n) for n in range(4)])
    still = live.playlist()
    tape = watch(tmp_path, timer, lambda request: "m3u8" in request.path and (200, {}, still), live)
    assert tape.status().reason == "the source sends nothing"
    assert timer.now < 6000 + 20_000


def encrypted(data, key, vector):
    padding = 16 - len(data) % 16
    return (
        Cipher(algorithms.AES128(key), modes.CBC(vector.to_bytes(16)))
        .encryptor()
        .update(data + bytes([padding] * padding))
    )


def test_keys_rotate_and_end(tmp_path, timer):
    keys = [bytes(range(16)), bytes(range(16, 32))]
    for number, key in enumerate(keys):
        (tmp_path / f"key{number}").write_bytes(key)
    segments = [encrypted(segment(n), keys[0], n) for n in range(3)] + [encrypted(segment(3), keys[1], 255), segment(4)]
    tags = {0: '#EXT-X-KEY:METHOD=AES-128,URI="key0"', 3: '#EXT-X-KEY:METHOD=AES-128,URI="/key1",IV=0xFF'}
    tape = watch(tmp_path, timer, Live(timer, segments, tags | {4: "#EXT-X-KEY:METHOD=NONE"}))
    assert seconds_in(heard(tape)) == list(range(10))


def test_protected_segments_are_refused_by_name(tmp_path, timer):
    tape = watch(tmp_path, timer, Live(timer, [segment(0)] * 3, {0: '#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://k"'}))
    assert tape.status().reason == "its segments are protected with SAMPLE-AES, and only AES-128 can be read"


def test_a_cookie_from_the_master_and_a_gzipped_playlist(tmp_path, timer):
    live = Live(timer, [segment(n) for n in range(4)])

    def cdn(request):
        if request.path == "/master.m3u8":
            return (
                200,
                {"Set-Cookie": "visit=1"},
                b"\xef\xbb\xbf#EXTM3U\r\n#EXT-X-STREAM-INF:BANDWIDTH=1\r\nlive.m3u8\r\n",
            )
        if request.headers["Cookie"] != "visit=1":
            return 403, {}, b""
        return "m3u8" in request.path and (200, {"Content-Encoding": "gzip"}, gzip.compress(live.playlist()))

    assert seconds_in(heard(watch(tmp_path, timer, cdn, live, path="master.m3u8"))) == list(range(8))


@pytest.mark.parametrize(("dead", "first"), [("nothing", 100), ("/best.m3u8", 0), ("/best-", 0)])
def test_the_best_variant_that_works_is_recorded(tmp_path, timer, dead, first):
    offers = master(
        "#EXT-X-STREAM-INF:BANDWIDTH=90000,RESOLUTION=160x90\nlive.m3u8",
        "#EXT-X-STREAM-INF:BANDWIDTH=900000,RESOLUTION=640x360\nbest.m3u8",
        "#EXT-X-STREAM-INF:BANDWIDTH=40000\ngone.m3u8",
    )
    small = Live(timer, [segment(n) for n in range(4)])
    best = Live(timer, [segment(n, AAC.but(ahead=100)) for n in range(4)], name="best")
    tape = watch(
        tmp_path, timer, lambda r: r.path.startswith(dead) and (404, {}, b""), offers, small, best, path="master.m3u8"
    )
    assert seconds_in(heard(tape)) == list(range(first, first + 8))


def packed(number, sound, clock):
    """Bare AAC, with its stamp in an ID3 tag."""
    owner = b"com.apple.streaming.transportStreamTimestamp\0" + round((2 * number + clock + 1.4) * 90_000).to_bytes(8)
    frame = b"PRIV" + len(owner).to_bytes(4) + bytes(2) + owner
    return b"ID3\4\0\0" + len(frame).to_bytes(4) + frame + segment(number, sound, muxer="adts")


def test_renditions_of_picture_and_of_each_language_make_one_tape(tmp_path, timer):
    offers = master(
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="English",LANGUAGE="en",DEFAULT=YES,URI="en.m3u8"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="Gone",LANGUAGE="es",URI="gone.m3u8"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="Português",LANGUAGE="pt-PT",URI="pt.m3u8"',
        '#EXT-X-STREAM-INF:BANDWIDTH=90000,AUDIO="a"\nlive.m3u8',
    )
    clocks, tags = [1000 - 10 * (n >= 6) for n in range(10)], {6: "#EXT-X-DISCONTINUITY"}
    lives = [
        Live(timer, [segment(n, picture="libx264", mute=True, clock=clock) for n, clock in enumerate(clocks)], tags)
    ]
    for name, sound in (("en", AAC.but(ahead=100)), ("pt", AAC)):
        lives.append(Live(timer, [packed(n, sound, clock) for n, clock in enumerate(clocks)], tags, name=name))
    tape = watch(tmp_path, timer, offers, *lives, path="master.m3u8", languages=("pt",))
    assert seconds_in(heard(tape)) == list(range(20))
    assert not tape.gaps()
    pictures = {}
    for recorded in tape.segments():
        with av.open(str(recorded.path)) as container:
            assert [stream.language for stream in container.streams.audio] == ["por", "eng"]
            first = container.streams.audio[0].start_time / 90
            for frame in container.decode(video=0):
                grey = round(frame.to_ndarray(format="rgb24").mean())
                pictures[recorded.start - NOON + frame.pts / 90 - first] = (grey - 40) * 200
    assert len(pictures) >= 95
    assert all(abs(at - due) < 600 for at, due in pictures.items())


@pytest.mark.parametrize(
    "packing",
    [
        ["-hls_segment_type", "fmp4"],
        ["-hls_flags", "single_file"],
        ["-hls_segment_type", "fmp4", "-hls_flags", "single_file"],
    ],
)
def test_ffmpegs_own_playlists_over_tls(tmp_path, packing):
    (tmp_path / "in.ts").write_bytes(whole(air(0, 8)))
    coding = ["-t", 8, "-c:a", "aac", "-c:v", "libx264", "-g", 25, "-hls_time", 1, "-hls_list_size", 0]
    ffmpeg("-i", tmp_path / "in.ts", *PICTURE, *coding, *packing, tmp_path / "list.m3u8")
    pem = certificate(tmp_path)
    with serving(tmp_path, pem) as server:
        tape = fetched(tmp_path, f"{server.url}/list.m3u8", certificates=str(pem))
    assert seconds_in(heard(tape)) == list(range(8))
    assert codecs(tape.segments()[0]) == ["aac", "h264"]
    recorded = io.BytesIO(b"".join(segment.path.read_bytes() for segment in tape.segments()))
    assert sum(1 for _ in av.open(recorded).decode(video=0)) == 200


def test_a_playlist_cannot_lead_to_an_unknown_certificate_or_a_local_file(tmp_path):
    (tmp_path / "a.ts").write_bytes(segment(0))
    (tmp_path / "key").write_bytes(bytes(16))
    trusted = certificate(tmp_path)
    with serving(tmp_path, trusted) as server, serving(tmp_path, certificate(tmp_path, "stranger")) as stranger:
        for number, place in enumerate([stranger.url, f"file://{tmp_path}"]):
            for entry in (
                f"#EXTINF:2,\n{place}/a.ts",
                f'#EXT-X-KEY:METHOD=AES-128,URI="{place}/key"\n#EXTINF:2,\na.ts',
            ):
                (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n{entry}\n#EXT-X-ENDLIST\n")
                tape = fetched(tmp_path / str(number), f"{server.url}/list.m3u8", certificates=str(trusted))
                assert ["certificate is refused", "not a web address"][number] in tape.status().reason
                assert not tape.segments()
    assert not stranger.requests
