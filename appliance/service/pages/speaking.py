"""Speaking time, and the turns behind each figure."""

from itertools import islice

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from appliance.service import spreadsheets
from appliance.service.accounts.access import Request
from appliance.service.search import speaking
from appliance.service.search.speaking import SpeakingForm

PAGE_TURNS, MOST_TURNS = 100, 10_000


def page(request: Request) -> HttpResponse:
    form = SpeakingForm(request.GET)
    if not form.is_valid():
        return render(request, "search/speaking.html", {"form": form})
    context: dict[str, object] = {"form": form, "shares": speaking.shares(form)}
    if "of" in request.GET:
        turns = list(islice(speaking.turns(form, request.GET["of"] or None), MOST_TURNS))
        context["page"] = Paginator(turns, PAGE_TURNS).get_page(request.GET.get("page"))
    return render(request, "search/speaking.html", context)


def download(request: Request) -> HttpResponse:
    form = SpeakingForm(request.GET)
    if not form.is_valid():
        return render(request, "search/speaking.html", {"form": form}, status=400)
    rows = [(one.name, one.ms / 1000, one.unconfirmed_ms / 1000, round(one.share, 4)) for one in speaking.shares(form)]
    return spreadsheets.download("speaking-time", ["name", "seconds", "unconfirmed_seconds", "share"], rows)
