from datetime import date

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.archive import listings
from appliance.service.events import ranking
from appliance.service.profiles.models import Profile
from appliance.service.search import query, results
from appliance.service.search.forms import cursor


def top(request: Request, when: date | None = None) -> HttpResponse:
    when = when or listings.latest_day(None) or timezone.localdate()
    start, end = clock.day(when)
    context = {
        "day": when,
        "events": ranking.top(when),
        "previous": listings.latest_day(None, start),
        "next": listings.next_day(None, end),
    }
    return render(request, "events/top.html", context)


def timeline(request: Request, id: int) -> HttpResponse:
    opening = ranking.opening(id)
    if not opening:
        raise Http404
    followed = Profile.objects.filter(user=request.user, event=id)
    if request.method == "POST":
        try:
            Profile.follow(request.user, opening) if "follow" in request.POST else followed.delete()
        except ValidationError as error:
            messages.error(request, error.message)
        return redirect("event", id)
    page = results.latest(query.facet("event", id), cursor(request))
    return render(request, "events/timeline.html", {"opening": opening, "page": page, "followed": followed.exists()})
