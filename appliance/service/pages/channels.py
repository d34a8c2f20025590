"""The operator's page."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.errors import NewswatchError
from appliance.service import clock
from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.channels import reports
from appliance.service.channels.models import Airing, Version
from appliance.service.live import backlog, folders
from appliance.service.live.models import Fault, WatchedFile
from appliance.service.retention import disk
from appliance.service.scheduler import outcomes, status
from appliance.service.setup import host

MOST_ROWS = 200


@requires(Role.OPERATOR)
def overview(request: Request) -> HttpResponse:
    now, data = clock.now(), host().data
    capture, live = reports.read(data, reports.Capture), reports.read(data, reports.Live)
    problems = [*capture.problems, *live.problems]
    if not (capture.fresh and live.fresh):
        problems = [_("Processing is not running.") if capture.fresh else _("Capture is not running.")]
    for report in (capture, live):
        problems += [f"{name}: {problem}" for name, found in report.channels.items() for problem in found]
    only = {"channel__name": request.GET["channel"]} if request.GET.get("channel") else {}
    airings = Airing.objects.filter(**only).select_related("channel", "programme__channel")
    context = {
        "problems": problems,
        "channels": [
            one._replace(gaps=status.gaps(host(), one.name, now - clock.DAY, now, now))
            for one in status.all_channels(host(), now)
        ],
        "active": status.active(host()),
        "live": live if live.fresh else None,
        "free_gb": disk.free_bytes(data) / 1e9,
        "hours_left": disk.hours_left(data, now),
        "version": Version.objects.defer("text").last(),
        "only": request.GET.get("channel"),
        "aired": airings.filter(opens__lte=now).order_by("-start")[:MOST_ROWS],
        "coming": airings.filter(opens__gt=now, start__lt=now + clock.DAY)[:MOST_ROWS],
        "files": WatchedFile.objects.filter(**only).select_related("channel", "file").reverse()[:MOST_ROWS],
        "faults": Fault.objects.filter(**only).select_related("channel").order_by("-start")[:20],
    }
    return render(request, "channels/overview.html", context)


@requires(Role.OPERATOR)
@require_POST
def run_airing_again(request: Request, id: int) -> HttpResponse:
    airing = get_object_or_404(Airing, pk=id)
    return _queued(request, lambda: outcomes.run_again(airing))


@requires(Role.OPERATOR)
@require_POST
def run_file_again(request: Request, id: int) -> HttpResponse:
    record = get_object_or_404(WatchedFile, pk=id)
    return _queued(request, lambda: folders.run_again(record))


@requires(Role.OPERATOR)
@require_POST
def run_fault_again(request: Request, id: int) -> HttpResponse:
    fault = get_object_or_404(Fault, pk=id)
    return _queued(request, lambda: backlog.run_again(fault.channel, fault.start, fault.end))


def _queued(request: Request, queue: Callable[[], None]) -> HttpResponse:
    try:
        queue()
        messages.success(request, _("It will be processed again, after whatever is on air."))
    except NewswatchError as error:
        messages.error(request, str(error))
    return redirect("channels")
