"""The subtitle files that lie beside a recording, under its name: which they are, and what they show when."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from appliance.errors import NewswatchError, naming
from appliance.formats import cues, packing, stl, text, ttml
from appliance.formats.captions import VOICE, Cue, SubtitleFile
from appliance.languages import KNOWN, iso_639_1
from appliance.media import tags
from appliance.media.inputs import SUFFIXES as MEDIA_SUFFIXES

SUFFIXES = (".stl", ".ttml", ".dfxp", ".xml", ".vtt", ".srt")  # of two in one language, the earlier is taken
LABEL = re.compile(r"[._-]([a-z]{2,3}(?:[_-][a-z]{2})?|forced)$")  # pt, pt-PT, por, sdh
HOUR_MS = 3_600_000


class Folder:
    """Files by the recording that they belong to. It takes one listing, since a folder may hold thousands."""

    def __init__(self, paths: Iterable[Path]) -> None:
        paths = sorted(paths)
        self._recordings: dict[str, list[Path]] = defaultdict(list)
        self._sidecars: dict[Path, list[tuple[Path, list[str]]]] = defaultdict(list)
        self.owners: dict[Path, list[Path]] = {}  # of each sidecar
        for path in filter(is_recording, paths):
            self._recordings[_key(path.stem)].append(path)
            self._recordings[_key(path.name)].append(path)
        for path in paths:
            self._claim(path)

    def best(self, recording: Path, languages: Sequence[str]) -> Path | None:
        """That in the recording's language, or else one that names none, or else any."""
        wanted = [iso_639_1(language) for language in languages]

        def rank(sidecar: tuple[Path, list[str]]) -> tuple[bool, int, int]:
            path, labels = sidecar
            named = KNOWN.intersection(iso_639_1(label.replace("_", "-")) for label in labels)
            language = min((wanted.index(one) for one in named if one in wanted), default=len(wanted) + bool(named))
            return "forced" in labels, language, SUFFIXES.index(packing.suffixes(path)[0])

        return min(self._sidecars[recording], key=rank)[0] if recording in self._sidecars else None

    def has_recording(self, stem: str) -> bool:
        return _key(stem) in self._recordings

    def _claim(self, path: Path) -> None:
        suffixes = packing.suffixes(path)
        if suffixes[0] not in SUFFIXES:
            return
        stem = _key(path.name).removesuffix("".join(suffixes))
        labels: list[str] = []
        while stem not in self._recordings and (label := LABEL.search(stem)):
            if stem[label.start()] != "." and iso_639_1(label[1].replace("_", "-")) not in KNOWN:
                return  # news_bis.srt is not news.mp4's
            stem, labels = stem[: label.start()], [*labels, label[1]]
        if stem in self._recordings and is_subtitles(path):
            self.owners[path] = self._recordings[stem]
            for recording in self.owners[path]:
                self._sidecars[recording].append((path, labels))


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES


def is_subtitles(path: Path) -> bool:
    """An XML file is more often an asset manager's record."""
    suffix, _ = packing.suffixes(path)
    if suffix != ".xml":
        return suffix in SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return ttml.is_ttml(file.read(8192))
    return False


def read(path: Path, recording: Path, length: int, language: str) -> list[Cue]:
    """The cues that fall within the recording, on its clock."""
    with naming(path):
        if path.exists() and not path.is_file():
            raise NewswatchError("this is not a file")
        file = _parse(packing.read(path, cues.MAX_BYTES), path, language)
        shown = sorted((cue for cue in dict.fromkeys(map(_spoken, file.cues)) if cue.lines), key=lambda cue: cue.start)
        if not shown:
            return []
        own = tags.timecode(recording) or None
        # Broadcasters count from a timecode such as 10:00:00:00, and do not always say so.
        origins = [0, own] if file.start is None else [own, file.start, 0]
        origins += [cue.start // HOUR_MS * HOUR_MS for cue in shown[:2]]
        fitted = max((_within(shown, origin, length) for origin in origins if origin is not None), key=len)
        if not fitted:
            raise NewswatchError(f"none of its subtitles falls within the {length // 1000} s of {recording.name}")
        return fitted


def _parse(content: packing.Unpacked, path: Path, language: str) -> SubtitleFile:
    if content.suffix == ".stl" or stl.is_stl(content.data):
        return stl.read(content.data)
    if content.suffix in (".ttml", ".dfxp", ".xml"):
        return ttml.read(content.data, language)
    return SubtitleFile(cues.listed(text.decode(content.data, text.code_page(language)), path))


def _spoken(cue: Cue) -> Cue:
    return cue._replace(lines=tuple(filter(None, (VOICE.sub("", line).strip() for line in cue.lines))))


def _within(shown: Sequence[Cue], origin: int, length: int) -> list[Cue]:
    """Cues that start together are one. A cue too short to be read, at the very start, is the file's own title."""
    together: dict[int, Cue] = {}
    for start, end, lines in shown:
        is_title = start == origin and 0 < end - start < 500
        if 0 <= start - origin < length and not is_title:
            above = together[start].lines if start in together else ()
            together[start] = Cue(start - origin, min(end - origin, length), above + lines)
    return list(together.values())


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
