"""A team that is limited to some channels reaches nothing of another, at any address.

Each is asked while the other channel is in the archive, and again when it is gone. The answers must be the same,
so a count or a date gives it away as surely as a word. A new kind of part in an address needs its samples in `Scene`.
"""

import itertools
import re
import time
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.urls import reverse
from django.utils import timezone

from appliance.service import clock
from appliance.service.accounts import links
from appliance.service.accounts.models import Shared, Team, Token
from appliance.service.alerts.models import Alert, Delivery, Destination
from appliance.service.archive import scope
from appliance.service.archive.models import (
    Channel,
    Clip,
    Correction,
    Hold,
    KnownVoice,
    MediaFile,
    ScreenText,
    Speaker,
    Story,
)
from appliance.service.clock import DAY, HOUR, MINUTE
from appliance.service.editing.corrections import StoryEditor
from appliance.service.events.models import Event
from appliance.service.live.models import Cursor
from appliance.service.profiles.models import Profile
from appliance.service.publishing import publisher, storage
from appliance.stories.vectors import embed
from tests.service.builders import QUAKE, STRIKE, T0, air, client, collected, mailbox, person, profile, story, words
from tests.service.desk import tape
from tests.service.test_access import routes

SECRET = "Zorblax"  # in all that is rtp1's, which the team may not see
TOLD = f"{SECRET} diz que um sismo abalou a ilha Terceira, nos Açores."
CSRF = re.compile(rb'"[a-zA-Z0-9]{64}"')


def tables_of_channels():
    return [
        model
        for model in apps.get_models()
        if any(field.related_model is Channel for field in model._meta.concrete_fields)
    ]


def tables_with_addresses():
    return {Destination, *tables_of_channels(), *Shared.kinds()} - {Story}


def number_from_one(models):
    """Every id is tried at every address, so how many there are, and what they name, must not hang on earlier tests."""
    tables = [{"table": model._meta.db_table, "column": "id"} for model in models if model._meta.auto_field]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_by_name_sql(no_style(), tables):
            cursor.execute(statement)


def difference(*answers):
    one, other = ({status, location, *body.split(b"<")} for status, location, body in answers)
    return one ^ other


