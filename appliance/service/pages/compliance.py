"""What aired, as files to hand over, and holds against retention."""

from collections.abc import Iterator

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.errors import NewswatchError
from appliance.service import spreadsheets
from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.archive.models import Hold
from appliance.service.archive.permissions import SignInRequired, Visitor, admitted
from appliance.service.pages.common import message
from appliance.service.pages.downloads import ranged
from appliance.service.publishing.compliance import FILES, Export
from appliance.service.publishing.forms import HoldForm, IntervalForm
from appliance.service.threads import pool


def page(request: Request) -> HttpResponse:
    asked = request.GET.dict()
    form = IntervalForm(asked if "since" in asked else None, initial=asked)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        try:
            export = Export(Visitor(request.user, form.cleaned_data["channel"]), *form.interval)
            context |= {"export": export, "files": [(FILES[name], url) for name, url in export.urls.items()]}
        except ValidationError as error:
            form.add_error(None, error)
    return _render(request, HoldForm(initial=asked, auto_id="hold-%s"), context)


@requires(Role.EDITOR)
@require_POST
def hold(request: Request) -> HttpResponse:
    form = HoldForm(request.POST, auto_id="hold-%s")
    if not form.is_valid():
        return _render(request, form, {"form": IntervalForm()})
    form.save(request.user)
    messages.success(request, _("It is on hold, and will be kept until it is released."))
    return redirect("compliance")


@requires(Role.EDITOR)
@require_POST
def release(request: Request, id: int) -> HttpResponse:
    get_object_or_404(Hold, pk=id).release(request.user)
    messages.success(request, _("The hold is released."))
    return redirect("compliance")


@admitted
def download(request: HttpRequest, visitor: Visitor, start: int, end: int, name: str) -> HttpResponseBase:
    if visitor.key:
        raise SignInRequired
    try:
        export = Export(visitor, start, end)
        if name not in export.urls:
            raise Http404
        response = _file(request, export, name)
    except ValidationError as error:
        return message(request, _("Nothing here"), error.messages[0], 404)
    except NewswatchError:
        return message(request, _("Nothing here"), _("The recording cannot be read."), 404)
    response["Content-Disposition"] = content_disposition_header(True, export.filename(name))
    return response


def _file(request: HttpRequest, export: Export, name: str) -> HttpResponseBase:
    if name == "media":
        return ranged(request, export.media(), export.filename(name))
    if name == "original":
        headers = {"Content-Length": str(export.original_bytes)}
        return StreamingHttpResponse(_aside(export.original()), "application/octet-stream", headers=headers)
    if name == "gaps":
        return HttpResponse(export.gaps_table(), spreadsheets.CONTENT_TYPE)
    if name == "transcript":
        return HttpResponse(export.transcript(), "text/plain; charset=utf-8")
    with pool.aside():  # hours of HD take minutes to read
        return HttpResponse(export.checksums(), "text/plain; charset=utf-8")


def _aside(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Sending lasts as long as the reader's connection needs."""
    with pool.aside():
        yield from chunks


def _render(request: Request, hold_form: HoldForm, context: dict[str, object]) -> HttpResponse:
    return render(request, "archive/compliance.html", {**context, "hold_form": hold_form, "holds": Hold.in_force()})
