"""A profile's destinations, the queue of alerts that wait for review, and the pages of those who get its mail."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request
from appliance.service.alerts import review
from appliance.service.alerts.forms import DestinationForm, NewDestinationForm, try_out
from appliance.service.alerts.models import Destination
from appliance.service.pages import common
from appliance.service.profiles.models import Profile
from appliance.service.search.forms import cursor
from appliance.service.setup import host

Kind, Consent = Destination.Kind, Destination.Consent


def listing(request: Request, id: int) -> HttpResponse:
    profile = get_object_or_404(Profile.of(request.user), pk=id)
    has_folders = request.user.is_editor and host().drop_folders
    kinds = {kind.value: kind.label for kind in Kind if kind != Kind.FOLDER or has_folders}
    kind = asked if (asked := request.GET.get("kind", "")) in kinds else Kind.MAIL.value
    form = NewDestinationForm(request.POST if request.method == "POST" else None, profile, kind, request.user)
    if form.is_valid():
        try:
            form.add()
        except ValidationError as error:
            form.add_error("address", error)
        else:
            done = _("Each address is asked to confirm.") if kind == Kind.MAIL else _("Added. Press Test to try it.")
            messages.success(request, done)
            return redirect("destinations", id)
    rows = Destination.with_outcomes().filter(profile=profile).select_related("profile__user")
    context = {"profile": profile, "form": form, "kinds": kinds, "kind": kind, "destinations": rows}
    return render(request, "destinations/list.html", context)


def edit(request: Request, id: int) -> HttpResponse:
    destination = _own(request, id)
    form = DestinationForm(request.POST if request.method == "POST" else None, instance=destination)
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("destinations", destination.profile_id)
    return render(request, "destinations/edit.html", {"destination": destination, "form": form})


@require_POST
def test(request: Request, id: int) -> HttpResponse:
    destination = _own(request, id)
    try:
        failure = try_out(destination, request.user)
    except ValidationError as error:
        failure = error.messages[0]
    if failure:
        messages.error(request, f"{destination.label}: {failure}")
    else:
        messages.success(request, _("It worked: %(address)s") % {"address": destination.label})
    return redirect("destinations", destination.profile_id)


@require_POST
def remove(request: Request, id: int) -> HttpResponse:
    destination = _own(request, id)
    destination.delete()
    messages.success(request, _("The destination is removed."))
    return redirect("destinations", destination.profile_id)


def queue(request: Request) -> HttpResponse:
    if request.method == "POST":
        id, send = request.POST.get("alert", "")[:18], "send" in request.POST
        if id.isdecimal() and review.decide(request.user, int(id), send):
            messages.success(request, _("It goes to the profile's destinations.") if send else _("It is dropped."))
        else:
            messages.error(request, _("Somebody has decided on that alert meanwhile."))
        return redirect(request.get_full_path())
    alerts, following = review.queue(request.user, cursor(request))
    context = {"alerts": alerts, "page": {"cursor": following}, "decided": review.decided(request.user)}
    return render(request, "destinations/review.html", context)


@login_not_required
def confirm(request: HttpRequest, key: str) -> HttpResponse:
    return _consent(request, key, Consent.GIVEN, "destinations/confirm.html")


@login_not_required
@csrf_exempt  # a mail program's one click (RFC 8058) comes with no cookie
def leave(request: HttpRequest, key: str) -> HttpResponse:
    return _consent(request, key, Consent.WITHDRAWN, "destinations/leave.html")


def _consent(request: HttpRequest, key: str, consent: str, template: str) -> HttpResponse:
    destination = Destination.objects.filter(kind=Kind.MAIL, secret=key.replace("\0", "")).first()
    if not destination:
        return common.message(request, _("This link has ended"), _("You get no more mail from that profile."), 404)
    if request.method == "POST":
        destination.consent = consent
        destination.save(update_fields=["consent"])
    with destination.localised():
        return render(request, template, {"destination": destination, "done": destination.consent == consent})


def _own(request: Request, id: int) -> Destination:
    return get_object_or_404(Destination, pk=id, profile__in=Profile.of(request.user))
