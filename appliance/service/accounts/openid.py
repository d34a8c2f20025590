"""Talking to the OpenID Connect provider: the code flow with PKCE. Authlib checks state, nonce and token."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.common.security import generate_token
from authlib.integrations.base_client import MismatchingStateError, OAuthError
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App
from authlib.integrations.requests_client import OAuth2Session
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from joserfc.errors import JoseError
from requests.adapters import HTTPAdapter

from appliance.config.service import OpenID
from appliance.service import outbox, threads
from appliance.service.setup import host

log = logging.getLogger(__name__)

PATIENCE_S = 10
# Authlib raises the last five for documents that lack a part, or are not what they should be.
FAILURES = (OSError, AuthlibBaseError, JoseError, RuntimeError, ValueError, LookupError, TypeError, AttributeError)


class Refused(Exception):
    """Its text is for the person who tried to sign in."""


class Claims(NamedTuple):
    """What the provider says of a person."""

    subject: str
    email: str
    is_verified: bool  # the address
    groups: frozenset[str]


def provider() -> OpenID:
    settings = host().access.openid
    assert settings
    return settings


def begin(request: HttpRequest, way_back: str) -> HttpResponse:
    with _talking():
        return _client().authorize_redirect(request, way_back)


def finish(request: HttpRequest) -> Claims:
    groups_claim = provider().groups_claim
    with _talking():
        client = _client()
        expected = {"iss": {"values": [client.server_metadata["issuer"]]}, "aud": {"values": [client.client_id]}}
        token = client.authorize_access_token(request, claims_options=expected)
        if "id_token" not in token:
            raise ValueError("it gave no ID token")
        said, more = dict(token["userinfo"]), {}
        is_whole = "email" in said and _claim(said, groups_claim) is not None
        if not is_whole and "userinfo_endpoint" in client.server_metadata:
            more = dict(client.userinfo(token=token))
            if more["sub"] != said["sub"]:
                raise ValueError("its userinfo is of another subject than its ID token")
    address = said if "email" in said else more  # whichever gives the address says whether it is verified
    groups = _claim(more | said, groups_claim) or []
    return Claims(
        subject=str(said["sub"]),
        email=str(address.get("email") or "").strip().lower(),
        is_verified=str(address.get("email_verified")).lower() == "true",  # some send it as text
        groups=frozenset(map(str, groups if isinstance(groups, list | dict) else [groups])),
    )


def check(way_back: str) -> None:
    """Raises one of FAILURES unless the provider has keys, and refuses a made-up code but not the client."""
    client = _client()
    client.fetch_jwk_set()
    try:
        client.fetch_access_token(way_back, code=generate_token(), code_verifier=generate_token(48))
    except OAuthError as error:
        if error.error in ("invalid_client", "unauthorized_client"):
            raise ValueError("it refuses the client_id or the client_secret") from None


def explain(error: Exception) -> str:
    """On one line, and without the secret, which a provider may quote."""
    text, secret = f"{type(error).__name__}: {error}", provider().client_secret.get_secret_value()
    return " ".join((text.replace(secret, "***") if secret else text).split())[:500]


@contextmanager
def _talking() -> Iterator[None]:
    """A provider that hangs must not take up the threads that serve everyone else."""
    try:
        with threads.pool.aside():
            yield
    except MismatchingStateError:
        raise Refused(_("That sign-in has expired, or began in another browser. Try again.")) from None
    except (*FAILURES, threads.Busy) as error:
        log.warning("a sign-in through the provider failed: %s", explain(error))
        raise Refused(_worded(error)) from None


def _worded(error: Exception) -> str:
    if isinstance(error, requests.RequestException | threads.Busy):
        return _(
            "Your organisation's sign-in service does not answer. Try again later. Accounts with a password still work."
        )
    if isinstance(error, OAuthError) and error.error == "access_denied":
        return _("Your organisation's sign-in service did not let you in.")
    return _(
        "The answer of your organisation's sign-in service could not be accepted. "
        "An operator will find the cause in the log."
    )


def _claim(claims: Any, path: str) -> Any:
    """A name may itself have dots, as Auth0's do."""
    if not isinstance(claims, Mapping):
        return None
    first, dot, rest = path.partition(".")
    return claims.get(path) if path in claims or not dot else _claim(claims.get(first), rest)


class _Adapter(HTTPAdapter):
    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, **options, ssl_context=outbox.authorities())


class _Session(OAuth2Session):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options, default_timeout=PATIENCE_S)
        if provider().issuer.startswith("https:"):
            self.mount("https://", _Adapter())


class _Client(DjangoOAuth2App):
    client_cls = _Session


def _client() -> _Client:
    """A new one each time, so that the provider's new keys and addresses are known at once."""
    settings = provider()
    scopes = " ".join(dict.fromkeys(["openid", "email", *settings.scopes]))
    client = _Client(
        DjangoIntegration("openid"),
        "openid",
        client_id=settings.client_id,
        client_secret=settings.client_secret.get_secret_value() or None,
        server_metadata_url=f"{settings.issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": scopes, "code_challenge_method": "S256"},
    )
    found = client.load_server_metadata()
    if found["issuer"].rstrip("/") != settings.issuer:
        raise ValueError(f"it calls itself {found['issuer']!r}, which is not the issuer in the settings")
    algorithms = "id_token_signing_alg_values_supported"
    found[algorithms] = [name for name in found.get(algorithms, ()) if name != "none"] or ["RS256"]
    return client
