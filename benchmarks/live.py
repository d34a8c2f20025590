"""Live channels in real time, and how a backlog scales over workers. Run it from the repository's root:

    python -m benchmarks.live channels --channels 32 --minutes 10 [--video [--ticker]] [--speech FILE...] [--loops N]
    python -m benchmarks.live backlog --minutes 60

It starts a real appliance in a scratch folder, and sends it prebuilt streams over UDP on loopback.
"""

import argparse
import os
import socket
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil

import examples
from appliance import config
from appliance.capture.tape import Tape, now
from appliance.ops import upgrade
from appliance.queue.broker import Broker
from appliance.service.archive import thesaurus
from appliance.service.channels import reports
from benchmarks import stream
from tests.capture.rack import free_port, until
from tests.service.live.boxes import Installation, redis_server

DATAGRAM = 7 * 188
UDP_SEGMENT = 103  # Linux cuts what is sent into datagrams, so that the senders take little of the processor
STAGGER_S = 60  # channels start at different points of the stream
RUN_OUT_S = 60  # sent after the measured time, so that no measured story is ended by the stream's end
ROUND_S = 90  # nobody is told of the same story twice, so subscribers are replaced this often
WATCHERS = 3  # of words, for each channel
TARGETS_S = {"word": 30, "topic": 60}


