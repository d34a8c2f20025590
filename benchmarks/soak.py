"""Many channel-hours through the live path, with random kills. Run it from the repository's root:

    python -m benchmarks.soak [--hours 72] [--share 0.04] [--channels 6] [--seed 1] [--no-kills] [--minutes 60]

A real broker, `capture`, `serve` and `work` run with the real models. Sound is laid on the channels' tapes as fast as
it is processed, so the recorders take no part. In each lap some channels air the example bulletin, and the rest of the
time is room tone, which costs far less. Each lap has new subscribers, since nobody is told of the same story twice.
With --minutes, the laps are spread over that time. The status is 1 if anything is lost, doubled or growing.
"""

import argparse
import email
import math
import os
import random
import sys
import tempfile
import time
from collections import Counter, deque
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import psutil

import examples
from appliance import config
from appliance.capture.tape import Status, Tape, now
from appliance.ops import upgrade
from appliance.service.clock import HOUR
from appliance.timeline import SAMPLES_A_MS
from tests import material
from tests.capture.rack import ffmpeg, lay, until
from tests.service.live.boxes import Installation, redis_server

WATCHED = {"sismo": (19, 62), "orçamento": (62, 100), "gripe": (100, 137)}  # and their stories' seconds in the bulletin
SETTLED_MS = 137_000
CHILDREN = {"live": ("capture", "live"), "core": ("work", "appliance.queue.cores")}  # whose, and a word of its command
VICTIMS = ["capture", "serve", "work", "broker", *CHILDREN]
SPARED = 9  # one lap in so many has no kill, to measure the delay; nor have the last, to let a leak show
LEAD_MS = 480_000  # of what is laid over what is heard: at ten minutes, a channel would jump to air
ROOM_TONE = 0.0005  # noise at -66 dB
PATIENCE_S = 600
GROWTH = {"memory_mb": 1.15, "files": 1.15, "delay_s": 1.5}  # allowed, from the first third of the laps to the last


class Lap(NamedTuple):
    start: int
    speaking: list[str]  # the channels that aired the bulletin
    killed: str
    delay_s: float  # processing and sending, from when the bulletin was laid until its alerts had gone
    memory: Counter  # MB, by the kind of process
    files: int

    @property
    def memory_mb(self):
        return self.memory.total()


def master(folder, name, samples):
    """The segments of one lap, from time 0."""
    ffmpeg("-i", material.save(folder / f"{name}.wav", samples), "-c:a", "mp2", "-b:a", "64k", folder / f"{name}.ts")
    lay(tape := Tape(folder, name), folder / f"{name}.ts", 0)
    return tape.segments()


class Rack:
    def __init__(self, stack, folder, channels, share):
        self.broker = stack.enter_context(redis_server())
        self.names = [f"tv{n}" for n in range(channels)]
        paused = {"source": "udp://127.0.0.1:9", "paused": True, "jingles": str(examples.JINGLES)}
        self.box = Installation(folder, broker=self.broker.url, channels={name: dict(paused) for name in self.names})
        upgrade.start(config.load(self.box.file))
        log = stack.enter_context((folder / "log").open("ab"))
        self.parts = {p: stack.enter_context(self.box.start(p, stderr=log)) for p in ("capture", "serve", "work")}
        sound = material.load(examples.BULLETIN)
        self.spoken, self.speaking = len(sound) // SAMPLES_A_MS, math.ceil(share * channels)
        length = round(len(sound) * self.speaking / (share * channels))
        tone = np.random.default_rng(0).normal(0, ROOM_TONE, length).astype(np.float32)
        self.quiet = master(folder, "quiet", tone)
        self.bulletin = master(folder, "bulletin", np.concatenate([sound, tone[len(sound) :]]))
        self.length = self.quiet[-1].end

    def air(self, name, segments, start, end):
        """Takes a lap's segments onto a channel's tape, as far as `end`."""
        tape, last = Tape(self.box.data, name), None
        tape.folder.mkdir(parents=True, exist_ok=True)
        while segments and start + segments[0].end < end:
            (draft := tape.folder / "draft").hardlink_to((last := segments.popleft()).path)
            tape.add(draft, start + last.start, start + last.end)
        if last:  # It never goes off air, so the steps that remember carry their state through the whole run.
            tape.report(Status("recording", written=now() + 24 * HOUR, last_byte=now(), end=start + last.end))

    def kill(self, victim):
        if daemon := {**self.parts, "broker": self.broker}.get(victim):
            daemon.kill()
            daemon.start()
        else:
            parent, word = CHILDREN[victim]
            until(lambda: self.parts[parent].find(word), PATIENCE_S).kill()

    def usage(self):
        memory, files = Counter(), 0
        for part, daemon in {**self.parts, "broker": self.broker}.items():
            for process in (daemon.process, *daemon.process.children(recursive=True)):
                with suppress(psutil.Error):
                    kind = next((name for name, (_, word) in CHILDREN.items() if word in process.cmdline()), part)
                    held = process.memory_info()
                    memory[kind] += (held.rss - held.shared) / 1e6  # less the mapped weights
                    files += process.num_fds()
        return memory, files


