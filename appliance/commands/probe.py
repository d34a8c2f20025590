"""`newswatch probe SOURCE`: what a source carries, and the settings that would record it."""

import argparse
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import av
import yaml
from av.container import InputContainer

from appliance import config
from appliance.capture import boards, sources
from appliance.capture.order import Source
from appliance.config.channels import Channel
from appliance.config.loader import read_source
from appliance.errors import NewswatchError
from appliance.media import tracks
from appliance.media.inputs import open_file
from appliance.redaction import hide_passwords, redact

# Broadcasters use the three-letter codes, and the old Spanish and Galician ones still.
LANGUAGES = {"por": "pt", "eng": "en", "spa": "es", "esl": "es", "glg": "gl", "gag": "gl", "jpn": "ja"}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="an address, device:NAME, command:NAME or a recording")


def run(args: argparse.Namespace) -> None:
    host = config.load(args.config)
    channel = read_source(args.source, host)
    try:
        with _opened(channel, Source.of(channel, host)) as containers:
            lines = [line for container in containers for line in tracks.describe(container)]
            audible = [service for service in tracks.services(containers[0]) if service.tracks]
            if not audible:
                raise NewswatchError("it has no audio track")
            blocks: dict[str, dict[str, object]] = {}
            for service in audible:
                name = re.sub(r"\W+", "", service.name.casefold())[:40] or "channel"
                blocks[f"{name}-{service.number}" if name in blocks else name] = {
                    "source": str(channel.folder.parent) if channel.folder else channel.source,
                    **({"service": service.number} if len(audible) > 1 else {}),
                    "language": LANGUAGES.get(
                        tracks.choose(containers[0], service.number).audio.language or "", channel.language
                    ),
                }
    except (av.FFmpegError, OSError, NewswatchError) as error:
        raise NewswatchError(redact(f"{args.source}: {sources.explain(error)}")) from error
    print(*(f"# {line}" for line in lines), sep="\n")
    print(hide_passwords(yaml.safe_dump({"channels": blocks}, allow_unicode=True, sort_keys=False, width=4000)), end="")


@contextmanager
def _opened(channel: Channel, source: Source) -> Iterator[list[InputContainer]]:
    with ExitStack() as stack:
        if source.board:
            yield [stack.enter_context(boards.open_input(half)) for half in source.board]
        elif channel.folder:
            yield [stack.enter_context(open_file(channel.folder))]
        else:
            yield [stack.enter_context(sources.open_stream(source, thorough=True))]
