"""`newswatch enrol`: a voice from samples, stored as if an editor had named it in the archive."""

import argparse
from pathlib import Path

from appliance.audio import voices
from appliance.commands.inputs import expand
from appliance.commands.site import open_site
from appliance.errors import NewswatchError
from appliance.media.decoding import sample


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="as it is to be shown, in quotes if it has spaces")
    parser.add_argument(
        "samples",
        nargs="+",
        type=Path,
        metavar="SAMPLE",
        help="recordings in which this person speaks most, or folders",
    )


def run(args: argparse.Namespace) -> None:
    name = " ".join(args.name.split())
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise NewswatchError("a name has 1 to 200 printable characters")
    voiceprint = voices.enrol(*map(sample, expand(args.samples)))
    open_site(args.config)
    from appliance.service.archive.models import KnownVoice, pack_voiceprint
    from appliance.service.directory.models import Record

    name = record.name if (record := Record.named(name)) else name
    KnownVoice.objects.get_or_create(name=name, voiceprint=pack_voiceprint(voiceprint))
    print(f"{name} is enrolled, and is named in what is processed from now on.")
