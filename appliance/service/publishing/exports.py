"""A story of the archive as a file in one of the formats. Its times are those of the story's clip."""

from msgspec.structs import replace

from appliance import formats
from appliance.formats.source import Broadcast
from appliance.service import clock
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, MediaFile, Programme, Story
from appliance.service.setup import host
from appliance.timeline import Timeline, shifted


def stem(channel: Channel, start: int) -> str:
    return f"{channel.name}-{clock.local(start):%Y%m%d-%H%M%S}"


def write(story: Story, format: str, clip_name: str) -> str:
    timeline = replace(transcripts.read(story.channel, story.start, story.end), stories=(story.record,))
    return formats.WRITERS[format][1](labelled(shifted(timeline, -story.start)), clip_name, _broadcast(story))


def labelled(said: Timeline) -> Timeline:
    """With S1, S2 and so on in place of the speakers' rows, numbered as on the story's page."""
    labels = {speaker.id: f"S{number}" for number, speaker in enumerate(said.speakers, 1)}
    return replace(
        said,
        speakers=tuple(replace(speaker, id=labels[speaker.id]) for speaker in said.speakers),
        turns=tuple(replace(turn, speaker=labels.get(turn.speaker or "")) for turn in said.turns),
    )


def _broadcast(story: Story) -> Broadcast:
    programme = Programme.at(story.channel, story.middle)
    return Broadcast(
        channel=story.channel.name,
        channel_title=str(story.channel),
        programme=programme.title if programme else None,
        aired=clock.local(story.start),
        url=host().web.address + story.get_absolute_url(),
        house_id=MediaFile.house_id_of(story) or None,
    )
