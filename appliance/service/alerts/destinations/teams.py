"""Microsoft Teams, through a Workflows webhook, as an Adaptive Card."""

from collections.abc import Callable
from typing import Any

from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.destinations import chat
from appliance.service.alerts.models import Delivery

APART_S = 0.25  # Teams throttles past four requests a second


def prepare(delivery: Delivery, told: AlertCard | None) -> Callable[[], None]:
    post = chat.post_of(delivery, told)
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [
            _line(post.title, weight="Bolder", size="Medium"),
            _line(post.byline, isSubtle=True, size="Small"),
            *map(_line, post.paragraphs),
        ],
        "actions": [{"type": "Action.OpenUrl", "title": post.action, "url": post.link}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return chat.calling(delivery, {"type": "message", "attachments": [attachment]}, APART_S)


def _line(text: str, **style: Any) -> dict[str, Any]:
    """A TextBlock would read the text as Markdown. A TextRun does not."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}
