"""A report on paper. Typst sets it from `report.typ`, which is given the texts as data, and so runs none of them."""

import functools
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.http import HttpResponse
from django.utils import formats
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from appliance.errors import NewswatchError
from appliance.formats.words import INVISIBLE
from appliance.service import clock, translations
from appliance.service.archive.permissions import Visitor
from appliance.service.publishing import media
from appliance.service.publishing.encoders import Encoders
from appliance.service.reports import contents
from appliance.service.reports.contents import Entry
from appliance.service.reports.models import Report
from appliance.service.setup import host

if TYPE_CHECKING:
    import typst

LAYOUT = Path(__file__).with_name("report.typ")

_typesetters: Encoders[bytes] = Encoders(at_once=1)


def download(report: Report) -> HttpResponse:
    entries = contents.handed_over(report)
    pictures = {f"{entry.item.pk}.jpg": jpeg for entry in entries if (jpeg := _picture(entry))}
    texts = {
        "site": host().web.name,
        "language": translations.current(),
        "name": _visible(report.name),
        "note": _visible(report.note),
        "printed": _time(clock.now(), "j M Y, H:i T"),
        "notice": _("Quoted words are transcribed automatically. Headlines and summaries may be automatic too."),
        "entries": [_texts(entry, f"{entry.item.pk}.jpg" in pictures) for entry in entries],
    }
    data = json.dumps(texts)
    pdf = _typesetters.result(data, functools.partial(_typeset, data, pictures))
    disposition = content_disposition_header(False, f"{contents.file_stem(report)}.pdf")
    return HttpResponse(pdf, "application/pdf", headers={"Content-Disposition": disposition})


def _texts(entry: Entry, has_picture: bool) -> dict[str, Any]:
    clip = entry.clip
    facts = [entry.programme, _time(clip.start, "D j M Y, H:i"), clock.length(clip.duration)]
    return {
        "channel": str(clip.channel),
        "facts": list(filter(None, [*facts, _("Possible mention") if entry.is_possible else ""])),
        "language": "ja" if entry.language == "ja" else translations.current(),
        "headline": _visible(entry.headline),
        "note": _visible(entry.note),
        "summary": entry.summary,
        "quotes": [[(run.text, run.at is not None) for run in quote] for quote in entry.quotes],
        "picture": f"{entry.item.pk}.jpg" if has_picture else None,
        "url": entry.url,
        "action": _("Play") if entry.plays else _("Read"),
    }


def _picture(entry: Entry) -> bytes:
    """The frame may come from a little after a short clip's end."""
    clip = entry.clip
    if not Visitor.holding(clip).hidden(clip.middle - clock.SECOND, clip.middle + media.STILL_MARGIN_MS):
        with suppress(NewswatchError):
            return media.picture(clip)
    return b""


def _typeset(data: str, pictures: dict[str, bytes]) -> bytes:
    import typst

    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**pictures, "report.json": data.encode(), LAYOUT.name: LAYOUT.read_bytes()}.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(Path(folder, LAYOUT.name), format="pdf", font_paths=_fonts())


@functools.cache
def _fonts() -> "typst.Fonts":
    import typst

    return typst.Fonts()


def _time(instant: int, pattern: str) -> str:
    return formats.date_format(clock.local(instant), pattern)


def _visible(text: str) -> str:
    return INVISIBLE.sub("", text)
