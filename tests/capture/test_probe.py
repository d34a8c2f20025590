from appliance import cli, config
from tests.capture.rack import TONE, free_port, sending


def test_probe_lists_a_multiplex_and_prints_settings_that_load(tmp_path, capsys):
    address = f"udp://127.0.0.1:{free_port()}"
    programs = ["-program", "title=Canal Um:program_num=11:st=0", "-program", "title=Dos:program_num=12:st=1"]
    with sending(*TONE, "-map", 0, "-map", 0, "-metadata:s:1", "language=spa", *programs, "-f", "mpegts", address):
        assert cli.main(["probe", address]) == 0
    printed = capsys.readouterr().out
    assert "# service 12 (Dos)\n#   track 1: spa mp2" in printed
    (tmp_path / "site.yaml").write_text(printed)
    found = {
        name: (c.source, c.service, c.language) for name, c in config.load(tmp_path / "site.yaml").channels.items()
    }
    assert found == {"canalum": (address, "11", "pt"), "dos": (address, "12", "es")}


def test_probe_says_why_it_failed(capsys):
    assert cli.main(["probe", f"http://ana:s3cret@127.0.0.1:{free_port()}/"]) == 1
    error = capsys.readouterr().err
    assert "Connection refused" in error
    assert "s3cret" not in error
