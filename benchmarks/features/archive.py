"""The rows of the archive: finding things in it, and looking after it."""

from collections.abc import Callable, Iterator

from appliance import config
from appliance.capture.tape import Tape
from appliance.service import clock, setup
from appliance.service.retention.age import AgeClock
from benchmarks import service
from benchmarks.features import making
from benchmarks.features.rows import Bench, Row, launch, newswatch
from benchmarks.features.site import PROFILES, RUNS, STORIES, settings_at, site_of

SEGMENT_MS = 4000


def search(bench: Bench) -> Iterator[Row]:
    searches = {name: at for name, at in site_of(bench).addresses.items() if name.startswith("search: ")}
    yield from _fetching(bench, {name.removeprefix("search: "): at for name, at in searches.items()})


def page(bench: Bench) -> Iterator[Row]:
    pages = {name: at for name, at in site_of(bench).addresses.items() if not name.startswith("search: ")}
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
    made, size = site_of(bench).made, f"{PROFILES * bench.scale:,} profiles"
    yield Row("a story", size, lambda: service.air(made, 250, True), RUNS)
    yield Row("5 s of live words", size, lambda: service.air(made, 12, False), RUNS)


def guide(bench: Bench) -> Iterator[Row]:
    """A guide of many channels, of which a tenth are recorded."""
    site_of(bench)  # or the command would set Django up, with these settings
    making.guide(bench.folder / "guide.xml", channels := 20 * bench.scale)
    rules = {"guide": "guide.xml", "programmes": [{"title": "Jornal"}]}
    settings = settings_at(bench.folder / "guided.yaml", {f"c{n}": rules for n in range(channels // 10)})

    def schedule() -> None:
        assert newswatch("schedule", "--config", settings).count("Jornal") >= 5 * channels

    yield Row("import and schedule", f"{channels} channels, a week", schedule, 3)


def backup(bench: Bench) -> Iterator[Row]:
    site, target = site_of(bench), bench.folder / "backup.zip"
    yield Row("save", site.size, save := lambda: newswatch("backup", target, "--config", site.settings))
    if not target.exists():
        save()
    settings = settings_at(bench.folder / "restored.yaml", {}, data="restored")
    yield Row("restore, with start-up", site.size, lambda: launch("restore", target, "--config", settings))


def retention(bench: Bench) -> Iterator[Row]:
    """As `capture` calls it. It comes last, since it empties the archive."""
    site, now = site_of(bench), clock.now()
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


GROUPS = (search, page, matching, guide, backup, retention)


def _fetching(bench: Bench, addresses: dict[str, Callable[[], str]]) -> Iterator[Row]:
    site = site_of(bench)
    for name, address in addresses.items():
        yield Row(name, site.size, lambda address=address: site.fetch(address()), RUNS)
