"""Forms that are sent late or twice, and accounts whose standing changes."""

import pytest

from appliance.service.accounts import throttle
from appliance.service.accounts.models import Token, User
from appliance.service.channels import changes
from appliance.service.channels.models import Version
from appliance.service.profiles.models import Profile
from tests.service.builders import client, person, profile
from tests.service.forms import Form

OTHER = changes.Author("other@example.org", Version.Origin.PAGE)


def test_suspending_from_an_older_page_does_not_restore_a_role():
    user = person("operator")
    form = Form(client("operator"), "/people/", f"/people/{user.pk}/")
    User.objects.filter(pk=user.pk).update(role="subscriber")
    form.press("Suspend")
    user.refresh_from_db()
    assert (user.role, user.is_active) == ("subscriber", False)


@pytest.mark.parametrize(
    ("language", "save", "text"), [("en", "Save", "to “Editor”"), ("pt", "Guardar", "para «Editor»")]
)
def test_two_changes_of_one_role_are_a_conflict(language, save, text):
    user = person()
    form = Form(client(person("operator", language=language)), "/people/", f"/people/{user.pk}/")
    User.objects.filter(pk=user.pk).update(role="editor")
    assert text in form.press(save, role="operator").text
    assert User.objects.get(pk=user.pk).role == "editor"


def test_sessions_from_before_a_suspension_stay_dead():
    user, newcomer, operator = person(), person(), client("operator")
    old = client(user)
    for one in (user, newcomer):
        operator.post(f"/people/{one.pk}/", {"action": "suspend"})
    assert operator.get("/people/").text.count(">Suspended<") == 2
    operator.post(f"/people/{user.pk}/", {"action": "approve"})
    assert old.get("/account/").status_code == 302
    assert client(User.objects.get(pk=user.pk)).get("/account/").status_code == 200


def test_a_new_password_ends_a_lockout_in_every_browser():
    user = person()
    while throttle.PASSWORDS_AN_ACCOUNT.allows(throttle.guesser(None, user.email)):
        pass
    values = {"username": user.email, "password": "a long new password"}
    assert client().post("/sign-in/", values).status_code == 429
    user.set_password(values["password"])
    user.save()
    assert client().post("/sign-in/", values).status_code == 302


def test_older_settings_do_not_subscribe_again_nor_an_older_profile_resume():
    one = profile(text="greve")
    settings, edit = (
        Form(client(one.user), "/account/", "digest_hour"),
        Form(client(one.user), f"/profiles/{one.pk}/", "seen"),
    )
    User.objects.update(wants_mail=False)
    Profile.objects.update(paused=True, names=["Rui Costa"])
    settings.press("Save", digest_hour=6)
    edit.press("Save", text="sismo")
    assert User.objects.values_list("wants_mail", "digest_hour").get() == (False, 6)
    assert Profile.objects.values_list("paused", "names", "text").get() == (True, ["Rui Costa"], "sismo")


def test_an_older_channel_form_keeps_both_changes():
    changes.change_one("one", {"source": "udp://239.0.0.1:1234"}, OTHER)
    form = Form(client("operator"), "/channels/settings/channel/?name=one", "source")
    changes.change_one("one", {"paused": True, "language": "en"}, OTHER)
    form.press("Save this version", title="One")
    channel = changes.shown(changes.latest())["one"]
    assert (channel.title, channel.paused, channel.language) == ("One", True, "en")


def test_going_back_says_what_it_drops_and_drops_nothing_unseen():
    first = changes.change_one("one", {"source": "udp://239.0.0.1:1234"}, OTHER)
    changes.change_one("two", {"source": "udp://239.0.0.2:1234"}, OTHER)
    form = Form(client("operator"), f"/channels/settings/versions/{first.pk}/", "base")
    assert "no longer be recorded: two<" in form.html
    last = changes.change_one("three", {"source": "udp://239.0.0.3:1234"}, OTHER)
    assert "no longer be recorded: three, two<" in form.press("Go back to this version").text
    assert changes.latest() == last


def test_a_form_that_is_sent_twice_acts_once_and_a_fresh_copy_acts_again():
    browser = client("subscriber")
    new, token = Form(browser, "/profiles/new/", "seen"), Form(browser, "/account/", "New token")
    for _ in range(2):
        assert new.press("Save", name="Greves", text="greve").status_code == 200
        assert token.press("New token").status_code == 200
    assert (Profile.objects.count(), Token.objects.count()) == (1, 1)
    Form(browser, "/account/", "New token").press("New token")
    assert Token.objects.count() == 2
