"""A story as the API and webhooks give it."""

from datetime import datetime

from django.urls import reverse
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.archive import player, thesaurus
from appliance.service.search.cards import Card
from appliance.service.setup import host


class Topic(BaseModel):
    id: str
    label: str
    score: float


class Entity(BaseModel):
    text: str
    type: str


class Hit(BaseModel):
    text: str
    at: float = Field(description="Seconds from the start of the story.")
    url: str = Field(description="The story's page, playing from this word.")


class Story(BaseModel):
    id: str = Field(description="`channel/instant`. It leads to whichever story covers that instant.")
    channel: str
    programme: str | None
    start: datetime
    end: datetime
    duration: float
    kind: str = Field(description="`story`, `filler`, `advert`, or `open` while it is on air.")
    language: str
    title: str
    summary: str
    topics: list[Topic]
    entities: list[Entity]
    event: int | None
    repeat: bool
    hits: list[Hit]
    score: float | None = Field(description="Likeness to the query, in a search by meaning.")
    url: str
    clip: str
    small_clip: str
    captions: str
    picture: str


def describe(card: Card, suffix: str = "") -> Story:
    """`suffix` is the key that its links carry, if any."""
    story, site = card.story, host().web.address
    page = site + story.get_absolute_url() + suffix
    clip = player.story_clip(story, card.hits[0].start if card.hits else story.start, suffix)
    return Story(
        id=f"{story.channel.name}/{story.middle}",
        channel=story.channel.name,
        programme=card.programme.title if card.programme else None,
        start=clock.local(story.start),
        end=clock.local(story.end),
        duration=story.duration / 1000,
        kind=story.kind,
        language=story.language,
        title=story.title,
        summary=story.summary,
        topics=[
            Topic(id=topic.id, label=thesaurus.label(topic), score=round(topic.score, 3))
            for topic in story.record.topics
        ],
        entities=[Entity(text=entity.text, type=entity.type) for entity in story.record.entities],
        event=story.event,
        repeat=story.repeat_of is not None,
        hits=[
            Hit(
                text=word.text,
                at=(word.start - story.start) / 1000,
                url=f"{page}{'&' if suffix else '?'}at={word.start}",
            )
            for word in card.hits
        ],
        score=card.score,
        url=page,
        clip=site + clip.url("normal.mp4"),
        small_clip=site + clip.url("small.mp4"),
        captions=site + clip.url("captions.vtt"),
        picture=site + reverse("picture", args=[story.channel.name, story.middle]) + suffix,
    )
