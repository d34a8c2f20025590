"""Getting alerts to their readers, whatever fails."""

import hmac
import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import ip_address
from xml.etree import ElementTree

import pytest
from django.apps import apps
from django.db import connections
from django.urls import reverse
from django.utils import timezone

from appliance.ops.doctor import service as doctor
from appliance.service import mail, outbox
from appliance.service.accounts import links
from appliance.service.accounts.models import Token
from appliance.service.alerts import sender, webhooks
from appliance.service.alerts.models import Delivery
from appliance.service.clock import HOUR
from appliance.service.publishing import storage
from tests.capture.rack import PATIENCE_S, until
from tests.service import servers
from tests.service.builders import QUAKE, STRIKE, T0, air, client, mailbox, person, profile, story

HOSTILE = '=SUM(1)\r\nBcc: x@example.org <script>alert("x")</script>'
HOLD = threading.Event()
LOOPBACK = {"allow": ["127.0.0.1/32"]}


def make_due():
    Delivery.objects.exclude(due=None).update(due=timezone.now())


def test_a_dead_mail_server_loses_nothing_and_is_tried_ever_less_often(site):
    with socket.socket() as dead:  # bound, so that the port is ours, and not listening
        dead.bind(("127.0.0.1", 0))
        site(mail={"host": "127.0.0.1", "port": dead.getsockname()[1], "security": "none"})
        profile(text="sismo")
        air(story(QUAKE))
        waits = []
        for _ in range(3):
            make_due()
            before = timezone.now()
            assert sender.send_mail() == 1
            waits.append(Delivery.objects.get().due - before)
    assert all(wait >= timedelta(seconds=least) for wait, least in zip(waits, (5, 10, 20), strict=True))
    with servers.smtp() as (settings, inbox):
        site(mail=settings)
        make_due()
        assert (sender.send_mail(), sender.send_mail(), inbox.qsize()) == (1, 0, 1)
    assert Delivery.objects.get().sent


def test_a_crash_after_sending_sends_again_under_the_same_message_id(site, monkeypatch):
    profile(text="sismo")
    air(story(QUAKE))
    with servers.smtp() as (settings, inbox):
        site(mail=settings)
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(outbox.Outgoing, "settle", lambda *_: exit())
            sender.send_mail()
        sender.send_mail()
    assert inbox.get_nowait()["Message-ID"] == inbox.get_nowait()["Message-ID"]


@contextmanager
def stalled(send, monkeypatch):
    """Sends in another thread, to a peer that answers some only when the block ends."""
    for module, name in ((mail, "TIMEOUT_S"), (webhooks, "TIMEOUT_S"), (outbox, "BATCH_S")):
        monkeypatch.setattr(module, name, PATIENCE_S)

    def run():
        send()
        connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(run)
        try:
            yield
        finally:
            HOLD.set()
            sending.result()
            HOLD.clear()


def test_slow_dead_addresses_delay_nobody_and_their_refusal_is_final_and_shown(site, monkeypatch):
    dead = [profile(text="sismo").user for _ in range(8)]
    live = profile(text="sismo, greve").user
    air(story(QUAKE))
    with servers.smtp(answers={user.email: "550 5.1.1 no such mailbox" for user in dead}, hold=HOLD) as (server, inbox):
        settings = site(mail=server)
        with stalled(sender.send_mail, monkeypatch):
            assert inbox.get(timeout=PATIENCE_S)["To"] == live.email
            air(story(STRIKE, T0 + HOUR))
            assert "greve" in inbox.get(timeout=PATIENCE_S)["Subject"]
        assert "550 5.1.1 no such mailbox" in list(doctor.mail(settings))[-1].text
    assert not Delivery.objects.exclude(due=None)
    assert "550 5.1.1 no such mailbox" in client(dead[0]).get("/account/").text
    assert client("operator").get(reverse("people")).text.count("550 5.1.1") == 8
    site(mail={})
    air(story("Novo sismo sentido em Faro.", T0 + 2 * HOUR))
    assert len(mailbox()) == 9 and not Delivery.bounces()


