"""An old archive comes in by `ingest`, and is put right by `recording`."""

import os
import shutil
import signal
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile

from appliance import cli, pipeline
from appliance.commands import ingest as command
from appliance.commands import workers
from appliance.media.decoding import Recording
from appliance.ops.backup import dump, recovery
from appliance.ops.doctor import service as doctor
from appliance.service import clock, uploads
from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Channel, Clip, Correction, Hold, Interval, MediaFile, ScreenText, Story
from appliance.service.channels import reports
from appliance.service.editing.corrections import StoryEditor
from appliance.service.live import ingest, recordings
from appliance.service.live.models import Cursor, WatchedFile
from appliance.service.publishing import media
from appliance.service.retention import disk, holds
from appliance.service.retention.age import AgeClock
from appliance.service.retention.policy import RetentionPolicy
from appliance.service.search import results
from appliance.service.search.forms import SearchForm
from appliance.service.setup import host
from appliance.timeline import RATE
from tests import material
from tests.capture.rack import ffmpeg
from tests.formats.sidecars import srt, stl, ttml
from tests.service.builders import MATCH, QUAKE, STRIKE, client, mailbox, person, profile
from tests.service.live.test_files import folder, settle  # noqa: F401

PATTERN = "--channel", "tv", "--pattern", "%Y-%m-%d_%H%M"


@pytest.fixture
def newswatch(capsys, batcher, monkeypatch, tmp_path):
    """Run in the folder `in`."""
    monkeypatch.setattr(command, "open_batcher", lambda *_: batcher)
    monkeypatch.setattr(batcher, "close", lambda: None)
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")

    def run(*arguments, status=0):
        given = cli.main(list(map(str, arguments)))
        said = "".join(capsys.readouterr())
        assert given == status, said
        return said

    return run


def write(files):
    for name, content in files.items():
        with open(name, "wb") as file:  # noqa: PTH123
            file.write(content.encode() if isinstance(content, str) else content)


def sound(path, seconds=4.0):
    return material.save(path, material.speech("pt_female").samples[: round(seconds * RATE)])


def archive():
    return [
        (file.channel.name, f"{clock.local(file.start):%Y-%m-%d %H:%M}", recordings.title(file), file.house_id)
        for file in MediaFile.objects.order_by("start")
    ]


def found(q, **more):
    form = SearchForm({"q": q, **more})
    assert form.is_valid(), form.errors
    stories = Story.objects.filter(pk__in=results.find(form).ids.tolist()).order_by("start")
    return [f"{story.channel.name} {clock.local(story.start):%Y-%m-%d}" for story in stories]


def rows():
    models = [model for model in apps.get_models() if issubclass(model, Interval)]
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}


