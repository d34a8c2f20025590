"""Streams over HTTP: logins, certificates, stations' links, and a real Icecast."""

import hashlib
import os
import re
import socket
import threading
import urllib.request
from contextlib import suppress

import pytest

from appliance.capture import web
from appliance.capture.order import Source
from tests.capture.rack import (
    FFMPEG,
    TONE,
    certificate,
    codecs,
    fetched,
    ffmpeg,
    free_port,
    pitch,
    recording,
    running,
    serving,
    sound_of,
    until,
)
from tests.media.broadcast import Sound, air, seconds_in, whole
from tests.media.making import read

RADIO = whole(air(0, 4, Sound("mp3"), muxer="mp3"))


def seconds_on(tape):
    assert tape.segments(), tape.status().reason
    return seconds_in(sound_of(tape.segments()))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "radio.mp3").write_bytes(RADIO)
    return tmp_path


def login(address):
    return address.replace("://", "://ana:s3cr%C3%A9t@")


def basic(request):
    if request.headers["Authorization"] != "Basic YW5hOnMzY3LDqXQ=":
        return 401, {"WWW-Authenticate": 'Basic realm="tv"'}, b""
    return None


def digest(*algorithms):
    def answers(request):
        said = dict(re.findall(r'(\w+)="?([^",]*)', request.headers["Authorization"] or ""))

        def hashed(text):
            return hashlib.new(said["algorithm"].replace("-", ""), text.encode()).hexdigest()

        if said.get("algorithm") in algorithms:
            parts = [hashed("ana:tv:s3crét"), "n", said["nc"], said["cnonce"], "auth", hashed(f"GET:{request.path}")]
            if said["response"] == hashed(":".join(parts)):
                return None
        offers = [f'Digest realm="tv", qop="auth", algorithm={name}, nonce="n"' for name in algorithms]
        return 401, [("WWW-Authenticate", offer) for offer in offers], b""

    return answers


@pytest.mark.parametrize("guard", [basic, digest("MD5"), digest("SHA-256"), digest("SHA-512-256", "SHA-256", "MD5")])
def test_a_login_behind_a_redirection(folder, guard):
    def answers(request):
        return (302, {"Location": "/radio.mp3"}, b"") if request.path == "/moved" else guard(request)

    with serving(folder, answers=answers) as server:
        assert seconds_on(fetched(folder / "a", login(f"{server.url}/moved"))) == [0, 1, 2, 3]
        refused = fetched(folder / "b", server.url.replace("://", "://ana:wrong@") + "/moved")
    assert refused.status().reason == "the server answered 401 Unauthorized"


def test_a_login_goes_to_its_own_host_only(folder):
    told = []

    def asks(request):
        told.append(request.headers["Authorization"])
        return basic(request)

    def redirects(request):
        return basic(request) or (302, {"Location": f"{cdn.url}/radio.mp3"}, b"")

    with serving(folder, answers=asks) as cdn, serving(folder, answers=redirects) as server:
        assert "401" in fetched(folder, login(server.url)).status().reason
    assert told == [None]


def test_a_password_is_never_shown(folder, capfd):
    with serving(folder) as server:
        missing = fetched(folder, login(f"{server.url}/missing.ts?token=s3cr")).status().reason
    refused = fetched(folder, login(f"{server.url}/missing.ts?token=s3cr")).status().reason
    assert (missing, refused) == ("the server answered 404 File not found", "Connection refused")
    assert "s3cr" not in capfd.readouterr().err


def test_an_unknown_certificate_is_refused(folder, monkeypatch):
    pem = certificate(folder)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))  # only the settings say whom to trust
    with serving(folder, pem) as server:
        assert "its certificate is refused" in fetched(folder, f"{server.url}/radio.mp3").status().reason
    assert not server.requests


@pytest.mark.parametrize(
    "link",
    [
        "[playlist]\r\nNumberOfEntries=2\r\nFile1={0}/gone\r\nTitle1=Rádio\r\nFile2={0}/radio.mp3\r\n",
        "{0}/radio.mp3",
        "\ufeff#EXTM3U\n#EXTINF:-1,Rádio Um\nradio.mp3\n",
        "<playlist><trackList><track><location>{0}/radio.mp3?a=1&amp;b=2</location></track></trackList></playlist>",
        '<ASX version="3"><Entry><Ref href="{0}/radio.mp3"/></Entry></ASX>',
        "#EXTM3U\r#EXTINF:-1,Um\r{0}/radio.mp3\r",
        "{0}/inner.pls",
    ],
)
def test_a_stations_link_is_followed(folder, link):
    with serving(folder) as server:
        (folder / "inner.pls").write_text(f"[playlist]\nFile1={server.url}/radio.mp3\n")
        (folder / "listen").write_text(link.format(server.url))
        assert seconds_on(fetched(folder, f"{server.url}/listen")) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ("[playlist]\nFile1=listen\n", "it is a playlist that leads to no stream"),
        ("[playlist]\nFile1=file://{}/radio.mp3\n", "it points to something that is not a web address"),
        ("<!doctype html>\n<p>\nradio.mp3\n", "it is a page of text, and not a stream or a playlist"),
        (
            '#EXTM3U\n#EXTINF:-1 tvg-id="a",Um\nradio.mp3\n#EXTINF:-1 tvg-id="b",Dois\nradio.mp3\n',
            "it is a playlist of 2 channels: give the address of one",
        ),
    ],
)
def test_a_link_that_cannot_be_followed_says_why(folder, link, reason):
    (folder / "listen").write_text(link.format(folder))
    with serving(folder) as server:
        assert fetched(folder, f"{server.url}/listen").status().reason == reason


