"""A story as the API and webhooks give it."""

from datetime import datetime

from django.urls import reverse
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.archive import player, thesaurus
from appliance.service.search import mentions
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
    possible: bool = Field(description="Whether it only may be what was asked for. `text` is what was heard.")


class Story(BaseModel):
    id: str = Field(description="`channel/instant`. It leads to whichever story covers that instant.")
    channel: str
    programme: str | None
    house_id: str | None = Field(description="That of its recording, if it was imported with one.")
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
    possible: bool = Field(description="Whether it has only possible mentions.")
    score: float | None = Field(description="Likeness to the query, in a search by meaning.")
    url: str
    clip: str
    small_clip: str
    captions: str
    picture: str


class Mention(BaseModel):
    story: str = Field(description="The story's id.")
    channel: str
    programme: str | None
    time: datetime
    at: float = Field(description="Seconds from the start of the story.")
    text: str = Field(description="What was heard.")
    context: str
    speaker: str | None
    source: str = Field(
        description="`speech`, `screen`, `subtitle`, or `editor` for a title or summary that one wrote."
    )
    possible: bool
    likelihood: float = Field(description="1, or less for a possible mention. It ranks them, and is no probability.")
    title: str
    url: str = Field(description="The story's page, playing from here.")


def describe_mention(card: Card, mention: mentions.Mention) -> Mention:
    story = card.story
    return Mention(
        story=f"{story.channel.name}/{story.middle}",
        channel=story.channel.name,
        programme=card.programme.title if card.programme else None,
        time=clock.local(mention.start),
        at=max(mention.start - story.start, 0) / 1000,
        text=card.heard(mention),
        context=" ".join("".join(fragment.text for fragment in card.context(mention)).split()),
        speaker=card.speaker(mention),
        source=mention.source,
        possible=mention.is_possible,
        likelihood=mention.likelihood,
        title=story.title,
        url=f"{host().web.address}{story.get_absolute_url()}?at={mention.start}",
    )


def describe(card: Card, suffix: str = "") -> Story:
    """`suffix` is the key that its links carry, if any."""
    story, site = card.story, host().web.address
    page = site + story.get_absolute_url() + suffix
    clip = player.story_clip(story, card.mentions[0].start if card.mentions else story.start, suffix)
    return Story(
        id=f"{story.channel.name}/{story.middle}",
        channel=story.channel.name,
        programme=card.programme.title if card.programme else None,
        house_id=card.house_id or None,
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
                possible=mention.is_possible,
            )
            for word, mention in card.hits
        ],
        possible=card.is_possible,
        score=card.score,
        url=page,
        clip=site + clip.url("normal.mp4"),
        small_clip=site + clip.url("small.mp4"),
        captions=site + clip.url("captions.vtt"),
        picture=site + reverse("picture", args=[story.channel.name, story.middle]) + suffix,
    )
