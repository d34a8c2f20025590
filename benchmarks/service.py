"""How quickly pages, search and profile matching answer on a large synthetic archive.

    python -m benchmarks.service [--stories 200000] [--profiles 100000] [--database URL] [--data DIR]

Pages are fetched over HTTP from the real server, one at a time, with different parameters each time.
A PostgreSQL database must be empty, or hold an earlier run's archive. So may --data, and then it is not loaded again.
"""

import argparse
import os
import random
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import numpy as np
import requests

from appliance.config import Settings
from appliance.ops import upgrade
from appliance.service import setup

PAGE_MS, MATCHING_MS = 200, 1000


def measure(name: str, work: Callable[[], object], runs: int, target: int) -> bool:
    """Processor time is this process's alone, so it leaves out PostgreSQL's."""
    work()
    times = []
    for _ in range(runs):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - processor))
    (median, _), (wall, processor) = 1000 * np.percentile(times, [50, 95], axis=0)
    print(f"{name:32}{median:8.0f}{wall:8.0f}{processor:8.0f}{'' if wall <= target else '  over'}", flush=True)
    return wall <= target


def addresses(made, stories, profile: int) -> dict[str, Callable[[], str]]:
    from appliance.service import clock

    def word(first: int, last: int) -> str:
        return random.choice(made.words[first:last])

    def common() -> str:
        return word(0, 25)

    def story():
        return random.choice(stories)

    def day() -> str:
        return str(clock.local(story().start).date())

    def five() -> str:
        return "&".join(f"q={word(500, 5000)}" for _ in range(5))

    month, year = (clock.local(clock.now() - days * clock.DAY).date() for days in (30, 365))
    return {
        "search: common word": lambda: f"/search/?q={common()}",
        "search: usual word": lambda: f"/search/?q={word(100, 5000)}",
        "search: rare word": lambda: f"/search/?q={word(30_000, 60_000)}",
        "search: two words": lambda: f"/search/?q={word(50, 2000)} {word(50, 2000)}",
        "search: common phrase": lambda: f'/search/?q="{common()} {common()}"',
        "search: rare phrase, common words": lambda: f'/search/?q="{common()} {common()} {word(25, 200)}"',
        "search: a name in quotes": lambda: f'/search/?q="{made.name()}"',
        "search: NEAR": lambda: f"/search/?q={word(50, 2000)} NEAR/5 {word(50, 2000)}",
        "search: prefix": lambda: f"/search/?q={word(100, 5000)[:4]}*",
        "search: by relevance": lambda: f"/search/?q={word(0, 1000)}&sort=relevance",
        "search: time of day": lambda: f"/search/?q={common()}&after=19:10&before=19:30",
        "search: programme": lambda: f"/search/?q={word(25, 5000)}&programme=Jornal 1",
        "mentions: usual word": lambda: f"/api/v1/mentions?q={word(500, 5000)}",
        "mentions: a name, as CSV": lambda: f"/search/mentions.csv?q={random.choice(made.names[20:200])}",
        "search: OR and NOT": lambda: f"/search/?q=({word(100, 900)} OR {word(100, 900)}) NOT {word(10, 25)}",
        "search: topic and channel": lambda: (
            f"/search/?q={common()}&topic={random.choice(made.topics)}&channel=channel3"
        ),
        "search: name and place": lambda: f"/search/?name={made.name()}&place=Portugal",
        "search: speaker and date": lambda: f"/search/?q={common()}&speaker={made.names[0]}&until={day()}",
        "search: meaning": lambda: f"/search/?mode=meaning&q={' '.join(made.text(3))}",
        "search: meaning and place": lambda: f"/search/?mode=meaning&q={' '.join(made.text(3))}&place=Portugal",
        "search: API": lambda: f"/api/v1/search?q={word(0, 1000)}",
        "coverage: five words, 30 days": lambda: f"/search/coverage/?since={month}&{five()}",
        "coverage: five words, a year": lambda: f"/search/coverage/?since={year}&{five()}",
        "coverage: common word, 30 days": lambda: f"/search/coverage/?q={common()}&since={month}",
        "trend: common word, a year": lambda: f"/api/v1/trend?q={common()}&since={year}",
        "speaking time: a week": lambda: "/archive/speaking-time/",
        "speaking time: a year": lambda: f"/archive/speaking-time/?since={year}",
        "home": lambda: "/",
        "story": lambda: story().get_absolute_url(),
        "editing a story": lambda: f"/editing{story().get_absolute_url()}",
        "channels": lambda: "/archive/",
        "day": lambda: f"/archive/channel1/{day()}/",
        "programme": lambda: f"/archive/channel1/programmes/{story().middle}/",
        "top events": lambda: f"/events/{day()}/",
        "event": lambda: f"/events/{story().event}/",
        "profiles": lambda: "/profiles/",
        "profile with preview": lambda: f"/profiles/{profile}/",
        "topic suggestions": lambda: f"/topics/?q={' '.join(made.text(2))}",
        "account": lambda: "/account/",
        "accounts": lambda: "/people/",
        "corrections": lambda: "/editing/",
    }


