"""A subscriber's alerts, and what mail programs and feed readers ask for, whose addresses hold their own keys."""

import re

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils.feedgenerator import Atom1Feed
from django.utils.translation import get_language
from django.views.decorators.csrf import csrf_exempt

from appliance.service.accounts import links
from appliance.service.accounts.access import Request
from appliance.service.accounts.models import User
from appliance.service.alerts import content
from appliance.service.alerts.models import Alert
from appliance.service.archive import scope
from appliance.service.archive.permissions import seen_by
from appliance.service.search.forms import cursor
from appliance.service.setup import host

IN_A_FEED = 30
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def listing(request: Request) -> HttpResponse:
    if request.method == "POST":
        id = request.POST.get("alert", "")[:18]
        Alert.objects.filter(user=request.user, pk=id if id.isdecimal() else 0).update(
            relevant="relevant" in request.POST
        )
        return redirect(f"{request.get_full_path()}#alert-{id if id.isdecimal() else ''}")
    alerts, following = content.latest(request.user, cursor(request))
    return render(request, "alerts/list.html", {"alerts": alerts, "page": {"cursor": following}})


@login_not_required
def feedback(request: HttpRequest, key: str) -> HttpResponse:
    with scope.unlimited():  # the page shows nothing of the story
        alert = get_object_or_404(Alert, pk=links.alert_of(key), user__is_active=True)
    if request.method == "POST":
        alert.relevant = "relevant" in request.POST
        alert.save(update_fields=["relevant"])
    with alert.user.localised():
        return render(request, "alerts/feedback.html", {"alert": alert})


@login_not_required
@csrf_exempt  # a mail program's one click (RFC 8058) comes with no cookie
def unsubscribe(request: HttpRequest, key: str) -> HttpResponse:
    user = links.unsubscriber(key)
    if not user:
        raise Http404
    if request.method == "POST":
        user.wants_mail = False
        user.save(update_fields=["wants_mail"])
    with user.localised():
        return render(request, "alerts/unsubscribe.html", {"done": not user.wants_mail})


@login_not_required
def feed(request: HttpRequest, key: str) -> HttpResponse:
    user = get_object_or_404(User, feed_key=key, is_active=True)
    web = host().web
    with user.localised(), seen_by(user):
        atom = Atom1Feed(
            web.name, web.address, "", get_language(), feed_guid=f"{web.address}/#{user.pk}", author_name=web.name
        )
        for told in content.gather(list(user.alerts.order_by("-id")[:IN_A_FEED])).values():
            atom.add_item(
                _NOT_XML.sub(" ", f"{told.card.story.channel}: {told.card.story.title}"),
                told.link,
                _NOT_XML.sub(" ", render_to_string("alerts/mail/alert.html", {"told": told})),
                unique_id=f"{web.address}/#alert-{told.alert.pk}",
                pubdate=told.alert.created,
                updateddate=told.alert.created,
            )
    return HttpResponse(atom.writeString("utf-8"), atom.content_type)
