"""A profile's destinations, from its page to servers on this machine."""

import hmac
import json
import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.apps import apps
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from playwright.sync_api import expect

from appliance.formats import ebucore
from appliance.service import clock
from appliance.service.accounts.models import Team, Token
from appliance.service.alerts import sender, webhooks
from appliance.service.alerts.destinations import slack
from appliance.service.alerts.models import Alert, Delivery, Destination
from appliance.service.clock import HOUR
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
from tests.service import desk, servers
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, client, mailbox, person, profile, story, words
from tests.service.forms import Form

HOSTILE = "<!channel> *Terra* [treme](http://example.org) & <@U1>"
GUEST = "guest@example.net"


@pytest.fixture(autouse=True)
def _loopback(site, monkeypatch):
    site(webhooks={"allow": ["127.0.0.1/32"]})
    monkeypatch.setattr(webhooks, "_free_at", {})


def shared(**fields):
    """A profile of a team of two."""
    team = Team.objects.create(name="Press office")
    team.members.add(owner := person(), person())
    return profile(owner, team=team, delivery="none", **{"text": "sismo, greve, Benfica", **fields})


def add(row, kind, address, user=None, **fields):
    page = f"{reverse('destinations', args=[row.pk])}?kind={kind}"
    return Form(client(user or row.user), page, 'name="address"').press("Add", address=address, **fields)


def press(row, label):
    return Form(client(row.user), reverse("destinations", args=[row.pk]), "/test/").press(label)


def text_of(message):
    return message.get_body(("plain",)).get_content()


def link_in(message, part):
    return next(link for link in re.findall(r"http://\S+", text_of(message)) if part in link)


def subscribed(row, **fields):
    return Destination.objects.create(profile=row, kind="mail", address=GUEST, **fields)


def make_due():
    Delivery.objects.exclude(due=None).update(due=timezone.now())


def api(user):
    browser = client(headers={"Authorization": f"Bearer {Token.issue(user)}"})
    return lambda method, path, body=None: getattr(browser, method)(
        f"/api/v1/{path}", body, content_type="application/json"
    )


def test_slack_gets_text_that_is_no_markup_and_a_link_that_plays():
    row = shared()
    with servers.receiver() as (address, calls):
        add(row, "slack", address)
        air(story(QUAKE, title=HOSTILE))
        sender.call_webhooks()
    (message,) = (json.loads(body) for *_, body in calls)  # once, though the team has two members
    assert message["text"] == "rtp1: &lt;!channel&gt; *Terra* [treme](http://example.org) &amp; &lt;@U1&gt;"
    title, *texts, link = (block["elements"][0]["elements"][0] for block in message["blocks"])
    assert (title["type"], title["text"]) == ("text", f"rtp1: {HOSTILE}")
    assert all(text["type"] == "text" and text["text"] for text in texts)
    assert sum("abalou" in text["text"] for text in texts) == 1  # no quotation repeats the summary
    assert "Terceira" in client().get(link["url"]).text


