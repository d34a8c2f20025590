"""`newswatch probe SOURCE`: what a source carries, and the settings that would record it."""

import argparse
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import tee

import av
import yaml

from appliance import config
from appliance.capture import sources
from appliance.capture.order import Source
from appliance.capture.receiver import Receiver
from appliance.config.channels import Channel
from appliance.config.loader import read_source
from appliance.errors import NewswatchError
from appliance.languages import codes, iso_639_1
from appliance.media.inputs import Input
from appliance.media.program import Program, programs
from appliance.media.psi import Service
from appliance.media.timer import Timer
from appliance.media.tracks import standing
from appliance.media.transport import ByteChunk
from appliance.media.tuner import Tuner
from appliance.redaction import hide_passwords, redact

LANGUAGES = ("pt", "en", "es", "gl", "ja")  # that a track's label may suggest


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="an address, device:NAME, command:NAME or a recording")


def run(args: argparse.Namespace) -> None:
    host = config.load(args.config)
    channel = read_source(args.source, host)
    try:
        with ExitStack() as stack:
            found = list(_services(channel, Source.of(channel, host), stack))
            lines = [line for service, program in found for line in _describe(service, program)]
            blocks = _settings(channel, [(service, program) for service, program in found if program.tracks])
    except (av.FFmpegError, OSError, NewswatchError) as error:
        why = sources.explain(error).removeprefix(f"{channel.folder}: ")
        raise NewswatchError(redact(f"{args.source}: {why}")) from error
    if any("paused" in block for block in blocks.values()):
        lines.append("A unicast port feeds one channel, so the others are paused. To record several, use multicast.")
    print(*(f"# {line}" for line in lines), sep="\n")
    print(hide_passwords(yaml.safe_dump({"channels": blocks}, allow_unicode=True, sort_keys=False, width=4000)), end="")


def _services(channel: Channel, source: Source, stack: ExitStack) -> Iterator[tuple[Service, Program]]:
    if not channel.folder:
        receiver = Receiver(sources.Feed(source, Timer()).receive(), Timer())
        stack.callback(receiver.close)
        yield from _survey(sources.Connection(receiver, source).chunks)
    elif chunks := (file := stack.enter_context(Input(channel.folder))).chunks():
        yield from _survey(chunks)
    else:
        yield Service(1), Program(file.container)


def _survey(chunks: Iterable[ByteChunk]) -> Iterator[tuple[Service, Program]]:
    """Each service is opened on the same few seconds."""
    chunks, copy = tee(chunks)
    for service in Tuner(copy).survey() or [Service(1)]:
        chunks, copy = tee(chunks)
        opened = programs(Tuner(copy, service.number if service.pmt else None), live=True)
        if (service.sound_pids or not service.pmt) and (program := next(opened, None)):
            yield service, program


def _describe(service: Service, program: Program) -> Iterator[str]:
    yield f"service {service}"
    if picture := program.picture:
        yield f"  picture: {picture.codec_context.name} {picture.width}x{picture.height}"
    for track in program.tracks:
        yield f"  track {track.describe()}"


def _settings(channel: Channel, audible: list[tuple[Service, Program]]) -> dict[str, dict[str, object]]:
    if not audible:
        raise NewswatchError("it has no audio track")
    blocks: dict[str, dict[str, object]] = {}
    for service, program in audible:
        name = re.sub(r"\W+", "", service.name.casefold())[:40] or "channel"
        language = iso_639_1(min(program.tracks, key=lambda track: standing(track, codes(channel.language))).language)
        blocks[f"{name}-{service.number}" if name in blocks else name] = {
            "source": str(channel.folder.parent) if channel.folder else channel.source,
            **({"service": service.number} if len(audible) > 1 else {}),
            "language": language if language in LANGUAGES else channel.language,
            **({"paused": True} if blocks and channel.listener else {}),
        }
    return blocks
