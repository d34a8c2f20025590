"""What every page shares: its navigation, its headers, and the pages for errors."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts.access import is_upload
from appliance.service.accounts.models import Role, User
from appliance.service.setup import host
from appliance.service.threads import Busy

# The label, the name of the URL, and the least role that sees it.
NAVIGATION = [
    (_("For you"), "home", Role.SUBSCRIBER),
    (_("Live"), "live", Role.SUBSCRIBER),
    (_("Search"), "search", Role.SUBSCRIBER),
    (_("Events"), "events", Role.SUBSCRIBER),
    (_("Archive"), "archive", Role.SUBSCRIBER),
    (_("Clips"), "clips", Role.SUBSCRIBER),
    (_("Reports"), "reports", Role.SUBSCRIBER),
    (_("Profiles"), "profiles", Role.SUBSCRIBER),
    (_("Editing"), "corrections", Role.EDITOR),
    (_("Channels"), "channels", Role.OPERATOR),
    (_("Accounts"), "people", Role.OPERATOR),
]
POLICY = (
    "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'; "
    "object-src 'none'"
)


def navigation(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    entries = [(label, reverse(name)) for label, name, role in NAVIGATION if isinstance(user, User) and user.can(role)]
    here = max(
        (url for _, url in entries if request.path.startswith(url) and url != "/"), key=len, default=request.path
    )
    return {"site_name": host().web.name, "navigation": [(label, url, url == here) for label, url in entries]}


def security_headers(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Middleware. Pages run no inline script, load nothing from elsewhere, and stay out of shared caches."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "%00" in request.get_full_path():  # PostgreSQL cannot even compare such text
            return HttpResponse("An address cannot hold a null character.", "text/plain", status=400)
        response = respond(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        response.headers["X-Robots-Tag"] = "noindex"
        return response

    return middleware


def size_limit(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Middleware. Django's own refusal is a bare 400, and does not count uploaded files."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        length = request.META.get("CONTENT_LENGTH", "")
        if not str(length).isdecimal() or int(length) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return respond(request)
        if is_upload(request.method, request.path) and request.content_type == "multipart/form-data":
            return respond(request)  # the server has checked its size and its sender
        text = _("A request is limited to %(size)d MB.") % {"size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20}
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": text}, status=413)
        return message(request, _("Not allowed"), text, 413)

    return middleware


class WhenBusy(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Busy):
            return None
        text = _("Too many people are waiting for this. Try again in a moment.")
        return HttpResponse(text, "text/plain; charset=utf-8", status=503, headers={"Retry-After": "10"})


def message(request: HttpRequest, title: object, text: object = "", status: int = 200) -> HttpResponse:
    return render(request, "message.html", {"title": title, "text": text}, status=status)


def forbidden(request: HttpRequest, exception: Exception | None = None, reason: str = "") -> HttpResponse:
    text = (
        _("The form has expired. Go back, reload the page and try again.")
        if reason
        else _("Your role does not allow this.")
    )
    return message(request, _("Not allowed"), text, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return message(request, _("Nothing here"), _("The address is wrong, or what it led to is no longer kept."), 404)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM archive_channel LIMIT 1")
    except DatabaseError:
        return HttpResponse("the database does not answer\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
