"""The plan of an import: each file's channel, air time, title, id and subtitles. Making it changes nothing.

An air time comes from the manifest, `--aired`, the pattern or the file's metadata, in that order. Where a file could
end up under a wrong date, there is no plan.
"""

import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from functools import cache
from itertools import pairwise
from pathlib import Path

from appliance.config.values import NAME, NAME_RULE
from appliance.driver import readers, sidecars
from appliance.errors import NewswatchError, naming
from appliance.formats import dates, manifest, packing, tables
from appliance.formats.flaws import MAX_SHOWN, Flaws
from appliance.languages import codes
from appliance.media import tags
from appliance.service import clock
from appliance.service.archive.models import Channel
from appliance.service.channels import versions
from appliance.service.live import backlog, ingest

log = logging.getLogger(__name__)

MANIFEST, AIRED, NAMED, METADATA = "the manifest", "--aired", "its name", "its metadata"
WAYS = "Give a --manifest, a --pattern for the names such as %Y-%m-%d_%H%M, or --aired TIME (which may be `now`)"


@dataclass
class Item:
    path: Path
    channel: str
    aired: dates.AirTime | None = None  # with none, it follows the file before if `source` is set, or has just ended
    source: str = ""  # of its air time
    title: str = ""
    house_id: str = ""
    subtitles: Path | None = None
    line: int | None = None  # in the manifest
    followed: int | None = None  # when the next on its channel aired

    @property
    def start(self) -> int | None:
        return self.aired and clock.instant(self.aired.moment)

    @property
    def latest(self) -> int | None:
        """The end of its day, if no more than that is known."""
        return clock.instant(self.aired.moment + timedelta(days=1)) - 1 if self.aired and self.aired.is_day else None

    @property
    def is_history(self) -> bool:
        """Whether it is too old to alert anyone."""
        return self.source != AIRED and (self.start or clock.now()) < clock.now() - backlog.STILL_NEWS_MS


