import socket

import pytest
from pytest import approx

from appliance.errors import NewswatchError
from appliance.timeline import RATE
from tests import material
from tests.media.making import read, talk, write


@pytest.fixture
def folder(tmp_path):
    """A folder with a segment below it, and another recording beside it."""
    (tmp_path / "in #1?" / "parts").mkdir(parents=True)
    write(tmp_path / "in #1?" / "parts" / "a.ts", talk(2))
    write(tmp_path / "private.ts", talk(2))
    return tmp_path / "in #1?"


def playlist(folder, *entries, end="#EXT-X-ENDLIST\n"):
    path = folder / "list.m3u8"
    path.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n" + "".join(f"#EXTINF:2,\n{e}\n" for e in entries) + end)
    return path


@pytest.mark.parametrize(
    "name", ["20:00 jornal.wav", "concat:a.wav", "pipe:0", "100%d?.wav", "-ação.wav", "\udce7.wav"]
)
def test_any_name_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = material.save(tmp_path / name, talk(1)).relative_to(tmp_path)
    assert len(read(path)[0]) == RATE


@pytest.mark.parametrize("end", ["#EXT-X-ENDLIST\n", ""])
def test_a_playlist_reads_all_the_segments_in_its_own_folder(folder, end):
    sound, _ = read(playlist(folder, *["parts/a.ts"] * 5, end=end))
    assert len(sound) / RATE == approx(10, abs=0.2)


@pytest.mark.parametrize("entry", ["../private.ts", "{}/private.ts", "file:{}/private.ts", "link.ts"])
@pytest.mark.parametrize("before", [(), ("parts/a.ts",) * 5])
def test_a_playlist_cannot_leave_its_folder(folder, entry, before, capfd):
    (folder / "link.ts").symlink_to(folder.parent / "private.ts")
    with pytest.raises(NewswatchError, match=r"list.m3u8: it points to"):
        read(playlist(folder, *before, entry.format(folder.parent)))
    assert capfd.readouterr().err == ""


def test_a_missing_segment_is_named(folder):
    with pytest.raises(NewswatchError, match=r"lists 'parts/b.ts', which is missing"):
        read(playlist(folder, "parts/a.ts", "parts/b.ts"))


def test_a_playlist_cannot_reach_the_network(folder):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        with pytest.raises(NewswatchError):
            read(playlist(folder, f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"))
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_playlist_that_names_itself_is_refused(folder):
    (folder / "loop.m3u8").write_text("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nloop.m3u8\n")
    with pytest.raises(NewswatchError, match=r"loop.m3u8: "):
        read(folder / "loop.m3u8")


def test_a_concat_script_reads_nothing(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "script.mp4").write_text("ffconcat version 1.0\nfile parts/a.ts\n")
    with pytest.raises(NewswatchError, match="not audio or video"):
        read(folder / "script.mp4")


def test_an_address_is_not_taken_for_a_missing_file():
    with pytest.raises(NewswatchError, match="udp:// is an address, and only files are read"):
        read("udp://127.0.0.1:1234")
