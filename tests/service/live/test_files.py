"""Files into the archive: by `ingest`, and from a watched folder."""

import os
import shutil
import subprocess
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest

from appliance import cli
from appliance.driver import Driver
from appliance.errors import Crashed, NewswatchError
from appliance.job import Job
from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Channel, Correction, MediaFile, Programme, Repeat, Story
from appliance.service.live import backlog, consumer, folders, ingest
from appliance.service.live.models import Cursor, Fault, WatchedFile
from appliance.service.publishing import storage
from appliance.service.setup import host
from appliance.timeline import RATE
from tests import material
from tests.capture.rack import ffmpeg, until
from tests.driver.workers import JOB, failing_at
from tests.media.test_tuner import air, saved, scrambled, whole
from tests.service.builders import QUAKE, STRIKE, T0, client, profile
from tests.service.live.boxes import Installation
from tests.service.live.running import run_loop, stories, words


@pytest.fixture
def folder(site, batcher, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "STILL_S", 0)
    (folder := tmp_path / "inbox").mkdir()
    site(channels={"tv": {"source": str(folder)}})
    return folder


def settle(folder, fails=None):
    """Until every file that is there has its verdict."""
    signatures = set(folders.inbox.files(folder))
    over = WatchedFile.objects.exclude(state__in=["due", "running"])
    run_loop(lambda: signatures <= set(over.values_list("signature", flat=True)), fails)
    return sorted(WatchedFile.objects.values_list("name", "state", "reason"))


def speech(path, voice="pt_female"):
    return material.save(path, material.speech(voice).samples)


def test_each_file_of_a_watched_folder_gets_its_verdict(folder):
    speech(folder / "Jornal.wav")
    shutil.copy(folder / "Jornal.wav", folder / "arriving.wav.part")
    material.save(folder / "silent.wav", np.zeros(5 * RATE))
    (folder / "text.txt").write_text(QUAKE)
    (folder / os.fsdecode(b"n\xe3o.ts")).write_text("not media")
    (folder / "link.wav").symlink_to(material.HERE / "john.opus")
    assert settle(folder) == [
        ("Jornal.wav", "done", ""),
        ("n\ufffdo.ts", "failed", "unreadable"),
        ("silent.wav", "failed", "wordless"),
        ("text.txt", "done", ""),
    ]
    assert len(stories()) == 2
    assert sorted(path.suffix for path in (host().data / "media/tv").iterdir()) == [".wav", ".wav"]
    page = client("operator").get("/channels/").text
    assert "No words were found" in page and Programme.objects.get(title="Jornal").get_absolute_url() in page


