"""Compiling each channel's graph. A graph is named by its inputs, so channels share it and it is built once."""

import functools
import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from appliance import wire
from appliance.capture.guide import ChannelGuide
from appliance.config.channels import MAX_CHANNELS
from appliance.config.channels import Channel as ChannelSettings
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.formats.flaws import Flaws
from appliance.service.channels import jobs
from appliance.service.channels.models import Airing
from appliance.service.clock import DAY
from appliance.service.setup import host
from appliance.service.vocabulary import names, texts
from appliance.speech.vocabulary import entries
from appliance.speech.vocabulary.entries import Entry

LAYOUT = 2  # raised whenever the same inputs give another graph
UNUSED_S = 24 * 3600  # an ingest that is under way may still need it


def refresh(channels: Mapping[str, ChannelSettings], listed: Mapping[str, ChannelGuide], now: int) -> dict[str, str]:
    """Brings every channel's graph up to date. Gives the problems, by channel."""
    # One pool of names for all channels: a worker then holds a few graphs, and not one for each.
    today = now // DAY * DAY
    listings = {name: guide.listings or [] for name, guide in listed.items()}
    known = names.known(
        item for items in listings.values() for item in items if today - DAY < item.end < today + 2 * DAY
    )
    problems = {}
    for name, channel in channels.items():
        on_air = list(
            Airing.objects.filter(channel__name=name, start__lte=now, end__gt=now).values_list("title", flat=True)
        )
        for item in listings.get(name, ()):
            on_air += [*item.titles, *item.categories] if item.start <= now < item.end else []
        languages = channel.language.split(",")
        site_list = channel.vocabulary or host().vocabulary
        try:
            _point(name, compiled(languages, site_list, on_air, now, known))
            if site_list and (flaws := _flaws(site_list, tuple(languages), _modified(site_list))):
                problems[name] = f"{site_list}: {flaws}"
        except NewswatchError as error:
            problems[name] = str(error)
            _point(name, compiled(languages, None, on_air, now, known))
    _prune()
    return problems


def compiled(
    languages: Sequence[str],
    site_list: Path | None,
    on_air: Sequence[str],
    now: int,
    known: Sequence[Entry] | None = None,
) -> Path | None:
    """The graph of these sources, or None if there are none."""
    known = names.known(()) if known is None else known
    weighed = texts.weighed(languages, on_air, now)
    if not (site_list or known or weighed):
        return None
    listed = site_list and (str(site_list), _modified(site_list))
    inputs = wire.pack([LAYOUT, listed, known, [(str(path), *rest) for path, *rest in weighed]])
    path = (host().data / "vocabulary").resolve() / f"{hashlib.sha256(inputs).hexdigest()[:24]}.graph"
    if not path.exists():
        from appliance.speech.vocabulary import graph, ngrams

        scripts = [ngrams.Text(texts.read(text), weight) for text, _, weight in weighed]
        built = graph.build([*(entries.read(site_list, languages) if site_list else ()), *known], scripts)
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(wire.pack(built))
    return path


@functools.lru_cache(maxsize=MAX_CHANNELS)
def _flaws(site_list: Path, languages: tuple[str, ...], _version: int) -> Flaws:
    """Read apart from the graph, which outlives a restart."""
    entries.read(site_list, languages, flaws := Flaws())
    return flaws


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _point(channel: str, graph: Path | None) -> None:
    link = jobs.graph_link(channel)
    if (before := link.resolve() if link.exists() else None) == graph:
        return
    if before:
        before.touch()  # from now on it is unused
    if graph:
        with replacing(link) as draft:
            draft.symlink_to(graph.name)
    else:
        link.unlink()


def _prune() -> None:
    folder = (host().data / "vocabulary").resolve()
    used = {link.resolve() for link in folder.glob("*.current")}
    for path in set(folder.glob("*.graph")) - used:
        if time.time() - path.stat().st_mtime > UNUSED_S:
            path.unlink()