class Scene:
    """Two channels that tell of one event, and a user who made use of both before their team was limited to sic."""

    def __init__(self, role):
        number_from_one({Event, *tables_with_addresses()})
        self.user, colleague = person(role), person("editor")
        self.team = Team.objects.create(name="Desk")
        self.team.members.add(self.user, colleague)
        profile(self.user, text="sismo", delivery="digest")
        for review in (False, True):
            shared = profile(colleague, text="sismo", team=self.team, review=review)
            Destination.objects.create(profile=shared, kind="mail", address="out@example.com", schedule="daily")
        vector = embed([QUAKE])[0]
        self.hidden = hidden = tape(0, 4)
        Channel.objects.filter(pk=hidden.pk).update(title=SECRET)
        told = {"vector": vector, "name": SECRET, "entities": [(SECRET, "person")], "topics": ["16000000"]}
        (self.secret,) = air(story(TOLD, **told))
        air(story(f"{SECRET} outra vez o sismo.", T0 - DAY, **told))
        air(words(f"{SECRET} em direto", T0 + HOUR))
        (self.open,) = air(story(QUAKE, T0 + MINUTE, vector=vector), "sic")
        assert self.open.event == self.secret.event
        span = {"channel": hidden, "start": self.secret.start, "end": self.secret.end}
        storage.programme(hidden, SECRET, T0, T0 + HOUR)
        ScreenText.objects.create(kind="headline", text=SECRET, **span)
        Correction.objects.create(kind="pin", before=SECRET, **span)
        MediaFile.objects.create(house_id=SECRET, **span)
        Hold.objects.create(reason=SECRET, **span)
        Cursor.objects.create(channel=hidden, start=T0, heard=T0 + HOUR + MINUTE, settled=T0)
        KnownVoice.objects.create(name=SECRET, voiceprint=b"")
        publisher.publish(hidden, self.secret.start, self.secret.end)
        for team in (None, self.team):
            Clip.objects.create(owner=self.user, team=team, title=SECRET, **span).share(7)
        report, self.items = collected(self.user, self.secret, self.open, team=self.team)
        report.share(7)
        Profile.follow(self.user, self.secret)
        self.key = links.story_key(self.user, "rtp1", self.secret.middle)
        self.token = {"Authorization": f"Bearer {Token.issue(self.user)}"}

    def limit(self):
        Team.objects.update(limited=True, channels=["sic"])

    def addresses(self):
        secret, day = self.secret, clock.local(T0).date()
        owned = tables_with_addresses()
        latest = {row.pk for model in owned for row in model.objects.order_by("-pk")[:3]}
        keyed = [model for model in owned if any(field.name == "key" for field in model._meta.fields)]
        keys = [key for model in keyed for key in model.objects.values_list("key", flat=True) if key]
        samples = {
            "channel": ["rtp1"],
            "instant": [secret.middle],
            "start": [secret.start],
            "end": [secret.end],
            "when": [day],
            "id": sorted({*latest, secret.event}),
            "key": [*keys, self.user.feed_key, links.alert_key(self.user.alerts.first().pk)],
            "name": ["captions.vtt", "small.mp4", "small", "transcript.txt"],
            "item": [item.pk for item in self.items],
            "format": ["json"],
            **{part: ["1"] for part in ("number", "token", "uidb64")},
        }
        interval = f"since={day}&until={day}"
        queries = [
            "",
            "q=sismo",
            "q=terramoto&mode=meaning",
            f"channel=rtp1&{interval}",
            f"by=person&day={day}&{interval}",
            f"story=rtp1/{secret.middle}&of=&{interval}",
        ]
        own = {
            "channel": "sic",
            "instant": self.open.middle,
            "when": day,
            "id": Speaker.objects.get(channel=self.hidden).pk,
        }
        for name, parts in dict(routes()).items():
            for values in itertools.product(*(samples[part] for part in parts)):
                url = reverse(name, kwargs=dict(zip(parts, values, strict=True)))
                of_channel = [f"since={secret.start}&until={secret.end}&day={day}&key={self.key}"]
                for query in of_channel if "channel" in parts else [""] if parts else queries:
                    yield name, f"{url}?{query}"
            if "channel" in parts and set(parts) <= own.keys():  # where the other's stories would be related
                yield name, reverse(name, kwargs={part: own[part] for part in parts})

    def answers(self, addresses, signed_in=True):
        browser, found = client(signed_in and self.user), {}
        for name, url in addresses:
            response = browser.get(url, headers=self.token if signed_in and name.startswith("api:") else {})
            body = b"".join(response.streaming_content) if response.streaming else response.content
            found[url] = response.status_code, response.get("Location"), CSRF.sub(b"", body)
        return found

    def rows(self):
        """Less their own alerts and report's clips, which go with their profile and report."""
        models = [model for model in tables_of_channels() if model is not Alert]
        tables = [model.objects.filter(channel=self.hidden).order_by("pk").values() for model in models]
        return [[row for row in table if not row.get("in_report")] for table in tables]


@pytest.fixture(autouse=True)
def _still_clock(monkeypatch):
    """Pages say what time it is, and links when they were signed."""
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(time, "time_ns", lambda: int(now * 1e9))
    monkeypatch.setattr(timezone, "now", lambda: datetime.fromtimestamp(now, UTC))


def test_every_table_that_belongs_to_a_channel_keeps_to_the_scope():
    assert [model for model in tables_of_channels() if not isinstance(model._default_manager, scope.Scoped)] == []