@pytest.fixture
def replying():
    """A server that sends the same bytes to each caller, and keeps the line open."""
    callers = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve(reply):
            with suppress(OSError):
                while True:
                    callers.append(server.accept()[0])
                    callers[-1].sendall(reply)

        def start(reply):
            threading.Thread(target=serve, args=[reply], daemon=True).start()
            return f"http://127.0.0.1:{server.getsockname()[1]}/"

        yield start
        server.shutdown(socket.SHUT_RDWR)
    for caller in callers:
        caller.close()


def test_shoutcast_1(tmp_path, replying):
    address = replying(b"ICY 200 OK\r\nicy-name: Um\r\nContent-Length: %d\r\n\r\n" % len(RADIO) + RADIO)
    assert seconds_on(fetched(tmp_path, address)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "reply", [b"", b"HTTP/1.0 200 OK\r\n\r\n" + RADIO, b"HTTP/1.0 200 OK\r\n\r\n" + whole(air(0, 4))], ids=len
)
def test_a_server_that_falls_silent_is_noticed_within_20_s(tmp_path, replying, monkeypatch, reply):
    assert web.PATIENCE_S < 20
    monkeypatch.setattr(web, "PATIENCE_S", (300, 1))

    def has_all_that_was_sent():
        tape = fetched(tmp_path / os.urandom(4).hex(), address)
        assert tape.status().reason == "the source sends nothing"
        return not reply or (tape.segments() and seconds_on(tape) == [0, 1, 2, 3])

    address = replying(reply)
    until(has_all_that_was_sent)


@pytest.mark.parametrize(("codec", "muxer"), [("libvorbis", "ogg"), ("libopus", "ogg"), ("aac", "adts")])
def test_a_stream_whose_songs_differ_in_rate_and_channels(tmp_path, codec, muxer):
    songs = []
    for number, (rate, channels) in enumerate([(24_000, 2), (24_000, 2), (48_000, 1), (16_000, 2)]):
        (tmp_path / "in.ts").write_bytes(whole(air(3 * number, 3 * number + 3)))
        ffmpeg("-i", tmp_path / "in.ts", "-c:a", codec, "-ar", rate, "-ac", channels, "-f", muxer, tmp_path / "song")
        songs.append((tmp_path / "song").read_bytes())
    (tmp_path / "stream").write_bytes(b"".join(songs))
    with serving(tmp_path) as server:
        assert seconds_on(fetched(tmp_path, f"{server.url}/stream")) == list(range(12))
    assert seconds_in(read(tmp_path / "stream")[0]) == list(range(12))


ICECAST = """<icecast>
<hostname>127.0.0.1</hostname>
<listen-socket><port>{port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
<limits><source-timeout>300</source-timeout><sources>4</sources></limits>
<authentication><source-password>studio</source-password></authentication>
<paths><logdir>/</logdir><webroot>/usr/share/icecast2/web</webroot><adminroot>/usr/share/icecast2/admin</adminroot></paths>
<logging><accesslog>-</accesslog><errorlog>-</errorlog><loglevel>1</loglevel></logging>
<security><changeowner><user>nobody</user><group>nogroup</group></changeowner></security>
</icecast>"""


@pytest.fixture(scope="module")
def icecast(tmp_path_factory):
    port, settings = free_port(), tmp_path_factory.mktemp("icecast") / "icecast.xml"
    settings.write_text(ICECAST.format(port=port))
    with running("icecast2", "-c", settings):
        until(lambda: mounts(f"127.0.0.1:{port}"))
        yield f"127.0.0.1:{port}"


def mounts(host):
    with suppress(OSError), urllib.request.urlopen(f"http://{host}/status-json.xsl") as page:
        return page.read().decode()
    return ""


@pytest.mark.parametrize(
    ("mount", "kind", "coding", "kept"),
    [
        ("um.mp3", "audio/mpeg", ["-f", "mp3"], "mp3"),
        ("um.aac", "audio/aac", ["-f", "adts"], "aac"),
        ("um.ogg", "application/ogg", ["-c:a", "libvorbis", "-f", "ogg"], "aac"),
        ("um.opus", "application/ogg", ["-c:a", "libopus", "-f", "ogg"], "opus"),
    ],
)
def test_a_real_icecast_by_its_link_from_before_the_studio_connects(tmp_path, icecast, mount, kind, coding, kept):
    studio = [
        *FFMPEG,
        "-readrate",
        4,
        *TONE,
        *coding,
        "-content_type",
        kind,
        f"icecast://source:studio@{icecast}/{mount}",
    ]
    with recording(tmp_path, Source(f"http://{icecast}/{mount}.m3u")) as (tape, _):
        assert "404" in until(lambda: tape.status().reason)
        with running(*studio):
            segment = until(tape.segments)[0]
        until(lambda: tape.status().state == "down")
    assert codecs(segment) == [kept]
    assert pitch(sound_of([segment])) == 440