def serving(made) -> tuple[Callable[..., bytes], dict[str, Callable[[], str]]]:
    """Starts the server. Gives an operator's way to fetch an address or post JSON to it, and the addresses."""
    from appliance.service.accounts.models import Token, User
    from appliance.service.archive.models import Story
    from appliance.service.profiles.models import Profile
    from appliance.service.search import results
    from appliance.service.server import Server, warm

    User.objects.filter(email="reader@example.org").delete()
    reader = User.objects.add("reader@example.org", "operator")
    profiles = [Profile.objects.create(user=reader, name="Own", **made.wishes()) for _ in range(10)]
    headers = {"Authorization": f"Bearer {Token.issue(reader)}"}
    ids = random.sample(ids := list(Story.objects.exclude(event=None).values_list("id", flat=True)), min(len(ids), 500))
    stories = list(Story.objects.filter(id__in=ids, channel__name__startswith="channel").select_related("channel"))
    results.CLOSE = -1  # random vectors are near nothing, and an empty page would be too easy
    warm()
    server = Server()
    threading.Thread(target=server.answer, daemon=True).start()  # without the chores, which would send the alerts
    session = requests.Session()

    def fetch(address: str, posted: dict | None = None) -> bytes:
        url = setup.host().web.address + quote(address, safe="/?&=:")
        response = session.request("GET" if posted is None else "POST", url, json=posted, headers=headers)
        assert response.content and response.ok and not response.history, (address, response.text[:300])
        return response.content

    return fetch, addresses(made, stories, profiles[0].pk)


def pages(made, runs: int, only: str = "") -> bool:
    fetch, wanted = serving(made)
    held = [
        measure(name, lambda at=at: fetch(at()), runs, PAGE_MS) for name, at in wanted.items() if name.startswith(only)
    ]
    for name, address in with_the_largest_profiles(made).items() if "largest".startswith(only) else ():
        held.append(measure(f"largest profiles: {name}", lambda address=address: fetch(address), runs, PAGE_MS))
    return all(held)


def with_the_largest_profiles(made) -> dict[str, str]:
    """Gives the reader 100 profiles, of 50 names and 50 words."""
    from appliance.service.accounts.models import User
    from appliance.service.profiles.models import Profile

    reader = User.objects.get(email="reader@example.org")
    for number in range(100 - reader.profiles.count()):
        names, words = random.sample(made.names, 50), random.sample(made.words[1000:], 50)
        last = Profile.objects.create(user=reader, name=f"Large {number}", names=names, text=", ".join(words))
    return {"home": "/", "list": "/profiles/", "preview": f"/profiles/{last.pk}/"}


def air(made, count: int, finished: bool) -> int:
    """From so many words, or a finished story of them, to its alerts in the database. Gives their number."""
    from django.db import transaction
    from msgspec import convert

    from appliance.service import clock
    from appliance.service.alerts import triggers
    from appliance.service.publishing import storage
    from appliance.timeline import Story, Timeline, Turn, Word

    channel, start = storage.channel("live"), clock.now()
    words = tuple(Word(text, start + 400 * n, start + 400 * n + 400) for n, text in enumerate(made.text(count)))
    topics, entities = made.indexing()
    story = convert({"start": start, "end": words[-1].end, "topics": topics, "entities": entities}, Story)
    part = Timeline(story.end, turns=(Turn(start, story.end, None, "pt", words),), stories=(story,) * finished)
    with transaction.atomic():
        storage.store(channel, part, "run")
        alerts = triggers.alert(channel, part.turns[0].start, part.end)
        transaction.set_rollback(True)
    return alerts


def matching(made, runs: int) -> bool:
    alerts = []
    held = measure("a story against the profiles", lambda: alerts.append(air(made, 250, True)), runs, MATCHING_MS)
    print(f"  alerts a story: median {np.median(alerts):.0f}, most {max(alerts)}")
    return measure("5 s of live words", lambda: air(made, 12, False), runs, MATCHING_MS) and held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stories", type=int, default=200_000)
    parser.add_argument("--profiles", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--only", default="", metavar="TEXT", help="the pages whose names start so")
    parser.add_argument("--database", metavar="URL")
    parser.add_argument("--data", type=Path, metavar="DIR")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            web = {"listen": f"127.0.0.1:{probe.getsockname()[1]}"}
        upgrade.start(Settings.model_validate({"data": args.data or scratch, "database": args.database, "web": web}))
        from django.db import connection

        from appliance.service.archive.models import Story
        from benchmarks import service_archive

        random.seed(1)
        made = service_archive.Synthetic()
        if not Story.objects.exists():
            wall, processor = time.perf_counter(), time.process_time()
            service_archive.load_stories(made, args.stories)
            service_archive.load_profiles(made, args.profiles)
            if connection.vendor == "postgresql":  # as autovacuum would in time
                connection.cursor().execute("VACUUM ANALYZE")
            print(
                f"loaded in {time.perf_counter() - wall:.0f} s ({time.process_time() - processor:.0f} s of processor)"
            )
        print(
            f"{f'{Story.objects.count()} stories, {connection.vendor}':32}{'median':>8}{'p95':>8}{'cpu p95':>8}  (ms)"
        )
        return int(not (pages(made, args.runs, args.only) & (bool(args.only) or matching(made, args.runs))))


if __name__ == "__main__":
    raise SystemExit(main())
