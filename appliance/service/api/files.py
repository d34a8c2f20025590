"""Files in, and changes out: for an asset manager that keeps in step with the archive."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path as FilePath
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import File, Form, Schema, Status, UploadedFile
from pydantic import BaseModel, ConfigDict, Field

from appliance.config.values import NAME, NAME_RULE
from appliance.errors import NewswatchError
from appliance.formats import dates
from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.archive import Cursor, Number
from appliance.service.api.compliance import Period, period
from appliance.service.api.router import Bearer, Paged, api, next_page
from appliance.service.archive import models as archive
from appliance.service.channels import jobs
from appliance.service.live import ingest, plan, recordings
from appliance.service.live import models as live
from appliance.service.publishing import journal, storage
from appliance.service.search import cards
from appliance.service.search.schemas import Story, describe

PAGE = 100
Title = Annotated[str, Field(max_length=300, pattern=r"^[^\x00-\x1f]*$")]
HouseId = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class Upload(Schema):
    aired: str = Field("", description="A time, or `now`. By default its metadata's, or else it has just ended.")
    title: Title = ""
    house_id: HouseId = ""
    alert: bool = Field(False, description="Alert subscribers, if it aired within a day.")


class Amendment(Schema):
    model_config = ConfigDict(extra="forbid")

    channel: str | None = None
    aired: str | None = None
    title: Title | None = None
    house_id: HouseId | None = None


class IngestedFile(Period):
    id: str = Field(description="`channel/instant`. Any instant within it will do.")
    channel: str
    title: str
    house_id: str | None
    checksum: str = Field(description="SHA-256.")
    state: Literal["processing", "done", "partial"]
    faults: list[str]
    media: Literal["copy", "master", "missing", "none"]


class Change(BaseModel):
    id: str = Field(description="The story's. One whose edges or air time change is removed, and comes under a new id.")
    state: Literal["changed", "withdrawn", "removed"]
    story: Story | None


class Changes(Paged[Change]):
    cursor: int = Field(description="Ask with this next time.")


def _describe(file: archive.MediaFile) -> IngestedFile:
    place = file.channel, file.start, file.end
    faults = [": ".join(filter(None, (fault.reason, fault.detail))) for fault in live.Fault.during(*place)]
    return IngestedFile(
        **period(file.start, file.end),
        id=f"{file.channel.name}/{file.start}",
        channel=file.channel.name,
        title=recordings.title(file),
        house_id=file.house_id or None,
        checksum=file.checksum,
        state="processing" if live.Cursor.of_file(file) else "partial" if faults else "done",
        faults=faults,
        media=file.media,
    )


def _file(channel: str, instant: int) -> archive.MediaFile:
    if file := archive.MediaFile.at(get_object_or_404(archive.Channel, name=channel), instant):
        return file
    raise Http404


def _check_channel(request: Request, name: str) -> None:
    """A new name makes a channel, as with `ingest`."""
    if not re.fullmatch(NAME, name):
        raise ValidationError(NAME_RULE)
    if (allowed := request.user.channel_names()) is not None and name not in allowed:
        raise Http404


@contextmanager
def _refusals(*uploads: UploadedFile | None) -> Iterator[None]:
    """They call a file what its sender calls it."""
    try:
        yield
    except NewswatchError as error:
        text = str(error)
        for upload in filter(None, uploads):
            path = _path(upload)
            text = text.replace(str(path), path.name).replace(path.name, upload.name or "")
        raise ValidationError(text) from error


def _path(upload: Any) -> FilePath:
    return FilePath(upload.temporary_file_path())


@api.post("files/{channel}", response={200: IngestedFile, 202: IngestedFile}, auth=Bearer(Role.EDITOR), tags=["files"])
def upload(
    request: Request,
    channel: str,
    asked: Form[Upload],
    file: File[UploadedFile],
    subtitles: File[UploadedFile | None] = None,
) -> Status[IngestedFile]:
    """A recording or a transcript, which the live loop then processes. One that is stored already gives 200."""
    _check_channel(request, channel)
    with _refusals(file, subtitles):
        item = plan.of_upload(_path(file), file.name or "", asked.aired, timezone.get_current_timezone())
        options = ingest.Options(
            item.start,
            asked.title.strip(),
            alert=asked.alert and not item.is_history,
            house_id=asked.house_id.strip(),
            subtitles=_path(subtitles) if subtitles else None,
            keeping="take",
            latest=item.latest,
            is_guess=item.source == plan.METADATA,
            name=file.name or "",
        )
        if not archive.Channel.objects.filter(name=channel).exists():  # a bad file must not leave one behind
            job = jobs.job(archive.Channel(name=channel))
            ingest.subtitles_of(item.path, ingest.measure(item.path, job), job, options)
        row = storage.channel(channel)
        with ingest.enqueued(_path(file), row, jobs.job(row), options) as stored:
            if not (options.is_guess or options.allows(stored.start)):
                raise NewswatchError(f"it is stored already, as files/{channel}/{stored.start}: PATCH that to move it")
            return Status(202 if live.Cursor.of_file(stored) else 200, _describe(stored))


@api.get("files", response=Paged[IngestedFile], auth=Bearer(Role.EDITOR), tags=["files"])
def files(request: Request, channel: str = "", house_id: str = "", cursor: Cursor = None) -> dict[str, Any]:
    """In the order in which they came."""
    rows = archive.MediaFile.objects.filter(pk__gt=cursor or 0).select_related("channel").order_by("pk")
    asked = {"channel__name": channel, "house_id__iexact": house_id}
    page = list(rows.filter(**{key: text.replace("\0", "") for key, text in asked.items() if text})[:PAGE])
    following = page[-1].pk if len(page) == PAGE else None
    return {"results": list(map(_describe, page)), "next": next_page(request, following)}


@api.get("files/{channel}/{instant}", response=IngestedFile, auth=Bearer(Role.EDITOR), tags=["files"])
def ingested_file(request: Request, channel: str, instant: Number) -> IngestedFile:
    return _describe(_file(channel, instant))


@api.patch("files/{channel}/{instant}", response=IngestedFile, auth=Bearer(Role.EDITOR), tags=["files"])
def amend_file(request: Request, channel: str, instant: Number, asked: Amendment) -> IngestedFile:
    """Redates it, moves it to another channel or labels it. Its corrections, clips and alerts follow."""
    file = _file(channel, instant)
    _check_channel(request, asked.channel or channel)
    with _refusals(), transaction.atomic():
        target = storage.channel(asked.channel) if asked.channel else file.channel
        aired = dates.parse(asked.aired, timezone.get_current_timezone()) if asked.aired else None
        recordings.move(file, target, clock.instant(aired.moment) if aired else file.start)
        recordings.label(file, asked.title, asked.house_id and asked.house_id.strip())
    return _describe(file)


@api.delete("files/{channel}/{instant}", response={204: None}, auth=Bearer(Role.OPERATOR), tags=["files"])
def remove_file(request: Request, channel: str, instant: Number) -> Status[None]:
    with _refusals():
        recordings.remove(_file(channel, instant))
    return Status(204, None)


@api.get("changes", response=Changes, tags=["archive"])
def changes(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    """Each finished story that is new, changed, withdrawn or gone since the cursor. With none, the whole archive."""
    entries = journal.after(cursor or 0, PAGE)
    stories = [entry.story for entry in entries]
    shown = {card.story.pk: describe(card) for card in cards.of([one for one in stories if one and not one.withdrawn])}
    results = [
        Change(
            id=f"{entry.channel.name}/{entry.instant}",
            state="removed" if not story else "withdrawn" if story.withdrawn else "changed",
            story=shown.get(story.pk) if story else None,
        )
        for entry, story in zip(entries, stories, strict=True)
    ]
    last = entries[-1].number if entries else cursor or 0
    return {"results": results, "cursor": last, "next": next_page(request, last if len(entries) == PAGE else None)}
