"""A folder that an asset manager watches. It gets a story's clip and then its EBUCore, each whole or not at all."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, timedelta
from pathlib import Path
from typing import BinaryIO

from django.utils import timezone
from django.utils.translation import gettext_noop as _

from appliance.files import replacing
from appliance.service import clock
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery
from appliance.service.archive.models import Story
from appliance.service.outbox import Undeliverable
from appliance.service.publishing import exports, media
from appliance.service.setup import host

SETTLING_MS = 10 * clock.MINUTE  # hindsight may still move a story's edges
LONGEST_STORY = timedelta(days=1)
NOT_ALLOWED = _("That folder is not under one that the operator has allowed.")


def root_of(address: str) -> Path | None:
    """The allowed folder that holds this one, once links are followed."""
    folder = Path(os.path.realpath(address))
    roots = (root.resolve() for root in host().drop_folders)
    return next((root for root in roots if Path(address).is_absolute() and folder.is_relative_to(root)), None)


def is_ready(delivery: Delivery, story: Story) -> bool:
    if story.kind == Story.Kind.OPEN:
        return timezone.now() - delivery.created > LONGEST_STORY
    return clock.now() - story.end > SETTLING_MS


def prepare(delivery: Delivery, told: AlertCard | None) -> Callable[[], None]:
    address = delivery.target.address
    if not told:  # it leaves nothing for the asset manager to take in
        return lambda: tempfile.TemporaryFile(dir=_opened(address), prefix=".").close()
    story = told.card.story
    stem = f"{story.channel.name}-{clock.local(story.start).astimezone(UTC):%Y%m%dT%H%M%SZ}"
    clip = media.clip(story.channel, story.start, story.end, "normal") if media.playable(story) else None
    description = exports.write(story, "ebucore", f"{stem}.mp4" if clip else "").encode()

    def write() -> None:
        folder = _opened(address)
        if clip:
            with clip.open("rb") as content:
                _put(folder / f"{stem}.mp4", content)
        _put(folder / f"{stem}.xml", io.BytesIO(description))

    return write


def _opened(address: str) -> Path:
    """The allowed folder itself is never made: it may be a share that is not mounted."""
    if not (root := root_of(address)):
        raise Undeliverable(NOT_ALLOWED)
    root.stat()
    folder = Path(address).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _put(path: Path, content: BinaryIO) -> None:
    with replacing(path) as draft, draft.open("xb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
