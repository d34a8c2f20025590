"""Every view needs a signed-in user unless it says otherwise. These say who that is, and ask for more."""

import functools
from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone, translation

from appliance.service.accounts.models import Token, User

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request that has been let in."""

    user: User


def bearer_of(authorization: str) -> User | None:
    scheme, _, token = authorization.partition(" ")
    return Token.owner(token.strip()) if scheme.lower() == "bearer" else None


def is_upload(method: str | None, path: str) -> bool:
    """The one request that may be large."""
    return method == "POST" and path.startswith("/api/v1/files/")


def identify(respond: View) -> View:
    """Middleware. A token reads pages and media as its owner, and the owner's language and zone apply."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        bearer = bearer_of(request.headers.get("Authorization", ""))
        request.bearer = bearer  # type: ignore[attr-defined]
        if bearer and request.method in ("GET", "HEAD"):
            request.user = bearer
        user = bearer or request.user
        if not isinstance(user, User):
            return respond(request)
        if user.language:
            translation.activate(user.language)
        with timezone.override(user.tzinfo):
            return respond(request)

    return middleware


def requires(role: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @functools.wraps(view)
        def guarded(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.can(role):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return decorate
