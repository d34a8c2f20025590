"""Every URL, as each role and as a stranger. A new URL fails here until it is given its line."""

import re
import time
from datetime import date

import pytest
from django.core import signing
from django.urls import URLResolver, get_resolver, reverse

from appliance.service.accounts import links
from appliance.service.accounts.models import Team, Token
from appliance.service.alerts.models import Destination
from appliance.service.archive.models import Clip, Correction, Speaker
from appliance.service.clock import HOUR
from appliance.service.directory.models import Record
from appliance.service.publishing import storage
from appliance.stories.vectors import embed
from tests.service.builders import QUAKE, STRIKE, T0, air, client, collected, person, profile, story

ROLES = ["stranger", "subscriber", "editor", "operator"]
LEAST = {
    # Those with a key in their address check it themselves.
    "stranger": """health sign-in sign-in-link sign-up forgot-password choose-password language unsubscribe feed
        recipient-confirm recipient-leave openid openid-return feedback shared-clip shared-item
        api:openapi-json api:api-root""",
    "subscriber": """home search trend trend-csv listen events events-of event archive day programme story picture
        export clip profiles new-profile profile delete-profile topics account keys password delete-account sign-out
        clips own-clip api:clips api:add_clip api:own_clip api:delete_clip api:share_clip api:revoke_link
        api:change_clip
        destinations destination test-destination remove-destination review api:destinations api:add_destination
        api:change_destination api:remove_destination api:test_destination api:held_alerts api:decide
        slice still watch watch-now compliance recording api:recording
        reports collect report send-report delete-report report-pdf report-csv report-item api:reports api:add_report
        api:report api:change_report api:delete_report api:add_items api:change_item api:remove_item api:send_report
        api:revoke_links api:report_pdf api:report_csv
        coverage coverage-csv api:compare api:compare_csv
        speaking speaking-csv api:speaking_time api:speaking_turns
        live live-channel mentions mentions-csv alerts api:changes api:mentions api:mentions_csv api:judge_alert
        api:search api:trend api:listen api:story api:channels api:programmes api:programme_stories api:events
        api:timeline api:follow api:profiles api:add_profile api:preview api:profile api:change_profile
        api:delete_profile api:find_topics api:matching api:alerts api:account api:change_account api:delete_account""",
    "editor": """hold release-hold api:holds api:add_hold api:release_hold
        confirm-turns api:change_story api:correct_words api:name_turn api:voice_reach api:name_voice api:split_story
        api:merge_stories api:move_edges api:corrections api:undo_correction
        corrections undo known edit mark-jingle api:add_text directory new-record record import-directory
        api:upload api:files api:ingested_file api:amend_file api:remove_file
        api:records api:add_record api:change_record api:delete_record""",
    "operator": """people person teams team api:teams api:add_team api:change_team api:delete_team
        channels airing-again fault-again file-again
        lineup lineup-channel lineup-pause lineup-text lineup-version api:settings api:replace_settings
        api:check_settings api:change_channel api:remove_channel api:settings_versions api:settings_version
        api:restore_settings""",
}
OTHERWISE = {"picture": 302, "live-channel": 404}  # there is no recording, and nothing is on air
OTHERWISE |= {"api:ingested_file": 404, "api:amend_file": 404, "api:remove_file": 404}
OTHERWISE |= {"recording": 404, "api:recording": 422}
OTHERWISE |= {"slice": 404, "still": 302, "watch-now": 302}  # a whole story is too long for one
OTHERWISE |= {"lineup-version": 404, "api:settings_version": 404}
OTHERWISE |= {"collect": 400}  # nothing is named
READ_BY_ALL = {"api:change_story"}  # a GET of its address has a line of its own
NEEDS = {name: role for role, names in LEAST.items() for name in names.split()}


def routes(resolver=None, namespace=""):
    for pattern in (resolver or get_resolver()).url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern, f"{pattern.namespace}:" if pattern.namespace else namespace)
        else:
            yield namespace + pattern.name, list(pattern.pattern.converters)