@pytest.mark.parametrize("how", ["appended", "into room claimed at the start", "with no room to grow"])
def test_a_copy_that_stalls_makes_one_programme(folder, tmp_path, how):
    profile(text="greve")
    complete = speech(tmp_path / "whole.wav").read_bytes()
    part = complete[: len(complete) * 55 // 200 * 2]
    if how == "with no room to grow":
        (folder / "before.txt").write_text(QUAKE * 9)
        settle(folder)
    (folder / "Jornal.wav").write_bytes(part.ljust(len(complete) if "claimed" in how else 0, b"\0"))
    settle(folder)
    told = Alert.objects.get()
    first = Story.at(told.channel, told.instant)
    Correction.objects.create(channel=told.channel, start=first.start, end=first.end, kind="pin")
    (folder / "Jornal.wav").write_bytes(complete)
    assert [row for row in settle(folder) if row[0] == "Jornal.wav"] == [("Jornal.wav", "done", "")]
    file = MediaFile.objects.exclude(path="").get()
    (story,) = Story.during(file.channel, file.start, file.end)
    assert story.duration > first.duration and story.pinned and story.covers(Alert.objects.get().instant)
    assert (Alert.objects.get().instant == told.instant) == (how != "with no room to grow")
    assert Programme.objects.filter(title="Jornal").count() == len(list(host().data.glob("media/tv/*"))) == 1
    assert not Repeat.objects.exists()


def test_a_new_bulletin_under_an_old_name_is_another_programme(folder):
    for text in (QUAKE, STRIKE * 2):
        (folder / "news.txt").write_text(text)
        settle(folder)
    assert Programme.objects.count() == WatchedFile.objects.count() == 2


def test_a_watched_file_with_a_fault_is_partial_and_can_be_run_again(folder, programme):
    shutil.copy(programme, folder)

    def fails(piece):
        failing_at(MediaFile.objects.get().start + 35_000, Crashed("it died"))(piece)

    assert settle(folder, fails) == [("programme.ts", "partial", "faults")]
    assert Channel.objects.get().unheard > 0
    client("operator").post(f"/channels/files/{WatchedFile.objects.get().pk}/again/")
    assert settle(folder) == [("programme.ts", "done", "")]
    assert not Fault.objects.exists()


def test_a_file_whose_copy_is_gone_keeps_its_words_and_is_taken_from_the_folder_again(folder):
    speech(folder / "Jornal.wav")
    settle(folder)
    record, before = WatchedFile.objects.get(), words()
    (host().data / record.file.path).unlink()
    with pytest.raises(NewswatchError, match="no recording"):
        backlog.run_again(record.channel, record.file.start, record.file.end)
    folders.run_again(record)
    assert settle(folder) == [("Jornal.wav", "done", "")]
    assert words() == before != []


def test_a_folder_that_cannot_be_read_is_shown_and_holds_up_no_other(site, folder, tmp_path, monkeypatch):
    (locked := tmp_path / "locked").mkdir()
    site(channels={"locked": {"source": str(locked)}, "tv": {"source": str(folder)}})
    (folder / "text.txt").write_text(QUAKE)
    files = folders.inbox.files

    def refuses(path):
        if path == locked:
            raise PermissionError("Permission denied")
        return files(path)

    monkeypatch.setattr(folders.inbox, "files", refuses)
    assert settle(folder) == [("text.txt", "done", "")]
    assert "locked: cannot read its folder: Permission denied" in client("operator").get("/channels/").text


def test_a_file_that_kills_the_process_is_given_up_but_clean_stops_do_not_count(folder, batcher):
    speech(folder / "Jornal.wav")
    folders.Watcher().look(host().channels)
    for _ in range(2 * consumer.MOST_DEATHS):
        consumer.Consumer(Cursor.objects.get(), batcher, JOB).close()
    assert Cursor.objects.get().deaths == 0
    for _ in range(consumer.MOST_DEATHS):
        consumer.Consumer(Cursor.objects.get(), batcher, JOB)
    settle(folder)
    assert WatchedFile.objects.values_list("state", "detail").get() == ("failed", "processing it was cut short 3 times")


@pytest.mark.parametrize("finisher", ["ingest", "the live loop"])
def test_an_interrupted_ingest_goes_on_from_its_checkpoint(programme, batcher, monkeypatch, finisher):
    ingest.ingest(programme, storage.channel("whole"), Job(), batcher, ingest.Options(T0))
    channel = storage.channel("tv")
    with monkeypatch.context() as patch, ingest.enqueued(programme, channel, Job(), ingest.Options(T0)):
        patch.setattr(batcher, "backlog_room_ms", lambda: 1)
        assert ingest.is_being_ingested(Cursor.objects.get())
        with closing(consumer.Consumer(Cursor.objects.get(), batcher, Job())) as first:
            until(lambda: first.advance() or first.cursor.heard > T0 + 30_000)
    batcher.workers.fails = failing_at(T0 + 10_000, Crashed("it is heard twice"))
    if finisher == "ingest":
        assert not ingest.ingest(programme, channel, Job(), batcher, ingest.Options()).known
    else:
        run_loop(lambda: not Cursor.objects.exists(), batcher.workers.fails)
    assert (words(), stories()) == (words(channel="whole"), stories("whole"))


def test_a_file_that_repeats_an_earlier_airing_has_that_for_evidence(programme, batcher, tmp_path, monkeypatch):
    channel, indexed, submit = storage.channel("tv"), [], batcher.workers.submit
    ingest.ingest(programme, channel, JOB, batcher, ingest.Options(T0))
    again = material.save(tmp_path / "again.wav", material.load(programme)[19 * RATE : 62 * RATE])

    def noting(step, *arguments, live):
        indexed.extend(repeat for part in arguments[1:2] for repeat in part.repeats)
        return submit(step, *arguments, live=live)

    monkeypatch.setattr(batcher.workers, "submit", noting)
    (story,) = ingest.ingest(again, channel, JOB, batcher, ingest.Options(T0 + 3_600_000)).stories
    assert sum(repeat.end - repeat.start for repeat in indexed) > 30_000
    assert T0 + 19_000 < story.repeat_of < T0 + 62_000


@pytest.mark.parametrize("suffix", [".flac", ".ts"])
def test_25_hours_are_refused_before_any_work(tmp_path, batcher, monkeypatch, suffix):
    """A transport stream does not state its length, so its packets are counted, up to the limit."""
    path, hours = tmp_path / f"long{suffix}", 25 if suffix == ".flac" else 0.02
    coding = ["-frame_size", 65535] if suffix == ".flac" else []
    monkeypatch.setattr(ingest, "LONGEST_FILE_MS", round(hours * 3_600_000 * 24 / 25))
    ffmpeg(
        "-f", "lavfi", "-i", f"anullsrc=r={100 if coding else 16000}:cl=mono:n=65535", "-t", hours * 3600, *coding, path
    )
    monkeypatch.setattr(Driver, "feed", Mock(side_effect=AssertionError))
    with pytest.raises(NewswatchError, match="up to 24 hours"):
        ingest.ingest(path, storage.channel("tv"), JOB, batcher, ingest.Options())
    assert not list(host().data.glob("media/*/*"))


@pytest.mark.parametrize("command", ["process", "ingest"])
def test_a_pipe_and_an_empty_folder_get_a_line_each_and_the_others_finish(tmp_path, capsys, command):
    inputs = [tmp_path / name for name in ("pipe.wav", "tube.srt", "empty", "good.txt")]
    os.mkfifo(inputs[0])
    os.mkfifo(inputs[1])
    inputs[2].mkdir()
    inputs[3].write_text(QUAKE)
    where = ["--out", tmp_path / "out"] if command == "process" else ["--channel", "tv"]
    assert cli.main(list(map(str, [command, *inputs, *where]))) == 1
    out, err = capsys.readouterr()
    assert [line.split(": ")[1] for line in err.splitlines()] == list(map(str, inputs[:3]))
    assert out.startswith(f"{inputs[3]}: ")


@pytest.mark.root
def test_ingest_on_a_full_disk_says_so_and_goes_on_once_there_is_room(tmp_path):
    box = Installation(tmp_path / "box")
    box.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", box.data], check=True)
    try:
        material.padded(speech(tmp_path / "large.wav"), 4 << 20)
        for name, text in {"quake": QUAKE, "strike": STRIKE}.items():
            (tmp_path / f"{name}.txt").write_text(text)

        def run(*names):
            arguments = "ingest", *(tmp_path / name for name in names), "--channel", "tv", "--aired", "now"
            with box.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
                out, err = command.process.communicate()
                return command.process.returncode, out.splitlines(), err.splitlines()

        status, out, (error,) = run("large.wav", "quake.txt")
        assert status == 1 and "1 stored" in out[1] and "large.wav" in error and "No space left" in error
        for spared in (0, 60_000, 120_000):  # it runs out at different steps
            (box.data / "ballast").unlink(missing_ok=True)
            (box.data / "ballast").write_bytes(bytes(shutil.disk_usage(box.data).free - spared))
            status, _, err = run("strike.txt")
            assert (status, len(err)) == (1, 1)
        (box.data / "ballast").unlink()
        assert "stories: 1" in run("strike.txt")[1][0]
    finally:
        subprocess.run(["umount", "--lazy", box.data], check=True)


def test_a_file_with_scrambled_sound_gives_the_rest_and_says_so(folder, tmp_path, capsys):
    path = saved(tmp_path, whole(air(0, 4)) + scrambled(air(4, 8)))
    for command in (["process", "--out", tmp_path / "out"], ["ingest", "--channel", "other"]):
        assert cli.main(list(map(str, [*command, path]))) == 1
        out, err = capsys.readouterr()
        assert out.startswith(f"{path}: ") and err.splitlines()[-1].endswith("some of its sound is scrambled")
    assert len(list((tmp_path / "out").iterdir())) == 1
    shutil.copy(path, folder)
    settle(folder)
    assert WatchedFile.objects.get().detail == "some of its sound is scrambled"
