"""The player over channel time."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from django.db.backends.signals import connection_created
from playwright.sync_api import expect

from appliance.capture.tape import Gap, Status, Tape
from appliance.media import clips
from appliance.service import clock, threads
from appliance.service.accounts import links
from appliance.service.accounts.models import Token
from appliance.service.live.models import Cursor
from appliance.service.publishing import media, storage
from appliance.service.setup import host
from tests.capture.rack import PATIENCE_S, until
from tests.service.builders import QUAKE, T0, air, client, collected, person, profile, story
from tests.service.desk import body, heard, is_slate, page_of, pictures, serving, tape, withdraw
from tests.service.test_browser import aside


def slice_at(second, name="copy", origin=T0):
    return f"/slices/rtp1/{origin + 1000 * second}-{origin + 1000 * second + 1920}/{name}.mp4"


@pytest.mark.parametrize("picture", ["libx264", "mpeg2video", None])
def test_a_slice_has_its_own_seconds_across_a_seam(picture):
    tape(0, 4, picture=picture)
    data = body(client("subscriber").get(slice_at(3)))
    assert heard(data) == [3, 4]
    assert (b"crf=24" not in data) == (picture == "libx264")  # the encoder signs its work
    assert not picture or [round(pictures(data)[n].mean()) for n in (0, 9)] == pytest.approx([55, 64], abs=2)


def test_a_gap_is_slated_in_slices_and_clips_and_the_future_is_waited_for():
    tape(0, 8)
    reader = client("subscriber")
    data = body(reader.get(slice_at(3)))
    assert heard(data) == [3, None] and [is_slate(pictures(data)[n]) for n in (0, -1)] == [False, True]
    data = body(reader.get(f"/clips/rtp1/{T0 + 3000}-{T0 + 13_000}/normal.mp4"))
    assert heard(data) == [3, None, None, None, None, 8, 9, 10, 11, None]
    assert [is_slate(picture) for picture in pictures(data)[2::5]] == [second is None for second in heard(data)]
    assert reader.get(slice_at(60, origin=clock.now())).status_code == 204


def test_what_was_withdrawn_cannot_be_reached_through_channel_time():
    tape(0, 4, 8, picture="libx264")
    (row,) = air(story("Um sismo abalou a ilha", T0 + 4000))
    reader = client("subscriber")
    assert heard(body(reader.get(slice_at(3)))) == [3, 4]
    withdraw(row)
    assert [heard(body(reader.get(slice_at(second)))) for second in (3, 5)] == [[3, None], [None, 6]]
    assert all(map(is_slate, pictures(body(reader.get(slice_at(4))))))
    assert b"crf=24" in body(reader.get(slice_at(6)))  # a copy could begin inside it
    assert "sismo" not in reader.get(f"/watch/rtp1/{T0}/").text
    assert heard(body(client("editor").get(slice_at(4)))) == [4, 5]


def test_a_key_plays_its_story_alone_and_a_clip_outlives_the_tape():
    channel = tape(0, 4, 8)
    (row,) = air(story(QUAKE, T0 + 2000))
    key = {"key": links.story_key(person(), "rtp1", row.middle)}
    assert [client().get(slice_at(second), key).status_code for second in (1, 2, 8)] == [302, 200, 302]
    media.clip(channel, row.start, row.end, "small")
    shutil.rmtree(host().data / "recordings")
    assert heard(body(client().get(slice_at(4), key))) == [4, 5]


def test_the_site_answers_while_eight_people_wait_for_one_clip(site, monkeypatch):
    tape(0)
    go, cuts, cut = threading.Event(), [], clips.cut
    monkeypatch.setattr(clips, "cut", lambda *asked: (cuts.append(asked), go.wait(PATIENCE_S), cut(*asked)))
    headers = {"Authorization": f"Bearer {Token.issue(person())}"}
    with serving(site, threads=4) as address, ThreadPoolExecutor(8) as people:
        clip = f"{address}/clips/rtp1/{T0}-{T0 + 2000}/normal.mp4"
        waiting = [people.submit(requests.get, clip, headers=headers) for _ in range(8)]
        until(lambda: threads.pool._aside == 8)
        answers = [requests.get(address + path, headers=headers).status_code for path in ("/archive/", slice_at(0))]
        go.set()
        assert answers == [200, 200]
        assert [heard(one.result().content) for one in waiting] == [[0, 1]] * 8 and len(cuts) == 1


def test_a_crowd_at_one_story_leaves_the_other_threads_free(site, monkeypatch):
    (row,) = air(story(QUAKE))
    go, inside, playable = threading.Event(), [], media.playable
    monkeypatch.setattr(media, "playable", lambda one: (inside.append(one), go.wait(PATIENCE_S), playable(one))[-1])
    headers = {"Authorization": f"Bearer {Token.issue(person())}"}
    with serving(site, threads=4) as address, ThreadPoolExecutor(8) as people:
        waiting = [people.submit(requests.get, address + row.get_absolute_url(), headers=headers) for _ in range(8)]
        until(lambda: threads.pool._aside == 7 and inside)
        answer, at_once = requests.get(f"{address}/archive/", headers=headers).status_code, len(inside)
        go.set()
        assert (answer, at_once) == (200, 1) and [one.result().status_code for one in waiting] == [200] * 8


def test_a_thread_that_ends_closes_its_connection(site):
    headers, opened = {"Authorization": f"Bearer {Token.issue(person())}"}, []

    def note(connection, **_):
        opened.append(connection)

    connection_created.connect(note)
    with serving(site) as address:
        assert requests.get(f"{address}/archive/", headers=headers).status_code == 200
    until(lambda: opened and not any(one.connection for one in opened))


def test_past_the_limit_a_request_that_would_wait_is_refused(monkeypatch):
    tape(0)
    report, _ = collected(person(), *air(story(QUAKE)))
    monkeypatch.setattr(threads, "MOST_ASIDE", 0)
    reader = client(report.owner, headers={"Authorization": f"Bearer {Token.issue(report.owner)}"})
    for url in (slice_at(0), f"/reports/{report.pk}/report.pdf", f"/api/v1/reports/{report.pk}/report.pdf"):
        answer = reader.get(url)
        assert (answer.status_code, answer["Retry-After"]) == (503, "10")


def test_a_browser_plays_across_codecs_and_a_gap_and_past_a_story_s_end_to_the_next_gap(site):
    tape(0, 4, picture="libx264")
    tape(10)
    (row,) = air(story(QUAKE, T0 + 500))
    reader = client("subscriber")
    with serving(site) as address, page_of(reader, address) as page:
        page.goto(f"/watch/rtp1/{T0 + 5000}/")
        page.wait_for_function("() => player.currentTime > 612 || player.error")
        assert page.evaluate("player.error?.message") is None
        expect(page.locator("#transcript .now")).to_have_count(0)  # the last word was long ago
        page.goto(row.get_absolute_url())
        page.locator(".strip svg").first.click()
        page.wait_for_function("() => (player.ended && player.currentTime > 7.35) || player.error")
        assert page.evaluate("player.currentTime") == pytest.approx(7.5, abs=0.3)


def test_a_browser_goes_back_and_plays_on_through_copied_slices_that_it_already_has(site):
    tape(0, 4, 8, 12, picture="libx264")
    (row,) = air(story(" ".join(["Greve"] * 40)))  # to the end of the tape, so the player keeps its slices
    reader = client("subscriber")
    with serving(site) as address, page_of(reader, address) as page:
        page.goto(f"{row.get_absolute_url()}?at={T0 + 13_200}")
        page.wait_for_function("() => player.currentTime > 12 && player.readyState > 2")
        page.locator("#transcript [data-at]").nth(24).click()
        page.wait_for_function("() => player.played.start(0) < 10 && (player.played.end(0) > 13.5 || player.error)")
        assert page.evaluate("player.error?.message") is None


def test_a_story_runs_on_into_the_next_and_past_what_was_withdrawn(site):
    tape(0, 4, 8)
    (row,) = air(story("Um sismo abalou a ilha", T0))
    withdraw(*air(story("Nome que não se diz aqui nem em mais lado nenhum", T0 + 2000)))
    air(story(" ".join(["Greve"] * 13), T0 + 6400, title="Greve nas escolas"))
    reader = client("subscriber")
    assert "Nome" not in reader.get(row.get_absolute_url()).text
    with serving(site) as address, page_of(reader, address) as page:
        page.set_viewport_size({"width": 375, "height": 740})
        page.goto(row.get_absolute_url())
        page.wait_for_function("() => player.textTracks[0].cues?.[0]?.line > 80")  # at the foot of a phone's picture
        page.evaluate("times = []; player.addEventListener('timeupdate', () => times.push(player.currentTime))")
        page.locator("#transcript [data-at]").first.click()
        page.wait_for_function("() => (player.ended && player.currentTime > 11) || player.error")
        assert page.evaluate("player.error?.message") is None
        assert not [time for time in page.evaluate("times") if 2.5 < time < 6.3]


def test_the_page_of_the_live_edge_gains_what_is_heard(site, monkeypatch):
    tape(0)
    monkeypatch.setattr(media, "now", lambda: T0 + 7000)
    reader = client("subscriber")
    with serving(site) as address, page_of(reader, address) as page:
        page.clock.install()
        page.goto(f"/watch/rtp1/{T0}/")
        page.evaluate("player.isTheSame = true")
        aside(lambda: air(story(QUAKE, name="Ana Sá")))
        page.clock.fast_forward(10_000)
        for part in ("#transcript", "#running", "#strip"):
            expect(page.locator(part)).to_contain_text("Um sismo")
        assert page.evaluate("player.isTheSame")


def test_the_timeline_and_stills_show_what_there_is_and_nothing_withdrawn():
    tape(0, 4, 12)
    Tape(host().data, "rtp1").note(Gap(T0 + 8000, T0 + 12_000, "the source paused"))
    air(story("Os professores estão em greve", T0, name="Ana Sá"))
    withdraw(*air(story("Um sismo abalou a ilha", T0 + 13_000, name="Rui Paz", speaker="S2")))
    reader = client("subscriber")
    page = reader.get(f"/watch/rtp1/{T0}/")
    lanes = {
        name: [(b.start - T0, b.end - T0, b.label) for _, _, b in blocks]
        for name, blocks in page.context["strip"].lanes
    }
    assert lanes["Stories"] == [(0, 2000, "Os professores estão em greve"), (13_000, 15_000, "Withdrawn")]
    assert lanes["Speakers"] == [(0, 2000, "Ana Sá")] and (8000, 12_000, "Not recorded") in lanes["Gaps"]
    day = reader.get(f"/archive/rtp1/{clock.local(T0).date()}/").text
    assert (day.count('"is-gap"'), day.count('"is-loss"')) == (3, 1)  # before, within and after the recording
    assert "sismo" not in day + page.text and "Rui Paz" not in page.text
    assert reader.get(f"/watch/rtp1/{T0 + 1000}/picture.jpg").content.startswith(b"\xff\xd8")
    assert reader.get(f"/watch/rtp1/{T0 + 14_000}/picture.jpg").url == "/static/sound.svg"


def test_a_day_a_programme_and_an_hour_mark_the_reader_s_mentions():
    reader = client(profile(text="sismo").user)
    (row,) = air(story(QUAKE))
    programme = storage.programme(row.channel, "Jornal", row.start, row.end)
    for url in (f"/archive/rtp1/{clock.local(T0).date()}/", programme.get_absolute_url(), f"/watch/rtp1/{T0}/"):
        lanes = dict(reader.get(url).context["strip"].lanes)
        assert [(block.start, block.end) for *_, block in lanes["Mentions"]] == [(T0 + 400, T0 + 800)]
        assert "is-hit" not in client("subscriber").get(url).text


def test_live_shows_the_picture_that_is_on_air(site, monkeypatch):
    site(channels={"rtp1": {"source": "udp://239.0.0.1:1234"}})
    Cursor.objects.create(channel=tape(0), start=T0, heard=T0 + 4000, settled=T0)
    monkeypatch.setattr(clock, "now", lambda: T0 + 6000)
    reader = client("subscriber")
    (picture,) = re.findall(r'<img src="(/watch/[^"]*)"', reader.get("/live/").text)
    assert reader.get(picture).content.startswith(b"\xff\xd8")


def test_the_live_edge_is_waited_for_and_then_plays(monkeypatch):
    tape(0)
    monkeypatch.setattr(media, "now", lambda: T0 + 7000)
    Tape(host().data, "rtp1").report(Status("recording", end=T0 + 4000))
    reader = client("subscriber")
    assert [reader.get(slice_at(second)).status_code for second in (2, 3)] == [200, 204]
    assert reader.get("/watch/rtp1/").url == f"/watch/rtp1/{T0 - 4000}/"
    tape(4)
    assert heard(body(reader.get(slice_at(3)))) == [3, 4]