def run_lap(rack, start, speaking, victim, kill_after_s):
    """Gives the seconds until the bulletin's alerts had gone."""
    from appliance.service.alerts.models import Delivery
    from appliance.service.live.models import Cursor

    waiting = {name: deque(rack.bulletin if name in speaking else rack.quiet) for name in rack.names}
    began, delay_s = time.monotonic(), None
    while True:
        cursors = {cursor.channel.name: cursor for cursor in Cursor.objects.select_related("channel")}
        heard = {name: max(cursors[name].heard, start) if name in cursors else start for name in rack.names}
        for name, segments in waiting.items():
            rack.air(name, segments, start, heard[name] + LEAD_MS)
        elapsed_s = time.monotonic() - began
        assert elapsed_s < PATIENCE_S, "the lap is stuck"
        if victim and elapsed_s > kill_after_s:
            rack.kill(victim)
            victim = ""
        elif delay_s is None:
            alerted = {name: cursor.settled for name, cursor in cursors.items() if cursor.unalerted is None}
            told = all(alerted.get(name, 0) > start + SETTLED_MS - 5000 for name in speaking)
            delay_s = elapsed_s if told and not Delivery.objects.filter(due__isnull=False).exists() else None
        elif not victim and not any(waiting.values()) and min(heard.values()) > start + rack.length - 30_000:
            return delay_s
        time.sleep(0.2)


def soak(rack, hours, chance, kills, minutes):
    from appliance.service.accounts.models import User
    from appliance.service.profiles.models import Profile

    count = math.ceil(hours * HOUR / rack.length / len(rack.names))
    first, victims, usual_s = now() - (count + 1) * rack.length, [], 5.0
    until(lambda: rack.box.serves() and (rack.box.data / "live.json").exists(), PATIENCE_S)
    opened = time.monotonic()
    for number in range(count):
        time.sleep(max(0, opened + minutes * 60 * number / max(count - 1, 1) - time.monotonic()))
        start, speaking = first + number * rack.length, chance.sample(rack.names, rack.speaking)
        Profile.objects.update(paused=True)
        for name in speaking:
            user = User.objects.add(f"{number}-{name}@example.org", "subscriber")
            Profile.objects.create(user=user, name="Soak", text=", ".join(WATCHED), channels=[name])
        killed = ""
        if kills and number % SPARED != 0 and number < count - count // SPARED:
            victims = victims or chance.sample(VICTIMS, len(VICTIMS))
            killed = victims.pop()
        began = time.monotonic()
        delay_s = run_lap(rack, start, speaking, killed, chance.uniform(0, usual_s))
        lap, ended = Lap(start, speaking, killed, delay_s, *rack.usage()), time.monotonic()
        usual_s = delay_s if number and not killed else usual_s
        shares = ", ".join(f"{kind} {mb:.0f}" for kind, mb in lap.memory.items())
        print(
            f"{(ended - opened) / 60:4.1f} min: lap {number + 1}/{count} in {ended - began:3.0f} s, "
            f"alerts after {delay_s:4.1f} s, {lap.files} files, {lap.memory_mb:.0f} MB ({shares})  {killed}",
            flush=True,
        )
        yield lap


def audit(rack, laps):
    """What was lost or doubled. The laps are the same sound, so the bulletin's script says what each must hold."""
    from appliance.service.alerts.models import Alert, Delivery
    from appliance.service.archive import transcripts
    from appliance.service.archive.models import Story
    from appliance.service.live.models import Fault
    from appliance.service.publishing import storage

    wrong, lengths = Counter(), []
    for channel in map(storage.channel, rack.names):
        stories = list(Story.objects.filter(channel=channel).order_by("start"))
        wrong["stories that overlap"] += sum(before.end > after.start for before, after in pairwise(stories))
        for number, lap in enumerate(laps):
            tone = lap.start + (rack.spoken if channel.name in lap.speaking else 0), lap.start + rack.length
            wrong["words in room tone"] += len(transcripts.read(channel, *tone).words)
            if channel.name not in lap.speaking:
                continue
            words = transcripts.read(channel, lap.start, lap.start + rack.spoken - 40_000).words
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
    parser.add_argument("--share", type=float, default=0.04, help="of the air time that is the bulletin, up to 1")
    parser.add_argument("--channels", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-kills", dest="kills", action="store_false", help="so that nothing resets the memory")
    parser.add_argument("--minutes", type=float, default=0, help="to spread the laps over (default: no rest)")
    parser.add_argument("--folder", type=Path, help="keep the installation and its log here")
    args = parser.parse_args()
    if not 0 < args.share <= 1:
        parser.error("--share is over 0 and up to 1")
    with ExitStack() as stack:
        began, folder = time.monotonic(), args.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rack = Rack(stack, folder, args.channels, args.share)
        laps = list(soak(rack, args.hours, random.Random(args.seed), args.kills, args.minutes))
        hours, spoken = len(laps) * rack.length * args.channels / HOUR, len(laps) * rack.speaking * rack.spoken / HOUR
        kills = Counter(lap.killed for lap in laps if lap.killed)
        print(f"{hours:.1f} channel-hours: {spoken:.1f} of the bulletin and {hours - spoken:.1f} of room tone")
        print(f"in {(time.monotonic() - began) / 60:.1f} min on {len(os.sched_getaffinity(0))} cores")
        print(f"{kills.total()} kills: {dict(kills)}")
        wrong = {**audit(rack, laps), **dict(growth(laps))}
    for what, count in wrong.items():
        print(f"{int(count):6}  {what}")
    return int(any(wrong.values()))


if __name__ == "__main__":
    sys.exit(main())
