"""A report to read in a browser: one file with no scripts, which loads nothing."""

from collections import Counter
from itertools import groupby
from pathlib import Path

import jinja2

from appliance.formats.source import Source
from appliance.formats.words import passages, shown_with
from appliance.timeline import Story, Timeline, Turn, Word, spell

DOUBTFUL = 0.5
LANES = 8  # speakers with a lane and colour of their own
PORTUGUESE = {
    "Stories": "Notícias", "Speakers": "Vozes", "Words": "Palavras", "Length": "Duração", "Timeline": "Cronologia",
    "Sound": "Som", "Others": "Outros", "Transcript": "Transcrição",
    "Speech with no words found": "Fala sem palavras reconhecidas",
    "Doubtful words are underlined.": "As palavras duvidosas estão sublinhadas.", "Nothing was said.": "Nada foi dito.",
    "speech": "fala", "music": "música", "noise": "ruído", "silence": "silêncio", "jingle": "separador",
    "filler": "continuidade", "advert": "publicidade", "anchor": "pivô", "reporter": "repórter",
    "person": "pessoa", "place": "lugar", "organisation": "organização",
    "Channel": "Canal", "Programme": "Programa", "Aired": "Emissão", "House id": "Código interno",
    "On screen": "No ecrã", "Subtitles": "Legendas", "read from the screen": "lido no ecrã",
    "headline": "título", "name": "nome", "ticker": "rodapé", "other": "outro",
}  # fmt: skip

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def write(timeline: Timeline, source: Source) -> str:
    spoken: Counter[str] = Counter()
    for turn in timeline.turns:
        spoken[turn.language] += len(turn.words)
    language = max(spoken, key=spoken.__getitem__, default="en")
    labels = PORTUGUESE if language == "pt" else {}
    airtime: Counter[str] = Counter()
    for turn in timeline.turns:
        if turn.speaker:
            airtime[turn.speaker] += turn.end - turn.start
    length = max(timeline.end, 1)
    return _templates.get_template("report.html").render(
        timeline=timeline,
        source=source.name,
        broadcast=source.broadcast,
        language=language,
        page_language="pt" if labels else "en",
        words=spoken.total(),
        speakers={speaker.id: speaker for speaker in timeline.speakers},
        lanes={speaker: lane for lane, (speaker, _) in enumerate(airtime.most_common(LANES))},
        crowded=len(airtime) > LANES,
        ticks=_ticks(length),
        chapters=_chapters(timeline),
        phrases=_phrases,
        shown_with=shown_with,
        clock=_clock,
        place=lambda start, end: f"left:{100 * start / length:.3f}%;width:{100 * (end - start) / length:.3f}%",
        _=lambda label: labels.get(label, label),
    )


def _chapters(timeline: Timeline) -> list[tuple[Story | None, list[Turn]]]:
    """Each story with all that is said until the next one, so that no word is left out."""
    edges = [0, *(story.start for story in timeline.stories[1:])]
    stories: list[Story | None] = [*timeline.stories] or [None]
    said = passages(timeline.turns, zip(edges, [*edges[1:], float("inf")], strict=True))
    return list(zip(stories, map(_paragraphs, said), strict=True))


def _paragraphs(turns: list[Turn]) -> list[Turn]:
    """Subtitles come as many short turns of one voice."""
    joined: list[Turn] = []
    for turn in turns:
        last = joined[-1] if joined else None
        if last and (last.speaker, last.language) == (turn.speaker, turn.language) and len(last.words) < 80:
            joined[-1] = Turn(last.start, turn.end, turn.speaker, turn.language, last.words + turn.words)
        else:
            joined.append(turn)
    return joined


def _phrases(turn: Turn) -> list[tuple[bool, str]]:
    def doubtful(word: Word) -> bool:
        return word.confidence < DOUBTFUL

    return [(doubt, spell(words, turn.language)) for doubt, words in groupby(turn.words, doubtful)]


def _ticks(length: int) -> range:
    steps = (seconds * 1000 for seconds in (1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200))
    step = next((step for step in steps if length / step <= 6), length // 6)
    return range(0, length - step // 2, step)


def _clock(time: int) -> str:
    minutes, seconds = divmod(time // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
