"""The `newswatch` command. Only the chosen subcommand is imported, so that each starts quickly."""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from appliance.errors import NewswatchError, report

COMMANDS = {
    "process": "find the words, speakers and stories of files",
    "transcribe": "find only the words of recordings",
    "demo": "run the example bulletin, from media to alert",
    "models": "list the models, or prepare them for a rack with no internet",
    "train": "learn topics or story boundaries from the site's own archive",
    "run": "run the whole appliance on this machine",
    "capture": "record the channels",
    "live": "process recordings as they arrive (capture starts it)",
    "serve": "run the web service and its alerts",
    "work": "take heavy steps from the broker",
    "ingest": "process files into the archive",
    "recording": "list, redate, move or remove what was ingested",
    "directory": "add a table of people and organisations, with their other names",
    "enrol": "learn a voice, so that the archive names it",
    "user": "manage accounts",
    "team": "manage teams, and the channels that they see",
    "probe": "list a source's services and audio tracks",
    "schedule": "print what will be recorded",
    "doctor": "say what is wrong with this installation, and what to do",
    "config": "check the settings, or change an appliance's channels from afar",
    "backup": "save the database and the site's own files, while running",
    "restore": "put a backup into SQLite or PostgreSQL",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    # Each core runs its own pass, so a library's own threads would only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be valid Unicode
    parser = argparse.ArgumentParser(prog="newswatch", description="Broadcast news in, indexed stories and alerts out.")
    parser.add_argument("--version", action="version", version=version("newswatch"))
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    if argv[0].startswith("--config"):
        parser.error("--config goes after the command, as in: newswatch run --config site.yaml")
    try:
        for name, purpose in COMMANDS.items():
            subparser = subcommands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
            if argv[:1] == [name]:
                command = importlib.import_module(f"appliance.commands.{name}")
                subparser.add_argument("--config", type=Path, metavar="FILE", help="the YAML settings")
                command.arguments(subparser)
                subparser.set_defaults(run=command.run)
        args = parser.parse_args(argv)
        return args.run(args) or 0
    except (NewswatchError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
