"""Reports: collecting, editing and handing over; and the page that an item's link opens."""

from collections import Counter

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import User
from appliance.service.archive.models import Channel, Clip
from appliance.service.archive.permissions import Visitor, seen_by
from appliance.service.pages import clips, common
from appliance.service.reports import contents, forms, pdf
from appliance.service.reports.forms import ChoiceForm, NameForm, ReportForm, SendForm
from appliance.service.reports.models import Item, Mailing, Report
from appliance.service.reports.selection import Selection

PAGE_REPORTS, MAILINGS_SHOWN = 50, 100
USUAL_REPORT = "report"  # in the session: the one that they last worked on


def listing(request: Request) -> HttpResponse:
    form = NameForm(_posted(request))
    try:
        if form.is_valid():
            return redirect(forms.start(request.user, form.cleaned_data["name"]))
    except ValidationError as error:
        form.add_error(None, error)
    page = Paginator(Report.of(request.user).select_related("team"), PAGE_REPORTS).get_page(request.GET.get("page"))
    items = Item.objects.filter(report__in=list(page), clip__channel__in=Channel.objects.all())
    sizes = Counter(items.values_list("report", flat=True))
    rows = [(report, sizes[report.pk]) for report in page]
    return render(request, "reports/list.html", {"form": form, "page": page, "rows": rows})


def collect(request: Request) -> HttpResponse:
    """The address tells what is added: a `story`, a `clip` or a `search`."""
    story, clip, search = (request.GET.get(name) for name in ("story", "clip", "search"))
    if clip is not None and not (clip.isdecimal() and len(clip) <= 18):
        raise Http404
    try:
        asked = None if search is None else QueryDict(search.replace("%00", ""))
        selection = Selection.of(request.user, story or "", int(clip) if clip else None, asked)
    except ValidationError as error:
        return common.message(request, _("Add to a report"), " ".join(error.messages), 400)
    form = ChoiceForm(_posted(request), request.user, request.session.get(USUAL_REPORT))
    try:
        if form.is_valid():
            return _collected(request, *form.save(selection))
    except ValidationError as error:
        form.add_error(None, error)
    return render(request, "reports/collect.html", {"form": form, "selection": selection})


def _collected(request: Request, report: Report, added: list[Item]) -> HttpResponse:
    request.session[USUAL_REPORT] = report.pk
    text = ngettext("Added to “%(name)s”: %(count)d item.", "Added to “%(name)s”: %(count)d items.", len(added))
    text = text if added else _("Nothing new for “%(name)s”.")
    messages.success(request, text % {"name": report.name, "count": len(added)})
    onward = request.POST.get("next", "")
    return redirect(onward if onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None) else report)


def edit(request: Request, id: int) -> HttpResponse:
    report = _own(request, id)
    if request.session.get(USUAL_REPORT) != report.pk:
        request.session[USUAL_REPORT] = report.pk
    if request.method != "POST":
        return render(request, "reports/edit.html", {"report": report, "form": ReportForm(None, report, request.user)})
    with transaction.atomic():
        report.lock()
        form = ReportForm(request.POST, report, request.user)
        if form.is_valid():
            form.save()
            return redirect(report.get_absolute_url() + _act(request, form))
    return render(request, "reports/edit.html", {"report": report, "form": form})


def _act(request: Request, form: ReportForm) -> str:
    """What the button does besides saving. Returns the fragment of the button that takes the focus."""
    action, _dash, target = request.POST.get("action", "").partition("-")
    ids = [str(entry.item.pk) for entry in form.entries]
    if action == "sort" and target in forms.ORDERS:
        form.sort(target)
    elif target in ids:
        place = ids.index(target)
        if action == "remove":
            form.entries[place].clip.delete()
            beside = ids[place + 1 : place + 2] or ids[:place][-1:]
            return f"#up-{beside[0]}" if beside else ""
        form.move(int(target), {"top": 0, "up": place - 1, "down": place + 1}.get(action, place))
        return f"#{action}-{target}" if action in ("top", "up", "down") else ""
    messages.success(request, _("Saved."))
    return ""


def send(request: Request, id: int) -> HttpResponse:
    report = _own(request, id)
    if request.POST.get("action") == "revoke":
        report.revoke()
        messages.success(request, _("The links no longer work."))
        return redirect("send-report", id)
    form = SendForm(_posted(request), report, request.user)
    try:
        if form.is_valid():
            messages.success(request, _sent(len(form.save()), len(form.cleaned_data["to"])))
            return redirect("send-report", id)
    except ValidationError as error:
        form.add_error(None, error)
    entries = contents.handed_over(report)
    context = {
        "report": report,
        "form": form,
        "entries": entries,
        "expires": max((entry.clip.expires for entry in entries if entry.link), default=None),
        "mailings": Mailing.objects.filter(report=report)[:MAILINGS_SHOWN],
    }
    return render(request, "reports/send.html", context)


def _sent(new: int, asked: int) -> str:
    if new:
        text = ngettext("It is on its way to %(count)d address.", "It is on its way to %(count)d addresses.", new)
        return text % {"count": new}
    return _("They were sent this a moment ago.") if asked else _("The links work, in the PDF and the CSV too.")


@require_POST
def delete(request: Request, id: int) -> HttpResponse:
    _own(request, id).delete()
    messages.success(request, _("The report is deleted."))
    return redirect("reports")


@require_safe
def as_pdf(request: Request, id: int) -> HttpResponse:
    return pdf.download(_own(request, id))


@require_safe
def as_csv(request: Request, id: int) -> HttpResponse:
    return contents.download(_own(request, id))


@require_safe
def item(request: Request, id: int, item: int) -> HttpResponse:
    row = get_object_or_404(_own(request, id).items(), pk=item)
    return _play(request, row, Visitor(request.user, row.clip.channel))


@login_not_required
@require_safe
def shared(request: HttpRequest, key: str) -> HttpResponse:
    if not (clip := Clip.opened_by(key)):
        raise Http404
    with seen_by(request.user if isinstance(request.user, User) else clip):
        row = get_object_or_404(Item, clip=clip, clip__channel__in=Channel.objects.all())
        return _play(request, row, Visitor.holding(clip))


def _play(request: HttpRequest, row: Item, visitor: Visitor) -> HttpResponse:
    (entry,) = contents.read([row])
    if not entry.card:
        raise Http404
    row.clip.title = entry.headline
    context = {"report": None if visitor.key else row.report, **clips.shown(row.clip, visitor)}
    return render(request, "reports/item.html", context)


def _own(request: Request, id: int) -> Report:
    return get_object_or_404(Report.of(request.user), pk=id)


def _posted(request: Request) -> QueryDict | None:
    return request.POST if request.method == "POST" else None