def send(data, rate, ports, seconds):
    starts = [int(STAGGER_S * n / len(ports) * rate) // DATAGRAM * DATAGRAM for n in range(len(ports))]
    began, sent = time.monotonic(), 0
    with socket.socket(type=socket.SOCK_DGRAM) as wire:
        wire.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, DATAGRAM)
        while (elapsed := time.monotonic() - began) < seconds:
            while due := min(int(elapsed * rate - sent) // DATAGRAM, 40) * DATAGRAM:
                for port, start in zip(ports, starts, strict=True):
                    wire.sendto(data[start + sent : start + sent + due], ("127.0.0.1", port))
                sent += due
            time.sleep(0.04)


def subscribe(names, words, round_):
    """Each channel gets subscribers for some words, and one for every topic."""
    from django.db import transaction

    from appliance.service.accounts.models import User
    from appliance.service.profiles.models import Profile

    wishes = [("word", {"text": words[(round_ * WATCHERS + n) % len(words)]}) for n in range(WATCHERS)]
    wishes.append(("topic", {"topics": list(thesaurus.load().children())}))
    with transaction.atomic():
        if round_ > 1:
            Profile.objects.filter(user__email__startswith=f"{round_ - 2}-").update(paused=True)
        for name in names:
            for number, (kind, wish) in enumerate(wishes):
                user = User.objects.add(f"{round_}-{name}-{number}@example.org", "subscriber")
                Profile.objects.create(user=user, name=kind, channels=[name], **wish)


def delays(until_):
    """From the word, or the story's end, to the mail being sent: for what was aired while its profile existed."""
    from appliance.service import clock
    from appliance.service.alerts.models import Delivery
    from appliance.service.profiles.models import Profile

    made = {pk: clock.instant(created) for pk, created in Profile.objects.values_list("pk", "created")}
    found = {kind: [] for kind in TARGETS_S}
    for delivery in Delivery.objects.select_related("alert"):
        alert = delivery.alert
        profile, kind = alert.profiles[0]
        aired = alert.instant if kind == "word" else alert.heard
        if made[profile] < aired < until_:
            found[kind].append((clock.instant(delivery.sent or alert.created) - aired) / 1000)
    return found


def usage(daemon):
    """Processor seconds and proportional memory, by the kind of process."""
    seconds, memory = Counter(), Counter()
    kinds = {"appliance.capture.recorder": "recorders", "appliance.queue.cores": "hearing", "live": "live loop"}
    for process in [daemon.process, *daemon.process.children(recursive=True)]:
        with suppress(psutil.Error):
            words = process.cmdline()
            kind = next(
                (kinds[word] for word in words if word in kinds), "service" if "serve" in words else "supervisor"
            )
            seconds[kind] += sum(process.cpu_times()[:2])
            memory[kind] += process.memory_full_info().pss
    seconds["senders"] = time.process_time()
    return seconds, memory


def channels(args, folder):
    measured = args.minutes * 60
    file, length = args.stream or folder / "stream.ts", measured + RUN_OUT_S + STAGGER_S + 5
    if not file.exists():
        stream.make(file, args.speech, length, args.video, args.ticker)
    data, rate = file.read_bytes(), stream.bytes_a_second(args.video)
    if len(data) < (length - 5) * rate:
        raise SystemExit(f"{file} is too short")
    free = set()
    while len(free) < args.channels:  # the same port may be offered twice
        free.add(free_port())
    ports = {f"tv{n}": port for n, port in enumerate(free)}
    lineup = {name: {"source": f"udp://127.0.0.1:{port}", "language": args.language} for name, port in ports.items()}
    box = Installation(
        folder, channels=lineup, loops=args.loops, **({"database": args.database} if args.database else {})
    )
    upgrade.start(config.load(box.file))
    from appliance.service.alerts.models import Delivery
    from appliance.service.live.models import Cursor

    tapes = [Tape(box.data, name) for name in ports]
    with box.start("run") as appliance:
        until(lambda: box.serves() and Cursor.objects.count() == len(ports), 300)
        until(lambda: all(tape.status().written for tape in tapes), 300)
        before, began = usage(appliance)[0], now()
        sender = threading.Thread(
            target=send, args=(data, rate, list(ports.values()), measured + RUN_OUT_S), daemon=True
        )
        sender.start()
        round_ = 0
        while sender.is_alive():
            subscribe(ports, args.words, round_)
            round_ += 1
            sender.join(ROUND_S)
            behind = (now() - min(Cursor.objects.values_list("heard", flat=True))) / 1000
            print(f"{(now() - began) / 1000:4.0f} s: the last channel is {behind:.0f} s behind air", flush=True)
        memory = usage(appliance)[1]
        end = began + measured * 1000
        until(lambda: not Cursor.objects.filter(heard__lt=end + (RUN_OUT_S - 10) * 1000).exists(), 3600)
        until(lambda: not Delivery.objects.filter(due__isnull=False).exists(), 600)
        seconds, report = usage(appliance)[0], reports.read(box.data, reports.Live)
        aired = sum(Cursor.objects.values_list("heard", flat=True)) / 1000 - len(ports) * began / 1000
        appliance.stop()

    print(f"{args.channels} channels, {args.minutes:g} min, {len(os.sched_getaffinity(0))} cores, video: {args.video}")
    for kind, spent in seconds.items():
        print(
            f"  {kind:<11}{1000 * (spent - before[kind]) / aired:6.2f} ms a channel-second {memory[kind] / 1e6:6.0f} MB"
        )
    total = sum(seconds.values()) - sum(before.values())
    print(f"  {'all':<11}{1000 * total / aired:6.2f} ms a channel-second {memory.total() / 1e6:6.0f} MB")
    writing_ms = 1000 * report.stages["write"] / aired
    print(f"  loops: {report.loops}, in transactions for {writing_ms:.2f} ms a channel-second, on the wall clock")
    print(f"  a pass held {aired / report.passes:.0f} s of sound, on average")
    first = [tape.segments()[0].start for tape in tapes]
    lost = sum(
        hole.end - hole.start for tape, start in zip(tapes, first, strict=True) for hole in tape.holes(start, end, 100)
    )
    print(f"  lost {lost / 1000:.1f} s; tapes began {min(first) - began} to {max(first) - began} ms after the senders")
    holds = not lost
    for kind, found in delays(end).items():
        median, late, worst = np.percentile(found or [np.nan], [50, 95, 100])
        print(
            f"  {kind} alerts: {len(found)}, median {median:.1f} s, 95th percentile {late:.1f} s, worst {worst:.1f} s"
        )
        holds = holds and late <= TARGETS_S[kind]
    print("  holds" if holds else "  does not hold")


def backlog(args, folder):
    """`process` through the broker. The sender needs some processor too, so one worker is timed in two ways."""
    sound = stream.programme(args.speech, args.minutes * 60, folder / "speech.wav")
    warm_up, length = stream.programme(args.speech, 40, folder / "warm-up.wav"), args.minutes * 60
    cores, taken = sorted(os.sched_getaffinity(0))[:2], {}
    trials = {
        "one worker, the sender on another core": (1, cores),
        "one worker, the sender on its core": (1, cores[:1]),
    }
    for trial, (workers, allowed) in (trials | {"two workers, the sender on their cores": (2, cores)}).items():
        os.sched_setaffinity(0, allowed)
        with ExitStack() as stack:
            server = stack.enter_context(redis_server())
            box, broker = Installation(folder, broker=server.url, threads=1), Broker(server.url)
            for core in cores[:workers]:
                stack.enter_context(box.start("work", prefix=["taskset", "-c", core]))
            until(lambda: len(broker.boxes()) == workers, 300)  # noqa: B023
            box.run("process", warm_up, "--out", folder, "--language", args.language)
            began = time.monotonic()
            box.run("process", sound, "--out", folder, "--language", args.language)
            taken[trial] = time.monotonic() - began
        print(f"{trial}: {taken[trial]:.1f} s, {length / taken[trial]:.1f} times real time", flush=True)
    for trial in trials:
        print(f"two are {taken[trial] / list(taken.values())[-1]:.2f} times as fast as {trial}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["channels", "backlog"])
    parser.add_argument("--channels", type=int, default=32)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--video", action="store_true", help="with SD pictures")
    parser.add_argument("--ticker", action="store_true", help="with one that crawls all the time")
    parser.add_argument("--stream", type=Path, help="keep the stream in this file, or send the one that is there")
    parser.add_argument("--loops", type=int, help="the setting")
    parser.add_argument("--speech", nargs="+", type=Path, default=[examples.BULLETIN], help="default: the example")
    parser.add_argument("--language", default="pt")
    watched = "governo bombeiros hospitais semana polícia seleção chuva ministro país"
    parser.add_argument("--words", nargs="+", default=watched.split(), help="words of the speech, to alert on")
    parser.add_argument("--database", help="the URL of an empty PostgreSQL database (default: SQLite)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"channels": channels, "backlog": backlog}[args.benchmark](args, Path(folder))


if __name__ == "__main__":
    main()
