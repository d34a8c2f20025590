"""`newswatch config`: this machine's settings file, and the channels of an appliance anywhere."""

import argparse
import json
import os
from pathlib import Path

from appliance import config
from appliance.config.loader import text_of
from appliance.errors import NewswatchError
from appliance.ops import reference
from appliance.ops.api_client import ApiClient

ACTIONS = {
    "check FILE": "validate a host's settings",
    "push FILE": "make its channels the appliance's",
    "pull [VERSION]": "print the appliance's channels",
    "history": "list the latest versions",
    "rollback VERSION": "go back to one",
    "schema": "print the JSON Schema",
    "reference": "print every setting",
}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "actions:\n" + "\n".join(f"  {usage:18}{purpose}" for usage, purpose in ACTIONS.items())
    parser.add_argument("action", choices=[usage.split()[0] for usage in ACTIONS], metavar="ACTION", help="see below")
    parser.add_argument("subject", nargs="?", metavar="FILE|VERSION")
    parser.add_argument("--url", help="the appliance's site (default: $NEWSWATCH_URL, or the one that --config names)")
    parser.add_argument("--token", help="an operator's (default: $NEWSWATCH_TOKEN, which other users cannot see)")
    parser.add_argument("--note", default="", help="why, for the history")
    parser.add_argument("--dry-run", action="store_true", help="push: only show what would change")


def run(args: argparse.Namespace) -> None:
    match args.action:
        case "schema":
            print(json.dumps(reference.schema(), indent=2, ensure_ascii=False))
        case "reference":
            print(reference.page(), end="")
        case "check":
            file = _file(args.subject or args.config)
            print(f"{file} is valid. Its channels: {', '.join(config.load(file).channels) or 'none'}")
        case "push":
            _push(args, _file(args.subject))
        case "pull":
            print(_remote(args).call("GET", _version(args.subject) if args.subject else "")["text"], end="")
        case "history":
            for made in _remote(args).call("GET", "/versions")["results"]:
                print(made["version"], made["made"][:19], made["origin"], made["author"], made["note"], sep="\t")
        case "rollback":
            remote = _remote(args)
            _report(remote, remote.call("POST", f"{_version(args.subject)}/restore")["version"])


def _push(args: argparse.Namespace, file: Path) -> None:
    proposal, remote = {"text": text_of(file), "name": str(file)[-300:], "note": args.note}, _remote(args)
    lines = remote.call("POST", "/check", proposal)["lines"]
    print("\n".join(lines) or "Nothing changes.")
    if lines and not args.dry_run:
        _report(remote, remote.call("PUT", "", proposal)["version"])


def _report(remote: ApiClient, version: int) -> None:
    state = "is in force" if remote.applies(version) else "is saved, but capture has not taken it up: is it running?"
    print(f"Version {version} {state}")


def _remote(args: argparse.Namespace) -> ApiClient:
    url = args.url or os.environ.get("NEWSWATCH_URL") or (args.config and config.load(args.config).web.address)
    token = args.token or os.environ.get("NEWSWATCH_TOKEN")
    if not url:
        raise NewswatchError("name the appliance with --url, such as --url https://news.example.org")
    if not token:
        raise NewswatchError("set NEWSWATCH_TOKEN to what `newswatch user add EMAIL --role operator --token` prints")
    return ApiClient(url, token)


def _file(subject: str | Path | None) -> Path:
    if not subject:
        raise NewswatchError("name the file")
    return Path(subject)


def _version(subject: str | None) -> str:
    if not (subject or "").isdecimal():
        raise NewswatchError("give a version's number, as `newswatch config history` lists them")
    return f"/versions/{subject}"
