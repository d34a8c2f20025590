"""Filters and tags that every template has."""

from collections.abc import Sequence

from django import template
from django.templatetags.static import static
from django.utils import formats
from django.utils.html import format_html
from django.utils.translation import gettext

from appliance.service import clock, translations
from appliance.service.archive import thesaurus
from appliance.service.channels import causes
from appliance.stories import places
from appliance.timeline import Topic

MOST_PLACES = 50

register = template.Library()
register.filter("length", clock.length)
register.filter("topic_label", thesaurus.label)
register.filter("cause", causes.of_gap)
register.filter("sorted", lambda items: sorted(items))


@register.filter
def aired(instant: int, pattern: str = "D j M Y, H:i") -> str:
    """Channel time in the reader's zone."""
    return formats.date_format(clock.local(instant), pattern)


@register.filter
def hour(instant: int) -> str:
    return f"{clock.local(instant):%H:%M}"


@register.filter
def since(instant: int, origin: int) -> int:
    return max(instant - origin, 0)


@register.filter
def squeeze(text: str) -> str:
    return " ".join(text.split())


@register.filter
def misspelt_places(typed: str | None) -> list[str]:
    """A name that is not known may be a village, so it is only queried."""
    names = [name.strip() for name in (typed or "").split(",")[:MOST_PLACES]]
    text = gettext("No place is called “%(typed)s”. Did you mean %(place)s?")
    return [
        text % {"typed": name, "place": places.label(id, translations.current())}
        for name in names
        if (id := places.nearest(name))
    ]


@register.filter
def percent(share: float) -> str:
    return f"{round(100 * share)}%"


@register.filter
def narrowest(topics: Sequence[Topic]) -> list[Topic]:
    """Those with none of the others below them. Their ancestors score higher, and say less."""
    terms = thesaurus.load()
    above = {id for topic in topics if topic.id in terms for id in terms.ancestors(topic.id)}
    return [topic for topic in topics if topic.id not in above]


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)
