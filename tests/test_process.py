"""`newswatch process` and `transcribe`, as users run them."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest

from appliance import examples
from appliance.cli import main
from appliance.formats import WRITERS
from tests import material

NEWS = "O Benfica venceu o Porto por dois golos na final da Taça de Portugal."


def read(path):
    return json.loads(path.read_text("utf-8"))


def newswatch(*arguments):
    return main(list(map(str, arguments)))


def test_a_recording_in_every_format(tmp_path):
    talk = material.speech("cori", 10)
    source = material.save(tmp_path / "jogo.wav", talk.samples)
    assert newswatch("process", source, "--out", tmp_path / "out", "--language", "en-GB", "--format", "all") == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"jogo{suffix}" for suffix, _ in WRITERS.values()}
    result = read(tmp_path / "out/jogo.json")
    assert result["format"] == 1
    assert (tmp_path / "out/jogo.txt").read_text("utf-8").split() == talk.text.split()
    assert result["duration"] == pytest.approx(len(talk.samples) / 16000, abs=0.01)
    assert " ".join(word["text"] for turn in result["turns"] for word in turn["words"]) == talk.text
    assert [(speaker["id"], speaker["gender"]) for speaker in result["speakers"]] == [("S1", "female")]
    assert result["stories"][0]["topics"][0]["id"] == "medtop:15000000"


def test_the_sites_settings_apply(tmp_path):
    source = material.save(tmp_path / "a.wav", material.sentences("george")[3].samples)
    (tmp_path / "names.txt").write_text("Sun = the sun")
    (settings := tmp_path / "site.yaml").write_text("gender: false\nvocabulary: names.txt\n")
    assert newswatch("process", source, "--out", tmp_path, "--language", "en", "--config", settings) == 0
    result = read(tmp_path / "a.json")
    assert [word["text"] for word in result["turns"][0]["words"]][:2] == ["Sun", "should"]
    assert [speaker.get("gender") for speaker in result["speakers"]] == [None]


def test_transcribe_gives_words_alone(tmp_path):
    source = material.save(tmp_path / "a.wav", material.sentences("george")[3].samples)
    assert newswatch("transcribe", source, "--out", tmp_path, "--language", "en") == 0
    result = read(tmp_path / "a.json")
    assert [word["text"] for word in result["turns"][0]["words"]][:3] == ["The", "sun", "should"]
    assert result["speakers"] == result["stories"] == []


def test_faint_noise_gives_no_words_or_stories(tmp_path):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=120 * 16000))
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(1, len(spectrum) + 1)))
    assert newswatch("process", material.save(tmp_path / "pink.wav", pink / pink.std() / 300), "--out", tmp_path) == 0
    result = read(tmp_path / "pink.json")
    assert result["turns"] == result["stories"] == []


def test_bad_inputs_are_named_and_the_others_finish(tmp_path, capsys):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.ts").write_text("not a transport stream")
    (tmp_path / "good.txt").write_text(NEWS, "utf-8")
    names = ["empty.mp4", "absent.wav", "good.txt", "notes.ts", "absent.vtt"]
    assert newswatch("process", *(tmp_path / name for name in names), "--out", tmp_path / "out") == 1
    lines = capsys.readouterr().err.splitlines()
    assert [re.search(r"\w+\.\w+(?=:)", line)[0] for line in lines] == [name for name in names if name != "good.txt"]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.json"]


def test_a_result_that_cannot_be_written_and_a_name_that_is_not_unicode_stop_nothing(tmp_path, capsys):
    names = [os.fsdecode("ação".encode("cp1252")), "blocked", "last"]
    for name in names:
        (tmp_path / f"{name}.txt").write_text(NEWS, "utf-8")
    (tmp_path / "out/blocked.json").mkdir(parents=True)
    assert newswatch("process", tmp_path, "--out", tmp_path / "out") == 1
    assert "blocked.json: cannot write this result: Is a directory" in capsys.readouterr().err
    assert [len(read(tmp_path / f"out/{name}.json")["stories"]) for name in names[::2]] == [1, 1]
    assert newswatch("process", tmp_path / "last.txt", "--out", tmp_path / "blocked.txt") == 1
    assert "blocked.txt: --out must be a folder" in capsys.readouterr().err


def test_auto_finds_the_language_of_each_transcript(tmp_path):
    (tmp_path / "pt.txt").write_text(NEWS, "utf-8")
    (tmp_path / "ja.txt").write_text("首相は東京で記者会見を開き、新しい経済対策を発表しました。", "utf-8")
    (tmp_path / "en.srt").write_text("1\n00:00:00,000 --> 00:00:05,000\nTHE MINISTER SAID THAT PRICES WOULD FALL.\n")
    assert newswatch("process", tmp_path, "--out", tmp_path / "out", "--language", "auto") == 0
    for language in ("pt", "ja", "en"):
        (turn,) = read(tmp_path / f"out/{language}.json")["turns"]
        assert turn["language"] == language
        assert len(turn["words"]) > 5


def test_packed_subtitles(tmp_path):
    (tmp_path / "news.SRT.gz").write_bytes(gzip.compress(f"1\n00:00:00,000 --> 00:00:05,000\n{NEWS}\n".encode()))
    assert newswatch("process", tmp_path, "--out", tmp_path / "out") == 0
    (turn,) = read(tmp_path / "out/news.SRT.json")["turns"]
    assert " ".join(word["text"] for word in turn["words"]) == NEWS


def test_namesakes_in_a_folder_do_not_replace_each_other(tmp_path):
    for name in ("mon/news.txt", "tue/news.txt", "tue/late.TXT", "tue/cover.jpg", "tue/._news.txt"):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(NEWS, "utf-8")
    assert newswatch("process", tmp_path / "in", "--out", tmp_path / "out") == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "late.json",
        "mon-news.txt.json",
        "tue-news.txt.json",
    ]


def test_a_result_never_replaces_an_input(tmp_path, capsys):
    (path := tmp_path / "a.vtt").write_text(original := f"WEBVTT\n\n00:00.000 --> 00:05.000\n{NEWS}\n", "utf-8")
    assert newswatch("process", path, "--out", tmp_path, "--format", "json,vtt") == 1
    assert "would replace this input" in capsys.readouterr().err
    assert path.read_text("utf-8") == original


def test_plain_text_never_replaces_a_text_or_a_vocabulary(tmp_path, capsys):
    (path := tmp_path / "a.txt").write_text(original := f"Título\n{NEWS}", "utf-8")
    (subtitles := tmp_path / "a.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:05.000\n{NEWS}\n", "utf-8")
    for inputs in ([path], [subtitles, "--vocabulary", path]):
        assert newswatch("process", *inputs, "--out", tmp_path, "--format", "txt") == 1
        assert "a.txt: a result would replace this input" in capsys.readouterr().err
    assert newswatch("process", path, "--out", tmp_path, "--format", "all") == 0
    assert path.read_text("utf-8") == original and read(tmp_path / "a.json")["stories"]
    assert newswatch("process", path, "--out", tmp_path / "out", "--format", "txt") == 0
    assert (tmp_path / "out/a.txt").read_text("utf-8") == f"Título\n\n{NEWS}\n"


def test_a_terminal_shows_progress_and_ctrl_c_leaves_no_file(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "appliance", "process", examples.BULLETIN, "--out", tmp_path]
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as job:
        os.close(terminal)
        shown = b""
        while b"%|" not in shown:
            shown += os.read(screen, 1000)
        job.send_signal(signal.SIGINT)
    os.close(screen)
    assert job.returncode == 130
    assert not list(tmp_path.iterdir())


def test_the_python_of_the_manual_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parent.parent / "docs/processing.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    material.save(tmp_path / "telejornal.mp4", material.speech("pt_female").samples)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "greve" in capsys.readouterr().out


def test_an_unknown_language_is_refused_for_a_text_too(tmp_path, capsys):
    (path := tmp_path / "a.txt").write_text(NEWS, "utf-8")
    assert newswatch("process", path, "--out", tmp_path, "--language", "jp") == 1
    assert "jp is not a language" in capsys.readouterr().err