@dataclass
class Planner:
    zone: tzinfo
    channel: str = ""
    title: str = ""
    house_id: str = ""
    language: str = ""
    order: dates.Order | None = None
    pattern: dates.NamePattern | None = None
    aired: dates.AirTime | None = None  # of the first file
    is_now: bool = False  # whatever their names and metadata say, they have just ended
    is_on_air: bool = False  # the same, unless their names hold another date
    progress: Callable[[Sequence[Item]], Iterable[Item]] = iter  # opening thousands for their dates takes a while

    def __post_init__(self) -> None:
        self._listing = cache(_listing)
        self._folder = cache(lambda folder: sidecars.Folder(self._listing(folder).values()))
        self._known = {row.name: row for row in Channel.objects.all()}
        self._settings = versions.in_force().channels
        titles = {name: one.title for name, one in self._settings.items()}
        titles = {name: row.title for name, row in self._known.items()} | titles
        self._channels = {_squeezed(title): name for name, title in titles.items() if title}
        self._channels |= {_squeezed(name): name for name in titles}

    def of_files(self, paths: Sequence[Path], named: Iterable[Path] = ()) -> list[Item]:
        """`paths` are recordings and transcripts, with what lies beside them. Some were `named` one by one."""
        given, named = {path.absolute() for path in paths}, set(named)
        items = []
        for path in paths:
            folder = self._folder(path.parent)
            if any(owner.absolute() in given for owner in folder.owners.get(path, ())):
                continue
            is_companion = readers.is_transcript(path) and folder.has_recording(path.stem)
            if is_companion and path not in named:
                log.warning("%s is passed over, as it has the name of a recording", path)
            else:
                items.append(Item(path, self.channel, title=self.title, house_id=self.house_id))
        return self._completed(items, Flaws())

    def of_manifest(self, path: Path) -> list[Item]:
        entries, flaws = manifest.read(path, self.zone, self.order)
        items: dict[tuple[Path, str], Item] = {}
        for entry in entries:
            try:
                item = self._item(entry, path.parent)
            except NewswatchError as error:
                flaws.add(str(error), entry.line)
                continue
            first = items.setdefault((item.path.resolve(), item.channel), item)
            if (first.aired, first.title, first.house_id) != (item.aired, item.title, item.house_id):
                flaws.add(f"line {first.line} has {entry.path} too, and a channel holds a file once", entry.line)
        with naming(path):
            return self._completed(list(items.values()), flaws)

    def _item(self, entry: manifest.Entry, folder: Path) -> Item:
        path, subtitles = self._find(entry.path, folder), entry.subtitles and self._find(entry.subtitles, folder)
        channel, source = self._channel(entry.channel or self.channel), MANIFEST if entry.aired else ""
        title = entry.title or self.title
        return Item(path, channel, entry.aired, source, title, entry.house_id, subtitles or None, entry.line)

    def _channel(self, typed: str) -> str:
        """By its name or its title, so that RTP 1 is rtp1."""
        if not typed:
            raise NewswatchError("it names no channel: fill that in, or give --channel")
        if typed in self._known or typed in self._settings:
            return typed
        if _squeezed(typed) not in self._channels and not re.fullmatch(NAME, typed):
            raise NewswatchError(f"there is no channel {typed!r}, and for a new one {NAME_RULE}")
        return self._channels.setdefault(_squeezed(typed), typed)

    def _find(self, typed: str, folder: Path) -> Path:
        """From the manifest's folder. Windows and macOS have their own slashes, case and accents."""
        path = folder / typed
        if not os.path.exists(path):  # noqa: PTH110  (it takes a name that is too long for a no)
            path = Path()
            for part in (folder / typed.replace("\\", "/")).parts:
                is_exact = os.path.exists(path / part)  # noqa: PTH110
                alike = [] if is_exact else [one for one in self._listing(path) if _folded(one) == _folded(part)]
                path /= alike[0] if len(alike) == 1 else part
        if not os.path.isfile(path):  # noqa: PTH113
            raise NewswatchError(f"there is no file {path}")
        return path

    def _completed(self, items: list[Item], flaws: Flaws) -> list[Item]:
        undated = []
        for item in self.progress(items):
            item.subtitles = item.subtitles or self._folder(item.path.parent).best(item.path, self._languages(item))
            try:
                if self._date(item, is_first=item is items[0]):
                    self._check(item, flaws, items[0])
                    undated += [] if item.source else [item]
            except NewswatchError as error:
                flaws.add(f"{item.path.name}: {error}", item.line)
            if len(flaws) == MAX_SHOWN and not item.line:
                break  # opening thousands more would tell nothing new
        if not flaws:
            self._check_undated(undated, items, flaws)
        if flaws:
            advice = f". {WAYS}" if "date" in str(flaws) and not any(item.line for item in items) else ""
            raise NewswatchError(f"nothing was imported: {flaws}{advice}")
        timed = [item for item in items if item.aired and not item.aired.is_day]
        for item, following in pairwise(sorted(timed, key=lambda item: (item.channel, item.start))):
            item.followed = following.start if following.channel == item.channel else None
        return items

    def _languages(self, item: Item) -> tuple[str, ...]:
        known = self._settings.get(item.channel) or self._known.get(item.channel)
        return codes(self.language or (known.language if known else "pt"))

    def _date(self, item: Item, is_first: bool) -> bool:
        """False for a file that cannot be read, which fails in its turn and holds up no other."""
        if item.aired or self.is_now:
            return True
        if self.aired:
            item.aired, item.source = self.aired if is_first else None, AIRED
        elif self.pattern and (named := self.pattern.read(item.path.absolute(), self.zone)):
            item.aired, item.source = named, NAMED
        elif not (item.path.is_file() and item.path.stat().st_size):
            return False
        elif not (self.is_on_air or readers.is_transcript(item.path)):
            try:
                item.aired = tags.recorded(item.path, self.zone)
            except NewswatchError:
                return False
            item.source = METADATA if item.aired else ""
        return True

    def _check(self, item: Item, flaws: Flaws, first: Item) -> None:
        if item.source in (MANIFEST, NAMED) and (item.start or 0) > clock.now() + clock.DAY:
            raise NewswatchError(f"{clock.local(item.start or 0):%Y-%m-%d} is in the future")
        if self.is_now or item.source in (MANIFEST, NAMED) or (item.source == AIRED and item is first):
            return
        if item.source == AIRED:  # it follows the first, as a part of the same programme would
            is_wrong = bool(_days(item.path)) and _days(item.path) != _days(first.path)
            is_wrong = is_wrong and bool(_days(first.path) or _is_belied(item.path, self.aired, self.zone))
        else:
            is_wrong = _is_belied(item.path, item.aired, self.zone)
        if is_wrong and not self._is_stored(item, is_doomed=bool(flaws)):
            used = f", as {item.source} gives another" if item.source else ""
            raise NewswatchError(f"its name holds a date that would not be used{used}")

    def _check_undated(self, undated: Sequence[Item], items: Sequence[Item], flaws: Flaws) -> None:
        """One file alone with no date has just ended. Among others, it is likelier to be a mistake."""
        if self.is_now or self.is_on_air:
            return
        is_alone = not (self.pattern or any(item.source or item.line for item in items))
        new: list[Item] = []
        for item in undated if len(undated) > is_alone else ():
            new += [] if self._is_stored(item, is_doomed=len(new) > is_alone) else [item]
        for item in new if len(new) > is_alone else ():
            flaws.add(f"{item.path.name} has no date", item.line)

    def _is_stored(self, item: Item, is_doomed: bool) -> bool:
        """Then it has a date already. Once the run is bound to stop, no file is read to find that out."""
        channel = self._known.get(item.channel)
        return bool(channel and (ingest.seen_before if is_doomed else ingest.stored)(item.path, channel))


def of_upload(path: Path, name: str, aired: str, zone: tzinfo) -> Item:
    """As for one file on the command line, which is called `name`."""
    ingest.check_whole(path)
    item = Item(path, "")
    if aired.lower() == "now":
        return item
    if aired:
        item.aired, item.source = dates.parse(aired, zone), MANIFEST
    elif not readers.is_transcript(path) and (own := tags.recorded(path, zone)):
        item.aired, item.source = own, METADATA
    if not aired and _is_belied(Path(name), item.aired, zone):
        raise NewswatchError(f"{name}: its name holds a date that would not be used: give `aired`, which may be `now`")
    return item


def _is_belied(path: Path, aired: dates.AirTime | None, zone: tzinfo) -> bool:
    """Whether its name holds another date. A programme of last night is handed in after midnight."""
    day = (aired.moment if aired else clock.local(clock.now())).astimezone(zone).date()
    days = _days(path)
    return bool(days) and not days & {day, day - timedelta(days=1)}


def _days(path: Path) -> set[date]:
    return dates.days_in(path.name.removesuffix(packing.suffixes(path)[1]))


def _listing(folder: Path) -> dict[str, Path]:
    try:
        return {path.name: path for path in folder.iterdir() if not path.name.startswith(".")}
    except (OSError, ValueError):
        return {}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _squeezed(text: str) -> str:
    return tables.plain(text.replace("+", " plus ")).replace(" ", "")