@pytest.mark.parametrize("role", ["stranger", "subscriber", "editor"])
def test_no_address_tells_of_another_channel(role):
    """The stranger holds a subscriber's old links."""
    signed_in = role != "stranger"
    scene = Scene(role if signed_in else "subscriber")
    addresses = [(name, url) for name, url in scene.addresses() if signed_in or "key=" in url or len(url) > 30]
    addresses = [(name, url) for name, url in addresses if name not in ("api:openapi-json", "feedback")]
    some = {"story", "picture", "feed", "shared-clip"} | ({"search", "api:search", "event"} if signed_in else set())
    some |= {"api:changes", "api:files"} if role == "editor" else set()
    before = scene.answers([one for one in addresses if one[0] in some], signed_in)
    reached = {name for name, url in addresses if re.search(b"Zorblax|^\xff\xd8", before.get(url, [b""])[-1])}
    assert reached == some

    scene.limit()
    limited = scene.answers(addresses, signed_in)
    assert [url for url, (status, _, body) in limited.items() if status >= 500 or SECRET.encode() in body] == []
    assert not signed_in or b"magnitude" in limited["/search/?q=sismo"][-1]
    scene.hidden.delete()
    KnownVoice.objects.all().delete()
    alone = scene.answers([one for one in addresses if limited[one[1]][0] not in (401, 403, 404, 405)], signed_in)
    assert {url: difference(limited[url], alone[url]) for url in alone if limited[url] != alone[url]} == {}


def test_no_address_lets_an_editor_change_another_channel():
    scene = Scene("editor")
    addresses = {url.partition("?")[0]: name for name, url in scene.addresses() if "/sic" not in url}
    scene.limit()
    data = {"channel": "rtp1", "since": str(T0), "until": str(T0 + 2000), "reason": "x", "title": "x", "days": 1}
    data |= {"action": "mark", "mark": "withdrawal", "voice": SECRET}
    browser, rows = client(scene.user), scene.rows()
    for url, name in addresses.items():
        if name in ("sign-out", "delete-account", "feedback") or url == "/api/v1/account":  # they are their own
            continue
        api = {"content_type": "application/json", "headers": scene.token} if name.startswith("api:") else {}
        for send in (browser.post, browser.patch, browser.delete) if api else [browser.post]:
            with transaction.atomic():
                response = send(url, data, **api)
                assert SECRET.encode() not in getattr(response, "content", b""), url
                assert response.status_code >= 400 or (scene.rows() == rows and KnownVoice.objects.exists()), url
                transaction.set_rollback(True)


def test_an_operator_sees_all_whatever_their_team():
    scene = Scene("operator")
    scene.limit()
    assert SECRET in client(scene.user).get("/search/?q=sismo").text


def test_alerts_that_wait_and_new_ones_keep_to_the_limit():
    scene = Scene("subscriber")
    scene.limit()
    air(story(f"{SECRET} fala de novo sismo na Madeira.", T0 + 2 * HOUR))
    assert not scene.user.alerts.filter(instant__gte=T0 + 2 * HOUR).exists()
    Delivery.objects.update(due=timezone.now())
    mail = [(message["To"], message.get_body(["plain"]).get_content()) for message in mailbox()]
    assert {scene.user.email, "out@example.com"} <= {to for to, _ in mail}
    assert all("magnitude" in text and SECRET not in text for _, text in mail)


def test_mail_names_a_followed_event_by_a_story_that_its_reader_may_see():
    user, vector = person(), embed([QUAKE])[0]
    Team.objects.create(name="Desk", limited=True, channels=["sic"]).members.add(user)
    air(story(TOLD, vector=vector))
    (first,) = air(story(QUAKE, T0 + MINUTE, vector=vector, title="Terra treme"), "sic")
    Profile.follow(user, first)
    air(story("As réplicas continuam e há dez desalojados em Angra.", T0 + HOUR, vector=vector), "sic")
    (message,) = mailbox()
    assert "Profiles: Terra treme" in message.get_body(["plain"]).get_content()


def test_a_limited_editors_withdrawal_reaches_other_channels_and_does_not_count_them():
    (own,), _ = air(story(STRIKE), "sic"), air(story(STRIKE, T0 + HOUR))
    editor = StoryEditor(person("editor"), own.channel)
    with scope.limited(frozenset([own.channel_id])):
        assert editor.withdraw(own) == 0
    assert Story.objects.filter(withdrawn=True).count() == 2
    with scope.limited(frozenset([own.channel_id])):
        editor.undo(Correction.objects.get())
    assert not Story.objects.filter(withdrawn=True).exists()
