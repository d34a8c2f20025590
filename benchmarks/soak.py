"""Many channel-hours through the live path, with random kills. Run it from the repository's root:

    python -m benchmarks.soak [--hours 72] [--channels 4] [--seed 1]

A real broker, `capture`, `serve` and `work` run with the real models. The example bulletin is laid on each channel's
tape again and again, as fast as it is processed, so the recorders take no part. Each lap has new subscribers, since
nobody is told of the same story twice. The status is 1 if anything is lost, doubled or growing.
"""

import argparse
import email
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

import examples
from appliance import config
from appliance.capture.tape import Status, Tape, now
from appliance.service import setup
from tests.capture.rack import ffmpeg, lay, until
from tests.service.live.boxes import Installation, redis_server

WATCHED = {"sismo": (19, 62), "orçamento": (62, 100), "gripe": (100, 137)}  # and their stories' seconds in the bulletin
SETTLED_MS = 137_000
KILLED_SHARE = 0.6  # of laps; the others measure the delay
PATIENCE_S = 1800
GROWTH = {"memory_mb": 1.15, "files": 1.15, "delay_s": 1.5}  # allowed, from the first third of the laps to the last


class Lap(NamedTuple):
    start: int
    killed: str
    delay_s: float  # processing and sending, from when it was laid until its last alert had gone
    memory_mb: float
    files: int


class Rack:
    def __init__(self, stack, folder, channels):
        self.broker = stack.enter_context(redis_server())
        self.names = [f"tv{n}" for n in range(channels)]
        paused = {"source": "udp://127.0.0.1:9", "paused": True, "jingles": str(examples.JINGLES)}
        self.box = Installation(folder, broker=self.broker.url, channels={name: dict(paused) for name in self.names})
        setup.start(config.load(self.box.file))
        log = stack.enter_context((folder / "log").open("ab"))
        self.parts = {p: stack.enter_context(self.box.start(p, stderr=log)) for p in ("capture", "serve", "work")}
        self.tapes = [Tape(self.box.data, name) for name in self.names]
        ffmpeg("-i", examples.BULLETIN, "-vn", "-c", "copy", folder / "lap.ts")
        self.length = lay(master := Tape(folder, "master"), folder / "lap.ts", 0)
        self.segments = master.segments()

    def air(self, start):
        for tape in self.tapes:
            tape.folder.mkdir(parents=True, exist_ok=True)
            for segment in self.segments:
                (draft := tape.folder / "draft").hardlink_to(segment.path)
                tape.add(draft, start + segment.start, start + segment.end)
            # It never goes off air, so the steps that remember carry their state through the whole run.
            tape.report(Status("recording", written=now() + 86_400_000, last_byte=now(), end=start + self.length))

    def kill(self, victim):
        if daemon := {**self.parts, "broker": self.broker}.get(victim):
            daemon.kill()
            daemon.start()
        else:
            parent, word = {"live": ("capture", "live"), "core": ("work", "appliance.ops.queue.cores")}[victim]
            until(lambda: self.parts[parent].find(word), PATIENCE_S).kill()

    def usage(self):
        memory = files = 0
        for daemon in (*self.parts.values(), self.broker):
            for process in (daemon.process, *daemon.process.children(recursive=True)):
                with suppress(psutil.Error):
                    held = process.memory_info()
                    memory, files = (
                        memory + held.rss - held.shared,
                        files + process.num_fds(),
                    )  # less the mapped weights
        return memory / 1e6, files


def soak(rack, hours, chance):
    from appliance.service.accounts.models import User
    from appliance.service.alerts.models import Delivery
    from appliance.service.live.models import Reading
    from appliance.service.profiles.models import Profile

    def is_done(start):
        done = Reading.objects.filter(
            end=None, heard__gt=start + rack.length - 30_000, settled__gt=start + SETTLED_MS - 5000
        )
        return done.count() == len(rack.tapes) and not Delivery.objects.filter(due__isnull=False).exists()

    count = max(round(hours * 3_600_000 / rack.length / len(rack.tapes)), 1)
    first, victims, usual_s = now() - (count + 1) * rack.length, [], 5.0
    until(lambda: rack.box.serves() and (rack.box.data / "live.json").exists(), PATIENCE_S)
    for number in range(count):
        start, killed = first + number * rack.length, ""
        Profile.objects.update(paused=True)
        for name in rack.names:
            user = User.objects.add(f"{number}-{name}@example.org", "subscriber")
            Profile.objects.create(user=user, name="Soak", text=", ".join(WATCHED), channels=[name])
        began = time.monotonic()
        rack.air(start)
        if number and chance.random() < KILLED_SHARE:
            victims = victims or chance.sample(["capture", "serve", "work", "broker", "live", "core"], 6)
            time.sleep(chance.uniform(0, usual_s))
            rack.kill(killed := victims.pop())
        until(lambda: is_done(start), PATIENCE_S)  # noqa: B023
        lap = Lap(start, killed, time.monotonic() - began, *rack.usage())
        usual_s = usual_s if killed else 0.8 * lap.delay_s
        print(
            f"lap {number + 1}/{count}: {lap.delay_s:5.1f} s {lap.memory_mb:5.0f} MB {lap.files:4} files  {killed}",
            flush=True,
        )
        yield lap


