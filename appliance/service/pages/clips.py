"""Users' own clips, and the page that a clip's link opens."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import User
from appliance.service.archive import player
from appliance.service.archive.models import Clip
from appliance.service.archive.permissions import Visitor, seen_by
from appliance.service.publishing import media
from appliance.service.publishing.forms import ClipForm, ClipTeamForm, LinkForm
from appliance.service.setup import host


def listing(request: Request) -> HttpResponse:
    form = ClipForm(request.POST if request.method == "POST" else None, request.user)
    if form.is_valid():
        return redirect(form.save())
    clips = Clip.of(request.user).select_related("channel", "team").order_by("-id")
    return render(request, "archive/clips.html", {"clips": clips, "form": form})


def own(request: Request, id: int) -> HttpResponse:
    clip = get_object_or_404(Clip.of(request.user), pk=id)
    action = request.POST.get("action")
    form = LinkForm(request.POST if action == "share" else None)
    team_form = ClipTeamForm(request.POST if action == "team" else None, clip, request.user)
    if team_form.is_valid():
        messages.success(request, _("Saved."))
        return redirect(team_form.save())
    if action == "delete":
        clip.delete()
        messages.success(request, _("The clip is deleted."))
        return redirect("clips")
    if action == "revoke":
        clip.revoke()
        messages.success(request, _("The link no longer works."))
        return redirect(clip)
    if form.is_valid():
        clip.share(form.cleaned_data["days"])
        return redirect(clip)
    clip.use()
    context = {"form": form, "team_form": team_form, "link": clip.link and host().web.address + clip.link}
    context |= {"withdrawn": bool(Visitor.holding(clip).hidden(clip.start, clip.end))}
    return render(request, "archive/clip.html", context | shown(clip, Visitor(request.user, clip.channel)))


@login_not_required
@require_safe
def shared(request: HttpRequest, key: str) -> HttpResponse:
    clip = Clip.opened_by(key)
    if not clip:
        raise Http404
    with seen_by(request.user if isinstance(request.user, User) else clip):
        if Visitor.holding(clip).hidden(clip.start, clip.end):
            raise Http404
        return render(request, "archive/clip.html", shown(clip, Visitor.holding(clip)))


def shown(clip: Clip, visitor: Visitor) -> dict[str, Any]:
    plays = media.playable(clip) and not visitor.hidden(clip.start, clip.end)
    return {
        "clip": clip,
        "clips": [player.ClipLink(clip.channel, clip.start, clip.end, visitor.suffix).files] if plays else [],
        "spoken": clip.channel.language,
        "paragraphs": player.paragraphs(visitor.said(clip.start, clip.end)),
    }
