"""The operator's pages for changing channels."""

from collections.abc import Callable
from itertools import pairwise

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.channels import changes, refusals
from appliance.service.channels.forms import ChangeForm, ChannelForm, TextForm
from appliance.service.channels.models import Version

PAGE = 20


@requires(Role.OPERATOR)
def overview(request: Request) -> HttpResponse:
    latest = changes.latest()
    page = Paginator(Version.objects.reverse(), PAGE).get_page(request.GET.get("page"))
    earlier = Version.objects.filter(pk__lt=page[-1].pk).last() if page else None
    listed = [(one, changes.summary(before.text, one.text)) for one, before in pairwise([*page, earlier or Version()])]
    context = {"latest": latest, "channels": list(changes.shown(latest).items()), "page": page, "listed": listed}
    return render(request, "lineup/overview.html", context | {"applied": changes.applied()})


@requires(Role.OPERATOR)
def channel(request: Request) -> HttpResponse:
    """Changes the one that the query names, or else adds one."""
    latest, name = changes.latest(), request.GET.get("name")
    channels = changes.shown(latest)
    if name and name not in channels:
        raise Http404
    initial = {"name": name, **channels[name].model_dump(include=set(ChannelForm.KEYS))} if name else {}
    form = ChannelForm(request.POST or None, initial={"base": latest.pk, **initial})
    form.fields["name"].disabled = bool(name)
    if form.is_valid():
        given = form.cleaned_data
        keys = None if "remove" in request.POST else {key: given[key] or None for key in ChannelForm.KEYS}
        if not name and given["name"] in channels:
            form.add_error("name", _("There is a channel with this name already."))
        elif _done(request, lambda by: changes.change_one(given["name"], keys, by, given["note"], given["base"]), form):
            return redirect("lineup")
    return render(request, "lineup/channel.html", {"form": form, "name": name})


@requires(Role.OPERATOR)
@require_POST
def pause(request: Request) -> HttpResponse:
    keys = {"paused": "resume" not in request.POST}
    _done(request, lambda by: changes.change_one(request.POST.get("name", ""), keys, by))
    return redirect("lineup")


@requires(Role.OPERATOR)
def text(request: Request) -> HttpResponse:
    latest = changes.latest()
    form = TextForm(request.POST or None, initial={"base": latest.pk, "text": changes.text_of(latest)})
    missed: list[str] = []
    if form.is_valid():
        given = form.cleaned_data
        if _done(request, lambda by: changes.replace_all(given["text"], by, given["note"], given["base"]), form):
            return redirect("lineup")
        if base := Version.objects.filter(pk=given["base"]).first():
            missed = changes.difference(base.text, latest.text)
    return render(request, "lineup/text.html", {"form": form, "missed": missed})


@requires(Role.OPERATOR)
def version(request: Request, number: int) -> HttpResponse:
    chosen = get_object_or_404(Version, pk=number)
    form = ChangeForm(request.POST)
    base = form.cleaned_data["base"] if form.is_valid() else None
    if request.method == "POST" and _done(request, lambda by: changes.roll_back(chosen, by, base=base)):
        return redirect("lineup")
    latest = changes.latest()
    before = Version.objects.filter(pk__lt=number).last()
    context = {
        "version": chosen,
        "latest": latest,
        "undone": changes.difference(latest.text, chosen.text),
        "dropped": sorted(changes.shown(latest).keys() - changes.shown(chosen).keys()),
        "lines": changes.difference(before.text if before else "", chosen.text),
        "text": changes.text_of(chosen),
    }
    return render(request, "lineup/version.html", context)


def _done(request: Request, change: Callable[[changes.Author], Version], form: ChangeForm | None = None) -> bool:
    try:
        made = change(changes.Author(request.user.email, Version.Origin.PAGE))
    except changes.ChangeRefused as error:
        for fault in str(error).splitlines():
            messages.error(request, refusals.translate(fault))
        if form and isinstance(error, changes.StaleChange):  # what was typed stays, and saving it again is deliberate
            form.data = {**request.POST.dict(), "base": changes.latest().pk}
        return False
    messages.success(request, _("Version %(number)d is saved, and applies within seconds.") % {"number": made.pk})
    return True
