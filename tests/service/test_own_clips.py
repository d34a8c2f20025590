"""Users' own clips, and their links."""

import io

import av
import pytest
from playwright.sync_api import expect

from appliance.capture.tape import Tape
from appliance.service import clock
from appliance.service.accounts.models import Token, User
from appliance.service.archive.models import Clip
from appliance.service.live.models import Cursor
from appliance.service.retention import recordings
from appliance.service.setup import host
from tests.service.builders import QUAKE, T0, air, client, person, story
from tests.service.desk import body, heard, page_of, serving, tape, withdraw


def between(since, until):
    return {"channel": "rtp1", "since": str(T0 + 1000 * since), "until": str(T0 + 1000 * until)}


def shared(owner):
    page = owner.post("/clips/", between(3, 6)).url
    owner.post(page, {"action": "share", "days": 2})
    return page, Clip.objects.get().link


def test_selected_words_make_a_clip_whose_link_plays(site):
    tape(0, 4)
    (row,) = air(story(QUAKE))
    owner = client("subscriber")
    with serving(site) as address, page_of(owner, address) as page:
        page.goto(row.get_absolute_url())
        page.evaluate(
            "([a, b]) => getSelection().setBaseAndExtent(a, 0, b, 1)",
            [page.locator("#transcript [data-at]").nth(n).element_handle() for n in (5, 10)],
        )
        page.get_by_role("button", name="Make a clip").click()
        page.get_by_role("button", name="Make a link").click()
        copy = page.get_by_role("button", name="Copy")
        copy.wait_for()
        page.wait_for_load_state()  # the button is there before its script
        copy.press("Enter")
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        page.context.grant_permissions(["clipboard-read"])
        link = page.evaluate("navigator.clipboard.readText()").strip()
        page.context.clear_cookies()
        page.goto(link)
        assert page.locator("#transcript p").inner_text() == "abalou esta manhã a ilha Terceira,"
        page.get_by_text("abalou").click()
        page.wait_for_function("() => player.ended || player.error")
        assert page.evaluate("player.currentTime") == pytest.approx(2.4, abs=0.2)


def test_a_link_opens_its_clip_alone_with_or_without_subtitles():
    tape(0, 4)
    (row,) = air(story(QUAKE))
    page, link = shared(client("subscriber"))
    (files,) = client().get(link).context["clips"]
    plain, subtitled = (body(client().get(files[name])) for name in ("normal", "subtitled"))
    assert heard(plain) == heard(subtitled) == [3, 4, 5]
    with av.open(io.BytesIO(subtitled)) as file:
        cues = [cue.dialogue.decode() for packet in file.demux(subtitles=0) for cue in packet.decode()]
    assert "manhã a ilha Terceira" in " ".join(cues) and "sismo" not in " ".join(cues)
    others = [
        row.get_absolute_url(),
        f"/clips/rtp1/{T0}-{T0 + 6000}/normal.mp4",
        f"/slices/rtp1/{T0 + 2000}-{T0 + 3500}/small.mp4",
        f"/recordings/rtp1/{T0 + 3000}-{T0 + 6000}/original",
    ]
    assert {client().get(url, {"key": Clip.objects.get().key}).status_code for url in others} == {302}
    assert client("operator").get(page).status_code == 404


@pytest.mark.parametrize("how", ["revoked", "expired", "withdrawn", "suspended", "deleted"])
def test_a_link_ends(how):
    tape(0, 4)
    (row,) = air(story(QUAKE))
    owner = client("editor")
    page, link = shared(owner)
    (files,) = client().get(link).context["clips"]
    {
        "revoked": lambda: owner.post(page, {"action": "revoke"}),
        "expired": lambda: Clip.objects.update(expires=clock.now()),
        "withdrawn": lambda: withdraw(row),
        "suspended": lambda: User.objects.update(is_active=False),
        "deleted": lambda: owner.post(page, {"action": "delete"}),
    }[how]()
    owner.post(page, {"action": "share", "days": 2})  # which never brings the old one back
    assert client().get(link).status_code == 404
    assert {client().get(files[name]).status_code for name in ("normal", "subtitled", "captions")} <= {302, 404}


def test_the_api_makes_a_clip_once_and_says_why_it_will_not():
    tape(0, 4)
    withdraw(*air(story("Um sismo abalou", T0 + 6000)))
    user = person()
    api = client(headers={"Authorization": f"Bearer {Token.issue(user)}"})
    made, again = (api.post("/api/v1/clips", between(1, 3), "application/json").json() for _ in range(2))
    assert [made] == [again] == api.get("/api/v1/clips").json()["results"]
    link = api.post(f"/api/v1/clips/{made['id']}/link", {"days": 1}, "application/json").json()["link"]
    assert client().get(link).status_code == 200
    api.delete(f"/api/v1/clips/{made['id']}/link")
    assert client().get(link).status_code == 404
    refusals = {
        (3, 1): "after the start",
        (0, 4000): "30 minutes",
        (60, 70): "Nothing was recorded",
        (5, 7): "withdrawn",
    }
    for interval, message in refusals.items():
        assert message in api.post("/api/v1/clips", between(*interval), "application/json").text
        page = client(user).post("/clips/", between(*interval)).text
        assert message in page and f'value="{clock.local(T0).date()}T20:' in page


def test_a_clip_s_recording_is_kept_while_it_is_in_use():
    channel = tape(0, 4, 8)
    Cursor.objects.create(channel=channel, start=0, heard=clock.now(), settled=clock.now())
    client("subscriber").post("/clips/", between(5, 7))
    for used, kept in ((clock.now(), [T0 + 4000]), (clock.now() - 31 * clock.DAY, [])):
        Clip.objects.update(used=used)
        recordings.expire_tape(channel, clock.now())
        assert [segment.start for segment in Tape(host().data, "rtp1").scan()] == kept
