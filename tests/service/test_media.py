"""Clips, programmes and spoken queries, on real media."""

import io
import json

import av
import pytest
from msgspec.structs import replace

import examples
from appliance.capture.tape import Tape
from appliance.job import Job
from appliance.service.archive import transcripts
from appliance.service.archive.models import MediaFile, Programme, Sound, Story
from appliance.service.channels import jobs
from appliance.service.clock import HOUR
from appliance.service.live import ingest
from appliance.service.publishing import media, storage
from appliance.service.retention import recordings
from appliance.service.setup import host
from appliance.timeline import RATE, Segment, Timeline
from tests import material
from tests.media import making
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, ingested, story


def clips_of(browser, url):
    return browser.get(url).context["clips"]


def content(response):
    return b"".join(response.streaming_content)


def streams(data):
    with av.open(io.BytesIO(data)) as clip:
        return [stream.codec_context.name for stream in clip.streams], clip.duration / 1e6


def test_a_clip_is_made_once_in_two_sizes_and_served_in_ranges():
    (row,) = ingested(examples.BULLETIN, replace(story("Um sismo no Algarve hoje", 20_000), end=30_000)).stories
    reader = client("subscriber")
    (clip,) = clips_of(reader, row.get_absolute_url())
    assert not list(media.cached(row.channel))
    normal, small = content(reader.get(clip["normal"])), content(reader.get(clip["small"]))
    assert sorted(streams(normal)[0]) == ["aac", "h264"]
    assert streams(small)[1] == pytest.approx(2, abs=0.2)
    assert len(small) < len(normal)
    made = {path: path.stat().st_ino for path, _, _ in media.cached(row.channel)}
    part = reader.get(clip["normal"], headers={"Range": "bytes=100-199"})
    assert (part.status_code, part["Content-Range"], content(part)) == (
        206,
        f"bytes 100-199/{len(normal)}",
        normal[100:200],
    )
    assert content(reader.get(clip["normal"], headers={"Range": "bytes=-10"})) == normal[-10:]
    assert reader.get(clip["normal"], headers={"Range": "bytes=99999999-"}).status_code == 416
    assert {path: path.stat().st_ino for path, _, _ in media.cached(row.channel)} == made
    assert reader.get(f"{row.get_absolute_url()}picture.jpg").content.startswith(b"\xff\xd8")
    assert "00:00:00.000 -->" in reader.get(clip["captions"]).text

    recordings.delete_file(MediaFile.objects.get())
    assert content(reader.get(clip["normal"])) == normal
    recordings.expire_clips(row.channel, T0 + HOUR)
    assert "No recording of this is kept" in reader.get(row.get_absolute_url()).text


def test_live_radio_plays_from_the_segments_of_its_tape(tmp_path):
    for n in range(2):
        making.write(tmp_path / "segment.ts", making.talk(4))
        Tape(host().data, "antena1").add(tmp_path / "segment.ts", T0 + 4000 * n, T0 + 4000 * (n + 1))
    (row,) = air(story(QUAKE), "antena1")
    reader = client("subscriber")
    (clip,) = clips_of(reader, row.get_absolute_url())
    assert streams(content(reader.get(clip["normal"]))) == (["aac"], pytest.approx(6.8, abs=0.2))
    assert reader.get(f"{row.get_absolute_url()}picture.jpg").url == "/static/sound.svg"


def test_the_cache_of_clips_is_bounded(site, tmp_path):
    site(web={"clip_cache_gb": 1e-6})
    ingested(material.save(tmp_path / "radio.wav", making.talk(8)), story(QUAKE, 0))
    for start in (T0, T0 + 1000):
        last = media.clip(storage.channel("rtp1"), start, start + 2000, "small")
    assert [path for path, _, _ in media.cached(storage.channel("rtp1"))] == [last]


def test_the_cache_spares_a_pinned_story_s_only_clip(site, tmp_path):
    site(web={"clip_cache_gb": 1e-6})
    (row,) = ingested(material.save(tmp_path / "radio.wav", making.talk(8)), story(QUAKE, 0)).stories
    client("editor").post(f"/editing{row.get_absolute_url()}", {"action": "mark", "mark": "pin"})
    only_copy = media.clip(row.channel, row.start, row.end, "small")
    MediaFile.objects.update(start=row.end + 1000, end=row.end + 9000)  # now the recording of something else
    media.clip(row.channel, row.end + 1000, row.end + 3000, "small")
    assert only_copy.exists()


