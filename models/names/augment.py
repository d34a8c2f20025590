"""New sentences from old: other names, and the case and punctuation of captions and recognisers."""

import random
import re
from collections import defaultdict

from corpus import Sentence

from appliance.stories import places
from appliance.stories.names.features import names_in

JAPANESE = re.compile("[ぁ-鿿]")
LATIN = ("pt", "en", "es", "gl")


class Names:
    """Names to put in the place of others, from the training sentences and from our lists."""

    def __init__(self, sentences: list[Sentence]) -> None:
        seen, self.listed = defaultdict(set), defaultdict(list)
        for sentence in sentences:
            for text, type in sentence.parts:
                if type and not text.islower():
                    seen[type, sentence.language].add(text)
        for type in ("person", "place", "organisation"):
            seen[type, "es"] |= seen[type, "gl"]
        self.seen = {key: sorted(names) for key, names in seen.items() if key[0]}
        for type, kind in (("person", "people"), ("place", "features"), ("organisation", "organisations")):
            for name, own in names_in(kind):
                for language in ["ja"] if JAPANESE.search(name) else LATIN if own == "*" else [own]:
                    self.listed[type, language].append(name)
        ids = list(dict.fromkeys(id for ids in places.index().values() for id in ids.split()))
        for language, home in zip(places.LANGUAGES, [("PT",), ("US", "GB"), ("ES",), ("ES",), ("JP",)], strict=True):
            near = [id for id in ids if id.startswith(home)]
            labels = [places.label(id, language) for id in ids[:700] * 2 + near + ids[700:3000:4]]
            self.listed["place", language] += [
                label for label in labels if "(" not in label and bool(JAPANESE.search(label)) == (language == "ja")
            ]
        self.given, self.family = ([name for name, _ in names_in(kind)] for kind in ("given", "family"))

    def draw(self, like: str, type: str, language: str, lots: random.Random) -> str:
        if type == "person" and language != "ja" and lots.random() < 0.7:
            full = lots.choice(
                [
                    f"{lots.choice(self.given)} {lots.choice(self.family)}",
                    lots.choice(self.listed[type, language]),
                    lots.choice(self.seen[type, lots.choice(LATIN)]),
                ]
            )
            return full if " " in like else full.split()[0 if like in self.given else -1]
        return lots.choice(lots.choice([self.seen, self.listed])[type, language])


def rename(sentence: Sentence, names: Names, lots: random.Random) -> Sentence:
    parts = [
        (names.draw(text, type, sentence.language, lots) if type and lots.random() < 0.7 else text, type)
        for text, type in sentence.parts
    ]
    return sentence._replace(parts=parts)


def restyle(sentence: Sentence, lots: random.Random) -> Sentence:
    parts, lot = sentence.parts, lots.random()
    if sentence.language == "ja":
        return sentence
    if sentence.language == "gl" and lots.random() < 0.5:  # the Galician set has spaces around punctuation
        parts = [(re.sub(r" (?=[.,;:)?!])|(?<=\() ", "", text).replace("_", " "), type) for text, type in parts]
    if lot < (0.45 if sentence.language == "en" else 0.22):
        parts = [(text.upper(), type) for text, type in parts]
    elif lot > 0.95:  # a recogniser misses a capital, or adds one
        parts = [(re.sub(r"\w+", lambda word: _slip(word[0], lots), text), type) for text, type in parts]
    if lots.random() < 0.1:
        parts = [(text if type else re.sub(r'[.,;:!?"«»“”()]', "", text), type) for text, type in parts]
    return sentence._replace(parts=parts)


def _slip(word: str, lots: random.Random) -> str:
    if word.islower():
        return word.capitalize() if lots.random() < 0.05 else word
    return word.lower() if lots.random() < 0.4 else word
