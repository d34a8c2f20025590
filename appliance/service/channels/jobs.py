"""What the site knows that the pipeline needs: its voices, jingles, thesaurus and weights."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.config.channels import Channel as ChannelSettings
from appliance.service.archive import thesaurus
from appliance.service.archive.models import Channel, KnownVoice, unpack_voiceprint
from appliance.service.setup import host
from appliance.timeline import Speaker

if TYPE_CHECKING:
    from appliance.job import Job


def job(channel: Channel, settings: ChannelSettings | None = None) -> "Job":
    """The job for a channel as things stand. It equals the last one for as long as nothing has changed."""
    from appliance.job import Job

    settings = settings or host().channels.get(channel.name)
    graph = graph_link(channel.name)
    return Job(
        languages=tuple(channel.language.split(",")),
        vocabulary=graph.resolve() if graph.exists() else (settings and settings.vocabulary) or host().vocabulary,
        jingles=_jingles(channel, settings.jingles if settings else None),
        thesaurus=host().thesaurus,
        weights=thesaurus.weights(),
        voices=voices(),
        gender=host().gender,
        service=settings.service if settings else None,
        track=settings.track if settings else None,
    )


def graph_link(channel: str) -> Path:
    """It leads to the channel's compiled vocabulary, once there is one."""
    return host().data / "vocabulary" / f"{channel}.current"


def voices() -> tuple[Speaker, ...]:
    return tuple(
        Speaker(f"known-{voice.pk}", voice.name, voiceprint=unpack_voiceprint(voice.voiceprint))
        for voice in KnownVoice.objects.order_by("id")
    )


def marked_jingles(channel: Channel) -> Path:
    """The folder of the samples that editors cut from recordings."""
    return host().data / "jingles" / channel.name


def _jingles(channel: Channel, configured: Path | None) -> Path | None:
    marked = sorted(marked_jingles(channel).glob("[a-z]*.mp4"))
    if not marked:
        return configured
    return _gathered(
        (*marked, *(sorted(configured.iterdir()) if configured else ())), host().data / "cache" / "jingles"
    )


def _gathered(samples: tuple[Path, ...], cache: Path) -> Path:
    """One folder of links to the samples of several. Its name changes with them, and so does the job."""
    folder = cache / hashlib.sha256(b"\0".join(map(bytes, samples))).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for sample in samples:
        with suppress(FileExistsError):
            (folder / sample.name).symlink_to(sample.absolute())
    return folder
