from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from appliance.service import translations
from appliance.service.accounts.access import Request
from appliance.service.search import dictation, results, trends
from appliance.service.search.forms import SearchForm
from appliance.service.search.syntax import BadQuery


def search(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "search/search.html", {"form": form}, status=400)
    page = results.search(form)
    wider = [] if form.cleaned_data["cursor"] else results.widen(form, page)
    return render(request, "search/search.html", {"form": form, "page": page, "wider": wider})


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
    text = "\ufeff" + trends.as_csv(trends.daily(form), form.cleaned_data["q"])  # the mark tells Excel that it is UTF-8
    return HttpResponse(
        text, "text/csv; charset=utf-8", headers={"Content-Disposition": 'attachment; filename="trend.csv"'}
    )


@require_POST
def listen(request: Request) -> HttpResponse:
    try:
        return JsonResponse({"text": dictation.hear(request.user, request.body, translations.current())})
    except BadQuery as error:
        return JsonResponse({"error": str(error)}, status=400)
