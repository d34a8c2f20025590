"""A run of `newswatch ingest`: it goes through a plan, says how far it is, and ends with what failed."""

import argparse
import dataclasses
import logging
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial

from tqdm import tqdm

from appliance import batch
from appliance.commands.tables import print_table
from appliance.config import Settings
from appliance.driver import readers
from appliance.driver.batcher import Batcher
from appliance.driver.crops import UNREAD
from appliance.errors import NewswatchError, describe, report
from appliance.job import Job
from appliance.service import clock
from appliance.service.archive.models import Channel, MediaFile
from appliance.service.channels import jobs, versions
from appliance.service.live import ingest, plan, recordings
from appliance.service.live.models import Fault
from appliance.service.live.plan import Item
from appliance.service.publishing import storage
from appliance.service.vocabulary import graphs

log = logging.getLogger(__name__)

STOPPED = 128 + signal.SIGINT


class Importer:
    def __init__(self, args: argparse.Namespace, settings: Settings, items: Sequence[Item]) -> None:
        self._args, self._settings, self._items = args, settings, items
        self._language = ",".join(args.language or ())
        self._next = items[0].start if items else None  # for a file that follows the one before
        self._before: int | None = None  # for one with no date, or each would walk back over all the others
        self._counts: Counter[str] = Counter()
        self._failures: list[tuple[Item, str]] = []
        self._done: dict[int, Item] = {}  # by the id of its file

    def run(self, batcher: Batcher) -> int:
        """Gives the exit status. A file that fails holds up no other."""
        prepared = {name: self._channel_and_job(name) for name in dict.fromkeys(item.channel for item in self._items)}
        for name, (_, job) in prepared.items():
            batch.prepare(job, [item.path for item in self._items if item.channel == name], batcher)
        bar_format = "{n:.1f}/{total} files |{bar}| {remaining} left"
        try:
            with tqdm(total=len(self._items), bar_format=bar_format, leave=False, disable=None) as bar:
                for number, item in enumerate(self._items):
                    watch = partial(_advance, bar, number)
                    self._attempt(item, partial(self._ingest, item, number, *prepared[item.channel], batcher, watch))
                    watch(1)
        except KeyboardInterrupt:
            self._sum_up()
            sequel = "starts over, as it has --again" if self._args.again else "goes on from here"
            print(f"Stopped. The same command {sequel}.")
            return STOPPED
        self._sum_up()
        return int(bool(self._failures))

    def rehearse(self) -> int:
        """Reads each file as far as to know its place and its subtitles, and stores nothing."""

        @cache
        def time_of(name: str) -> recordings.Taken:
            return recordings.Taken(Channel.objects.filter(name=name).first() or Channel(pk=0, name=name))

        rows: list[tuple[str, ...]] = [("File", "Channel", "Aired", "From", "Title", "Id", "Subtitles", "Plan")]
        jobs_of = cache(lambda name: jobs.current(time_of(name).channel, self._language).job)

        def add_row(item: Item) -> None:
            """Terabytes are not read for a plan. A file is, if its fate hangs on its exact length or its content."""
            rehearse = partial(self._rehearse, item, time_of(item.channel), jobs_of(item.channel))
            if item.source and not self._args.again:
                with suppress(NewswatchError):
                    return rows.append(rehearse(at_a_glance=not readers.is_transcript(item.path)))
            return rows.append(rehearse(at_a_glance=False))

        for item in progress(self._items):
            self._attempt(item, partial(add_row, item))
        print_table(rows)
        self._list_failures()
        print("This was a dry run: nothing was stored.")
        return int(bool(self._failures))

    def _rehearse(self, item: Item, taken: recordings.Taken, job: Job, at_a_glance: bool) -> tuple[str, ...]:
        options = self._options(item)
        known = (ingest.seen_before if at_a_glance else ingest.stored)(item.path, taken.channel)
        length = known.duration if known else ingest.measure(item.path, job, as_stated=at_a_glance)
        ingest.subtitles_of(item.path, length, job, options)
        if known and (options.is_guess or options.aired is None or not options.again):
            self._check_date(item, known, options)
            start, end = known.start, known.end
        else:
            start, end = ingest.place(item.path, taken.channel, length, options, taken.without(known))
        taken.plan(start, end)
        self._note_place(start, end, options, is_new=not known)
        action = "import" if not known else "process again" if options.again else "already stored"
        source = "the archive" if known and start == known.start else item.source or "the clock"
        subtitles = item.subtitles.name if item.subtitles else ""
        title = item.title or (recordings.title(known) if known else item.path.stem)
        return str(item.path), item.channel, _time(start), source, title, item.house_id, subtitles, action

    def _attempt(self, item: Item, work: Callable[[], None]) -> None:
        try:
            work()
        except (NewswatchError, OSError) as error:
            self._fail(item, describe(error).removeprefix(f"{item.path}: "))

    def _fail(self, item: Item, cause: str) -> None:
        with tqdm.external_write_mode():
            report(NewswatchError(f"{item.path}: {cause}"))
        self._failures.append((item, cause))

    def _ingest(
        self, item: Item, number: int, channel: Channel, job: Job, batcher: Batcher, watch: Callable[[float], None]
    ) -> None:
        options = self._options(item)
        if options.again and (twin := ingest.stored(item.path, channel)) and twin.pk in self._done:
            options = options._replace(again=False)  # or two copies of it would move it to and fro
        done = ingest.ingest(item.path, channel, job, batcher, options, watch)
        file = done.file
        self._done.setdefault(file.pk, item)
        note = self._check_date(item, file, options)
        counts = f"stories: {len(done.stories)}"
        if self._args.alert:
            counts += ", no alerts, as it is old" if item.is_history else f", alerts: {done.alerts}"
        if unheard_s := round(done.unheard_ms / 1000):
            counts += f", seconds of speech without words: {unheard_s}"
        when = f"{channel.name} at {_time(file.start)}"
        outcome = f"already stored on {when}{note}" if done.known else f"stored on {when} ({counts})"
        if options.keeping == "copy" and file.is_master:
            outcome += f"; there is no copy, only a link to {file.location}"
        place = f" [{number + 1}/{len(self._items)}]" if len(self._items) > 1 else ""
        with tqdm.external_write_mode():
            print(f"{item.path}: {outcome}{place}", flush=True)
        if self._check_faults(item, file):
            self._counts["already stored" if done.known else "stored"] += 1
        self._note_place(file.start, file.end, options, is_new=not (done.known or options.again))

    def _note_place(self, start: int, end: int, options: ingest.Options, is_new: bool) -> None:
        if options.aired is not None and options.allows(start):
            self._next = end
        elif options.aired is None and is_new:
            self._before = start

    def _check_faults(self, item: Item, file: MediaFile) -> bool:
        """Whether it is whole. As in `process`, the words and stories stand without the screen."""
        is_whole = True
        for fault in Fault.during(file.channel, file.start, file.end):
            where = f"from {(fault.start - file.start) // 1000} s to {(fault.end - file.start) // 1000} s"
            if fault.reason == UNREAD:
                log.warning("%s: %s, %s: %s", item.path, where, fault.reason, fault.detail)
            else:
                self._fail(item, f"{where}, {fault.reason}: {fault.detail}")
                is_whole = False
        return is_whole

    def _check_date(self, item: Item, file: MediaFile, options: ingest.Options) -> str:
        """A file that is stored under another time stays there, and the user is told."""
        if options.is_guess or options.allows(file.start):
            return ""
        twin = self._done.get(file.pk, item)
        advice = "--again moves it" if twin is item else f"it is the same as {twin.path}"
        note = f", and not at {_time(options.aired or 0)}: {advice}"
        if item.source != plan.AIRED:
            raise NewswatchError(f"it is already stored at {_time(file.start)}{note}")
        return note

    def _options(self, item: Item) -> ingest.Options:
        return ingest.Options(
            self._next if item.source == plan.AIRED else item.start,
            item.title,
            self._language,
            alert=self._args.alert and not item.is_history,
            again=self._args.again,
            house_id=item.house_id,
            subtitles=item.subtitles,
            keeping="link" if self._args.in_place else "copy",
            latest=item.latest,
            followed=item.followed,
            before=self._before,
            is_guess=item.source == plan.METADATA,
        )

    def _channel_and_job(self, name: str) -> tuple[Channel, Job]:
        channel, configured = storage.channel(name), versions.settings(name)
        job, problems = jobs.current(channel, self._language)
        if problems:
            raise NewswatchError("\n".join(problems.values()))
        if self._language and not configured:
            channel.language = self._language
            channel.save(update_fields=["language"])
        site_list = (configured and configured.vocabulary) or self._settings.vocabulary
        graph = graphs.compiled(job.languages, site_list, [self._args.programme or ""], clock.now())
        return channel, dataclasses.replace(job, vocabulary=graph)

    def _sum_up(self) -> None:
        if len(self._items) > 1:
            counts, failed = self._counts, len({id(item) for item, _ in self._failures})
            stored = f"{counts['stored']} stored, {counts['already stored']} already stored"
            print(f"Of {len(self._items)} files: {stored}, {failed} failed.")
            self._list_failures()

    def _list_failures(self) -> None:
        rows = [(str(item.line or ""), str(item.path), cause) for item, cause in self._failures]
        print_table([("Line", "Failed", "Cause"), *rows])


def progress(items: Sequence[Item]) -> Iterable[Item]:
    return tqdm(items, unit="file", leave=False, delay=1, disable=None)


def _advance(bar: tqdm, number: int, share: float) -> None:
    bar.update(max(number + min(share, 1) - bar.n, 0))


def _time(instant: int) -> str:
    return f"{clock.local(instant):%Y-%m-%d %H:%M:%S %Z}"