def test_a_mixed_folder_twice_gives_the_same_right_result(newswatch, tmp_path):
    ingest_all = "ingest", ".", *PATTERN, "--zone", "Europe/Lisbon"
    profile(text="sismo, greve, girafa")
    here = tmp_path / "in"
    sound(here / "tj_1998-07-21_2000.wav")
    sound(here / "tj_1998-12-01_2000.wav", 4.1)
    ffmpeg("-i", sound(tmp_path / "a.wav"), "-metadata", "creation_time=2003-05-06T12:00:00Z", here / "cassete.m4a")
    write(
        {
            "tj_1998-07-21_2000.stl": stl(((10, 0, 1, 0), (10, 0, 3, 0), b"A girafa fugiu de \xc2Evora.")),
            "tj_1998-07-21_2000.txt": "Notas do arquivista.",
            "tj_1998-12-01_2000.pt.srt": srt("O pinguim nadou."),
            "tj_1998-12-01_2000.en.srt": srt("The walrus swam."),
            "cassete.ttml": ttml('<p begin="1s" end="3s">Um camelo passou.</p>'),
            "guião_1999-01-02_0800.txt": QUAKE,
            "tj_1999-03-04_2000.mp4": "not media",
            "capa.jpg": "not media",
        }
    )
    plan = newswatch(*ingest_all, "--dry-run", status=1)
    for part in ("1998-07-21 19:00:00", "its metadata", "cassete.ttml", "2000.pt.srt", "Failed"):
        assert part in plan
    assert not Channel.objects.exists() and not (host().data / "media").exists()

    first = newswatch(*ingest_all, "--alert", status=1)
    assert "[4/5]" in first and "Of 5 files: 4 stored, 0 already stored, 1 failed.\nFailed" in first
    assert archive() == [  # in UTC, an hour behind Lisbon's summer
        ("tv", "1998-07-21 19:00", "tj_1998-07-21_2000", ""),
        ("tv", "1998-12-01 20:00", "tj_1998-12-01_2000", ""),
        ("tv", "1999-01-02 08:00", "guião_1999-01-02_0800", ""),
        ("tv", "2003-05-06 12:00", "cassete", ""),
    ]
    captions = ScreenText.objects.order_by("start").values_list("text", flat=True)
    assert list(captions) == ["A girafa fugiu de Évora.", "O pinguim nadou.", "Um camelo passou."]
    assert found("girafa OR pinguim OR walrus OR arquivista") == ["tv 1998-07-21", "tv 1998-12-01"]
    before = rows()
    assert "0 stored, 4 already stored, 1 failed" in newswatch(*ingest_all, status=1)
    assert rows() == before and not mailbox() and not Cursor.objects.exists()

    write({"cassete.ttml": ttml('<p begin="1s" end="3s">Uma zebra passou.</p>')})
    assert "1 stored, 3 already stored" in newswatch(*ingest_all, status=1)
    assert (found("zebra"), found("camelo")) == (["tv 2003-05-06"], [])


