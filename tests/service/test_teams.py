"""Who is in a team, what that lets them see, and what they share."""

import re

import pytest

from appliance.service.accounts.models import Team, Token, User
from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Clip
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
from tests.service.builders import QUAKE, T0, air, client, collected, mailbox, person, profile, story
from tests.service.desk import tape
from tests.service.forms import Form
from tests.service.test_commands import newswatch  # noqa: F401


def team(name, channels=None, *members):
    row = Team.objects.create(name=name, limited=channels is not None, channels=channels or [])
    row.members.add(*members)
    return row


def sees(user):
    return User.objects.get(pk=user.pk).channel_names()


def api(user):
    browser = client(headers={"Authorization": f"Bearer {Token.issue(user)}"})
    return lambda method, url, **data: getattr(browser, method)(f"/api/v1/{url}", data, content_type="application/json")


def test_a_user_sees_the_channels_of_all_their_teams_and_leaving_never_shows_more():
    user = person()
    assert sees(user) is None
    north, south = team("North", ["rtp1"], user), team("South", ["sic"], user)
    assert sees(user) == {"rtp1", "sic"}
    everyone = team("Everyone", None, user)
    assert sees(user) is None
    everyone.dismiss(user)
    north.dismiss(user)
    assert sees(user) == {"sic"}
    south.delete()
    assert sees(user) == set()
    air(story(QUAKE))
    assert api(user)("get", "search", q="sismo").json()["total"] == 0


def test_a_teams_profile_alerts_its_members_of_its_own_channels_alone():
    author, member, suspended, leaver = person("operator"), person(), person(), person()
    desk = team("Desk", ["sic"], author, member, suspended, leaver)
    suspended.set_active(False)
    profile(author, text="sismo", team=desk)
    air(story(QUAKE))
    assert not Alert.objects.exists()
    air(story(QUAKE), "sic")
    desk.dismiss(leaver)
    assert sorted(message["To"] for message in mailbox()) == [author.email, member.email]


def test_what_was_shared_stays_with_the_team_and_outlives_it():
    author, heir, last = person(), person(), person()
    desk = team("Desk", None, author, heir, last)
    shared, _ = profile(author, text="sismo", team=desk), profile(author, text="greve")
    assert list(Profile.of(heir)) == [shared] and not Profile.of(person())
    client(author).post("/account/delete/")
    desk.dismiss(heir)
    assert not Profile.of(heir) and list(Profile.objects.all()) == list(Profile.of(last)) == [shared]
    desk.delete()
    assert list(Profile.of(last)) == [shared]


@pytest.mark.parametrize("how", ["deleted", "left"])
def test_a_limited_teams_profile_hears_no_more_once_it_is_its_owners(how):
    owner = person("operator")
    desk = team("Desk", ["sic"], owner)
    kept = profile(owner, text="sismo", team=desk)
    stale = profile(owner, text="sismo", team=desk, channels=["rtp1"])  # which the team has lost since
    desk.delete() if how == "deleted" else desk.dismiss(owner)
    air(story(QUAKE))
    air(story(QUAKE, T0 + 60_000), "sic")
    assert list(Alert.objects.values_list("channel__name", "profiles")) == [("sic", [[kept.pk, kept.name]])]
    assert list(Profile.of(owner).filter(paused=True)) == [stale]


def test_a_clip_is_shared_with_a_team_that_sees_its_channel():
    tape(0)
    owner, member = person(), person()
    desk, other = team("Desk", ["rtp1"], owner, member), team("Other", ["sic"], owner)
    wanted = {"channel": "rtp1", "since": str(T0), "until": str(T0 + 2000), "title": "Our clip"}
    team("Foreign")
    for name in ("Other", "Foreign"):
        assert api(owner)("post", "clips", **wanted, team=name).status_code == 422
    id = api(owner)("post", "clips", **wanted).json()["id"]
    assert client(member).get(f"/clips/{id}/").status_code == 404
    form = Form(client(owner), f"/clips/{id}/", 'name="team"')
    assert "That team does not see this channel" in form.press("Save", team=other.pk).text
    form.press("Save", team=desk.pk)
    assert "Our clip" in client(member).get("/clips/").text
    assert api(member)("post", f"clips/{id}/link").json()["team"] == "Desk"
    assert client().get(Clip.objects.get().link).status_code == 200
    assert (
        client(other.members.create(email="a@example.org", is_active=True)).get(Clip.objects.get().link).status_code
        == 404
    )
    assert api(member)("patch", f"clips/{id}", team=None).json()["team"] is None
    assert api(owner)("get", "clips").json()["results"] == []


