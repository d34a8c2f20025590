"""EBU-TT-D (EBU Tech 3380), the subtitle format of European broadcasters' players."""

from lxml import etree

from appliance.formats.markup import LANG, child, serialise
from appliance.formats.source import Source
from appliance.formats.subtitles import clock, subtitles
from appliance.timeline import Timeline

NAMESPACES = {
    None: "http://www.w3.org/ns/ttml",
    "ttp": "http://www.w3.org/ns/ttml#parameter",
    "tts": "http://www.w3.org/ns/ttml#styling",
    "ttm": "http://www.w3.org/ns/ttml#metadata",
    "ebuttm": "urn:ebu:tt:metadata",
    "ebutts": "urn:ebu:tt:style",
}
TT, TTP, TTS, TTM, EBUTTM, EBUTTS = (f"{{{uri}}}" for uri in NAMESPACES.values())
ID = "{http://www.w3.org/XML/1998/namespace}id"
COLOURS = ("#FFFFFF", "#FFFF00", "#00FFFF", "#00FF00")  # by convention, a change of colour is a change of speaker


def write(timeline: Timeline, source: Source) -> str:
    language = timeline.turns[0].language if timeline.turns else ""
    root = etree.Element(
        f"{TT}tt", {f"{TTP}timeBase": "media", f"{TTP}cellResolution": "32 15", LANG: language}, NAMESPACES
    )
    head = child(root, f"{TT}head")
    metadata = child(child(head, f"{TT}metadata"), f"{EBUTTM}documentMetadata")
    child(metadata, f"{EBUTTM}conformsToStandard", text="urn:ebu:tt:distribution:2014-01")
    if source.broadcast:
        child(metadata, f"{EBUTTM}documentIdentifier", text=source.broadcast.url)
        child(metadata, f"{EBUTTM}documentPublisher", text=source.broadcast.channel_title)
        child(head[0], f"{TTM}desc", text="\n".join(source.broadcast.lines()))
    styling = child(head, f"{TT}styling")
    line = {f"{TTS}textAlign": "center", f"{TTS}fontFamily": "sansSerif", f"{TTS}lineHeight": "120%"}
    child(styling, f"{TT}style", {ID: "line", **line, f"{EBUTTS}linePadding": "0.5c"})
    for number, colour in enumerate(COLOURS):
        child(styling, f"{TT}style", {ID: f"voice{number}", f"{TTS}color": colour, f"{TTS}backgroundColor": "#000000"})
    area = {f"{TTS}origin": "10% 70%", f"{TTS}extent": "80% 22%", f"{TTS}displayAlign": "after"}
    child(child(head, f"{TT}layout"), f"{TT}region", {ID: "bottom", **area})

    shown = subtitles(timeline)
    division = child(child(root, f"{TT}body"), f"{TT}div") if shown else root  # an empty body is not allowed
    colours: dict[str | None, int] = {}
    previous = None
    for number, (start, end, lines, speaker, spoken) in enumerate(shown, 1):
        colours.setdefault(speaker, len(colours) % len(COLOURS))
        if number > 1 and speaker != previous and colours[speaker] == colours[previous]:
            colours[speaker] = (colours[speaker] + 1) % len(COLOURS)
        previous = speaker
        timing = {"begin": clock(start), "end": clock(end), LANG: spoken if spoken != language else None}
        paragraph = child(
            division, f"{TT}p", {ID: f"s{number}", "region": "bottom", "style": "line", **timing}, text=""
        )
        for row, text in enumerate(lines):
            if row:
                child(paragraph, f"{TT}br")
            child(paragraph, f"{TT}span", {"style": f"voice{colours[speaker]}"}, text)
    return serialise(root)