def test_teams_gets_an_adaptive_card_within_its_size():
    row = shared(name="🌋" * 100)
    storage.programme(storage.channel("rtp1", "🌋" * 200), "🌋" * 300, T0, T0 + HOUR)
    with servers.receiver(202) as (address, calls):
        add(row, "teams", address, language="pt")
        air(story(f"{'🌋' * 4000} sismo {'🌋' * 4000} {QUAKE} {'🌋' * 4000}", title="🌋" * 9000))
        sender.call_webhooks()
    ((_, headers, body),) = calls
    assert len(body) < 20_000 and headers["Content-Type"] == "application/json" and Delivery.objects.get().sent
    (attachment,) = json.loads(body)["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert {block["type"] for block in attachment["content"]["body"]} == {"RichTextBlock"}
    (action,) = attachment["content"]["actions"]
    assert action["title"] != "Play the story" and client().get(action["url"]).status_code == 200


def test_a_webhook_has_its_own_secret_and_the_accounts_goes_on_beside_it():
    with servers.receiver() as (own, own_calls), servers.receiver() as (address, calls):
        row = profile(person(webhook=own), text="sismo")
        add(row, "webhook", address)
        assert "It worked" in press(row, "Test").text
        air(story(QUAKE))
        sender.call_webhooks()
    secret = Destination.objects.get().secret
    assert secret in client(row.user).get(reverse("destination", args=[Destination.objects.get().pk])).text
    for _, headers, body in calls:
        signed = headers["Newswatch-Timestamp"].encode() + b"." + body
        assert headers["Newswatch-Signature"] == "sha256=" + hmac.new(secret.encode(), signed, "sha256").hexdigest()
    test, alert = (json.loads(body) for *_, body in calls)
    assert test == {"test": True} and alert["story"]["hits"][0]["text"] == "sismo"
    assert [json.loads(body).keys() for *_, body in own_calls] == [alert.keys()]


def test_a_room_is_told_though_its_owner_heard_of_the_story_by_another_profile():
    row = profile(text="Terceira", exclude="futebol")  # it has to wait for the story's end
    profile(row.user, text="sismo")
    with servers.receiver() as (address, calls):
        add(row, "teams", address)
        air(words(QUAKE))
        assert not sender.call_webhooks() and len(mailbox()) == 1
        air(story(QUAKE))
        air(story(QUAKE, T0 + HOUR))  # a repeat tells nobody
        sender.call_webhooks()
    assert len(calls) == len(mailbox()) == 1


def test_slack_is_paced_and_left_alone_for_as_long_as_it_asks(monkeypatch):
    monkeypatch.setattr(slack, "APART_S", 0.3)
    row = shared()
    with servers.receiver(200, 200, (429, {"Retry-After": "900"}, b"rate_limited")) as (address, calls):
        add(row, "slack", address)
        for number, text in enumerate([QUAKE, STRIKE, MATCH, "Novo sismo sentido em Faro."]):
            air(story(text, T0 + number * HOUR))
        began, before = time.monotonic(), timezone.now()
        sender.call_webhooks()
        assert time.monotonic() - began >= 0.6 and len(calls) == 3
        assert [one.due - before > timedelta(seconds=899) for one in Delivery.objects.filter(sent=None)] == [True] * 2
        webhooks._free_at.clear()
        make_due()
        sender.call_webhooks()
    assert len(calls) == 5 and not Delivery.objects.filter(sent=None)


@pytest.mark.parametrize(
    ("answer", "shown", "final"),
    [
        ((410, {}, b"channel_is_archived"), "HTTP 410 channel_is_archived", True),
        ((502, {}, b"<p>Inside"), "HTTP 502", False),
    ],
)
def test_a_failure_is_in_view_and_the_address_is_not(answer, shown, final):
    row = shared()
    with servers.receiver(answer) as (address, _):
        add(row, "slack", f"{address}&sig=TOPSECRETTOPSECRET1234")
        air(story(QUAKE))
        sender.call_webhooks()
        page = client(row.user).get(reverse("destinations", args=[row.pk])).text
        listed = api(row.user)("get", f"profiles/{row.pk}/destinations")
        assert shown in page and listed.json()["results"][0]["failure"] == shown
        assert "127.0.0.1/…1234" in page and "TOPSECRET" not in page + listed.text
        assert (Delivery.objects.get().due is None) == final
        assert "A destination fails" in client(row.user).get("/profiles/").text
        assert shown not in press(row, "Test").text


@pytest.mark.parametrize("kind", ["slack", "teams", "webhook"])
def test_each_kind_has_the_address_guard(site, kind):
    row = shared()
    with servers.receiver() as (address, calls):
        add(row, kind, address)
        site(webhooks={})
        assert "private address" in add(row, kind, f"{address}2").text
        assert "private address" in press(row, "Test").text
        air(story(QUAKE))
        sender.call_webhooks()
    assert not calls and Destination.objects.count() == 1


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("https://127.0.0.1:99999/hook", "valid URL"),
        ("https://me:secret@127.0.0.1/hook", "name and password"),
        ("http://chat.invalid/hook", "has to start with https"),
        ("ftp://127.0.0.1/hook", "valid URL"),
    ],
)
def test_an_address_that_cannot_work_is_refused_with_its_cause(address, cause):
    assert cause in add(shared(), "slack", address).text and not Destination.objects.exists()


