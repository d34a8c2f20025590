from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from appliance.service import translations
from appliance.service.accounts.access import Request
from appliance.service.search import concordance, counts, dictation, results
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
        "searched": request.GET.urlencode(),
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
    context = {"form": form, "page": page, "rows": rows, "searched": request.GET.urlencode()}
    return render(request, "search/mentions.html", context)


def mentions_csv(request: Request) -> HttpResponseBase:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), "text/plain; charset=utf-8", status=400)
    return concordance.download(form)


@require_POST
def listen(request: Request) -> HttpResponse:
    try:
        return JsonResponse({"text": dictation.hear(request.user, request.body, translations.current())})
    except BadQuery as error:
        return JsonResponse({"error": str(error)}, status=400)
