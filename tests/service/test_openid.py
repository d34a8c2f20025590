"""Signing in through a real OpenID provider on a loopback port."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import flask
import oidc_provider_mock
import pytest
import requests
from joserfc import jws, jwt
from joserfc.jwk import ECKey
from playwright.sync_api import expect
from pydantic import ValidationError
from werkzeug.serving import make_server

from appliance.ops.doctor import service as doctor
from appliance.service.accounts import links
from appliance.service.accounts.models import Team, Token, User
from appliance.service.setup import host
from tests.service import servers
from tests.service.builders import client, mailbox, person
from tests.service.desk import page_of, serving
from tests.service.test_commands import newswatch  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:get_jwt_config")  # the provider's

GROUPS = {"roles": {"staff": "subscriber", "desk": "editor", "noc": "operator"}, "teams": {"north": "North"}}
DISCOVERY = "/.well-known/openid-configuration"
PASSWORD = "herons in the estuary"


class Provider:
    def __init__(self, issuer, trusted=True):
        self.issuer, self.http, self.asked, self.tamper = issuer, requests.Session(), {}, {}
        self.http.trust_env, self.http.verify = False, trusted

    def settings(self, **changes):
        way_back = f"{host().web.address}/sign-in/openid/return/"
        made = self.http.post(f"{self.issuer}/oauth2/clients", json={"redirect_uris": [way_back]}).json()
        known = {"issuer": self.issuer, "client_id": made["client_id"], "client_secret": made["client_secret"]}
        return {"openid": known | GROUPS | changes}

    def says(self, subject="ana", **claims):
        claims = {"email": "Ana@example.org", "email_verified": True, **claims}
        self.http.put(f"{self.issuer}/users/{subject}", json=claims).raise_for_status()

    def answer(self, browser, subject="ana", wanted="/account/", **form):
        """The address to which the provider sends the browser back."""
        url = browser.get("/sign-in/openid/", {"next": wanted}).url
        return self.http.post(url, {"sub": subject, **form}, allow_redirects=False).headers["Location"]

    def sign_in(self, subject="ana", browser=None, **claims):
        self.says(subject, **claims)
        browser = browser or client()
        return browser.get(self.answer(browser, subject), follow=True).text


@contextmanager
def running(context=None, authority=True):
    app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=context)
    provider = Provider(f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}", authority)

    @app.after_request
    def watch(response):
        provider.asked |= flask.request.values.to_dict()
        change = provider.tamper.get(flask.request.path)
        return flask.make_response(change(response.json)) if change else response

    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield provider
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture(scope="module")
def shared_provider():
    with running() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider, site):
    shared_provider.tamper.clear()
    site(access=shared_provider.settings())
    return shared_provider


def local(role="operator"):
    user = person(role, "ana@example.org")
    user.set_password(PASSWORD)
    user.save()
    return user


def password_works():
    return client().post("/sign-in/", {"username": "ana@example.org", "password": PASSWORD}).status_code == 302


def test_staff_sign_in_with_a_browser_and_arrive_where_they_were_going(provider, site):
    provider.says(groups=["other", "staff", "desk", "north"])
    Team.objects.create(name="north", limited=True, channels=["sic"])
    with serving(site) as address, page_of(client("subscriber"), address) as page:
        site(access=provider.settings(name="RTP"))
        page.context.clear_cookies()
        page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())  # the provider's style sheet
        page.goto("/account/")
        page.get_by_role("link", name="Sign in with RTP").press("Enter")
        page.get_by_placeholder("sub").fill("ana")
        page.get_by_role("button", name="Authorize").click()
        expect(page.locator(".heading")).to_contain_text("ana@example.org · Editor · north")
        expect(page.locator(".heading")).to_contain_text("Only these channels: sic")
    # This provider does not check the proof key itself.
    proof = base64.urlsafe_b64encode(hashlib.sha256(provider.asked["code_verifier"].encode()).digest())
    assert provider.asked["code_challenge"] == proof.decode().rstrip("=")


def test_role_and_teams_follow_the_groups_at_each_sign_in(provider):
    browser = client()
    provider.sign_in(browser=browser, groups=["noc"])
    assert browser.session.get_expiry_age() <= 12 * 3600
    user = User.objects.get(role="operator")
    Team.objects.create(name="By hand", limited=True, channels=["sic"]).members.add(user)
    provider.sign_in(groups="north", email="ana.sa@example.org")
    user = User.objects.get(role="subscriber", email="ana.sa@example.org")
    assert user.teams.count() == 2 and user.channel_names() == {"sic"}
    assert "An operator has to delete" in browser.post("/account/delete/").text
    provider.sign_in(groups=["staff"])
    assert [team.name for team in user.teams.all()] == ["By hand"]


@pytest.mark.parametrize(
    "path, claims",
    [
        ("realm_access.roles", {"realm_access": {"roles": ["desk"]}}),
        ("https://example.org/groups", {"https://example.org/groups": ["desk"]}),
    ],
)
def test_groups_in_another_claim(provider, site, path, claims):
    site(access=provider.settings(groups_claim=path))
    assert "Editor" in provider.sign_in(groups=["noc"], **claims)


def test_groups_that_only_the_userinfo_gives(provider):
    provider.tamper["/userinfo"] = lambda said: said | {"groups": ["desk"]}
    assert "Editor" in provider.sign_in()


def test_someone_in_no_group_is_refused_and_loses_what_they_had(provider):
    assert "in no group" in provider.sign_in(groups=["Staff", "other"]) and not User.objects.exists()
    browser = client()
    provider.sign_in(browser=browser, groups=["staff"])
    token = Token.issue(User.objects.get())
    assert "in no group" in provider.sign_in()
    assert browser.get("/account/").status_code == 302 and not Token.owner(token)
    assert "Subscriber" in provider.sign_in(groups=["staff"])
    User.objects.get().set_active(False)
    provider.sign_in()
    assert "suspended" in provider.sign_in(groups=["staff"])


def test_only_a_verified_address_takes_a_local_account_and_only_once(provider, newswatch):  # noqa: F811
    user = local()
    for doubtful in (False, None, "false"):
        assert "Another account here" in provider.sign_in(groups=["staff"], email_verified=doubtful)
    assert password_works() and User.objects.get().role == "operator"
    assert "Editor" in provider.sign_in(groups=["desk"]) and User.objects.get() == user
    assert "Another account here" in provider.sign_in("newcomer", groups=["staff"])
    assert "no email address" in provider.sign_in("nameless", groups=["staff"], email="")

    assert not password_works()
    client().post("/password/", {"email": user.email})
    assert "/password/" not in mailbox()[0].get_body(["plain"]).get_content()
    assert "new_password1" not in client().get(links.to_choose_password(User.objects.get()), follow=True).text
    assert "/password/" not in newswatch("user", "link", user.email)
    link = newswatch("user", "add", user.email, "--local").split()[-1]
    assert "new_password1" in client().get(link, follow=True).text


def test_an_answer_counts_once_in_the_browser_that_asked_and_leads_nowhere_else(provider):
    provider.says(groups=["staff"])
    browser = client()
    answer = provider.answer(browser, wanted="https://elsewhere.example/")
    assert "another browser" in client().get(answer, follow=True).text
    assert browser.get(answer).url == "/"
    assert "has expired" in browser.get(answer, follow=True).text
    denied = provider.answer(browser, action="deny")
    assert "did not let you in" in browser.get(denied, follow=True).text


def forged(provider, **changes):
    """The provider signs with a key of ours, and says what we like."""
    key = ECKey.generate_key(auto_kid=True)

    def sign(token):
        claims = json.loads(jws.extract_compact(token["id_token"].encode()).payload) | changes
        algorithm = claims.pop("alg", "ES256")
        signed = jwt.encode({"alg": "ES256", "kid": key.kid}, claims, key)
        if algorithm == "none":
            header = base64.urlsafe_b64encode(json.dumps({"alg": "none", "kid": key.kid}).encode()).decode()
            signed = f"{header.rstrip('=')}.{signed.split('.')[1]}."
        return token | {"id_token": signed}

    provider.tamper["/oauth2/token"] = sign
    provider.tamper["/jwks"] = lambda _: {"keys": [key.as_dict(private=False)]}
    provider.tamper[DISCOVERY] = lambda said: said | {"id_token_signing_alg_values_supported": ["ES256", "none"]}
    return key


@pytest.mark.parametrize(
    "change", [{}, {"nonce": "x"}, {"iss": "x"}, {"aud": "x"}, {"exp": 1_000_000_000}, {"alg": "none"}], ids=str
)
def test_a_token_must_be_signed_and_fresh_and_for_this_sign_in(provider, change):
    forged(provider, **change)
    assert ("could not be accepted" if change else "Operator") in provider.sign_in(groups=["noc"])
    assert User.objects.exists() != bool(change)


@pytest.mark.parametrize("fault", ["key", "no token", "not JSON", "secret", "subject", "issuer"])
def test_a_wrong_answer_lets_nobody_in(provider, site, caplog, fault):
    provider.says()
    provider.tamper["/userinfo"] = lambda said: (
        said | {"groups": ["noc"], "sub": "rui" if fault == "subject" else "ana"}
    )
    browser = client()
    answer = provider.answer(browser)
    match fault:
        case "key":
            other = ECKey.generate_key().as_dict(private=False) | {"kid": forged(provider).kid}
            provider.tamper["/jwks"] = lambda _: {"keys": [other]}
        case "no token":
            provider.tamper["/oauth2/token"] = lambda token: {"access_token": "x", "userinfo": {"sub": "ana"}}
        case "not JSON":
            provider.tamper["/oauth2/token"] = lambda _: "<html>"
        case "secret":
            site(access={"openid": host().access.openid.model_dump() | {"client_secret": "mistyped"}})
        case "issuer":
            provider.tamper[DISCOVERY] = lambda said: said | {"issuer": "https://elsewhere.example"}
    page = browser.get(answer, follow=True).text
    assert "sign-in service" in page and not User.objects.exists()
    assert "provider failed" in caplog.text
    assert host().access.openid.client_secret.get_secret_value() not in page + caplog.text + repr(host())


def test_when_the_provider_is_down_it_is_said_and_passwords_work(provider):
    local()
    provider.tamper[DISCOVERY] = lambda _: ("", 503)
    page = client().get("/sign-in/openid/?next=/clips/", follow=True)
    assert "does not answer" in page.text and password_works()
    assert parse_qs(urlsplit(page.redirect_chain[0][0]).query) == {"next": ["/clips/"]}
    assert next(doctor.openid(host())).level == "FAIL"


def test_the_doctor_checks_the_client_the_teams_and_a_way_in(provider, site):
    provider.sign_in(groups=["noc"])
    assert [finding.level for finding in doctor.openid(host())] == ["ok", "warn", "warn"]
    site(access=provider.settings(client_secret="mistyped"))
    assert "refuses the client_id or the client_secret" in next(doctor.openid(host())).text


def test_a_provider_with_the_sites_own_authority(site, tmp_path):
    authority, context = servers.certified(tmp_path, "IP:127.0.0.1")
    with running(context, str(authority)) as provider:
        site(access=provider.settings())
        assert "CERTIFICATE_VERIFY_FAILED" in next(doctor.openid(host())).text
        site(certificates=authority)
        assert "Editor" in provider.sign_in(groups=["desk"])


def test_local_accounts_are_the_default_and_a_provider_needs_tls(site):
    assert "openid" not in client().get("/sign-in/").text
    assert client().get("/sign-in/openid/").status_code == 404
    with pytest.raises(ValidationError, match="https address"):
        site(access={"openid": {"issuer": "http://login.example.org", "client_id": "newswatch", **GROUPS}})
