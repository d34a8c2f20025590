"""The profiles that a story matches. Its cues pick the candidates, so the others cost nothing."""

from collections import defaultdict
from typing import NamedTuple

from appliance.service.profiles import compiler
from appliance.service.profiles.models import Key, Profile
from appliance.service.search import matcher, query
from appliance.service.search.document import Document


class Match(NamedTuple):
    profile: int
    name: str
    delivery: str
    query: query.Query


def matching(document: Document, finished: bool = True) -> dict[int, list[Match]]:
    """Matches by user. A story that is still on air can yet say what a profile excludes, so those wait."""
    candidates = Profile.objects.filter(
        id__in=Key.objects.filter(term__in=document.cues).values("profile"), paused=False, user__is_active=True
    )
    found = defaultdict(list)
    verdicts: dict[bytes, query.Query | None] = {}  # many people ask for the same
    for id, user, name, delivery, packed in candidates.order_by().values_list(
        "id", "user", "name", "delivery", "compiled"
    ):
        if (compiled := bytes(packed)) not in verdicts:
            tree = compiler.unpack(compiled)
            matches = matcher.matches(tree, document) and (finished or not query.excludes(tree))
            verdicts[compiled] = tree if matches else None
        if matched := verdicts[compiled]:
            found[user].append(Match(id, name, delivery, matched))
    return found