def test_a_folder_gets_the_clip_and_its_ebucore_once_the_story_has_settled(site, tmp_path):
    (allowed := tmp_path / "mam").mkdir()
    site(drop_folders=[allowed])
    desk.tape(0, 4)
    row = profile(person("editor"), text="sismo")
    add(row, "folder", str(allowed / "news"))
    assert "It worked" in press(row, "Test").text and not list((allowed / "news").iterdir())
    text = "Um sismo abalou esta manhã a ilha Terceira."
    air(words(text))
    assert not sender.fill_folders() and Delivery.objects.get(way="folder", sent=None).attempts == 0
    air(story(text, title="Terra treme"))
    make_due()
    assert sender.fill_folders() == 1
    clip, description = sorted((allowed / "news").iterdir())
    assert clip.name == f"rtp1-{clock.local(T0):%Y%m%d}T200000Z.mp4" and desk.heard(clip.read_bytes())[:3] == [0, 1, 2]
    found = etree.parse(description).xpath(
        "*/ebucore:title/*/text() | //ebucore:fileName/text()", namespaces=ebucore.NAMESPACES
    )
    assert found == ["Terra treme", clip.name]


def test_a_folder_is_only_ever_one_that_the_host_allows(site, tmp_path):
    allowed, other = tmp_path / "mam", tmp_path / "mam2"
    other.mkdir()
    site(drop_folders=[allowed])
    row = profile(person("editor"), text="sismo")
    for address in (other, allowed / ".." / "mam2", "mam"):
        assert "not under one" in add(row, "folder", str(address)).text
    mine = profile(text="greve")
    body = {"kind": "folder", "address": str(allowed)}
    assert api(mine.user)("post", f"profiles/{mine.pk}/destinations", body).status_code == 422
    add(row, "folder", str(allowed / "in"))
    air(story(QUAKE))
    sender.fill_folders()
    assert Delivery.objects.get(way="folder").due and not allowed.exists()  # as when a share is not mounted
    allowed.mkdir()
    (allowed / "in").symlink_to(other)
    make_due()
    sender.fill_folders()
    assert "not under one" in Delivery.objects.get(way="folder", due=None).error and not list(other.iterdir())


