"""A channel's job: its settings, with the site's voices, jingles, thesaurus and weights."""

import dataclasses
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from appliance import languages
from appliance.config.channels import Channel as ChannelSettings
from appliance.errors import NewswatchError
from appliance.service.archive import thesaurus
from appliance.service.archive.models import Channel, KnownVoice, unpack_voiceprint
from appliance.service.channels import versions
from appliance.service.setup import host
from appliance.timeline import Speaker

if TYPE_CHECKING:
    from appliance.job import Job


class Built(NamedTuple):
    job: "Job"
    problems: dict[str, str]  # what it goes without and why, by the setting's key


_built: dict[tuple[str, str], tuple[object, Built]] = {}  # each with what it was built from


def job(channel: Channel) -> "Job":
    return current(channel).job


def current(channel: Channel, language: str = "") -> Built:
    """From the version in force, in that language if one is given. It is kept until something changes."""
    settings = versions.settings(channel.name) or ChannelSettings.model_construct(source="", language=channel.language)
    settings = settings.model_copy(update={"language": language or settings.language})
    link = graph_link(channel.name)
    graph = link.resolve() if link.exists() else None
    files = [graph, settings.vocabulary or host().vocabulary, host().thesaurus, thesaurus.weights()]
    files.append(calibration(channel.name))
    for folder in filter(None, [settings.jingles, marked_jingles(channel.name)]):
        files += sorted(folder.glob("*"))
    sources = host(), settings, voices(), [(path, _modified(path)) for path in files if path]
    before, built = _built.get((channel.name, language), (None, None))
    if not built or sources != before:
        built = build(channel.name, settings, graph)
        _built[channel.name, language] = sources, built
    return built


def build(name: str, settings: ChannelSettings, graph: Path | None = None) -> Built:
    """Whatever cannot be used is left out and named: saving refuses that, and a running channel goes on without it."""
    from appliance.audio import jingles
    from appliance.job import Job
    from appliance.speech.vocabulary import entries
    from appliance.stories.boundaries import hindsight

    problems = {}

    @contextmanager
    def checking(key: str) -> Iterator[None]:
        try:
            yield
        except (NewswatchError, OSError) as error:
            problems[key] = str(error)

    codes = languages.codes(settings.language)
    if refusal := languages.refusal(codes):
        codes, problems["language"] = ("auto",), refusal
    if problem := thesaurus.problem():
        problems["thesaurus"] = problem
    job = Job(codes, graph, None, thesaurus.file(), thesaurus.weights(), voices(), host().gender)
    job = dataclasses.replace(job, service=settings.service, track=settings.track, screen=settings.screen)
    with checking("vocabulary"):
        if not graph and (names := settings.vocabulary or host().vocabulary):
            entries.read(names, job.languages)
            job = dataclasses.replace(job, vocabulary=names)
    with checking("calibration"):
        if (own := calibration(name)).exists():
            hindsight.load(own)
            job = dataclasses.replace(job, calibration=own)
    samples = sorted(marked_jingles(name).glob("[a-z]*.mp4"))
    with checking("jingles"):
        samples += jingles.samples(settings.jingles) if settings.jingles else []
    with checking("jingles"):
        candidate = dataclasses.replace(job, jingles=_folder_of(samples))
        _ = candidate.known_jingles
        job = candidate
    return Built(job, problems)


def graph_link(channel: str) -> Path:
    """It leads to the channel's compiled vocabulary, once there is one."""
    return host().data / "vocabulary" / f"{channel}.current"


def calibration(channel: str) -> Path:
    """Where `newswatch train boundaries` saves the channel's own weights."""
    return host().data / "boundaries" / f"{channel}.toml"


def voices() -> tuple[Speaker, ...]:
    return tuple(
        Speaker(f"known-{voice.pk}", voice.name, voiceprint=unpack_voiceprint(voice.voiceprint))
        for voice in KnownVoice.objects.order_by("id")
    )


def marked_jingles(channel: str) -> Path:
    """The folder of the samples that editors cut from recordings."""
    return host().data / "jingles" / channel


def _folder_of(samples: list[Path]) -> Path | None:
    """Theirs, or a folder of links if they lie in several. Its name changes with them."""
    folders = {sample.parent for sample in samples}
    if len(folders) < 2:
        return next(iter(folders), None)
    folder = host().data / "cache" / "jingles" / hashlib.sha256(b"\0".join(map(bytes, samples))).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for sample in samples:
        with suppress(FileExistsError):
            (folder / sample.name).symlink_to(sample.absolute())
    return folder


def _modified(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ctime_ns  # which a change of owner or mode moves too
    return None
