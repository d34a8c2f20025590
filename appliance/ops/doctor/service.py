"""What only the capture and service box has: the database, the running parts, the sources and the mail."""

import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import av
from django.db import DatabaseError, connection
from django.urls import reverse

from appliance.capture import sources as connecting
from appliance.capture.order import Source
from appliance.capture.tape import now
from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.errors import NewswatchError
from appliance.ops import upgrade
from appliance.ops.backup import snapshot
from appliance.ops.doctor.diagnosis import Diagnosis, doubt, fault, good
from appliance.service.channels import reports

FAR_BEHIND_MS = 120_000
PROBES_AT_ONCE = 16
ABOUT_A_SOURCE = "Check the sender, the cable and the firewall. `newswatch probe SOURCE` shows what arrives."


def database(host: Settings) -> Iterator[Diagnosis]:
    name = f"{connection.display_name} {connection.settings_dict['NAME']}"
    try:
        if (not host.database and not connection.settings_dict["NAME"].exists()) or not snapshot.applied(connection):
            yield good(f"{name} is empty: the first start makes its tables")
        elif upgrade.pending_migrations():
            yield doubt(f"{name} is of an earlier version", "Restart Newswatch: it backs up and migrates by itself.")
        else:
            from appliance.service.accounts.models import Role, User

            yield good(f"{name} answers, and is up to date")
            if not User.objects.filter(role=Role.OPERATOR, is_active=True).exists():
                yield doubt("there is no operator", "Run `newswatch user add EMAIL --role operator`.")
    except DatabaseError as error:
        advice = "Start PostgreSQL, and check the database setting." if host.database else "Restore a backup."
        yield fault(f"{name}: {str(error).splitlines()[0]}", advice)


def parts(host: Settings) -> Iterator[Diagnosis]:
    capture, live = reports.read(host.data, reports.Capture), reports.read(host.data, reports.Live)
    stopped = fault if capture.written else doubt  # before its first start, that is as it should be
    for name, report in (("capture", capture), ("the live loop", live)):
        if not report.fresh:
            yield stopped(f"{name} is not running", "Start `newswatch capture` or `newswatch run`, and read its log.")
            continue
        if report.stalled:
            yield fault(
                f"{name} makes no progress in: {', '.join(report.stalled)}", "It will be restarted: see its log."
            )
        else:
            yield good(f"{name} is running")
        by_channel = [f"{channel}: {problem}" for channel, found in report.channels.items() for problem in found]
        yield from (doubt(problem, "See the Channels page.") for problem in report.problems + by_channel)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    local = host.web.model_copy(update={"url": None}).address
    try:
        direct.open(f"{local}/healthz", timeout=10).close()
        yield good(f"the site answers at {local}")
    except OSError as error:
        yield stopped(f"the site does not answer at {local}: {error}", "Start `newswatch serve`, and read its log.")


def sources(host: Settings) -> Iterator[Diagnosis]:
    """What is being recorded is left alone: a board or a port has room for one listener."""
    from appliance.service.channels import versions
    from appliance.service.scheduler import status

    channels = versions.in_force(host).channels if _is_usable(host) else host.channels
    running = reports.read(host.data, reports.Capture).fresh and _is_usable(host)
    known = {state.name: state for state in status.all_channels(host, now())} if running else {}
    idle = {}
    for name, channel in channels.items():
        state = known.get(name)
        if channel.paused:
            yield good(f"{name} is paused")
        elif not state or state.state in (status.State.WAITING, status.State.WATCHING):
            idle[name] = channel
        elif state.state != status.State.RECORDING:
            yield fault(f"{name}: {state.reason or 'nothing has arrived yet'}, at {state.source}", ABOUT_A_SOURCE)
        elif (state.behind or 0) > FAR_BEHIND_MS:
            yield doubt(f"{name} is {(state.behind or 0) // 1000} s behind air", "If that grows, add cores.")
        else:
            yield good(f"{name} is being recorded")
    with ThreadPoolExecutor(PROBES_AT_ONCE) as pool:
        yield from pool.map(lambda name: _probe(name, idle[name], host), idle)
    if not channels:
        yield doubt("there are no channels", "Add one on the Channels page, or under channels: in the settings.")


def masters(host: Settings) -> Iterator[Diagnosis]:
    from appliance.service.archive.models import MediaFile

    files = MediaFile.objects.filter(imported=True).exclude(path="").only("path") if _is_usable(host) else ()
    if moved := [file.location for file in files if file.has_moved]:
        yield doubt(
            f"masters that are no longer where they lay, or cannot be read: {len(moved)}, such as {moved[0]}",
            "Mount their disk, or ingest them from where they lie now. `newswatch recording list` marks them.",
        )


def mail(host: Settings) -> Iterator[Diagnosis]:
    from appliance.service.alerts.models import Delivery
    from appliance.service.mail import connection as mail_server

    if not host.mail.host:
        yield doubt(f"messages are only written to {host.data / 'mail'}", "Set mail.host to send them.")
        return
    try:
        with mail_server():
            yield good(f"{host.mail.host} takes our connection")
    except (OSError, ValueError) as error:
        yield fault(
            f"{host.mail.host}: {error}", "Check mail.port, security, user and password. Alerts wait meanwhile."
        )
    failed = Delivery.objects.filter(due__isnull=False, attempts__gt=0, way__in=Delivery.BY_MAIL)
    if _is_usable(host) and (last := failed.last()):
        yield doubt(
            f"{failed.count()} alerts wait to be sent again: {last.error}", "They go once the server takes them."
        )
    if _is_usable(host) and (last := Delivery.bounces().last()):
        yield doubt(
            f"mail to {last.target.address} was refused: {last.error}", "The Accounts page shows each such address."
        )


def openid(host: Settings) -> Iterator[Diagnosis]:
    from appliance.service.accounts import openid as client
    from appliance.service.accounts.models import Role, Team, User

    if not (provider := host.access.openid):
        return
    way_back = reverse("openid-return")
    try:
        client.check(host.web.address + way_back)
        yield good(f"the provider takes {provider.client_id}, and must allow {way_back} at {host.web.address}")
    except client.FAILURES as error:
        yield fault(
            f"the provider: {client.explain(error)}", "Check access.openid. Local accounts work in the meantime."
        )
    if not _is_usable(host):
        return
    for name in sorted({name for name in provider.teams.values() if not Team.named(name)}):
        yield doubt(f"there is no team {name!r}, so its group sees no channel", "Make it, under Accounts.")
    operators = User.objects.filter(role=Role.OPERATOR, is_active=True)
    if operators and all(user.is_federated for user in operators):
        yield doubt(
            "no operator can sign in while the provider is down", "Run `newswatch user add EMAIL --role operator`."
        )


def _probe(name: str, channel: Channel, host: Settings) -> Diagnosis:
    if channel.folder:
        text = f"{name}: {channel.folder} is"
        return good(f"{text} a folder") if channel.folder.is_dir() else fault(f"{text} no folder", "Make or mount it.")
    try:
        connecting.check(Source.of(channel, host))
        return good(f"{name}: {channel.source} sends sound")
    except (av.FFmpegError, OSError, NewswatchError) as error:
        return fault(f"{name}: {connecting.explain(error)}, at {channel.source}", ABOUT_A_SOURCE)


def _is_usable(host: Settings) -> bool:
    try:
        return bool(host.database or connection.settings_dict["NAME"].exists()) and not upgrade.pending_migrations()
    except DatabaseError:
        return False
