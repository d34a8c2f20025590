"""`newswatch doctor`. Its status is 1 if any check fails, and 0 if there are only warnings."""

import argparse
import logging
import os
import pwd
import textwrap
from collections.abc import Iterator

from appliance import config
from appliance.config import Settings
from appliance.config.watcher import SettingsWatcher
from appliance.errors import NewswatchError
from appliance.ops.doctor import broker, machine
from appliance.ops.doctor.diagnosis import Check, Diagnosis, examine, fault, good
from appliance.redaction import redact

MARGIN = " " * 17


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--worker", action="store_true", help="this is a processing box: no database, sources or mail")


def run(args: argparse.Namespace) -> int:
    failures = 0
    for topic, finding in _findings(args):
        text = textwrap.indent("\n".join(filter(None, [finding.text, finding.advice])), MARGIN).lstrip()
        print(f"{finding.level:6}{topic:11}{redact(text)}", flush=True)
        failures += finding.level == "FAIL"
    print(f"\n{failures} to put right." if failures else "\nNothing is wrong that would stop it.")
    return int(failures > 0)


def _findings(args: argparse.Namespace) -> Iterator[tuple[str, Diagnosis]]:
    try:
        host = config.load(args.config)
        yield "settings", good(f"{args.config} is valid" if args.config else "the defaults, as there is no --config")
    except NewswatchError as error:
        yield "settings", fault(str(error), "Correct the file. Until then, the last good settings hold.")
        logging.disable(logging.ERROR)
        try:
            host = SettingsWatcher(args.config).settings
        except NewswatchError:
            return
    checks: list[Check] = [machine.clock, machine.disk, machine.processor, machine.models, broker.broker]
    yield from ((check.__name__, finding) for check in checks for finding in examine(check, host))
    if args.worker:
        return
    obstacles = list(examine(_open_site, host))
    yield from (("data", finding) for finding in obstacles)
    if not obstacles:
        from appliance.ops.doctor import service

        checks = [service.database, service.parts, service.sources, service.masters, service.mail, service.openid]
        yield from ((check.__name__, finding) for check in checks for finding in examine(check, host))


def _open_site(host: Settings) -> Iterator[Diagnosis]:
    """Files that root left there would be closed to the appliance's own user."""
    from appliance.service import setup

    if host.data.exists() and os.geteuid() == 0 and (owner := host.data.stat().st_uid):
        name = next((user.pw_name for user in pwd.getpwall() if user.pw_uid == owner), owner)
        yield fault(f"{host.data} belongs to the user {name}", "Run this as that user, to check the rest.")
    else:
        setup.configure(host)
