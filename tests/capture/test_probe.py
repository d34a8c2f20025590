import re

from av.stream import Disposition

from appliance import cli, config
from tests.capture.rack import TONE, free_port, sending, serving
from tests.media.broadcast import air, keeping, whole
from tests.media.making import talk, write


def test_probe_lists_a_multiplex_and_prints_settings_that_load(tmp_path, capsys):
    address = f"udp://127.0.0.1:{free_port()}"
    programs = ["-program", "title=Canal Um:program_num=11:st=0", "-program", "title=Dos:program_num=12:st=1"]
    with sending(*TONE, "-map", 0, "-map", 0, "-metadata:s:1", "language=spa", *programs, "-f", "mpegts", address):
        assert cli.main(["probe", address]) == 0
    printed = capsys.readouterr().out
    assert "# service 12 (Dos)\n#   track 1: spa mp2" in printed
    (tmp_path / "site.yaml").write_text(printed)
    channels = config.load(tmp_path / "site.yaml").channels
    found = {name: (one.source, one.service, one.language, one.paused) for name, one in channels.items()}
    assert found == {"canalum": (address, "11", "pt", False), "dos": (address, "12", "es", True)}
    assert "# A unicast port feeds one channel" in printed


def test_probe_says_why_it_failed(capsys):
    assert cli.main(["probe", f"http://ana:s3cret@127.0.0.1:{free_port()}/"]) == 1
    error = capsys.readouterr().err
    assert "Connection refused" in error
    assert "s3cret" not in error


def test_probe_does_not_wait_for_names_that_a_playlist_never_gives(tmp_path, capsys):
    for number in range(4):
        nameless = keeping(air(2 * number, 2 * number + 2, pat_period="9"), lambda second, pid: pid != 0x11)
        (tmp_path / f"{number}.ts").write_bytes(whole(nameless))
    entries = "".join(f"#EXTINF:2,\n{number}.ts\n" for number in range(4))
    (tmp_path / "live.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:3600\n{entries}")
    with serving(tmp_path) as server:
        assert cli.main(["probe", f"{server.url}/live.m3u8"]) == 0
    assert "# service 1\n#   track 1: und mp2" in capsys.readouterr().out


def test_probe_lists_a_recordings_tracks(tmp_path, capsys):
    for name in ("in.ts", "in.mkv"):
        path = write(tmp_path / name, talk(1), talk(1), labels=[("qad", Disposition(0)), ("glg", Disposition(0))])
        assert cli.main(["probe", str(path)]) == 0
        printed = capsys.readouterr().out
        assert re.search(r"track 1: qad \S+ \(audio description or commentary\)", printed)
        assert "language: gl" in printed
