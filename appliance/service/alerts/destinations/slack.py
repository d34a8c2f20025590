"""Slack's incoming webhooks. The blocks are rich text, in which nothing is markup."""

import html
from collections.abc import Callable
from typing import Any

from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.destinations import chat
from appliance.service.alerts.models import Delivery

APART_S = 1.0  # Slack takes one message a second


def prepare(delivery: Delivery, told: AlertCard | None) -> Callable[[], None]:
    post = chat.post_of(delivery, told)
    message = {
        "text": html.escape(post.title, quote=False),  # for notifications; unescaped, <!channel> would call everyone
        "mrkdwn": False,
        "unfurl_links": False,  # or Slack fetches the story's page, and keeps a copy that no withdrawal reaches
        "unfurl_media": False,
        "blocks": [
            _line({"type": "text", "text": post.title, "style": {"bold": True}}),
            _line({"type": "text", "text": post.byline, "style": {"italic": True}}),
            *(_line({"type": "text", "text": paragraph}) for paragraph in post.paragraphs),
            _line({"type": "link", "url": post.link, "text": post.action}),  # a button needs an app that answers it
        ],
    }
    return chat.calling(delivery, message, APART_S)


def _line(element: dict[str, Any]) -> dict[str, Any]:
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [element]}]}
