"""What a chat room is told, and how it is called."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils import dateformat
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from appliance.formats.words import INVISIBLE
from appliance.service import clock
from appliance.service.alerts import webhooks
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery
from appliance.service.outbox import Undeliverable
from appliance.service.search.cards import Fragment
from appliance.service.setup import host

# At four bytes a character, these keep a message well within Teams' 28 KB, and each text within Slack's 3,000.
LONGEST_LINE = 300
LONGEST_PARAGRAPH = 700
MOST_PARAGRAPHS = 4
REQUEST_TIMEOUT = 408


class Post(NamedTuple):
    """Plain texts, none of them empty."""

    title: str
    byline: str
    paragraphs: list[str]
    action: str
    link: str


def post_of(delivery: Delivery, told: AlertCard | None) -> Post:
    if not told:
        profile = _short(delivery.target.profile.title, LONGEST_LINE)
        return Post(_("This is a test"), profile, [_("Alerts will arrive here.")], host().web.name, host().web.address)
    card, story = told.card, told.card.story
    aired = dateformat.format(clock.local(told.aired), "D j M Y, H:i T")
    byline = [*told.profiles, card.programme and card.programme.title, aired, story.automatic]
    said = [_plain(excerpt) for excerpt in card.excerpts]
    paragraphs = [
        *([f"{_('New since your last alert')}: {' '.join(told.news)}"] if told.news else []),
        story.summary,
        *(f"“{quote}”" for quote in said if quote.strip("… ") not in story.summary),
        *(f"{_source(source)}: “{_plain(excerpt)}”" for source, excerpt in card.written),
    ]
    shortened = (_short(paragraph, LONGEST_PARAGRAPH) for paragraph in paragraphs)
    return Post(
        _short(told.subject, LONGEST_LINE),
        " · ".join(_short(part, LONGEST_LINE // 2) for part in byline if part),
        list(filter(None, shortened))[:MOST_PARAGRAPHS],
        _("Play the story"),
        told.link,
    )


def calling(delivery: Delivery, message: dict[str, Any], apart_s: float) -> Callable[[], None]:
    """These services answer 4xx when the address is revoked or the room is closed, which no retry mends."""
    address, body = delivery.target.address, json.dumps(message, ensure_ascii=False).encode()

    def call() -> None:
        try:
            webhooks.post(address, body, apart_s=apart_s)
        except webhooks.Refused as refusal:
            if refusal.status < 500 and refusal.status != REQUEST_TIMEOUT:
                raise Undeliverable(refusal) from None
            raise

    return call


def _plain(excerpt: list[Fragment]) -> str:
    return " ".join("".join(run.text for run in excerpt).split())


def _source(source: str) -> str:
    return render_to_string("search/source.txt", {"source": source}).strip()


def _short(text: str, most: int) -> str:
    return Truncator(" ".join(INVISIBLE.sub("", text).split())[: most + 1]).chars(most)
