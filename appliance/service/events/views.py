from datetime import date, timedelta

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.archive.models import Story
from appliance.service.events import ranking
from appliance.service.profiles.models import Profile
from appliance.service.search import finding, query
from appliance.service.search.forms import cursor


def top(request: Request, when: date | None = None) -> HttpResponse:
    if not when:
        latest = Story.objects.order_by("-id").first()
        when = clock.local(latest.start).date() if latest else timezone.localdate()
    following = when + timedelta(1) if when < timezone.localdate() else None
    context = {
        "day": when,
        "events": ranking.top(when),
        "previous": max(when - timedelta(1), clock.FIRST_DAY),
        "next": following,
    }
    return render(request, "events/top.html", context)


def timeline(request: Request, id: int) -> HttpResponse:
    opening = ranking.opening(id)
    if not opening:
        raise Http404
    followed = Profile.objects.filter(user=request.user, event=id)
    if request.method == "POST":
        try:
            ranking.follow(request.user, opening) if "follow" in request.POST else followed.delete()
        except ValidationError as error:
            messages.error(request, error.message)
        return redirect("event", id)
    page = finding.latest(query.facet("event", id), cursor(request))
    return render(request, "events/timeline.html", {"opening": opening, "page": page, "followed": followed.exists()})
