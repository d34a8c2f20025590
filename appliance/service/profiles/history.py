"""What profiles match in the archive."""

import functools
from typing import NamedTuple

from appliance.service import clock
from appliance.service.accounts.models import User
from appliance.service.archive.models import ALL_IDS, Story, id_range
from appliance.service.archive.permissions import seen_by
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Profile
from appliance.service.search import cards, index, matcher, query, results
from appliance.service.search.cards import Card
from appliance.service.search.query import Query

# A page costs no more than this, whatever the size of a reader's profiles.
MOST_ASKED_BYTES = 60_000  # of compiled queries that the index is asked: about 150 names
RECENT_STORIES, MOST_READ_STORIES = 100, 500  # read before the index is asked; read instead of asking it
MOST_TRIES = 150  # of a story against a profile
PREVIEWED = 10

_NEWS = query.without(query.any_of(query.facet("kind", kind) for kind in (Story.Kind.FILLER, Story.Kind.ADVERT)))


class Preview(NamedTuple):
    total: int
    cards: list[Card]


def of_user(user: User, cursor: int | None = None, size: int = results.PAGE) -> results.Page:
    """What is common fills a page from the latest few stories. What is rare is quick to ask the index for.

    Profiles that are too large to ask for are only tried on the stories, and a page may then be short.
    """
    rows = Profile.of(user).filter(paused=False).values_list("cues", "compiled")
    profiles = [(cues, bytes(compiled)) for cues, compiled in rows]
    can_ask = sum(len(compiled) for _, compiled in profiles) <= MOST_ASKED_BYTES
    most = RECENT_STORIES if can_ask else MOST_READ_STORIES
    ids = index.latest((ALL_IDS[0], cursor or ALL_IDS[1]), most + 1) if profiles else []
    found, reached = _tried(profiles, ids[:most], size + 1)
    if len(found) > size or not ids or reached == ids[-1]:
        reached = None
    elif can_ask:
        wanted = query.all_of([query.any_of(compiler.unpack(compiled) for _, compiled in profiles), _NEWS])
        found |= dict.fromkeys(index.newest(wanted, (ALL_IDS[0], reached or ALL_IDS[1]), size + 1 - len(found)), wanted)
        reached = None
    shown = list(found)[:size]
    return results.Page(cards.by_id(shown, found), shown[-1] if len(found) > size else reached)


def last_week(profile: Profile) -> Preview:
    """It need not be saved."""
    tree, week = compiler.query_of(profile), id_range(clock.now() - 7 * clock.DAY, clock.now() + clock.DAY)
    with seen_by(profile):
        ids = index.matching(query.all_of([tree, _NEWS]), week)
        return Preview(len(ids), cards.by_id(ids[:PREVIEWED].tolist(), tree))


def _tried(profiles: list[tuple[str, bytes]], ids: list[int], wanted: int) -> tuple[dict[int, Query], int | None]:
    """The stories that match, each with the query of a profile that it does, and the last that was tried."""
    unpack = functools.cache(compiler.unpack)
    cued = [(set(cues.split()), compiled) for cues, compiled in profiles]
    known = set().union(*(cues for cues, _ in cued))
    found: dict[int, Query] = {}
    reached, tries = None, 0
    for id, document in index.documents(ids, RECENT_STORIES):
        if len(found) == wanted or tries >= MOST_TRIES:
            return found, reached
        shared = known & document.cues if matcher.matches(_NEWS, document) else set()
        for compiled in (compiled for cues, compiled in cued if not shared.isdisjoint(cues)):
            tries += 1
            if matcher.matches(unpack(compiled), document):
                found[id] = unpack(compiled)
                break
        reached = id
    return found, ids[-1] if ids else None
