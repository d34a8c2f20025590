"""The profiles that a story matches. Its cues pick the candidates, so the others cost nothing."""

import functools
from collections import defaultdict
from typing import NamedTuple

from django.db.models import Q

from appliance.service.accounts.models import Team, User
from appliance.service.archive.models import Channel
from appliance.service.archive.permissions import may_see
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Key, Profile
from appliance.service.search import matcher, query
from appliance.service.search.document import Document


class Match(NamedTuple):
    profile: int
    name: str
    delivery: str
    query: query.Query


def matching(document: Document, channel: Channel, finished: bool = True) -> dict[int, list[Match]]:
    """Matches by user, among those who may see the channel. A team's profile matches for each of its members.

    A story that is still on air can yet say what a profile excludes, so those wait.
    """
    candidates = Profile.in_force().filter(id__in=Key.objects.filter(term__in=document.cues).values("profile"))
    found = defaultdict(list)
    verdicts: dict[bytes, query.Query | None] = {}  # many people ask for the same
    members = functools.cache(lambda team: _members(team, channel))
    barred = functools.cache(lambda: _barred(channel))
    for id, owner, team, name, delivery, packed in candidates.order_by().values_list(
        "id", "user", "team", "name", "delivery", "compiled"
    ):
        if (compiled := bytes(packed)) not in verdicts:
            tree = compiler.unpack(compiled)
            matches = matcher.matches(tree, document) and (finished or not query.excludes(tree))
            verdicts[compiled] = tree if matches else None
        if matched := verdicts[compiled]:
            for user in members(team) if team else {owner} - barred():
                found[user].append(Match(id, name, delivery, matched))
    return found


def _members(id: int, channel: Channel) -> list[int]:
    """They see whatever their team does."""
    team = Team.objects.filter(pk=id).first()
    if not (team and may_see(team, channel)):
        return []
    return list(team.members.filter(is_active=True).values_list("id", flat=True))


def _barred(channel: Channel) -> set[int]:
    doubtful = User.objects.filter(Q(confined=True) | Q(teams__limited=True)).distinct().prefetch_related("teams")
    return {user.pk for user in doubtful if not may_see(user, channel)}
