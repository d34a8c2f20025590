"""The rows of a running site, on SQLite. The ten-times column has ten times the archive and the profiles too.

Django's models can be imported only once it is set up, so they are imported where they are used.
"""

import functools
import random
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from appliance import config
from appliance.capture.tape import Tape
from appliance.ops import upgrade
from appliance.service import clock, setup
from appliance.service.retention.age import AgeClock
from benchmarks import service
from benchmarks.features import making
from benchmarks.features.rows import Bench, Row, launch, newswatch

STORIES, PROFILES, RUNS = 3000, 1000, 7
SEGMENT_MS = 4000


class Site(NamedTuple):
    settings: Path
    size: str
    made: Any
    fetch: Callable[[str], None]
    addresses: dict[str, Callable[[], str]]


def search(bench: Bench) -> Iterator[Row]:
    searches = {name: at for name, at in _site(bench).addresses.items() if name.startswith("search: ")}
    yield from _fetching(bench, {name.removeprefix("search: "): at for name, at in searches.items()})


def page(bench: Bench) -> Iterator[Row]:
    pages = {name: at for name, at in _site(bench).addresses.items() if not name.startswith("search: ")}
    yield from _fetching(bench, {name.replace(": ", ", "): at for name, at in pages.items()})
    story = pages["story"]
    others = {
        "live channels": "/live/",
        "live transcript": "/live/channel1/",
        "state of the channels": "/channels/",
        "settings of the channels": "/channels/settings/",
        "known voices and jingles": "/editing/known/",
    }
    yield from _fetching(bench, {name: address.__str__ for name, address in others.items()})
    yield from _fetching(bench, {"a story's subtitles": lambda: f"{story()}download/vtt"})


def matching(bench: Bench) -> Iterator[Row]:
    made, size = _site(bench).made, f"{PROFILES * bench.scale:,} profiles"
    yield Row("a story", size, lambda: service.air(made, 250, True), RUNS)
    yield Row("5 s of live words", size, lambda: service.air(made, 12, False), RUNS)


def clip(bench: Bench) -> Iterator[Row]:
    """The first request, which cuts it."""
    site, length = _site(bench), 3000 * bench.scale
    from appliance.service.archive.models import MediaFile
    from appliance.service.publishing import storage

    for name in making.PICTURES:
        path = making.stream(setup.host().data / f"{name}.ts", length // 1000 + 4, name, bench.shared)
        start = clock.now() - clock.HOUR
        MediaFile.objects.create(channel=storage.channel(name), start=start, end=start + length + 4000, path=path.name)
        site.fetch(f"/clips/{name}/{start}-{start + 100}/small.mp4")
        for size in ("normal", "small"):
            address = f"/clips/{name}/{start + 2000}-{start + 2000 + length}/{size}.mp4"
            yield Row(f"{name.upper()}, {size}", f"{length // 1000} s", functools.partial(site.fetch, address))


def ingest(bench: Bench) -> Iterator[Row]:
    def store(path: Path, aired: str) -> None:
        newswatch("ingest", path, "--channel", "ingested", "--aired", aired, "--config", _site(bench).settings)

    store(making.subtitles(bench.folder / "old.vtt", 1), "2020-01-01 20:00")
    path = making.subtitles(bench.folder / "old.vtt", minutes := 15 * bench.scale)
    yield Row("subtitles", f"{minutes} min", lambda: store(path, "2020-01-02 20:00"))


def guide(bench: Bench) -> Iterator[Row]:
    """A guide of many channels, of which a tenth are recorded."""
    _site(bench)  # or the command would set Django up, with these settings
    making.guide(bench.folder / "guide.xml", channels := 20 * bench.scale)
    rules = {"guide": "guide.xml", "programmes": [{"title": "Jornal"}]}
    settings = _settings(bench.folder / "guided.yaml", {f"c{n}": rules for n in range(channels // 10)})

    def schedule() -> None:
        assert newswatch("schedule", "--config", settings).count("Jornal") >= 5 * channels

    yield Row("import and schedule", f"{channels} channels, a week", schedule, 3)


def backup(bench: Bench) -> Iterator[Row]:
    site, target = _site(bench), bench.folder / "backup.zip"
    yield Row("save", site.size, save := lambda: newswatch("backup", target, "--config", site.settings))
    if not target.exists():
        save()
    settings = _settings(bench.folder / "restored.yaml", {}, data="restored")
    yield Row("restore, with start-up", site.size, lambda: launch("restore", target, "--config", settings))


def retention(bench: Bench) -> Iterator[Row]:
    """As `capture` calls it. It comes last, since it empties the archive."""
    site, now = _site(bench), clock.now()
    from appliance.service.archive.models import Story
    from appliance.service.retention.policy import RetentionPolicy

    def tidy(**periods: str) -> None:
        settings = config.Settings.model_validate({"data": setup.host().data, "retention": {"free_gb": 0, **periods}})
        RetentionPolicy(AgeClock(settings.data, now)).apply(settings, now)

    tape, length = Tape(setup.host().data, "channel1"), 2 * bench.scale * clock.HOUR
    tape.folder.mkdir(parents=True)
    for start in range(now - clock.DAY - length, now - clock.DAY, SEGMENT_MS):
        (draft := tape.folder / "draft").touch()
        tape.add(draft, start, start + SEGMENT_MS)
    yield Row("nothing is due", site.size, tidy, 3)
    yield Row("recordings", f"{length // clock.HOUR} hours", lambda: tidy(recordings="1h", clips="1h"))
    due = sorted(Story.objects.values_list("end", flat=True))[count := STORIES * bench.scale // 10]
    yield Row("text", f"{count:,} stories", lambda: tidy(text=f"{(now - due) // 1000}s"))


GROUPS = (search, page, matching, clip, ingest, guide, backup, retention)


@functools.cache
def _site(bench: Bench) -> Site:
    channels: dict[str, dict] = {f"channel{n}": {} for n in range(20)}
    settings = _settings(bench.folder / "site.yaml", channels)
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


def _settings(path: Path, channels: dict[str, dict], data: str = "data") -> Path:
    """Capture never runs, so the channels' source is never started."""
    channels = {name: {"source": "command:idle", **more} for name, more in channels.items()}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        web = {"listen": f"127.0.0.1:{probe.getsockname()[1]}"}
    path.write_text(yaml.safe_dump({"data": data, "web": web, "commands": {"idle": ["true"]}, "channels": channels}))
    return path


def _fetching(bench: Bench, addresses: dict[str, Callable[[], str]]) -> Iterator[Row]:
    site = _site(bench)
    for name, address in addresses.items():
        yield Row(name, site.size, lambda address=address: site.fetch(address()), RUNS)