def test_every_url_has_its_least_role():
    assert {name for name, _ in routes()} == set(NEEDS)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_what_it_may_and_nothing_else(role):
    channel = storage.channel("rtp1")
    storage.programme(channel, "Telejornal", T0, T0 + HOUR)
    (row,) = air(story(QUAKE, vector=embed([QUAKE])[0]))
    user = person("subscriber" if role == "stranger" else role)
    mine = profile(user, text="sismo").pk
    pin = Correction.objects.create(channel=channel, start=row.start, end=row.end, kind="pin")
    clip = Clip.objects.create(channel=channel, start=row.start, end=row.end, owner=user)
    report, (item,) = collected(user, row)
    ids = {
        **{name: report.pk for name in NEEDS if "report" in name},
        "event": row.event,
        "api:timeline": row.event,
        "api:follow": row.event,
        "undo": pin.pk,
        "destination": Destination.objects.create(profile_id=mine, kind="mail", address=user.email).pk,
        "api:voice_reach": Speaker.objects.get().pk,
        "api:name_voice": Speaker.objects.get().pk,
        "own-clip": clip.pk,
        "api:own_clip": clip.pk,
        "api:delete_clip": clip.pk,
        "record": Record.objects.create(name="Ana Sá").pk,
        "person": person().pk,
        "team": Team.objects.create(name="Desk").pk,
        "api:change_clip": clip.pk,
    }
    samples = {"channel": "rtp1", "instant": row.middle, "start": row.start, "end": row.end, "when": date(2026, 1, 1)}
    samples |= {"item": item.pk, "format": "json", "name": "captions.vtt"}
    token = {} if role == "stranger" else {"Authorization": f"Bearer {Token.issue(user)}"}
    for name, parts in routes():
        url = reverse(name, kwargs={p: ids.get(name, mine) if p == "id" else samples.get(p, "1") for p in parts})
        allowed = ROLES.index(role) >= ROLES.index(NEEDS[name])
        browser = client(headers=token) if name.startswith("api:") else client(role != "stranger" and user)
        if allowed and NEEDS[name] != "stranger":
            response = browser.get(url)
            assert response.status_code in (200, 405, OTHERWISE.get(name)), (url, response.status_code)
        elif allowed:
            assert "sismo" not in browser.get(url).text.lower()
        reads = () if name in READ_BY_ALL else ("get",)
        for method in () if allowed else (*reads, "post", "put", "patch", "delete"):
            response = getattr(browser, method)(url)
            sent_away = role == "stranger" and response.get("Location", "").startswith("/sign-in/")
            assert sent_away or response.status_code in (401, 403, 405), (method, url, response.status_code)


def test_a_session_is_not_a_token_and_a_token_changes_nothing_outside_the_api():
    user = person("operator")
    assert client(user).get("/api/v1/search").status_code == 401
    assert client(headers={"Authorization": "Bearer nw_wrong"}).get("/api/v1/search").status_code == 401
    assert (
        client(headers={"Authorization": f"Bearer {Token.issue(user)}"})
        .post("/account/keys/")
        .url.startswith("/sign-in/")
    )


def test_a_signed_link_opens_one_story_until_it_expires_or_its_owner_leaves(site, monkeypatch):
    (quake,), (strike,) = air(story(QUAKE)), air(story(STRIKE, T0 + HOUR))
    air(story(STRIKE), "sic")
    user = person("editor")
    key = links.story_key(user, "rtp1", quake.middle)

    def opens(url, key=key):
        return client().get(url, {"key": key}).status_code == 200

    page = quake.get_absolute_url()
    assert all(map(opens, [page, f"{page}download/srt", f"/clips/rtp1/{quake.start}-{quake.end}/captions.vtt"]))
    others = [strike.get_absolute_url(), page.replace("rtp1", "sic"), "/search/", f"/editing{page}"]
    assert not any(map(opens, [*others, f"/clips/rtp1/{quake.start}-{quake.end + 9000}/captions.vtt"]))
    assert not opens(page, key[:-1] + "é") and not opens(
        strike.get_absolute_url(), key.replace(str(quake.middle), str(strike.middle))
    )
    with monkeypatch.context() as patch:
        patch.setattr(signing.TimestampSigner, "timestamp", lambda _: signing.b62_encode(int(time.time()) - 15 * 86400))
        assert not opens(page, links.story_key(user, "rtp1", quake.middle))
    user.delete()
    assert not opens(page)


def test_pages_load_nothing_from_elsewhere():
    (row,) = air(story(QUAKE))
    response = client("subscriber").get(row.get_absolute_url())
    assert "default-src 'self'" in response["Content-Security-Policy"]
    for address in re.findall(r'(?:src|href)="([^"]*)"', response.text):
        assert address[0] in "/#"
        assert not address.startswith("/static/") or client().get(address.partition("#")[0]).status_code == 200


def test_odd_addresses_are_never_a_server_error():
    (row,) = air(story(QUAKE))
    reader = client("operator")
    for url in [
        "/search/?q=%00",
        "/search/?since=0001-01-01&until=9999-12-31",
        "/search/trend/?since=9999-12-31",
        "/search/trend/?since=2020-01-02&until=0001-01-01",
        "/search/?mode=meaning&q=a&cursor=4000000000000000000",
        "/?cursor=²",
        "/archive/rtp1/2026-02-31/",
        "/archive/rtp1/1000-01-01/?day=0001-01-01",
        "/archive/rtp1/2999-12-31/",
        "/events/1000-01-01/",
        "/stories/rtp1/9999999999999/",
        f"{row.get_absolute_url()}?at=x&q={'(' * 50}",
        "/clips/rtp1/5-1/normal.mp4",
        "/clips/rtp1/1-5/normal.mp4",
        "/clips/rtp1/1-9999999999999/small.mp4",
        "/topics/?parent=none",
        "/people/?page=x",
        "/password/%C3%A9/x/",
    ]:
        assert reader.get(url).status_code < 500