def test_a_server_that_allows_one_connection_fails_no_message(site, monkeypatch):
    slow, *others = (profile(text="sismo").user for _ in range(4))
    air(story(QUAKE))
    opened, connect = [], mail.connection
    monkeypatch.setattr(mail, "connection", lambda: opened.append(1) or connect())
    with servers.smtp(answers={slow.email: "250 OK"}, hold=HOLD, at_most=1) as (server, inbox):
        site(mail=server)
        with stalled(sender.send_mail, monkeypatch):
            until(lambda: len(opened) > 1)
    assert inbox.qsize() == 1 + len(others)


def test_a_slow_webhook_delays_no_other(site, monkeypatch):
    site(webhooks=LOOPBACK)
    with servers.receiver(hold=HOLD) as (slow, held), servers.receiver() as (quick, calls):
        profile(person(webhook=slow), text="sismo")
        profile(person(webhook=quick), text="greve")
        air(story(QUAKE))
        with stalled(sender.call_webhooks, monkeypatch):
            until(lambda: held)
            air(story(STRIKE, T0 + HOUR))
            until(lambda: calls)


@pytest.mark.parametrize(
    ("answer", "final"),
    [
        ("550 5.1.1 <sender@example.org>: User unknown in relay recipient table", True),
        ("552 mailbox full", True),
        ("450 4.2.0 greylisted", False),
        ("554 5.7.1 Access denied", False),
        ("550 relay not permitted", False),
    ],
)
def test_a_refusal_is_final_unless_it_is_passing_or_the_sites_own_fault(site, answer, final):
    user = profile(text="sismo").user
    air(story(QUAKE))
    with servers.smtp(answers={user.email: answer}) as (settings, _):
        site(mail=settings)
        sender.send_mail()
    delivery = Delivery.objects.get()
    assert (delivery.error, delivery.due is None) == (answer, final)


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")
@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("lacking", ["PLAIN", "LOGIN"])
def test_a_login_over_tls_with_accents_in_its_password(site, tmp_path, security, lacking):
    authority, context = servers.certified(tmp_path, "IP:127.0.0.1")
    profile(text="sismo")
    air(story(QUAKE))
    options = {"password": "garças é 鷺", "auth_exclude_mechanism": [lacking]}
    with servers.smtp(security=security, context=context, **options) as (settings, inbox):
        site(mail=settings | {"password": "é errada"}, certificates=authority)
        sender.send_mail()
        assert "535" in Delivery.objects.get().error and inbox.empty()
        site(mail=settings)
        make_due()
        sender.send_mail()
    assert "sismo" in inbox.get_nowait()["Subject"]


def test_no_mail_goes_in_the_clear_to_a_server_that_offers_no_starttls(site):
    profile(text="sismo")
    air(story(QUAKE))
    with servers.smtp() as (settings, inbox):
        site(mail=settings | {"security": "starttls"})
        sender.send_mail()
    assert "STARTTLS" in Delivery.objects.get(due__isnull=False).error and inbox.empty()


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_over_tls_only_to_a_server_that_the_site_trusts(site, tmp_path, security):
    authority, context = servers.certified(tmp_path, "IP:127.0.0.1")
    profile(text="sismo")
    air(story(QUAKE))
    with servers.smtp(security=security, context=context) as (settings, inbox):
        site(mail=settings)
        sender.send_mail()
        assert "CERTIFICATE_VERIFY_FAILED" in Delivery.objects.get().error and inbox.empty()
        site(certificates=authority)
        make_due()
        sender.send_mail()
    assert Delivery.objects.get().sent and "sismo" in inbox.get_nowait()["Subject"]


