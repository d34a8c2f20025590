"""What an alert says. It is read from the archive when it goes out, so a correction made by then is in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.urls import reverse
from pydantic import BaseModel

from appliance.service.accounts import links
from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.search import cards, schemas
from appliance.service.setup import host


class Matched(BaseModel):
    id: int
    name: str


class Description(BaseModel):
    id: int
    created: datetime
    profiles: list[Matched]
    url: str
    story: schemas.Story


@dataclass(frozen=True)
class AlertCard:
    alert: Alert
    card: cards.Card

    @property
    def key(self) -> str:
        return f"?key={links.story_key(self.alert.user, self.card.story.channel.name, self.alert.instant)}"

    @property
    def link(self) -> str:
        """It plays the story, or for an alert that was raised on air, the moment."""
        page = reverse("story", args=[self.card.story.channel.name, self.alert.instant])
        moment = f"&at={self.alert.instant}" if self.alert.heard == self.alert.instant else ""
        return host().web.address + page + self.key + moment

    @property
    def aired(self) -> int:
        return self.alert.instant if self.card.story.kind == Story.Kind.OPEN else self.card.story.start

    @property
    def profiles(self) -> list[str]:
        return [name for _, name in self.alert.profiles]

    def describe(self) -> Description:
        return Description(
            id=self.alert.pk,
            created=self.alert.created,
            profiles=[Matched(id=id, name=name) for id, name in self.alert.profiles],
            url=self.link,
            story=schemas.describe(self.card, self.key),
        )


def gather(alerts: Sequence[Alert]) -> dict[int, AlertCard]:
    """By alert id. Those whose story was withdrawn, or turned out to be a filler or an advert, are left out."""
    found = {place: Story.at(*place) for place in {(alert.channel_id, alert.instant) for alert in alerts}}
    kept = {story.pk: story for story in found.values() if story and not story.withdrawn and story.is_news}
    stories = list(Story.objects.filter(pk__in=kept).select_related("channel"))
    read = {
        card.story.pk: (card, transcript.words)
        for card, transcript in zip(cards.of(stories), transcripts.read_many(stories), strict=True)
    }
    told = {}
    for alert in alerts:
        if (story := found[alert.channel_id, alert.instant]) and story.pk in read:
            shared, words = read[story.pk]
            card = cards.Card(shared.story, shared.programme)
            card.mark(words, (n for n, word in enumerate(words) if word.start in alert.hits))
            told[alert.pk] = AlertCard(alert, card)
    return told


def is_undecided(alert: Alert) -> bool:
    """Its story is being processed again, or is hidden until it ends."""
    story = Story.at(alert.channel_id, alert.instant)
    return story is None or story.kind == Story.Kind.OPEN
