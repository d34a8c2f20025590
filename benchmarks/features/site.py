"""A running site, on SQLite. The ten-times column has ten times the archive and the profiles too.

Django's models can be imported only once it is set up, so they are imported where they are used.
"""

import functools
import random
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from appliance import config
from appliance.ops import upgrade
from appliance.service import setup
from benchmarks import service
from benchmarks.features.rows import Bench

STORIES, PROFILES, RUNS = 3000, 1000, 7


class Site(NamedTuple):
    settings: Path
    size: str
    made: Any
    fetch: Callable[..., bytes]
    addresses: dict[str, Callable[[], str]]


@functools.cache
def site_of(bench: Bench) -> Site:
    channels: dict[str, dict] = {f"channel{n}": {} for n in range(20)}
    settings = settings_at(bench.folder / "site.yaml", channels)
    upgrade.start(config.load(settings))
    from appliance.service.archive.models import Story
    from appliance.service.channels import versions
    from appliance.service.live.models import Cursor
    from benchmarks import service_archive

    random.seed(1)
    made = service_archive.Synthetic()
    service_archive.load_stories(made, STORIES * bench.scale)
    service_archive.load_profiles(made, PROFILES * bench.scale)
    versions.adopt(setup.host())
    for story in Story.objects.order_by("-start")[: len(channels)]:
        Cursor.objects.create(channel=story.channel, start=0, heard=story.end, settled=story.end)
    return Site(settings, f"{STORIES * bench.scale:,} stories", made, *service.serving(made))


def settings_at(path: Path, channels: dict[str, dict], data: str = "data") -> Path:
    """Capture never runs, so the channels' source is never started."""
    channels = {name: {"source": "command:idle", **more} for name, more in channels.items()}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        web = {"listen": f"127.0.0.1:{probe.getsockname()[1]}"}
    outlets = {"webhooks": {"allow": ["127.0.0.1/32"]}, "drop_folders": [str(path.parent)]}
    settings = {"data": data, "web": web, "commands": {"idle": ["true"]}, "channels": channels, **outlets}
    path.write_text(yaml.safe_dump(settings))
    return path