def test_a_webhook_over_https_needs_a_trusted_certificate_for_its_own_name(site, tmp_path):
    authority, context = servers.certified(tmp_path, "DNS:localhost")
    site(webhooks=LOOPBACK)
    with servers.receiver(context=context) as (address, calls):
        named = profile(person(webhook=address.replace("127.0.0.1", "localhost")), text="sismo").user
        profile(person(webhook=address), text="sismo")
        air(story(QUAKE))
        sender.call_webhooks()
        assert not calls
        site(certificates=authority)
        make_due()
        sender.call_webhooks()
    hooks = Delivery.objects.filter(way="webhook")
    assert len(calls) == 1 and hooks.get(sent__isnull=False).alert.user == named
    assert "mismatch" in hooks.get(sent=None).error


def test_a_hostile_title_stays_text_in_mail_pages_feed_and_csv():
    user = profile(name=HOSTILE, text="sismo").user
    storage.programme(storage.channel("rtp1", HOSTILE), HOSTILE, T0, T0 + HOUR)
    (row,) = air(story(f"{HOSTILE} {QUAKE}", title=HOSTILE, entities=[(HOSTILE, "person")], name=HOSTILE))
    (message,) = mailbox()
    assert message["Date"] and message["Message-ID"] and not message["Bcc"]
    assert '=SUM(1) Bcc: x@example.org <script>alert("x")</script>' in message["Subject"]
    reader = client("editor")
    pages = [row.get_absolute_url(), f"/editing{row.get_absolute_url()}", "/search/?q=script", "/archive/"]
    texts = [reader.get(page).text for page in pages] + [client(user).get(page).text for page in ("/", "/profiles/")]
    for html in (*texts, message.get_body(("html",)).get_content()):
        assert "&lt;script&gt;alert" in html and "<script>alert" not in html
    ElementTree.fromstring(client().get(f"/feeds/{user.feed_key}.atom").content)
    assert (
        reader.get("/search/trend.csv", {"q": HOSTILE}).text.splitlines()[1].split(",")[3].startswith("\"'=SUM(1) Bcc")
    )


def test_control_characters_reach_neither_mail_nor_csv():
    title = "\x1b[2JTerra\x07 \x9b\u202etreme"
    profile(name=title, text="sismo")
    air(story(QUAKE, title=title))
    (message,) = mailbox()
    assert message["Subject"] == "rtp1: Terra treme"
    assert all("\x1b" not in part.get_content() for part in message.iter_parts())
    assert client("subscriber").get("/search/trend.csv", {"q": f"\x1b={title}"}).text.endswith(",'=Terra treme\r\n")


def test_a_request_past_the_limit_is_told_the_limit():
    editor, text = person("editor"), "x" * (5 << 20)
    page = client(editor, enforce_csrf_checks=True).post("/account/", {"webhook": text})
    token = {"Authorization": f"Bearer {Token.issue(editor)}"}
    call = client().post("/api/v1/texts", {"text": text}, "application/json", headers=token)
    assert page.status_code == call.status_code == 413
    assert call.json()["detail"] == "A request is limited to 4 MB." and call.json()["detail"] in page.text


def test_a_scanner_fetches_each_link_twice_and_nothing_changes():
    user = profile(text="sismo").user
    air(story(QUAKE))
    client().post("/sign-up/", {"email": "new@example.org"})
    found = {link for m in mailbox() for link in re.findall(r"http://\S+", m.get_body(("plain",)).get_content())}
    found.add(links.to_sign_in(user))

    def everything():
        return [list(model.objects.values()) for model in apps.get_models() if model.__name__ != "Session"]

    before = everything()
    for link in [*found, *found]:
        assert client().get(link, follow=True).status_code == 200
    assert everything() == before
    assert len(found) == 6
    assert "Choose a password" in client().get(next(link for link in found if "/password/" in link), follow=True).text


