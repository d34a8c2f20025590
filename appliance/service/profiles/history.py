"""What profiles match in the archive."""

from typing import NamedTuple

from appliance.service import clock
from appliance.service.accounts.models import User
from appliance.service.archive.models import Story, id_range
from appliance.service.profiles.models import Profile
from appliance.service.search import index, query, results
from appliance.service.search.cards import Card
from appliance.service.search.query import Query


class Preview(NamedTuple):
    total: int
    cards: list[Card]


def of_user(user: User, cursor: int | None = None, size: int = results.PAGE) -> results.Page:
    wanted = query.any_of(profile.query for profile in Profile.objects.filter(user=user, paused=False))
    return results.latest(_news(wanted), cursor, size=size)


def last_week(tree: Query) -> Preview:
    week = clock.now() - 7 * clock.DAY, clock.now() + clock.DAY
    total = sum(stories for _, stories, _ in index.hourly(_news(tree), *week))
    return Preview(total, results.latest(_news(tree), ids=id_range(*week), size=10).cards)


def _news(tree: Query) -> Query:
    others = query.any_of(query.facet("kind", kind) for kind in (Story.Kind.FILLER, Story.Kind.ADVERT))
    return query.all_of([tree, query.Not(others)])
