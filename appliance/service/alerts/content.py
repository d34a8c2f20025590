"""What an alert says. It is read from the archive when it goes out, so a correction made by then is in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.urls import reverse
from django.utils.translation import gettext
from pydantic import BaseModel, Field

from appliance.service.accounts import links
from appliance.service.accounts.models import Recipient, User
from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.profiles.models import Profile
from appliance.service.search import cards, schemas
from appliance.service.search.results import PAGE
from appliance.service.setup import host
from appliance.timeline import spell


class Matched(BaseModel):
    id: int
    name: str


class Description(BaseModel):
    id: int
    created: datetime
    profiles: list[Matched]
    url: str
    possible: bool = Field(description="Whether it has only possible mentions. The story's hits are what was heard.")
    update: bool = Field(description="Whether the reader was told of an earlier airing of this report.")
    new: list[str] = Field(description="What an update says that the earlier airings did not.")
    relevant: bool
    story: schemas.Story


@dataclass(frozen=True)
class AlertCard:
    alert: Alert
    card: cards.Card
    matched: list[Matched]
    recipient: Recipient | None  # none while it is on its way to no one destination

    @property
    def key(self) -> str:
        if not self.recipient:
            return ""
        return f"?key={links.story_key(self.recipient, self.card.story.channel.name, self.alert.instant)}"

    @property
    def subject(self) -> str:
        story = self.card.story
        subject = f"{story.channel}: {story.title}"
        if story.kind == story.Kind.OPEN:
            words = ", ".join(self.card.matched or self.card.guessed) or story.title
            subject = gettext("On air now on %(channel)s: %(words)s") % {"channel": story.channel, "words": words}
        if self.alert.news or self.card.is_possible:
            return f"[{gettext('Update') if self.alert.news else gettext('Possible mention')}] {subject}"
        return subject

    @property
    def link(self) -> str:
        """It plays the story, or for an alert that was raised on air, the moment."""
        page = reverse("story", args=[self.card.story.channel.name, self.alert.instant])
        is_moment = self.alert.heard == self.alert.instant
        moment = f"{'&' if self.recipient else '?'}at={self.alert.instant}" if is_moment else ""
        return host().web.address + page + self.key + moment

    @property
    def aired(self) -> int:
        return self.alert.instant if self.card.story.kind == Story.Kind.OPEN else self.card.story.start

    @property
    def profiles(self) -> list[str]:
        return [profile.name for profile in self.matched]

    @property
    def news(self) -> list[str]:
        stretches = ([word for word in self.card.words if start <= word.start < end] for start, end in self.alert.news)
        return [spell(words, self.card.story.language) for words in stretches if words]

    @property
    def feedback(self) -> str:
        return host().web.address + reverse("feedback", args=[links.alert_key(self.alert.pk)])

    def describe(self) -> Description:
        return Description(
            id=self.alert.pk,
            created=self.alert.created,
            profiles=self.matched,
            possible=self.card.is_possible,
            update=bool(self.alert.news),
            new=self.news,
            relevant=self.alert.relevant,
            url=self.link,
            story=schemas.describe(self.card, self.key),
        )


def gather(alerts: Sequence[Alert]) -> dict[int, AlertCard]:
    """By alert id. Those whose story was withdrawn, or turned out to be a filler or an advert, are left out."""
    found = {place: Story.at(*place) for place in {(alert.channel_id, alert.instant) for alert in alerts}}
    kept = {story.pk: story for story in found.values() if story and not story.withdrawn and story.is_news}
    stories = list(Story.objects.filter(pk__in=kept).select_related("channel"))
    read = {
        card.story.pk: (card, transcript)
        for card, transcript in zip(cards.of(stories), transcripts.read_many(stories), strict=True)
    }
    told = {}
    for alert in alerts:
        if (story := found[alert.channel_id, alert.instant]) and story.pk in read:
            shared, transcript = read[story.pk]
            card = cards.Card(shared.story, shared.programme, alert.mentions, transcript)
            matched = [Matched(id=id, name=name or _followed(id, alert.user)) for id, name in alert.profiles]
            told[alert.pk] = AlertCard(alert, card, matched, alert.user)
    return told


def is_undecided(alert: Alert) -> bool:
    """Its story is being processed again, or is hidden until it ends."""
    story = Story.at(alert.channel_id, alert.instant)
    return story is None or story.kind == Story.Kind.OPEN


def latest(user: User, cursor: int | None) -> tuple[list[AlertCard], int | None]:
    """A page of a user's alerts, and the cursor of the next."""
    own = Alert.objects.filter(user=user).select_related("user").order_by("-id")
    rows = list((own.filter(id__lt=cursor) if cursor else own)[: PAGE + 1])
    return list(gather(rows[:PAGE]).values()), rows[PAGE - 1].pk if len(rows) > PAGE else None


def _followed(profile: int, user: User | None) -> str:
    """They may have left its team since."""
    profiles = Profile.of(user) if user else Profile.objects.all()
    return (profiles.filter(pk=profile).first() or Profile()).title