MANIFESTS = {
    "plain": "path,channel,aired,title,id\na.txt,rtp1,1998-03-01 20:00,Jornal,LX/01\n"
    "sub/é.txt,sic,1998-03-13 20:00,,7\n",
    "Portuguese Excel": "Arquivo de 1998\r\n;;;;;\r\nFicheiro;Canal;Data;Hora;Título;ID\r\n"
    "A.TXT;RTP 1;01/03/1998;20h00;Jornal;LX/01\r\n;;;;;\r\nsub\\é.txt;sic;13/03/1998;20:00:00;;7.0\r\n",
    "American": "Path\tChannel\tAir Date\tTitle\tHouse ID\n"
    "a.txt\tRTP1\t3/1/98 8:00 PM\tJornal\tLX/01\nsub/é.txt\tsic\t3/13/98 8:00 PM\t\t7\n",
    "asset manager": "ID,Date,File name,Path,Channel,Aired,Title,House ID\n"
    "51,2019-05-05,a,a.txt,rtp1,1998-03-01 20:00,Jornal,LX/01\n52,2019-05-06,é,sub/é.txt,sic,1998-03-13 20:00,,7\n",
    "workbook": [
        ["path", "channel", "aired", "title", "id"],
        ["a.txt", "rtp1", datetime(1998, 3, 1, 20), "Jornal", "LX/01"],
        ["sub/é.txt", "sic", datetime(1998, 3, 13, 20), None, 7],
    ],
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_a_manifest_as_people_save_it(newswatch, tmp_path, kind):
    Channel.objects.create(name="rtp1")
    (tmp_path / "in/sub").mkdir()
    write({"a.txt": QUAKE, "sub/e\u0301.txt": STRIKE})
    name = "list.xlsx" if kind == "workbook" else "list.csv"
    if kind == "workbook":
        book = openpyxl.Workbook()
        for row in MANIFESTS[kind]:
            book.active.append(row)
        book.save(name)
    else:
        write({name: MANIFESTS[kind].encode("cp1252")})
    profile(text="sismo")
    assert "no alerts, as it is old" in newswatch("ingest", "--manifest", tmp_path / "in" / name, "--alert")
    assert archive() == [("rtp1", "1998-03-01 20:00", "Jornal", "LX/01"), ("sic", "1998-03-13 20:00", "e\u0301", "7")]
    assert found("lx/01") == ["rtp1 1998-03-01"] and not Alert.objects.exists()
    reader, address = client("subscriber"), Story.objects.earliest("start").get_absolute_url()
    assert all("LX/01" in reader.get(address + part).text for part in ("", "download/json", "download/ebucore"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.txt,tv,01/03/1998 20:00,", "line 3: '01/03/1998' may have the day or the month first"),
        ("b.txt,tv,1998-02-30,", "line 3: '1998-02-30' is not a time"),
        ("b.txt,tv,2198-02-03,", "line 3: b.txt: 2198-02-03 is in the future"),
        ("b.txt,tv,,", "line 3: b.txt has no date"),
        ("c.txt,tv,1998-03-02,", "line 3: there is no file c.txt"),
        ("b.txt,,1998-03-02,", "line 3: it names no channel"),
        ("b.txt,../tv 2,1998-03-02,", "line 3: there is no channel"),
        ("b.txt,tv,1998-03-02,1.23457E+15", "line 3: the id 1.23457E+15 was rounded"),
        ("a.txt,tv,1998-03-02,", "line 3: line 2 has a.txt too"),
        ("b.txt,tv,1998-03-02,7,Jornal", "line 3: left out, as it has more cells"),
        ("b.txt,tv,13/03/1998,\nb.txt,tv2,03/14/1998,", "line 3 has the day first, and line 4 the month"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(newswatch, row, cause):
    write({"a.txt": QUAKE, "b.txt": STRIKE, "list.csv": f"path,channel,aired,id\na.txt,tv,1998-03-01 20:00,\n{row}\n"})
    assert cause in newswatch("ingest", "--manifest", "list.csv", status=1)
    assert not Channel.objects.exists()


def test_two_columns_of_dates_are_not_chosen_between(newswatch):
    write({"a.txt": QUAKE, "list.csv": "ficheiro;canal;data;data de emissão\na.txt;tv;2019-05-05;1998-03-01\n"})
    assert "'data' and 'data de emissao' could each be 'aired'" in newswatch(
        "ingest", "--manifest", "list.csv", status=1
    )


def test_a_dry_run_reads_through_only_a_file_that_would_fail(newswatch, tmp_path, monkeypatch):
    write({"1998-02-01_2000.txt": QUAKE})
    newswatch("ingest", ".", *PATTERN)
    for name in ("1998-03-01_2000.wav", "1998-03-01_2000 bis.wav", "1998-03-02_2000.wav"):
        sound(tmp_path / "in" / name)
    read, length, checksum = [], Recording.length, ingest.hub.checksum
    monkeypatch.setattr(Recording, "length", lambda self, limit: read.append(self.path.name) or length(self, limit))
    monkeypatch.setattr(ingest.hub, "checksum", lambda path: read.append(path.name) or checksum(path))
    assert "tv already has a recording from 1998-03-01" in newswatch("ingest", ".", *PATTERN, "--dry-run", status=1)
    assert set(read) == {"1998-03-01_2000.wav"}


def test_beside_live_channels_a_command_hears_at_a_lower_priority(monkeypatch):
    monkeypatch.setattr(pipeline, "hear", lambda: os.nice(0))
    monkeypatch.setattr(reports, "STALE_MS", clock.DAY)
    own = os.nice(0)
    for written, niceness in ((0, own), (clock.now(), min(own + workers.BESIDE_LIVE_NICENESS, 19))):
        reports.write(host().data, reports.Live(written=written))
        with closing(workers.open_batcher(host(), 1)) as batcher:
            assert batcher.workers.submit(pipeline.hear, live=False).result() == niceness
    assert os.nice(0) == own


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["tj 1998-03-01.txt"], (), "its name holds a date"),
        (["a.txt", "b.txt"], (), "a.txt has no date; b.txt has no date"),
        (["1998-03-01.txt", "1998-03-02.txt"], ("--aired", "1998-03-01 20:00"), "1998-03-02.txt: its name holds"),
        (["1998-03-01_2000.txt", "b.txt"], PATTERN[2:], "b.txt has no date"),
    ],
)
def test_a_date_is_never_made_up(newswatch, names, options, cause):
    write(dict(zip(names, (QUAKE, STRIKE), strict=False)))
    said = newswatch("ingest", ".", "--channel", "tv", *options, status=1)
    assert cause in said and "--pattern" in said and not Channel.objects.exists()
    newswatch("ingest", ".", "--channel", "tv", "--aired", "now")
    assert "already stored" in newswatch("ingest", ".", "--channel", "tv")


def test_thousands_of_undated_files_are_neither_all_opened_nor_all_walked_over(newswatch, monkeypatch):
    write({f"{n} 1998-03-01.txt": f"{QUAKE} {n}" for n in range(30)})
    assert newswatch("ingest", ".", "--channel", "tv", status=1).count("its name holds a date") == 10
    asked, first = [], recordings.Taken.first
    monkeypatch.setattr(recordings.Taken, "first", lambda *span: asked.append(span) or first(*span))
    assert newswatch("ingest", ".", "--channel", "tv", "--aired", "now", "--dry-run").count("the clock") == len(asked)


def test_air_times_that_overlap(newswatch, tmp_path):
    """A few frames too many are cut off, files with only a day follow each other, and a true clash fails."""
    sound(tmp_path / "in/a.wav", 4.1)
    write({"b.txt": QUAKE, "c.txt": STRIKE, "d.txt": MATCH, "e.txt": QUAKE * 2, "f.txt": MATCH})
    times = (
        "1998-03-01 20:00:00",
        "1998-03-01 20:00:04",
        "1998-03-01 20:00:05",
        "1998-03-02",
        "1998-03-02",
        "1999-01-01",
    )
    names = "a.wav", "b.txt", "c.txt", "d.txt", "e.txt", "f.txt"
    write({"list.csv": "path,aired\n" + "".join(f"{a},{b}\n" for a, b in zip(names, times, strict=True))})
    for options in (["--dry-run"], [], []):
        said = newswatch("ingest", "--manifest", "list.csv", "--channel", "tv", *options, status=1)
        assert "4     c.txt   tv already has a recording from 1998-03-01 20:00:04" in said
    assert "7     f.txt   it is already stored at 1998-03-02 00:00:00 UTC" in said and "the same as d.txt" in said
    a, b, d, e = MediaFile.objects.order_by("start")
    assert (a.duration, b.start, e.start) == (4000, a.end, d.end) and len(list(host().data.glob("media/*/*"))) == 1


def test_bad_subtitles_leave_nothing_of_their_recording(newswatch, tmp_path):
    sound(tmp_path / "in/a.wav")
    write({"a.stl": "not subtitles"})
    assert "a.stl: it is not EBU STL" in newswatch("ingest", "a.wav", "--channel", "tv", status=1)
    assert not any(rows().values()) and not list(host().data.glob("media/*/*"))


def test_a_run_yields_to_live_channels_and_goes_on_after_a_stop(newswatch, monkeypatch):
    write({f"1998-03-0{n + 1}_2000.txt": text for n, text in enumerate([QUAKE, STRIKE, MATCH])})

    def live(data, kind):
        """The channels are short of cores once the first file is in."""
        is_short = Story.objects.exists() and Cursor.objects.filter(start__gt=Story.objects.first().end).exists()
        return kind(written=clock.now(), cores=2, queue_age_s=60 * is_short)

    with monkeypatch.context() as patch:
        patch.setattr(reports, "read", live)
        patch.setattr(ingest, "sleep", lambda _: signal.raise_signal(signal.SIGTERM))
        assert "The same command goes on" in newswatch("ingest", ".", *PATTERN, status=130)
    assert found("sismo OR greve") == ["tv 1998-03-01"]
    read, checksum = [], ingest.hub.checksum
    monkeypatch.setattr(ingest.hub, "checksum", lambda path: read.append(path.name) or checksum(path))
    assert "2 stored, 1 already stored" in newswatch("ingest", ".", *PATTERN)
    assert len(found("sismo OR greve OR Benfica")) == 3 and read == ["1998-03-03_2000.txt"]


@pytest.mark.parametrize(
    "how",
    [
        ("ingest", "a.txt", "--channel", "tv", "--again", "--aired", "1998-03-01 20:00"),
        ("recording", "change", "LX1", "--aired", "1998-03-01 20:00", "--channel", "memoria"),
        ("recording", "change", "tv/2020-01-01 20:00:03", "--aired", "2020-01-01 20:00:01"),
    ],
)
def test_a_recording_moves_with_all_that_people_did(newswatch, how):
    write({"a.txt": QUAKE + " " + STRIKE})
    profile(text="sismo")
    newswatch("ingest", "a.txt", "--channel", "tv", "--aired", "2020-01-01 20:00", "--id", "LX1", "--alert")
    old, user = Story.objects.get(), person("editor")
    editor = StoryEditor(user, old.channel)
    editor.reword(old.start, old.end, (QUAKE + " " + STRIKE).replace("Terceira", "Graciosa"))
    editor.split(Story.objects.get(), old.start + 7000)
    editor.withdraw(Story.objects.latest("start"))
    Clip.objects.create(channel=old.channel, start=old.start, end=old.start + 2000, owner=user)
    Hold.objects.create(channel=old.channel, start=old.start - 5000, end=old.start + 3000, reason="court")
    assert "--again moves it" in newswatch("ingest", "a.txt", "--channel", "tv", "--aired", "1998-03-01 20:00")
    newswatch(*how)
    file = MediaFile.objects.get()
    assert f"{clock.local(file.start):%Y-%m-%d %H:%M:%S}".startswith(how[how.index("--aired") + 1])
    assert found("Graciosa") == found("LX1") == [f"{file.channel.name} {clock.local(file.start):%Y-%m-%d}"]
    stories = Story.objects.order_by("start").values_list("start", "withdrawn")
    assert list(stories) == [(file.start, False), (file.start + 7000, True)]
    assert file.covers(Alert.objects.get(channel=file.channel).instant)
    assert Hold.objects.count() == 2 and Hold.objects.latest("pk").duration == 3000
    for name, table in rows().items():
        assert name == "Hold" or all(
            file.covers(row["start"]) and row["channel_id"] == file.channel_id for row in table
        )

    assert "on hold" in newswatch("recording", "remove", "a.txt", status=1)
    Hold.objects.all().delete()
    newswatch("recording", "remove", "a.txt")
    assert not any(rows().values()) and not Alert.objects.exists() and not Correction.objects.exists()


def test_a_move_onto_another_recording_changes_nothing(newswatch):
    write({"1998-03-01_2000.txt": QUAKE, "1998-03-02_2000.txt": STRIKE})
    newswatch("ingest", ".", *PATTERN)
    before, name = rows(), newswatch("recording", "list").splitlines()[1].split()[0]
    assert "already has" in newswatch("recording", "change", name, "--aired", "1998-03-02 20:00:01", status=1)
    assert rows() == before


def test_a_master_stays_where_it_lies_and_a_copy_is_kept(newswatch, site, tmp_path, monkeypatch):
    master = sound(tmp_path / "in/master.wav")
    was = master.read_bytes(), master.stat().st_mtime_ns
    newswatch("ingest", master, "--channel", "tv", "--aired", "1998-03-01 20:00", "--in-place", "--id", "M")
    newswatch("ingest", sound(tmp_path / "copy.wav", 4.1), "--channel", "tv", "--aired", "1998-03-02 20:00")
    story, later = Story.objects.earliest("start"), clock.now() + 400 * clock.DAY
    monkeypatch.setattr(disk, "free_bytes", lambda _: 0)
    for retention, left in (({}, ["master", "copy"]), ({"imports": "30d"}, ["master", "none"])):
        RetentionPolicy(AgeClock(host().data, later)).apply(site(retention=retention), later)
        assert [file.media for file in MediaFile.objects.order_by("start")] == left
    assert media.slice_of(story.channel, story.start, story.start + 1000, "small", [], False)

    StoryEditor(person("editor"), story.channel).record("pin", story.start, story.end, {})
    monkeypatch.setattr(dump.snapshot, "export", lambda path: path.touch())
    dump.save(host(), tmp_path / "backup.zip", holds.pinned_media, media=True)
    shutil.rmtree(host().data / "media")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not any(name.endswith(".wav") for name in backup.namelist())
        recovery._link_masters(backup, host().data)
    assert not list(doctor.masters(host()))

    moved = master.rename(tmp_path / "moved.wav")
    assert "has moved" in client("subscriber").get(story.get_absolute_url()).text
    assert f"MOVED from {master}" in newswatch("recording", "list", "tv")
    assert str(master) in str(*doctor.masters(host()))
    assert f"there is no copy, only a link to {moved}" in newswatch("ingest", moved, "--channel", "tv")
    assert MediaFile.objects.get(house_id="M").location == moved
    newswatch("recording", "remove", "M")
    assert (moved.read_bytes(), moved.stat().st_mtime_ns) == was and not os.listdir(host().data / "media/tv")  # noqa: PTH208


@pytest.mark.parametrize("first", [("a.wav", "a.pt.srt"), ("a.wav",), ("a.pt.srt",)])
def test_subtitles_in_a_watched_folder_join_their_recording_whenever_they_come(folder, tmp_path, first):  # noqa: F811
    profile(text="girafa")
    sound(tmp_path / "a.wav")
    (tmp_path / "a.pt.srt").write_bytes(srt("A girafa fugiu do jardim zoológico de Lisboa esta manhã."))
    for names in (first, {"a.wav", "a.pt.srt"} - set(first)):
        for name in names:
            shutil.copy(tmp_path / name, folder)
        settle(folder)
    assert settle(folder) == [("a.pt.srt", "done", ""), ("a.wav", "done", "")]
    file = MediaFile.objects.get()
    assert "girafa" in ScreenText.objects.get().text and not file.imported and Alert.objects.count() <= 1
    assert set(WatchedFile.objects.values_list("file", flat=True)) == {file.pk}


def test_an_earlier_transcript_is_not_taken_for_the_subtitles_of_a_later_recording(folder):  # noqa: F811
    (folder / "a.srt").write_bytes(srt("A girafa fugiu do jardim zoológico de Lisboa esta manhã."))
    settle(folder)
    transcript = MediaFile.objects.get()
    (folder / "a.srt").write_bytes(srt("O elefante voltou para casa."))
    sound(folder / "a.wav")
    settle(folder)
    assert MediaFile.objects.count() == 2 and MediaFile.objects.filter(pk=transcript.pk).exists()


def test_only_abandoned_uploads_are_deleted_from_their_folder():
    with TemporaryUploadedFile("a.wav", "audio/wav", 0, None) as upload:
        abandoned, own = Path(upload.temporary_file_path()), settings.FILE_UPLOAD_TEMP_DIR / "master.mxf"
        own.touch()
        for path in (abandoned, own):
            os.utime(path, (0, 0))
        uploads.delete_abandoned()
        assert not abandoned.exists() and own.exists()
    own.unlink()