def test_an_outsider_confirms_is_mailed_plays_one_story_and_leaves_with_one_click(site):
    row = shared()
    with servers.smtp() as (settings, inbox):
        site(mail=settings)

        def mailed():
            sender.send_mail()
            return [inbox.get_nowait() for _ in range(inbox.qsize())]

        add(row, "mail", GUEST)
        (other,) = air(story(MATCH))
        (invitation,) = mailed()
        assert invitation["To"] == GUEST and "Press office" in text_of(invitation)
        assert Destination.objects.get().secret not in api(row.user)("get", f"profiles/{row.pk}/destinations").text
        guest = client(enforce_csrf_checks=True)
        assert "You are subscribed" in Form(guest, link_in(invitation, "/confirm"), "Confirm").press("Confirm").text

        (quake,) = air(story(QUAKE, T0 + HOUR))
        (alert,) = mailed()
        assert "/profiles/" not in text_of(alert) and "/feedback/" not in text_of(alert)
        assert all("from Press office." in alert.get_body([kind]).get_content() for kind in ("plain", "html"))
        link = link_in(alert, "/stories/")
        assert "Terceira" in guest.get(link).text
        assert guest.get(f"{other.get_absolute_url()}?{link.partition('?')[2]}").status_code == 302
        desk.withdraw(quake)
        assert guest.get(link).status_code == 404

        air(story(STRIKE, T0 + 2 * HOUR))
        assert alert["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
        assert guest.post(alert["List-Unsubscribe"].strip(" <>"), {"List-Unsubscribe": "One-Click"}).status_code == 200
        assert api(row.user)("post", f"destinations/{Destination.objects.get().pk}/test").status_code == 422
        assert not mailed()


def test_a_scanner_neither_confirms_nor_unsubscribes():
    row = shared()
    add(row, "mail", "other@example.net")
    subscribed(row)
    air(story(QUAKE))
    found = {link for message in mailbox() for link in re.findall(r"http://\S+", text_of(message))}
    before = [list(model.objects.values()) for model in apps.get_models()]
    assert [client().get(link).status_code for link in found] == [200] * 3
    assert [list(model.objects.values()) for model in apps.get_models()] == before


@pytest.mark.parametrize(
    "typed",
    [
        "ana@example.net, rui@example.net",
        "Ana@Example.net;rui@example.net;",
        " ana@example.net\r\n\r\nrui@example.net\tana@example.net",
        '"Sá, Ana" <ana@example.net>; Rui d\'Eça <rui@example.net>',
        "Sá, Ana <ana@example.net>; Rui <mailto:rui@example.net>",
        "mailto:ana@example.net\u00a0rui@example.net",
    ],
)
def test_addresses_are_read_as_people_paste_them(typed):
    add(shared(), "mail", typed)
    assert sorted(message["To"] for message in mailbox()) == ["ana@example.net", "rui@example.net"]


def test_a_bad_address_is_named_and_nobody_is_pestered():
    row = shared()
    assert "“rui@” is not an email address" in add(row, "mail", f"{GUEST}, rui@").text
    assert not Destination.objects.exists()
    add(row, "mail", GUEST)
    assert "already" in add(row, "mail", GUEST).text
    assert "Too many" in [press(row, "Ask again").text for _ in range(5)][-1] and len(mailbox()) == 5


def test_only_a_team_mails_outside_the_house_and_only_of_its_channels():
    mine = profile(text="futebol")
    assert "outside the house" in add(mine, "mail", GUEST).text
    assert "asked to confirm." in add(mine, "mail", "colleague@example.org").text
    mine.delete()
    row = shared()
    subscribed(row)
    air(story(QUAKE))
    Team.objects.update(limited=True, channels=["sic"])
    air(story(STRIKE, T0 + HOUR))
    assert not mailbox()
    air(story(MATCH), "sic")
    row.team.delete()
    assert not mailbox() and Delivery.objects.count() == 2


@pytest.mark.parametrize("how", ["suspended", "dismissed", "deleted"])
def test_a_destinations_link_depends_on_no_one_member(how):
    row = shared()
    Team.objects.update(limited=True, channels=["rtp1"])
    subscribed(row)
    air(story(QUAKE))
    link = link_in(mailbox()[0], "/stories/")
    owner, team = row.user, Team.objects.get()
    go = {"suspended": lambda: owner.set_active(False), "dismissed": lambda: team.dismiss(owner)}
    go.get(how, owner.delete)()
    assert "sismo</mark>" in client().get(link).text
    air(story(STRIKE, T0 + HOUR))
    assert len(mailbox()) == 2


@pytest.mark.parametrize("how", ["unsubscribed", "removed", "limited", "disbanded", "all suspended"])
def test_a_destinations_link_ends_with_its_alerts(how):
    row = shared()
    Team.objects.create(name="Sees all").members.add(row.user)
    destination = subscribed(row)
    air(story(QUAKE))
    (message,) = mailbox()
    end = {
        "unsubscribed": lambda: client().post(link_in(message, "/unsubscribe")),
        "removed": destination.delete,
        "limited": lambda: Team.objects.filter(pk=row.team_id).update(limited=True, channels=["sic"]),
        "disbanded": row.team.delete,
        "all suspended": lambda: row.team.members.update(is_active=False),
    }
    assert client().get(link_in(message, "/stories/")).status_code == 200
    end[how]()
    assert client().get(link_in(message, "/stories/")).status_code in (302, 404)


def test_a_digest_waits_for_its_time_follows_a_change_and_leaves_out_what_was_withdrawn():
    row = shared()
    destination = subscribed(row, schedule="weekly", hour=9)
    began = timezone.now()
    stories = [air(story(text, T0 + number * HOUR))[0] for number, text in enumerate([QUAKE, STRIKE, MATCH])]
    assert {(one.due.weekday(), one.due.hour, one.due > began) for one in Delivery.objects.all()} == {(0, 9, True)}
    Delivery.objects.update(due=began + timedelta(days=5))
    Form(client(row.user), reverse("destination", args=[destination.pk]), "schedule").press("Save", schedule="hourly")
    assert not Delivery.objects.filter(due__gt=timezone.now() + timedelta(hours=1))
    desk.withdraw(stories[1])
    make_due()
    (digest,) = mailbox()
    assert digest["Subject"] == f"[{row.name}] Your digest: 2 stories" and "professores" not in text_of(digest)


@given(
    st.sampled_from([datetime(2026, 3, 28, tzinfo=UTC), datetime(2026, 10, 24, tzinfo=UTC)]),  # the clocks change
    st.integers(0, 72 * 60),
    st.sampled_from(["Europe/Lisbon", "Asia/Kolkata"]),
    st.sampled_from([("hourly", 1), ("daily", 25), ("weekly", 169)]),
    st.integers(0, 23),
)
def test_a_digest_is_due_on_the_hour_within_its_period(day, minutes, zone, period, hour):
    now = day + timedelta(minutes=minutes)
    due = Destination(schedule=period[0], hour=hour, zone=zone).next_due(now).astimezone(UTC)
    assert timedelta() < due - now <= timedelta(hours=period[1]) and due.astimezone(ZoneInfo(zone)).minute == 0


def test_held_alerts_go_only_when_a_member_sends_them_and_once():
    row = shared(review=True)
    subscribed(row)
    stories = [air(story(text, T0 + number * HOUR))[0] for number, text in enumerate([QUAKE, STRIKE, MATCH])]
    desk.withdraw(stories[2])
    colleague, stranger = row.team.members.exclude(pk=row.user.pk).get(), person("operator")
    quake, strike = (one["id"] for one in api(colleague)("get", "review").json()["results"])
    assert not mailbox() and "sismo" not in client(stranger).get("/profiles/review/").text
    assert api(stranger)("post", f"review/{quake}", {"send": True}).status_code == 404
    late = Form(client(row.user), "/profiles/review/", f'value="{quake}"')
    assert api(colleague)("post", f"review/{quake}", {"send": True}).status_code == 200
    assert "meanwhile" in late.press("Send").text
    page = Form(client(colleague), "/profiles/review/", f'value="{strike}"').press("Drop").text
    assert "Nothing waits" in page and colleague.email in page
    air(story(STRIKE, T0 + 4 * HOUR))  # nor is its repeat offered
    (message,) = mailbox()
    assert "sismo" in message["Subject"] and not Alert.objects.filter(review="held")


def test_a_team_shares_a_profile_and_others_reach_none_of_it():
    owner, colleague = shared().team.members.all()
    made = api(owner)("post", "profiles", {"name": "Quakes", "text": "sismo", "team": "Press office"}).json()
    assert api(colleague)("patch", f"profiles/{made['id']}", {"review": True}).json()["team"] == "Press office"
    new = api(colleague)("post", f"profiles/{made['id']}/destinations", {"kind": "mail", "address": GUEST}).json()
    assert api(owner)("patch", f"destinations/{new['id']}", {"schedule": "daily"}).json()["consent"] == "asked"
    stranger = person("operator")
    assert api(stranger)("post", "profiles", {"name": "X", "text": "x", "team": "Press office"}).status_code == 422
    for method, path in [("get", f"profiles/{made['id']}/destinations"), ("delete", f"destinations/{new['id']}")]:
        assert api(stranger)(method, path).status_code == 404
    for name in ("destination", "test-destination", "remove-destination"):
        assert client(stranger).post(reverse(name, args=[new["id"]])).status_code == 404
    Form(client(colleague), reverse("profile", args=[made["id"]]), 'name="team"').press("Save", team="")
    assert Profile.objects.get(pk=made["id"]).user == colleague
    assert api(colleague)("delete", f"destinations/{new['id']}").status_code == 204 and not mailbox()


def test_the_keyboard_adds_and_tests_a_room_on_a_phone(site, tmp_path):
    site(drop_folders=[tmp_path])
    row = profile(person("editor"), text="sismo")  # who is offered every kind
    with (
        servers.receiver() as (hook, calls),
        desk.serving(site) as address,
        desk.page_of(client(row.user), address) as page,
    ):
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(reverse("destinations", args=[row.pk]))
        page.get_by_role("link", name="Slack").press("Enter")
        page.get_by_label("Webhook address").fill(hook)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Press Test")).to_be_in_viewport()
        page.get_by_role("button", name="Test").press("Enter")
        expect(page.get_by_text("It worked")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [json.loads(body)["text"] for *_, body in calls] == ["This is a test"]
