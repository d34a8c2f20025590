"""The first things that a newcomer types."""

import os
import subprocess
import sys

import pytest

from appliance import cli, config
from appliance.commands import demo


@pytest.mark.parametrize(
    ("typed", "status", "answer"),
    [
        ("", 0, "run the whole appliance"),
        ("--config site.yaml run", 2, "--config goes after the command"),
        ("config --help", 0, "rollback VERSION  go back to one"),
    ],
)
def test_it_says_what_to_type(capsys, typed, status, answer):
    with pytest.raises(SystemExit) as stopped:
        cli.main(typed.split())
    assert stopped.value.code == status
    assert answer in "".join(capsys.readouterr())


def test_a_forgotten_config_is_pointed_out_on_a_terminal(tmp_path):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "appliance", "user", "list"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}, check=True)
    os.close(terminal)
    with os.fdopen(screen) as shown:
        assert shown.readline() == f"There is no --config, so this is the archive in {tmp_path / 'newswatch'}\n"


def test_the_demo_has_a_settings_file_that_names_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert config.load(file := demo._scratch()).data == file.parent != tmp_path
