"""Speaking time, and the turns behind each figure."""

from itertools import islice

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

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
    headers = {"Content-Disposition": 'attachment; filename="speaking-time.csv"'}
    return HttpResponse(speaking.as_csv(speaking.shares(form)), "text/csv; charset=utf-8", headers=headers)