def test_a_teams_report_plays_while_any_member_is_not_suspended():
    author, member = person(), person()
    report, _ = collected(author, *air(story(QUAKE)), team=team("Desk", None, author, member))
    author.set_active(False)
    Form(client(member), f"/reports/{report.pk}/send/", 'name="to"').press("Send", to="guest@example.net")
    link = re.search(r"http://\S+/shared/\S+", mailbox()[0].get_body(["plain"]).get_content())[0]
    assert "Terceira" in client().get(link).text
    member.set_active(False)
    assert client().get(link).status_code == 404


def test_an_operator_keeps_teams_on_the_site():
    storage.channel("rtp1"), storage.channel("sic")
    ana, rui, operator = person(address="ana@example.org"), person(address="rui@example.org"), client("operator")
    Form(operator, "/people/teams/", "New team").press("Make the team", name=" Região  Norte ", channels=["sic"])
    again = Form(operator, "/people/teams/", "New team").press("Make the team", name="REGIÃO norte")
    assert "already a team" in again.text
    page = f"/people/teams/{Team.objects.get().pk}/"
    assert "no account: eva@example.org." in Form(operator, page, "Add m").press("Add", members="eva@example.org").text
    Form(operator, page, "Add m").press("Add", members='"Sá, Ana" <Ana@Example.org>;\r\nRui\trui@example.org,')
    assert sees(ana) == sees(rui) == {"sic"}

    older = Form(operator, page, "It sees")
    assert "needs none ticked" in Form(operator, page, "It sees").press("Save", sees="all").text
    Form(operator, page, "It sees").press("Save", channels=["rtp1"])
    older.press("Save", name="Norte")
    assert (Team.objects.get().name, sees(ana)) == ("Norte", {"rtp1"})

    Form(operator, page, "Members").press("ana@example.org")
    assert sees(ana) == set() and "No channel" in client(ana).get("/account/").text
    Form(operator, "/people/", "Show all channels").press("Show all channels")
    Form(operator, page, "It sees").press("Delete")
    assert (sees(ana), sees(rui)) == (None, set())


def test_an_operator_keeps_teams_through_the_api():
    storage.channel("sic")
    ana, rui, call = person(), person(), api(person("operator"))
    for wrong in ({}, {"channels": ["sci"]}, {"channels": [], "members": ["eva@example.org"]}):
        assert call("post", "teams", name="Desk", **wrong).status_code == 422
    made = call("post", "teams", name="Desk", channels=["sic"], members=[ana.email]).json()
    assert call("get", "teams").json()["results"] == [made]
    assert api(ana)("get", "account").json().items() >= {"teams": ["Desk"], "channels": ["sic"]}.items()
    assert call("patch", f"teams/{made['id']}", name="News").json() == made | {"name": "News"}
    call("patch", f"teams/{made['id']}", channels=None, members=[rui.email])
    assert (sees(ana), sees(rui)) == (set(), None)
    assert call("delete", f"teams/{made['id']}").status_code == 204 and sees(rui) is None


@pytest.mark.parametrize(
    "wrong", ["team add Desk", "team add Desk --channels sci", "user add a@example.org --team Desk"]
)
def test_a_wrong_command_makes_nobody_who_sees_all(newswatch, wrong):  # noqa: F811
    newswatch(*wrong.split(), status=1)
    assert not Team.objects.exists() and not User.objects.exists()


def test_teams_from_the_shell(newswatch):  # noqa: F811
    storage.channel("rtp1"), storage.channel("sic")
    newswatch("team", "add", "Desk", "--channels", "sic, rtp1")
    newswatch("user", "add", "ana@example.org", "--team", "desk")
    assert newswatch("team", "list") == "Desk\trtp1,sic\tana@example.org\n"
    assert newswatch("user", "list") == "ana@example.org\tsubscriber\tactive\tDesk\n"
    assert "now sees no channel" in newswatch("user", "remove", "ana@example.org", "--team", "Desk")
    newswatch("user", "add", "ana@example.org", "--all-channels")
    newswatch("team", "remove", "Desk")
    assert sees(User.objects.get()) is None and not Team.objects.exists()