def test_one_click_unsubscribes_from_mail_that_is_still_waiting_too():
    profile(text="sismo, greve")
    air(story(QUAKE))
    (message,) = mailbox()
    air(story(STRIKE, T0 + HOUR))
    assert message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    address = message["List-Unsubscribe"].strip(" <>")
    assert client().post(address + "x").status_code == 404
    assert client(enforce_csrf_checks=True).post(address, {"List-Unsubscribe": "One-Click"}).status_code == 200
    assert len(mailbox()) == 1


def test_the_list_unsubscribe_header_is_not_encoded_however_long(site):
    site(web={"url": "https://news-monitoring.a-broadcaster-with-a-long-name.example.org"})
    profile(text="sismo")
    air(story(QUAKE))
    (message,) = mailbox()
    assert dict(message.raw_items())["List-Unsubscribe"].strip().startswith("<https://news-monitoring")


def test_a_webhook_is_signed_retried_and_never_redirected(site):
    site(webhooks=LOOPBACK)
    with servers.receiver(500, 302) as (address, calls):
        user = profile(person(webhook=address), text="sismo", delivery="none").user
        air(story(QUAKE))
        for _ in range(4):
            make_due()
            sender.call_webhooks()
    assert [path for path, _, _ in calls] == ["/hook?x=1"] * 3
    _, headers, body = calls[-1]
    signed = headers["Newswatch-Timestamp"].encode() + b"." + body
    assert (
        headers["Newswatch-Signature"]
        == "sha256=" + hmac.new(user.webhook_secret.encode(), signed, "sha256").hexdigest()
    )
    assert json.loads(body)["story"]["hits"][0]["text"] == "sismo"
    assert client().get(json.loads(body)["url"]).status_code == 200
    assert not mailbox()


@pytest.mark.parametrize(("attempts", "given_up"), [(0, False), (300, True)])
def test_a_webhook_is_given_up_by_its_attempts_and_not_by_the_clock(site, attempts, given_up):
    site(webhooks=LOOPBACK)
    with servers.receiver(500) as (address, _):
        profile(person(webhook=address), text="sismo", delivery="none")
        air(story(QUAKE))
        Delivery.objects.update(created=timezone.now() - timedelta(days=99), attempts=attempts)
        sender.call_webhooks()
    assert (Delivery.objects.get().due is None) == given_up


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_a_webhook_does_not_reach_a_private_address_unless_allowed(name):
    with servers.receiver() as (address, calls):
        address = address.replace("127.0.0.1", name)
        user = profile(person(webhook=address), text="sismo").user
        air(story(QUAKE))
        sender.call_webhooks()
    assert not calls
    assert "private address" in client(user).get("/account/").text
    assert "errorlist" in client(user).post("/account/", {"digest_hour": 8, "webhook": address}).text


def test_which_addresses_are_private(site):
    """The check alone: nothing is connected to."""
    private = "10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1 fc00::1 ff02::1"
    disguised = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not any(webhooks.is_allowed(ip_address(text)) for text in f"{private} {disguised}".split())
    assert webhooks.is_allowed(ip_address("93.184.216.34")) and webhooks.is_allowed(ip_address("2606:2800::1"))
    site(webhooks={"allow": ["10.1.0.0/16"]})
    assert webhooks.is_allowed(ip_address("10.1.2.3")) and not webhooks.is_allowed(ip_address("10.2.0.1"))


def test_the_feed_is_private_and_its_address_can_be_replaced():
    user, other = profile(text="sismo").user, profile(text="greve").user
    air(story(QUAKE, title="Terra treme"))

    def titles(owner):
        feed = ElementTree.fromstring(client().get(f"/feeds/{owner.feed_key}.atom").content)
        return [entry.findtext("{*}title") for entry in feed.iterfind("{*}entry")]

    assert (titles(user), titles(other)) == (["rtp1: Terra treme"], [])
    client(user).post("/account/keys/", {"renew": "feed_key"})
    assert client().get(f"/feeds/{user.feed_key}.atom").status_code == 404
