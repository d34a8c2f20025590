"""Speaking time, and the turns behind each figure."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from appliance.service import spreadsheets
from appliance.service.accounts.access import Request
from appliance.service.archive import transcripts
from appliance.service.archive.models import Turn
from appliance.service.archive.player import ClipLink
from appliance.service.clock import SECOND
from appliance.service.pages import boxes
from appliance.service.search import speaking
from appliance.service.search.speaking import SpeakingForm

PAGE_TURNS, MOST_TURNS = 20, 10_000
SAMPLE_MS = 20 * SECOND  # enough to know a voice


def page(request: Request) -> HttpResponse:
    form = SpeakingForm(request.GET)
    if not form.is_valid():
        return render(request, "search/speaking.html", {"form": form})
    if "of" not in request.GET:
        return render(request, "search/speaking.html", {"form": form, **_table(speaking.shares(form))})
    name = request.GET["of"] or None
    turns = list(islice(speaking.turns(form, name, "unconfirmed" in request.GET), MOST_TURNS))
    shown = Paginator(turns, PAGE_TURNS).get_page(request.GET.get("page"))
    rows = list(_rows(request, shown.object_list, "gender" if form.cleaned_data["by"] == "gender" else "name"))  # type: ignore[arg-type]
    context = {
        "form": form,
        "name": name,
        "ms": sum(turn.end - turn.start for turn in turns),
        "is_cut_short": len(turns) == MOST_TURNS,
        "page": shown,
        "rows": rows,
        "claims": [row["claim"] for row in rows if row.get("claim")],
        **(boxes.status(request) if request.user.is_editor else {}),
    }
    return render(request, "search/turns.html", context)


def download(request: Request) -> HttpResponse:
    form = SpeakingForm(request.GET)
    if not form.is_valid():
        return render(request, "search/speaking.html", {"form": form}, status=400)
    rows = [(one.name, one.ms / 1000, one.unconfirmed_ms / 1000, round(one.share, 4)) for one in speaking.shares(form)]
    return spreadsheets.download("speaking-time", ["name", "seconds", "unconfirmed_seconds", "share"], rows)


def _table(shares: list[speaking.Share]) -> dict[str, Any]:
    """The total's share is the unconfirmed one."""
    ms, unconfirmed_ms = sum(one.ms for one in shares), sum(one.unconfirmed_ms for one in shares)
    return {"shares": shares, "total": speaking.Share(None, ms, unconfirmed_ms, unconfirmed_ms / max(ms, 1))}


def _rows(request: Request, turns: Sequence[speaking.Spoken], field: str) -> Iterator[dict[str, Any]]:
    """Each turn with its words, and for an editor, its form and the claim that Confirm sends."""
    spans = [Turn(channel=turn.channel, start=turn.start, end=turn.end) for turn in turns]
    made = boxes.Turns()
    for turn, said in zip(turns, transcripts.read_many(spans), strict=True):
        sample = ClipLink(turn.channel, turn.start, min(turn.end, turn.start + SAMPLE_MS))
        row: dict[str, Any] = {"turn": turn, "sample": sample.url("small.mp4"), "text": transcripts.text(said)}
        if said.turns:
            longest, speaker = transcripts.longest_turn(said)
            row |= {"speaker": speaker, "language": longest.language}
            if request.user.is_editor:
                row["box"] = made.voice(turn.channel, longest, speaker)
                if not turn.confirmed and (value := getattr(speaker, field, None)):
                    row["claim"] = json.dumps([turn.channel.name, turn.start, turn.end, field, value])
        yield row
