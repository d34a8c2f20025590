"""Everyone reads the version in force, and what cannot make a job is not saved."""

import shutil

import numpy as np
import pytest
from django.conf import settings as django_settings

import examples
from appliance import config, languages
from appliance.config.channels import Channel
from appliance.media.decoding import sample
from appliance.service.archive.models import MediaFile
from appliance.service.channels import changes, jobs, versions
from appliance.service.channels.models import Version
from appliance.service.publishing import media, storage
from appliance.service.scheduler.planner import Planner
from appliance.service.setup import host
from tests import material
from tests.capture.rack import ffmpeg
from tests.ops.harness import newswatch, sql
from tests.service.builders import T0, client
from tests.service.live.boxes import Installation

ANA = changes.Author("ana@example.org", Version.Origin.PAGE)


@pytest.fixture(autouse=True)
def allowed(site, tmp_path):
    site(folders=[tmp_path])


def save(name="tv", **keys):
    changes.change_one(name, {"source": "udp://127.0.0.1:1", **keys}, ANA)


def job(name="tv"):
    return jobs.job(storage.channel(name))


@pytest.fixture
def two_tracks(tmp_path):
    """The first is silent, and the second speaks English."""
    speech, file = material.save(tmp_path / "a.wav", material.speech("john", 8).samples), tmp_path / "news.ts"
    ffmpeg("-i", speech, "-map", "0:a", "-map", "0:a", "-filter:a:0", "volume=0", "-c:a", "mp2", file)
    return file


@pytest.mark.parametrize("name", ["tv", "24", "no"])
def test_a_job_follows_the_site_and_a_removed_channel_keeps_its_last_settings(name):
    save(name, language="en", service="1101", track="2")
    assert (job(name).languages, job(name).service, job(name).track) == (("en",), "1101", "2")
    assert job(name) is job(name)
    save(name, language="gl, es")
    changes.change_one(name, None, ANA)
    assert (job(name).languages, job(name).track) == (("gl", "es"), "2")
    assert job("other").languages == ("pt",)


def test_a_clip_plays_the_track_that_was_chosen_on_the_site(two_tracks, tmp_path):
    channel = storage.channel("tv")
    MediaFile.objects.create(channel=channel, start=T0, end=T0 + 6000, path=shutil.copy(two_tracks, host().data))
    for offset, (track, audible) in enumerate([("2", True), ("1", False)]):
        save(source=str(tmp_path), track=track)
        clip = media.clip(channel, T0 + offset, T0 + 4000, "small")
        assert (np.abs(sample(clip).samples).max() > 0.01) == audible


def test_ingest_uses_the_language_track_and_title_that_were_set_from_afar(two_tracks, tmp_path):
    box = Installation(tmp_path / "box", threads=1, channels={"tv": {"source": "udp://127.0.0.1:1", "track": 1}})
    box.subscriber("ana@example.org")
    filed = "channels: {tv: {source: ''udp://127.0.0.1:1'', track: 1}}"
    text = "channels: {tv: {source: ''udp://127.0.0.1:1'', track: 2, language: en, title: News}}"
    for values in (f"'{filed}', '{filed}', 'file'", f"'{text}', '', 'page'"):
        sql(box, f"INSERT INTO channels_version (text, filed, origin, author, note, made) VALUES ({values}, '', '', 0)")
    status, said = newswatch("ingest", two_tracks, "--channel", "tv", "--config", box.file)
    assert status == 0, said
    assert set(sql(box, "SELECT language FROM archive_turn")) == {("en",)}
    assert sql(box, "SELECT title FROM archive_channel") == [("News",)]


def test_a_process_that_started_earlier_sees_an_edit_of_the_file_unless_it_is_invalid(tmp_path):
    def write(language):
        file.write_text(f"data: {data}\nchannels: {{tv: {{source: 'udp://127.0.0.1:1', language: {language}}}}}")

    file, data = tmp_path / "site.yaml", host().data
    write("en")
    django_settings.NEWSWATCH = config.load(file)
    assert job().languages == ("en",)
    write("es")
    assert job().languages == ("es",)
    versions.adopt(config.load(file))
    write("pr")
    assert job().languages == ("es",)


def test_a_paused_channel_is_renamed_in_the_archive():
    channel = storage.channel("tv", "Old")
    save(title="New", paused=True)
    Planner(host()).plan(host(), {}, T0)
    channel.refresh_from_db()
    assert channel.title == "New"


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("language", "pr", "pr is not a language that we know"),
        ("language", "pt, xx", "xx is not a language that we know"),
        ("jingles", "{}/absent", "cannot read the folder of jingles"),
        ("jingles", "{}/bad", "opening.wav"),
        ("vocabulary", "{}/absent.txt", "absent.txt"),
    ],
)
def test_what_cannot_make_a_job_is_refused_when_it_is_saved(tmp_path, key, value, cause):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/opening.wav").write_text("not sound")
    with pytest.raises(changes.ChangeRefused, match=f"tv.{key}: .*{cause}"):
        save(**{key: value.format(tmp_path)})
    assert not Version.objects.exists()


def test_the_page_refuses_an_unknown_language():
    typed = {"name": "tv", "source": "udp://127.0.0.1:1", "language": "pr", "base": 0}
    assert "pr is not a language" in client("operator").post("/channels/settings/channel/", typed).text
    assert not Version.objects.exists()


def test_a_file_that_goes_missing_is_done_without_and_stops_no_other_change(tmp_path):
    folder = shutil.copytree(examples.JINGLES, tmp_path / "jingles")
    save(jingles=str(folder))
    (marked := jobs.marked_jingles("tv")).mkdir(parents=True)
    shutil.copy(folder / "opening.flac", marked / "opening-1.mp4")
    assert len(list(job().jingles.iterdir())) > 1
    shutil.rmtree(folder)
    built = jobs.current(storage.channel("tv"))
    assert (built.job.jingles, list(built.problems)) == (marked, ["jingles"])
    save(paused=True)


def test_an_unknown_language_that_was_stored_earlier_is_recorded_detected_and_reported():
    versions._add({"tv": Channel(source="udp://127.0.0.1:1", language="pr")}, Version.Origin.PAGE, "ana")
    built = jobs.current(storage.channel("tv"))
    assert "tv" in Planner(host()).plan(host(), {}, T0)
    assert built.job.languages == ("auto",) and "pr is not" in built.problems["language"]
    save(language="pt")
    assert job().languages == ("pt",)


def test_the_known_languages_are_those_of_the_recognisers():
    from appliance.speech.parakeet import recogniser as parakeet
    from appliance.speech.whisper import model as whisper

    assert parakeet.LANGUAGES | set(whisper.load("whisper-base").languages) == languages.KNOWN
