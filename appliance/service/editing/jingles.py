"""Jingles that editors mark in a recording. The channel's next job listens for them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from appliance.errors import NewswatchError
from appliance.service.archive.models import Channel
from appliance.service.channels import jobs
from appliance.service.clock import SECOND
from appliance.service.publishing import media

SHORTEST_MS, LONGEST_MS = SECOND, 30 * SECOND
KINDS = {"opening": _("Opening"), "closing": _("Closing"), "filler": _("Filler"), "break": _("Break")}


class MarkedJingle(NamedTuple):
    channel: Channel
    label: object
    start: int
    path: Path


def mark(channel: Channel, kind: str, start: int, end: int) -> None:
    from appliance.job import Job
    from appliance.media import clips

    if not SHORTEST_MS <= end - start <= LONGEST_MS:
        raise ValidationError(_("A jingle lasts from 1 to 30 seconds."))
    target = jobs.marked_jingles(channel.name) / f"{kind}-{start}.mp4"
    target.parent.mkdir(parents=True, exist_ok=True)
    # It is tried in a folder of its own first: a sample that cannot be loaded would stop the channel.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        try:
            clips.cut(media.parts(channel, start, end), start, end, Path(folder, target.name), "small")
            Job(jingles=Path(folder)).known_jingles  # noqa: B018
        except NewswatchError as error:
            raise ValidationError(_("There is no recording there, or too little sound in it to know again.")) from error
        Path(folder, target.name).replace(target)


def marked() -> Iterator[MarkedJingle]:
    for channel in Channel.objects.all():
        for path in sorted(jobs.marked_jingles(channel.name).glob("*-[0-9]*.mp4")):
            kind, start = path.stem.split("-")
            yield MarkedJingle(channel, KINDS.get(kind, kind), int(start), path)
