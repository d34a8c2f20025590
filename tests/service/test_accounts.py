"""Signing up, signing in, and leaving."""

import re
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from appliance.service.accounts import links
from appliance.service.accounts.models import Attempt, Token, User
from appliance.service.alerts.models import Alert
from appliance.service.profiles.models import Profile
from tests.service.builders import QUAKE, air, client, mailbox, person, profile, story

PASSWORD = "seven blue herons"
ADDRESS = "ana@example.org"


def choose_password(browser, password=PASSWORD, address=ADDRESS):
    message = [message for message in mailbox() if message["To"] == address][-1]
    link = re.search(r"http://\S+", message.get_body(("plain",)).get_content())[0]
    return browser.post(browser.get(link).url, {"new_password1": password, "new_password2": password}), link


def signs_in(password=PASSWORD, address=ADDRESS, **options):
    return client(**options).post("/sign-in/", {"username": address, "password": password}).status_code == 302


def member():
    user = person(address=ADDRESS)
    user.set_password(PASSWORD)
    user.save()
    return user


def test_sign_up_needs_a_verified_address_and_then_approval():
    operator, browser = person("operator"), client()
    browser.post("/sign-up/", {"email": " Ana@Example.org", "zone": "Atlantic/Azores"})
    user = User.objects.get(email=ADDRESS, zone="Atlantic/Azores")
    assert client(operator).post(f"/people/{user.pk}/", {"action": "approve"}).status_code == 404
    assert "Waiting for approval" in choose_password(browser)[0].text
    assert not signs_in()
    assert mailbox()[-1]["To"] == operator.email
    client(operator).post(f"/people/{user.pk}/", {"action": "approve", "role": "editor"})
    assert mailbox()[-1]["Subject"] == "Your account is approved"
    assert signs_in(address="ANA@example.org")
    assert User.objects.get(pk=user.pk).is_editor


def test_an_allowed_domain_needs_no_approval(site):
    site(access={"domains": ["Example.org"]})
    for address, allowed in [(ADDRESS, True), ("ana@notexample.org", False)]:
        browser = client()
        browser.post("/sign-up/", {"email": address})
        choose_password(browser, address=address)
        assert (browser.get("/").status_code == 200) == allowed


def test_sign_up_can_be_closed(site):
    site(access={"sign_up": False})
    assert client().post("/sign-up/", {"email": ADDRESS}).status_code == 404


def test_a_reset_link_works_once_ends_other_sessions_and_refuses_weak_passwords():
    elsewhere, browser = client(member()), client()
    browser.post("/password/", {"email": ADDRESS})
    assert "too short" in choose_password(browser, "short")[0].text
    _, link = choose_password(browser, "another long secret")
    assert signs_in("another long secret") and not signs_in()
    assert elsewhere.get("/").status_code == 302
    assert "no longer works" in client().get(link, follow=True).text


def test_a_reset_does_not_lift_a_suspension(site):
    site(access={"domains": ["example.org"]})
    user = member()
    token, session = Token.issue(user), client(user)
    client("operator").post(f"/people/{user.pk}/", {"action": "suspend"})
    browser = client()
    browser.post("/sign-up/", {"email": ADDRESS})
    choose_password(browser)
    assert not signs_in() and not Token.owner(token) and session.get("/").status_code == 302


def test_the_site_does_not_tell_who_has_an_account_nor_flood_them():
    member()
    answers = [client().post("/password/", {"email": address}) for address in (ADDRESS, "nobody@example.org")]
    assert answers[0].context["text"] == answers[1].context["text"]
    assert [client().post("/password/", {"email": ADDRESS}).status_code for _ in range(3)] == [200, 200, 429]
    assert len(mailbox()) == 3


def test_guessing_is_throttled_from_any_address_and_honest_use_is_not():
    member()
    assert all(signs_in() for _ in range(12))
    assert not any(signs_in("wrong", REMOTE_ADDR=f"192.0.2.{n}") for n in range(10))
    assert client().post("/sign-in/", {"username": ADDRESS.upper(), "password": PASSWORD}).status_code == 429
    Attempt.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert signs_in()


def test_a_stranger_s_guesses_do_not_lock_out_a_browser_that_has_signed_in():
    def status(password):
        return own.post("/sign-in/", {"username": ADDRESS, "password": password}).status_code

    member()
    own = client()
    assert status(PASSWORD) == 302
    own.post(reverse("sign-out"))
    assert not any(signs_in(password) for password in ["wrong"] * 10 + [PASSWORD])
    assert status(PASSWORD) == 302
    assert [status("wrong") for _ in range(11)] == [200] * 10 + [429]


def test_there_is_no_default_account_or_password():
    assert not User.objects.exists()
    assert not person("operator").has_usable_password()


def test_a_sign_in_link_works_once():
    link, browser = links.to_sign_in(person()), client()
    assert browser.post(link).url == "/"
    assert browser.get("/").status_code == 200
    assert client().post(link).status_code == 404


def test_deleting_an_account_takes_all_that_is_theirs_but_never_the_last_operator():
    user, operator = profile(text="sismo").user, person("operator")
    Token.issue(user)
    air(story(QUAKE))
    for one in (user, operator):
        client(one).post("/account/delete/")
    assert list(User.objects.all()) == [operator]
    assert not any(model.objects.exists() for model in (Profile, Alert, Token))


def test_the_language_follows_the_browser_until_one_is_chosen():
    browser = client("subscriber", headers={"Accept-Language": "pt-PT"})
    assert "Para si" in browser.get("/").text
    browser.post("/language/", {"language": "en"})
    assert "For you" in browser.get("/").text
    assert User.objects.get().language == "en"
