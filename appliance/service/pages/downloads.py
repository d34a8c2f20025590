"""The archive's files: slices, clips, captions, pictures, subtitles and metadata."""

import logging
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.templatetags.static import static
from django.utils.http import content_disposition_header
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from appliance import formats
from appliance.errors import NewswatchError
from appliance.service import clock
from appliance.service.archive import player, transcripts
from appliance.service.archive.permissions import SignInRequired, Visitor, admitted
from appliance.service.publishing import exports, media
from appliance.timeline import shifted

log = logging.getLogger(__name__)

CACHE_BRIEFLY = "private, max-age=600"


@admitted
def clip(request: HttpRequest, visitor: Visitor, start: int, end: int, name: str) -> HttpResponseBase:
    visitor.admit(start, end)
    if name == "captions.vtt":
        transcript = exports.labelled(shifted(transcripts.read(visitor.channel, start, end), -start))
        return HttpResponse(formats.WRITERS["vtt"][1](transcript, name), "text/vtt; charset=utf-8")
    size = next((size for size in media.SIZES if name == f"{size}.mp4"), None)
    if not size and name != "subtitled.mp4":
        raise Http404
    try:
        path = media.clip(visitor.channel, start, end, size) if size else media.subtitled(visitor.channel, start, end)
    except NewswatchError as error:
        log.warning("no clip of %s at %s: %s", visitor.channel.name, start, error)
        raise Http404 from error
    return ranged(request, path, f"{exports.stem(visitor.channel, start)}.mp4")


@admitted
def slice_of(request: HttpRequest, visitor: Visitor, start: int, end: int, name: str) -> HttpResponseBase:
    """For the player. `copy` is the normal size, with the recording's own picture if browsers can show that."""
    if not 0 < end - start <= media.LONGEST_SLICE_MS or name not in (*media.SIZES, "copy"):
        raise Http404
    if not visitor.reaches(start, end):
        raise SignInRequired
    around = start - media.SLICE_MARGIN_MS, end + media.SLICE_MARGIN_MS
    may_copy = name == "copy" and visitor.reaches(*around)
    size: media.Size = "small" if name == "small" else "normal"
    data = media.slice_of(visitor.channel, start, end, size, visitor.hidden(*around), may_copy)
    return HttpResponse(data, "video/mp4") if data else HttpResponse(status=204)


@admitted
def picture(request: HttpRequest, visitor: Visitor, instant: int) -> HttpResponseBase:
    try:
        jpeg = media.picture(visitor.story(instant))
    except NewswatchError:
        jpeg = b""
    return _jpeg(jpeg)


@admitted
def still(request: HttpRequest, visitor: Visitor, instant: int) -> HttpResponseBase:
    if visitor.key:
        raise SignInRequired
    is_hidden = visitor.hidden(instant - clock.SECOND, instant + media.STILL_MARGIN_MS)
    return _jpeg(b"" if is_hidden else media.still(visitor.channel, instant))


def _jpeg(jpeg: bytes) -> HttpResponseBase:
    response = HttpResponse(jpeg, "image/jpeg") if jpeg else redirect(static("sound.svg"))
    response["Cache-Control"] = CACHE_BRIEFLY
    return response


@admitted
def export(request: HttpRequest, visitor: Visitor, instant: int, format: str) -> HttpResponseBase:
    story = visitor.story(instant)
    if format not in player.EXPORT_FORMATS:
        raise Http404
    stem, (suffix, _) = exports.stem(story.channel, story.start), formats.WRITERS[format]
    kind = {".json": "application/json", ".xml": "application/xml", ".vtt": "text/vtt"}.get(Path(stem + suffix).suffix)
    return HttpResponse(
        exports.write(story, format, f"{stem}.mp4"),
        f"{kind or 'text/plain'}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, stem + suffix)},
    )


def ranged(request: HttpRequest, path: Path, name: str) -> HttpResponseBase:
    headers = [("Content-Type", "video/mp4"), ("Accept-Ranges", "bytes"), ("Cache-Control", CACHE_BRIEFLY)]
    response = WhiteNoiseMiddleware.serve(StaticFile(str(path), headers), request)
    response["Content-Disposition"] = content_disposition_header(False, name)
    return response
