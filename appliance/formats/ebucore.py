"""EBUCore 1.10 (EBU Tech 3293), for asset managers. A recording has a part for each story; a story stands alone."""

from lxml import etree

from appliance.formats.markup import LANG, Element, child, serialise
from appliance.formats.ninjs import topic_uri
from appliance.formats.source import Broadcast, Source
from appliance.formats.words import passages, shown_with
from appliance.timeline import Speaker, Story, Timeline, Turn

NAMESPACES = {"ebucore": "urn:ebu:metadata-schema:ebucore", "dc": "http://purl.org/dc/elements/1.1/"}
EBU, DC = (f"{{{uri}}}" for uri in NAMESPACES.values())


def write(timeline: Timeline, source: Source) -> str:
    root = etree.Element(f"{EBU}ebuCoreMain", {"version": "1.10", "writingLibraryName": "Newswatch"}, NAMESPACES)
    core = child(root, f"{EBU}coreMetadata")
    spans = [(story.start, story.end) for story in timeline.stories]
    said = zip(timeline.stories, passages(timeline.turns, spans), strict=True)
    if source.broadcast and spans == [(0, timeline.end)]:
        _story(core, timeline.stories[0], list(timeline.turns), timeline)
    else:
        _dublin_core(core, "title", source.name)
        if not timeline.stories:
            _speech(core, list(timeline.turns), timeline)
        for number, (story, turns) in enumerate(said, 1):
            part = child(core, f"{EBU}part", {"partId": f"story{number}", "partNumber": number})
            _story(part, story, turns, timeline)
            child(child(part, f"{EBU}partStartTime"), f"{EBU}offsetNormalPlayTime", text=_duration(story.start))
            child(child(part, f"{EBU}partDuration"), f"{EBU}normalPlayTime", text=_duration(story.end - story.start))
    media = child(core, f"{EBU}format")
    child(child(media, f"{EBU}duration"), f"{EBU}normalPlayTime", text=_duration(timeline.end))
    if source.name:
        child(media, f"{EBU}fileName", text=source.name)
    if source.broadcast:
        _broadcast(core, source.broadcast, timeline.end)
    return serialise(root)


def _story(parent: Element, story: Story, turns: list[Turn], timeline: Timeline) -> None:
    language = turns[0].language if turns else None
    _dublin_core(parent, "title", story.title, language=language)
    _dublin_core(parent, "type", story.kind)
    _dublin_core(parent, "description", story.summary, "summary", language)
    screen, captions = shown_with(timeline, story)
    _dublin_core(parent, "description", "\n".join(text.text for text in screen), "screen", language)
    _dublin_core(parent, "description", "\n".join(caption.text for caption in captions), "subtitles", language)
    for topic in story.topics:
        subject = child(parent, f"{EBU}subject", {"typeLabel": "topic"})
        child(subject, f"{DC}subject", text=topic.label or topic.id)
        if uri := topic_uri(topic):
            child(subject, f"{EBU}subjectCode", text=uri)
    for entity in story.entities:
        _dublin_core(parent, "coverage" if entity.type == "place" else "subject", entity.text, entity.type)
    _speech(parent, turns, timeline)


def _speech(parent: Element, turns: list[Turn], timeline: Timeline) -> None:
    languages = list(dict.fromkeys(turn.language for turn in turns))
    for language in languages:
        _dublin_core(parent, "language", language)
    speaking = {turn.speaker for turn in turns}
    speakers = {speaker.id: speaker for speaker in timeline.speakers if speaker.id in speaking}
    for speaker in speakers.values():
        _contributor(parent, speaker)
    names = {id: f"{speaker.name or id}: " for id, speaker in speakers.items()}
    transcript = "\n".join(names.get(turn.speaker or "", "") + turn.text for turn in turns)
    _dublin_core(parent, "description", transcript, "transcript", next(iter(languages), None))


def _contributor(parent: Element, speaker: Speaker) -> None:
    contributor = child(parent, f"{EBU}contributor", {"entityId": speaker.id})
    contact = child(contributor, f"{EBU}contactDetails")
    child(contact, f"{EBU}name", text=speaker.name or speaker.id)
    if speaker.description:
        child(contact, f"{EBU}occupation", text=speaker.description)
    child(contributor, f"{EBU}role", {"typeLabel": "speaker" if speaker.role == "other" else speaker.role})


def _broadcast(core: Element, broadcast: Broadcast, length: int) -> None:
    _dublin_core(core, "identifier", broadcast.url, "link")
    _dublin_core(core, "identifier", broadcast.house_id, "house id")
    if broadcast.programme:
        title = child(core, f"{EBU}alternativeTitle", {"typeLabel": "programme"})
        child(title, f"{DC}title", text=broadcast.programme)
    event = child(child(core, f"{EBU}publicationHistory"), f"{EBU}publicationEvent")
    day, time = broadcast.fields()["aired"].split("T")
    child(event, f"{EBU}publicationDate", text=day)
    child(event, f"{EBU}publicationTime", text=time)
    child(event, f"{EBU}publicationDuration", text=_duration(length))
    child(event, f"{EBU}publicationChannel", {"publicationChannelId": broadcast.channel}, broadcast.channel_title)


def _dublin_core(
    parent: Element, name: str, text: str | None, label: str | None = None, language: str | None = None
) -> None:
    """EBUCore wraps each Dublin Core element in one of the same name."""
    if text:
        child(child(parent, f"{EBU}{name}", {"typeLabel": label}), f"{DC}{name}", {LANG: language}, text)


def _duration(length: int) -> str:
    return f"PT{length / 1000:.3f}S"
