"""The rows of the desk's work. What must be encoded is timed at its first request."""

import functools
import json
from collections.abc import Iterator

from appliance.service import clock, setup
from benchmarks.features import making
from benchmarks.features.rows import Bench, Row
from benchmarks.features.site import RUNS, site_of

SLICE_MS = 1920
MARGIN_MS = 2000


def player(bench: Bench) -> Iterator[Row]:
    """At the end of a recording, to show that its length does not count."""
    site = site_of(bench)
    for picture in making.PICTURES:
        _start, end = _recording(bench, picture)

        def play(picture: str = picture, at: int = end - SLICE_MS) -> None:
            site.fetch(f"/watch/{picture}/{at}/")
            site.fetch(f"/slices/{picture}/{at}-{at + SLICE_MS}/normal.mp4")

        yield Row(f"page and first slice, {picture.upper()}", _length(bench), play)


def clip(bench: Bench) -> Iterator[Row]:
    for picture in making.PICTURES:
        start, end = _recording(bench, picture)
        for size in ("normal", "small"):
            fetch = functools.partial(site_of(bench).fetch, f"/clips/{picture}/{start}-{end}/{size}.mp4")
            yield Row(f"{picture.upper()}, {size}", _length(bench), fetch)


def compliance(bench: Bench) -> Iterator[Row]:
    start, end = _recording(bench, "sd")
    for name, file in {"SD with a clock": "media", "checksums": "checksums"}.items():
        fetch = functools.partial(site_of(bench).fetch, f"/recordings/sd/{start}-{end}/{file}")
        yield Row(name, _length(bench), fetch)


def report(bench: Bench) -> Iterator[Row]:
    site, count = site_of(bench), 20 * bench.scale
    from appliance.service.archive.models import Story

    def made(name: str, count: int) -> int:
        id = json.loads(site.fetch("/api/v1/reports", {"name": name}))["id"]
        since = Story.objects.filter(channel__name__startswith="channel").order_by("-start")[count - 1].start
        search = {"q": "de", "since": clock.local(since).isoformat()}
        assert json.loads(site.fetch(f"/api/v1/reports/{id}/items", {"search": search}))["items"]
        return id

    site.fetch(f"/reports/{(id := made('Morning', count))}/report.pdf")
    names = map(str, range(RUNS))
    yield Row("collect a search", f"{count} items", lambda: made(next(names), count), 3)
    for name, address in {"page": "", "PDF": "report.pdf", "CSV": "report.csv"}.items():
        yield Row(name, f"{count} items", functools.partial(site.fetch, f"/reports/{id}/{address}"), 3)


GROUPS = (player, clip, compliance, report)


def _length(bench: Bench) -> str:
    return f"{3 * bench.scale} s"


@functools.cache
def _recording(bench: Bench, picture: str) -> tuple[int, int]:
    """An interval that nobody has played, on a channel named after its picture."""
    site, length = site_of(bench), 3000 * bench.scale
    from appliance.service.archive.models import MediaFile
    from appliance.service.publishing import storage

    start, whole = clock.now() - clock.HOUR, length + 2 * MARGIN_MS
    path = making.stream(setup.host().data / f"{picture}.ts", whole // 1000, picture, bench.shared)
    MediaFile.objects.create(channel=storage.channel(picture), start=start, end=start + whole, path=path.name)
    site.fetch(f"/watch/{picture}/{start}/")
    site.fetch(f"/clips/{picture}/{start}-{start + 100}/small.mp4")
    return start + MARGIN_MS, start + MARGIN_MS + length