def test_a_programme_plays_between_its_true_edges_without_what_was_withdrawn():
    news = bulletin(QUAKE, STRIKE, MATCH, start=10_000)
    sounds = [
        (0, 5000, "music"),
        (5000, 9000, "jingle", "opening"),
        (40_000, 43_000, "jingle", "closing"),
        (43_000, 60_000, "speech"),
    ]
    done = ingested(examples.BULLETIN, replace(news, end=60_000, segments=tuple(Segment(*sound) for sound in sounds)))
    client("editor").post(f"/editing{done.stories[1].get_absolute_url()}", {"action": "mark", "mark": "withdrawal"})
    reader, programme = client("subscriber"), Programme.objects.get()
    day = reader.get(reader.get("/archive/").context["channels"][0][1].strftime("/archive/rtp1/%Y-%m-%d/")).text
    assert programme.get_absolute_url() in day and "Benfica" in day and "greve" not in day
    first, _, last = news.stories
    played = [(clip["start"] - T0, clip["end"] - T0) for clip in clips_of(reader, programme.get_absolute_url())]
    assert played == [(5000, 10_000), (10_000, first.end), (last.start, last.end), (last.end, 43_000)]


def test_a_jingle_marked_in_a_recording_joins_the_channel_s_job():
    ingested(examples.BULLETIN, Timeline(30_000))
    channel, editor = storage.channel("rtp1"), client("editor")
    url = f"/editing/programmes/rtp1/{T0}/jingle/"
    for wrong in ({"start": 0, "end": 0.2}, {"start": 4000, "end": 4005}):
        editor.post(url, {"kind": "opening", **wrong})
    assert jobs.job(channel).jingles is None
    editor.post(url, {"kind": "opening", "start": 0.5, "end": 4.5})
    job = jobs.job(channel)
    assert [path.name for path in job.jingles.iterdir()] == [f"opening-{T0 + 500}.mp4"]
    assert job.known_jingles and job == jobs.job(channel)
    editor.post("/editing/known/", {"jingle": f"rtp1/opening-{T0 + 500}.mp4"})
    assert jobs.job(channel).jingles is None


def test_subtitles_and_metadata_download():
    (row,) = air(story(QUAKE, title="Terra treme"))
    reader = client("subscriber")
    files = {
        name: reader.get(f"{row.get_absolute_url()}download/{name}")
        for name in ("srt", "vtt", "ebuttd", "txt", "xml", "json", "ninjs")
    }
    assert all("sismo" in file.text and file["Content-Disposition"].startswith("attachment") for file in files.values())
    assert json.loads(files["json"].text)["stories"][0]["start"] == 0
    assert json.loads(files["ninjs"].text)["associations"][0]["headlines"][0]["value"] == "Terra treme"


def test_doubtful_words_are_shown_as_such():
    (row,) = air(story(QUAKE, doubtful=["Terceira,"]))
    html = client("subscriber").get(row.get_absolute_url()).text
    assert 'class="doubtful">Terceira,<' in html and 'class="doubtful">sismo' not in html


def test_a_spoken_query_is_heard_by_the_recogniser(tmp_path):
    sentence = material.sentences("ljspeech")[0]
    reader = client("subscriber")

    def say(sound):
        return reader.post("/search/listen/", sound, content_type="audio/wav").json()

    heard = say(material.save(tmp_path / "query.wav", sentence.samples).read_bytes())["text"]
    assert heard.lower().split()[:3] == sentence.text.lower().split()[:3]
    assert "30 seconds" in say(material.save(tmp_path / "long.wav", making.talk(36)).read_bytes())["error"]
    assert "not a recording" in say(b"nonsense")["error"]


def test_a_named_voice_a_marked_jingle_and_a_report_are_known_in_a_later_programme(batcher, tmp_path):
    channel, editor = storage.channel("rtp1"), client("editor")
    stories = ingest.ingest(
        examples.BULLETIN, channel, Job(jingles=examples.JINGLES), batcher, ingest.Options(T0)
    ).stories
    page = Story.at(channel, T0 + 40_000).get_absolute_url()
    anchor = editor.get(page).context["speakers"][0]
    editor.post(f"/editing{page}", {"action": "voice", "speaker": anchor.id, "name": "Ana Sá", "enrol": "on"})
    editor.post(f"/editing/programmes/rtp1/{stories[0].start}/jingle/", {"kind": "opening", "start": 0, "end": 4.5})

    again = material.save(tmp_path / "later.wav", material.load(examples.BULLETIN)[: 40 * RATE])
    later = ingest.ingest(again, channel, jobs.job(channel), batcher, ingest.Options(T0 + HOUR))
    said = transcripts.read(channel, later.file.start, later.file.end)
    assert said.speakers[0].name == "Ana Sá"
    assert {speaker.name for speaker in said.speakers[1:]} == {None}
    assert Sound.at(channel, T0 + HOUR + 2000).jingle == "opening"
    assert Story.at(channel, later.stories[-1].repeat_of).get_absolute_url() == page
