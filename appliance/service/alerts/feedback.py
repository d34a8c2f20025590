"""What a subscriber's "Not relevant" tells: how often each profile is right, and what it could leave out."""

from collections import Counter
from typing import NamedTuple

from appliance import dictionary
from appliance.service.accounts.models import User
from appliance.service.alerts import content
from appliance.service.alerts.models import Alert
from appliance.service.profiles.models import Profile
from appliance.service.search import expansion, matcher, mentions
from appliance.service.search.cards import Card
from appliance.stories import terms

LATEST_ALERTS = 1000  # of a user, which are counted
MOST_READ = 15  # stories of each verdict
MOST_SUGGESTED = 5
BESIDE_WORDS = 8  # a word this near to the mention says most about its sense


class HitRate(NamedTuple):
    alerts: int = 0
    rejected: int = 0

    @property
    def share(self) -> float | None:
        """An alert counts as a hit until its reader says otherwise."""
        return 1 - self.rejected / self.alerts if self.alerts else None


def hit_rates(user: User) -> dict[int, HitRate]:
    """By profile."""
    verdicts = Counter((id, relevant) for _, ids, relevant in _verdicts(user) for id in ids)
    return {id: HitRate(verdicts[id, True] + verdicts[id, False], verdicts[id, False]) for id, _ in verdicts}


def suggestions(profile: Profile, user: User) -> list[str]:
    """Words of the stories that were not relevant, which none of the other stories says."""
    own = [(id, relevant) for id, ids, relevant in _verdicts(user) if profile.pk in ids]
    rejected = _cards([id for id, relevant in own if not relevant])
    if not rejected:
        return []
    kept = mentions.read([card.story for card in _cards([id for id, relevant in own if relevant])])
    weights: Counter[str] = Counter()
    for card in rejected:
        weights.update(_telling(card))
    asked = dictionary.fold(" ".join([profile.text, profile.exclude, *profile.names, *profile.places]))
    words = [word for word, _ in weights.most_common(4 * MOST_SUGGESTED) if dictionary.fold(word) not in asked]
    spared = (word for word in words if not any(matcher.matches(expansion.plain(word), text.document) for text in kept))
    return list(spared)[:MOST_SUGGESTED]


def _verdicts(user: User) -> list[tuple[int, list[int], bool]]:
    rows = Alert.objects.filter(user=user).order_by("-id").values_list("id", "profiles", "relevant")[:LATEST_ALERTS]
    return [(id, [profile for profile, _ in profiles], relevant) for id, profiles, relevant in rows]


def _cards(ids: list[int]) -> list[Card]:
    return [told.card for told in content.gather(list(Alert.objects.filter(id__in=ids[:MOST_READ]))).values()]


def _telling(card: Card) -> dict[str, float]:
    """Each word weighs as much as it is rare, and more beside a mention. Being in one more story counts most."""
    marked = {number for mention in card.mentions for number in mention.among(card.words)}
    weights: dict[str, float] = {}
    for number, word in enumerate(card.words):
        text = word.text.strip(".,;:!?\"'«»“”()").lower()
        if text.isalpha() and len(text) > 3 and number not in marked:
            rarity = max(terms.weighted(text, card.story.language).values(), default=0)
            distance = min((abs(number - other) for other in marked), default=BESIDE_WORDS)
            if rarity:
                weights[text] = max(weights.get(text, 0), 1 + (rarity + max(1 - distance / BESIDE_WORDS, 0)) / 3)
    return weights
