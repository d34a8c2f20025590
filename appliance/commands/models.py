"""`newswatch models`: what is pinned and what is prepared."""

import argparse
from pathlib import Path

from appliance import hub
from appliance.errors import NewswatchError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "fetch"], default="list")
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="the default is this machine's own store")
    parser.add_argument(
        "--only", default="", metavar="NAME,…", help="some of the models; `fetch` otherwise takes all but whisper-turbo"
    )


def run(args: argparse.Namespace) -> int:
    names = args.only.replace(",", " ").split() or (hub.usual() if args.action == "fetch" else list(hub.manifest()))
    if unknown := set(names) - set(hub.manifest()):
        raise NewswatchError(f"no model is called {min(unknown)}: there are {', '.join(hub.manifest())}")
    for name in names:
        folder = hub.prepared(name, args.folder) if args.action == "fetch" else hub.location(name, args.folder)
        print(f"{name:16}{hub.manifest()[name].licence:40}{folder if folder.is_dir() else 'not prepared yet'}")
    if args.action == "fetch" and args.folder:
        print(f"Copy {args.folder} to the rack, and set NEWSWATCH_MODELS to its path there.")
    return 0
