"""A form that is sent twice, by a double click or a reload, acts once.

Django masks the CSRF token anew for each page, so two requests with one body come from one copy of one form.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from appliance.service import threads
from appliance.service.accounts.models import Submission

REMEMBERED_FOR = timedelta(days=1)
LONGEST_WAIT_S = 30


def once(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Middleware. A view has acted if it redirects, or if it names in Content-Location where a repeat should go."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (key := _key(request)):
            return respond(request)
        if location := _claim(key):
            messages.info(request, _("This form was sent twice, and counted once."))
            return HttpResponseRedirect(location)
        try:
            response = respond(request)
            location = response.get("Location") or response.get("Content-Location")
            return response
        finally:
            claim = Submission.objects.filter(key=key)
            claim.update(location=location) if location else claim.delete()

    return middleware


def _key(request: HttpRequest) -> str | None:
    is_form = request.method == "POST" and request.content_type == "application/x-www-form-urlencoded"
    if not (is_form and request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST):
        return None
    sent = f"{request.user.pk} {request.get_full_path()} {request.POST.urlencode()}"
    return salted_hmac("submission", sent, algorithm="sha256").hexdigest()  # keyed, since it may hold a password


def _claim(key: str) -> str | None:
    """Where the first of these requests led, once it has ended. None if this one is to act."""
    deadline = time.monotonic() + LONGEST_WAIT_S
    while True:
        first, is_new = Submission.objects.get_or_create(key=key, defaults={"expires": timezone.now() + REMEMBERED_FOR})
        if is_new:
            return None
        if first.location or time.monotonic() > deadline:
            return first.location or "/"
        with threads.pool.aside():
            time.sleep(0.2)
