"""The rows of what comes in from the broadcaster's other systems, and goes out to them."""

import functools
import threading
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.features import making
from benchmarks.features.rows import Bench, Row, newswatch
from benchmarks.features.site import site_of


def ingest(bench: Bench) -> Iterator[Row]:
    def run(*arguments: object) -> None:
        newswatch("ingest", *arguments, "--config", site_of(bench).settings)

    def store(path: Path, aired: str) -> None:
        run(path, "--channel", "ingested", "--aired", aired)

    store(making.subtitles(bench.folder / "old.vtt", 1), "2020-01-01 20:00")
    path = making.subtitles(bench.folder / "old.vtt", minutes := 15 * bench.scale)
    yield Row("subtitles", f"{minutes} min", lambda: store(path, "2020-01-02 20:00"))
    many = _manifest(bench.folder / "many", count := 1000 * bench.scale)
    yield Row("plan a manifest", f"{count:,} files", lambda: run("--manifest", many, "--dry-run"))
    few = _manifest(bench.folder / "few", count := 10 * bench.scale)
    for name in ("a manifest of short transcripts", "the same again"):
        yield Row(name, f"{count} files", lambda: run("--manifest", few))


def destination(bench: Bench) -> Iterator[Row]:
    """From alerts in the outbox to their delivery. Slack and Teams are left out: they are paced, on purpose."""
    site_of(bench)
    from appliance.service.alerts import sender

    server = ThreadingHTTPServer(("127.0.0.1", 0), _Receiver)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    outlets = {
        "webhook": (f"http://127.0.0.1:{server.server_port}/", sender.call_webhooks),
        "folder": (str(bench.folder / "assets"), sender.fill_folders),
    }
    for kind, (address, send) in outlets.items():
        _queue(kind, address, count := 20 * bench.scale)
        yield Row(kind, f"{count} alerts", functools.partial(_deliver, send))


GROUPS = (ingest, destination)


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(204)
        self.end_headers()


def _manifest(folder: Path, count: int) -> Path:
    folder.mkdir()
    rows, text = ["path,channel,aired,id"], making.subtitles(folder / "model.txt", 1).read_text("utf-8")
    for number in range(count):
        (folder / f"{number}.vtt").write_text(f"{text}\nNOTE {folder.name} {number}\n", "utf-8")
        rows.append(f"{number}.vtt,{folder.name},{datetime(1998, 1, 1, 12) + timedelta(days=number)},LX-{number}")
    (folder / "list.csv").write_text("\n".join(rows), "utf-8")
    return folder / "list.csv"


def _queue(kind: str, address: str, count: int) -> None:
    from appliance.service.accounts.models import User
    from appliance.service.alerts.models import Alert, Delivery, Destination
    from appliance.service.archive.models import Story
    from appliance.service.profiles.models import Profile

    profile = Profile.objects.create(user=User.objects.get(email="reader@example.org"), name=kind, text="de")
    outlet = Destination.objects.create(profile=profile, kind=kind, address=address)
    for story in Story.objects.filter(channel__name="channel1").order_by("start")[:count]:
        aired = {"channel": story.channel, "instant": story.middle, "heard": story.end}
        alert = Alert.objects.create(profile=profile, profiles=[[profile.pk, kind]], **aired)
        Delivery.objects.create(alert=alert, destination=outlet, way=kind)


def _deliver(send: Callable[[], int]) -> None:
    from appliance.service.alerts.models import Delivery

    while send():
        pass
    assert not Delivery.objects.exclude(error="").exists()
