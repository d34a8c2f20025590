"""Labelled sentences, split by document. The training script and the benchmark share the split."""

import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

SETS = ("uner-bosque-pt", "uner-pud-en", "uner-ewt-en", "sli-gl", "stockmark-ja")
TYPES = {
    **dict.fromkeys(["PER", "P", "人名"], "person"),
    **dict.fromkeys(["LOC", "L", "地名", "施設名"], "place"),
    **dict.fromkeys(["ORG", "O", "法人名", "政治的組織名", "その他の組織名"], "organisation"),
}
Part = tuple[str, str | None]  # a stretch of text, and its type if it is a name


class Sentence(NamedTuple):
    parts: list[Part]
    language: str

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.parts)


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def labelled(data: Path, name: str, *splits: str) -> list[Sentence]:
    """The sentences of one of SETS that fall in the splits: train, dev or test."""
    held = 35 if name == "uner-pud-en" else 12  # per cent; a small set needs more for a steady figure
    sentences = []
    for row in rows(data / f"text/ner-{name}.jsonl"):
        prefix, _, number = row["id"].rpartition("-")
        lot = zlib.crc32((row.get("doc") or f"{prefix}-{int(number) // 25}").encode()) % 100
        if ("test" if lot < held else "dev" if lot < 1.7 * held else "train") in splits:
            names = [(name["start"], name["end"], TYPES.get(name["type"])) for name in row["entities"]]
            sentences.append(marked(row["text"], names, row["lang"][:2]))
    return sentences


def marked(text: str, names: list[tuple[int, int, str | None]], language: str) -> Sentence:
    parts: list[Part] = []
    at = 0
    for start, end, type in sorted(names, key=lambda name: name[0]):
        parts += [(text[at:start], None), (text[start:end], type)]
        at = end
    return Sentence([*parts, (text[at:], None)], language)


def written(path: Path) -> list[Sentence]:
    """One of our own files: a sentence a line, names as [P Ana], and the language in the file's name."""
    lines = [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]
    stretches = [re.findall(r"\[([PLO]) (.*?)\]|([^\[]+)", line) for line in lines]
    return [Sentence([(name or text, TYPES.get(type)) for type, name, text in line], path.stem) for line in stretches]


def unlabelled(data: Path) -> list[Sentence]:
    """Recent news in all five languages (CC BY-SA), for the tagger to label once it is half trained."""
    paths = [*sorted(data.glob("text/topics-sib200-*.jsonl")), data / "text/topics-wikipedia-events-en.jsonl"]
    return [Sentence([(row["text"], None)], row["lang"][:2]) for path in paths for row in rows(path)]
