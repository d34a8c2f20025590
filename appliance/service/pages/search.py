from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from appliance.service import spreadsheets, translations
from appliance.service.accounts.access import Request
from appliance.service.search import concordance, counts, dictation, results, trends
from appliance.service.search.forms import SearchForm
from appliance.service.search.models import Unindexed
from appliance.service.search.syntax import BadQuery

IN_A_LIST = 40


def search(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "search/search.html", {"form": form}, status=400)
    found, compact = results.find(form), request.GET.get("view") == "list"
    page = results.page(form, found, IN_A_LIST if compact else results.PAGE)
    context = {
        "form": form,
        "page": page,
        "total": len(found.ids),
        "counts": counts.of(found.ids),
        "compact": compact,
        "wider": [] if form.cleaned_data["cursor"] else results.widen(form, found, page),
        "offers_meaning": results.offers_meaning(form, found),
        "reindexing": Unindexed.objects.exists(),
    }
    return render(request, "search/search.html", context)


def mentions(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "search/mentions.html", {"form": form}, status=400)
    page = concordance.page(form)
    rows = [(card, mention, card.context(mention)) for card, mention in page.rows]
    return render(request, "search/mentions.html", {"form": form, "page": page, "rows": rows})


def mentions_csv(request: Request) -> HttpResponseBase:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), "text/plain; charset=utf-8", status=400)
    return concordance.download(form)


def trend(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "search/trend.html", {"form": form}, status=400)
    days = trends.daily(form)
    charts = {field: trends.chart(days, field) for field in ("mentions", "airtime")}
    return render(request, "search/trend.html", {"form": form, "first": days[0], "last": days[-1], **charts})


def trend_csv(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), "text/plain; charset=utf-8", status=400)
    rows = [(day.date, day.mentions, round(day.airtime / 1000), form.cleaned_data["q"]) for day in trends.daily(form)]
    return spreadsheets.download("trend", ["date", "mentions", "airtime_seconds", "query"], rows)


@require_POST
def listen(request: Request) -> HttpResponse:
    try:
        return JsonResponse({"text": dictation.hear(request.user, request.body, translations.current())})
    except BadQuery as error:
        return JsonResponse({"error": str(error)}, status=400)