def audit(rack, laps):
    """What was lost or doubled. The laps are the same sound, so the bulletin's script says what each must hold."""
    from appliance.service.alerts.models import Alert, Delivery
    from appliance.service.archive import storing, transcripts
    from appliance.service.archive.models import Story
    from appliance.service.live.models import Fault

    wrong, lengths = Counter(), []
    for channel in map(storing.channel, rack.names):
        stories = list(Story.objects.filter(channel=channel).order_by("start"))
        wrong["stories that overlap"] += sum(before.end > after.start for before, after in pairwise(stories))
        for number, lap in enumerate(laps):
            words = transcripts.read(channel, lap.start, lap.start + rack.length - 40_000).words
            lengths.append(len(words))
            wrong["words doubled"] += sum((a.text, a.start) == (b.text, b.start) for a, b in pairwise(words))
            alerts = Alert.objects.filter(channel=channel, user__email__startswith=f"{number}-")
            for word, (begins, ends) in WATCHED.items():
                span = lap.start + begins * 1000, lap.start + ends * 1000
                said = [w.start for w in words if span[0] <= w.start < span[1] and word in w.text.lower()]
                story = Story.at(channel, said[0]) if said else None
                wrong["stories lost"] += not story or story.kind != Story.Kind.STORY
                if story:
                    told = alerts.filter(instant__gte=story.start, instant__lt=story.end).count()
                    wrong["alerts lost"] += told == 0
                    wrong["alerts doubled"] += told > 1
    wrong["laps with 5 % more or fewer words"] += sum(abs(n / median(lengths) - 1) > 0.05 for n in lengths)
    wrong["stretches not processed"] += Fault.objects.count()
    mail = Counter(email.message_from_bytes(path.read_bytes())["To"] for path in rack.box.data.glob("mail/*.eml"))
    due = Counter(Delivery.objects.values_list("alert__user__email", flat=True))
    wrong["messages lost"] += (due - mail).total()
    wrong["messages doubled"] += sum(count for to, count in (mail - due).items() if to in due)
    print(f"{Story.objects.count()} stories, {Alert.objects.count()} alerts, {mail.total()} messages")
    return wrong


def growth(laps):
    """Medians of the first and the last third. The first lap loads the models, and a kill adds its own delay."""
    for name, allowed in GROWTH.items():
        values = [getattr(lap, name) for lap in laps[1:] if not (lap.killed and name == "delay_s")]
        if third := len(values) // 3:
            early, late = median(values[:third]), median(values[-third:])
            print(f"{name}: {early:.0f} in the first third, {late:.0f} in the last")
            yield f"{name} grows", late > allowed * early
        else:
            print(f"{name}: too few laps to judge")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, default=72, help="over all channels")
    parser.add_argument("--channels", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="keep the installation and its log here")
    args = parser.parse_args()
    with ExitStack() as stack:
        rack = Rack(stack, args.folder or Path(stack.enter_context(tempfile.TemporaryDirectory())), args.channels)
        laps = list(soak(rack, args.hours, random.Random(args.seed)))
        hours, kills = (
            len(laps) * rack.length * args.channels / 3_600_000,
            Counter(lap.killed for lap in laps if lap.killed),
        )
        print(f"{hours:.1f} channel-hours on {len(os.sched_getaffinity(0))} cores; killed: {dict(kills)}")
        wrong = {**audit(rack, laps), **dict(growth(laps))}
    for what, count in wrong.items():
        print(f"{int(count):6}  {what}")
    return int(any(wrong.values()))


if __name__ == "__main__":
    sys.exit(main())
