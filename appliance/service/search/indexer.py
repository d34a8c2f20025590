"""Making a story's document: its tokens, what is known of each, its facets, and the stretches that may be names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from appliance import dictionary, phonetics
from appliance.formats.words import split, spread
from appliance.phonetics import Trust
from appliance.service.archive import thesaurus
from appliance.service.archive.models import MediaFile, Story
from appliance.service.search import analyser, inflections
from appliance.service.search.analyser import Token
from appliance.service.search.document import BREAK, Document
from appliance.service.search.query import EVERYTHING, Mark, key, sound_key
from appliance.timeline import Caption, Entity, Timeline, Word

SPEECH, SCREEN, SUBTITLE, EDITOR = "speech", "screen", "subtitle", "editor"  # where words come from
UNSAID = (SCREEN, EDITOR)
SAME_MOMENT_MS = 5000  # a subtitle and the words that it stands for
JUNK, DOUBTFUL, UNSURE = 0.1, 0.5, 0.8  # a word's confidence
SIDELINE = 0.45  # a top-level topic under this share of the best score does not count, nor do those below it
LONGEST_ACRONYM_LETTERS = 4
LONGEST_NAME_TOKENS, LONGEST_KATAKANA = 4, 24
SHOUTED_WORDS = 4
SHORT_KATAKANA = re.compile("[\u30a1-\u30fa\u30fc]{2,3}")  # a word that many longer ones hold by chance
WORD_KATAKANA = 4  # so many are taken for a word of their own: the ウイルス of コロナウイルス
PARTICLE_LETTERS = 3  # de, al, van

PLURAL_ACRONYM = re.compile("[A-Z]{2,4}s")  # MPs

_IN, _OF = ("em", "no", "na", "en", "in"), ("de", "do", "da", "dos", "das", "del", "of")
_KATAKANA = re.compile("[\u30a1-\u30fc]")


class Passage(NamedTuple):
    """Words from one source. Whatever else is to be searched is one more of these."""

    source: str
    language: str
    words: Sequence[Word]
    echoes: Sequence[bool] = ()  # for each word of subtitles, whether it was heard too


class Placed(NamedTuple):
    token: Token
    passage: Passage

    @property
    def words(self) -> Sequence[Word]:
        return self.passage.words[self.token.first : self.token.last + 1]


def spoken(transcript: Timeline) -> list[Passage]:
    return [
        Passage(SPEECH, language, [word for turn in turns for word in turn.words])
        for language, turns in groupby(transcript.turns, lambda turn: turn.language[:2])
    ]


def passages(story: Story, transcript: Timeline) -> list[Passage]:
    found = spoken(transcript)
    language = story.language[:2]
    for shown in transcript.screen:
        found += [_written(SCREEN, language, line, shown.start) for line in shown.text.split("\n")]
    found += _subtitled(transcript, language)
    said = set(_letters(" ".join([word.text for word in transcript.words] + [one.text for one in transcript.screen])))
    for text in (story.title, story.summary) if story.kind != Story.Kind.OPEN else ():
        if not said.issuperset(_letters(text)):  # the machine's own are sentences of the transcript, or straps
            found.append(_written(EDITOR, language, text, story.start))
    return found


def _written(source: str, language: str, text: str, instant: int) -> Passage:
    return Passage(source, language, [Word(word, instant, instant) for word in text.split()])


def _subtitled(transcript: Timeline, language: str) -> Iterator[Passage]:
    """Each run of subtitles that have words which were not heard with them. The rest would only double the speech."""
    heard = [(word.start, _letters(word.text)) for word in transcript.words] if transcript.captions else []

    def marked(caption: Caption) -> list[tuple[Word, bool]]:
        since, until = caption.start - SAME_MOMENT_MS, caption.end + SAME_MOMENT_MS
        near = {part for start, parts in heard if since < start < until for part in parts}
        words = spread(split(caption.text, language), caption.start, caption.end)
        return [(word, near.issuperset(_letters(word.text))) for word in words]

    for is_echo, run in groupby(map(marked, transcript.captions), lambda words: all(echo for _, echo in words)):
        if not is_echo:
            words, echoes = zip(*(pair for caption in run for pair in caption), strict=True)
            yield Passage(SUBTITLE, language, words, echoes)


def tokens_of(sources: Sequence[Passage]) -> list[Placed]:
    """In the order of the document's text."""
    placed: list[Placed] = []
    for passage in sources:
        if placed and (placed[-1].passage.source, passage.source) != (SPEECH, SPEECH):
            placed.append(Placed(Token(BREAK, "", 0, -1, opens=True), passage))
        tokens = analyser.analyse([word.text for word in passage.words], passage.language)
        placed += [Placed(token, passage) for token in tokens]
    return placed


def document(story: Story, transcript: Timeline) -> Document:
    sources = passages(story, transcript)
    text = _Text(tokens_of(sources))
    facets = [EVERYTHING.key, key("channel", story.channel.name), key("kind", story.kind)]
    facets += [key("language", passage.language) for passage in sources]
    facets += [key("topic", id) for id in main_topics(story.topics, thesaurus.load().ancestors)] if story.topics else []
    facets += [key("event", story.event)] if story.event else []
    facets += [key("house", house_id.upper())] if (house_id := MediaFile.house_id_of(story)) else []
    facets += [key("speaker", analyser.spelling(speaker.name)) for speaker in transcript.speakers if speaker.name]
    for entity in story.record.entities:
        facets += text.note(entity, story.language)
    facets += [*text.names(), *text.whereabouts(), *text.acronyms(), *text.spots()]
    return Document(
        f" {' '.join(text.texts)} ", bytes(text.marks), " ".join(text.sounds), f" {' '.join(dict.fromkeys(facets))} "
    )


def _letters(text: str) -> list[str]:
    return re.findall(rf"[{analyser.CHARACTERS}]|[^\W{analyser.CHARACTERS}]+", text.lower())


def main_topics(topics: Sequence[dict[str, Any]], ancestors: Callable[[str], Sequence[str]]) -> list[str]:
    """The ids of those of a story's topics that it is found by."""
    scores = {topic["id"]: topic["score"] for topic in topics}
    floor = SIDELINE * max(scores.values(), default=0)
    return [id for id in scores if scores[id] >= floor or any(scores.get(up, 0) >= floor for up in ancestors(id))]


def _span(facet: str, first: int, end: int, likelihood: float = 1.0) -> str:
    return f"{facet}:{first}:{end - first}:{round(100 * likelihood)}"


class _Text:
    """A story's tokens, while what is known of them is gathered."""

    def __init__(self, placed: Sequence[Placed]) -> None:
        self.placed = placed
        self.texts = [token.text for token, _ in placed]
        self.marks = bytearray(len(placed))
        self.sounds = [""] * len(placed)
        self.trusts: list[Trust] = []
        self.ordinary: list[bool] = []
        self.named: set[int] = set()  # inside an entity
        self.places = defaultdict(list)
        for at, one in enumerate(placed):
            self.places[one.token.text].append(at)
            self._judge(at, one)
        self._mark_katakana()

    def _mark_katakana(self) -> None:
        """Tokens do not show the punctuation between two runs, so the words are read again."""
        places = [at for at, one in enumerate(self.placed) if _KATAKANA.match(one.token.text)]
        for _, group in groupby(places, lambda at: id(self.placed[at].passage)):
            own = list(group)
            text = unicodedata.normalize("NFKC", "".join(word.text for word in self.placed[own[0]].passage.words))
            runs = re.findall("[\u30a1-\u30fa\u30fc]+", text)
            sides = ((before, len(run) - before - 1) for run in runs for before in range(len(run)))
            for at, (before, after) in zip(own, sides, strict=False):
                self.marks[at] |= Mark.FIRST * (not 0 < before < WORD_KATAKANA)
                self.marks[at] |= Mark.LAST * (not 0 < after < WORD_KATAKANA)

    def _judge(self, at: int, one: Placed) -> None:
        written, language = one.token.written, one.passage.language
        confidence = min((word.confidence for word in one.words), default=1.0)
        # A word can be called unknown only where there is a dictionary.
        judged = written.isalpha() and language in dictionary.LANGUAGES
        known = dictionary.lookup(dictionary.fold(written), language) if judged else ()
        ordinary = not judged or len(written) == 1 or any(form.text.islower() for form in known)
        self.ordinary.append(ordinary)
        is_known = bool(known or ordinary) and not _KATAKANA.match(written)
        is_unsure = confidence < UNSURE and not (ordinary and written.islower())
        self.trusts.append(Trust.GUESSED if confidence < DOUBTFUL else Trust(1 + is_known - is_unsure))
        is_shouted = judged and ordinary and written.isupper() and self._is_shouted(at)
        if (written.isupper() and not is_shouted) or (not ordinary and len(written) <= LONGEST_ACRONYM_LETTERS):
            self.marks[at] |= Mark.ACRONYM
        if not ordinary and not written.islower():
            self.marks[at] |= Mark.NAME
        if one.passage.source in UNSAID:
            self.marks[at] |= Mark.UNSAID
        if (echoes := one.passage.echoes[one.token.first : one.token.last + 1]) and all(echoes):
            self.marks[at] |= Mark.ECHO
        is_bare = (
            judged and ordinary and written.isascii() and (written.islower() or (written.istitle() and one.token.opens))
        )
        if (language == "en" or not is_bare) and inflections.is_word_without_accents(one.token.text):
            self.marks[at] |= Mark.ACCENTED
        if confidence < DOUBTFUL:
            self.marks[at] |= Mark.DOUBTFUL
        if confidence < JUNK and ordinary and written.islower():
            self.texts[at] = BREAK

    def _is_shouted(self, at: int) -> bool:
        """Capitals tell nothing in subtitles that have no other letters: GIVE US THE MONEY. Dots still do."""
        token, passage = self.placed[at]
        if passage.source == SCREEN or len(token.text) == 1 or token.written not in self.placed[at].words[0].text:
            return False
        around = [word.text for word in passage.words[max(token.first - SHOUTED_WORDS, 0) : token.last + SHOUTED_WORDS]]
        return len(around) >= SHOUTED_WORDS and "".join(around).isupper()

    def note(self, entity: Entity, language: str) -> Iterator[str]:
        """An entity's facets. Its words become names if they are a person's, or the whole of it."""
        spellings = [analyser.terms(text, language) for text in (entity.text, *entity.variants)]
        found = [(at, at + len(terms)) for terms in spellings if terms for at in self._find(terms)]
        found = [span for span in found if not self._is_lower(*span)] or found
        for first, end in found:
            self.named.update(range(first, end))
            for at in range(first, end):
                if end - first == 1:
                    self.marks[at] |= Mark.NAME | Mark.ACRONYM
                elif entity.type == "person" and len(self.texts[at]) > 2:
                    self.marks[at] |= Mark.NAME
        keys = [key("within", id) for id in entity.within]
        keys += [key("name", analyser.spelling(text)) for text in (entity.text, *entity.variants)]
        if not found and entity.type == "person":  # an editor's
            keys += [key("name", term) for term in analyser.terms(entity.text) if len(term) > 2]
        yield from (_span(facet, *span) for facet in keys for span in found) if found else keys

    def _find(self, terms: tuple[str, ...]) -> list[int]:
        return [at for at in self.places.get(terms[0], ()) if tuple(self.texts[at : at + len(terms)]) == terms]

    def _is_lower(self, first: int, end: int) -> bool:
        return all(one.token.written.islower() for one in self.placed[first:end])

    def names(self) -> Iterator[str]:
        """The facets of each stretch that may be a name: its letters with no spaces, and how it sounds."""
        for first, end in dict.fromkeys(self._stretches()):
            if end - first > 1 and all(map(self._is_name_like, (first, end - 1))):
                yield _span(key("joined", "".join(self.texts[first:end])), first, end)
            for at in range(first, end):
                token, passage = self.placed[at]
                letters = token.text if token.text[0].isdigit() else token.written
                self.sounds[at] = (
                    f"{passage.language:_<2}{self.trusts[at]:d}{phonetics.sounds(letters, passage.language)}"
                )
            said = phonetics.joined(sounds[3:] for sounds in self.sounds[first:end])
            if len(said) < phonetics.FEWEST_SOUNDS:
                continue
            if min(self.trusts[first:end]) == Trust.KNOWN:
                yield _span(sound_key(phonetics.outline(said)), first, end)
                continue
            bones = phonetics.skeleton(said)
            is_name = all(map(self._is_capitalised, (first, end - 1))) and end - first < LONGEST_NAME_TOKENS
            for shape in (bones, *sorted(phonetics.shortened(bones) if is_name else ())):
                yield _span(sound_key(shape), first, end)

    def _adjoins(self, at: int) -> bool:
        """Whether a token and the one before it are in one sentence."""
        return 0 < at < len(self.texts) and not self.placed[at].token.opens and BREAK not in self.texts[at - 1 : at + 1]

    def _stretches(self) -> Iterator[tuple[int, int]]:
        count = len(self.texts)
        like = [self._is_name_like(at) for at in range(count)]
        for first in filter(like.__getitem__, range(count)):
            if not (self.ordinary[first] and (self._is_lower(first, first + 1) or self._is_part(first))):
                yield first, first + 1
            for last in range(first + 1, min(first + LONGEST_NAME_TOKENS, count)):
                if not self._adjoins(last) or not (like[last] or len(self.texts[last]) <= PARTICLE_LETTERS):
                    break
                if like[last]:
                    yield first, last + 1
            if self._is_strange(first):  # half of the name may have come out as a plain word
                yield from ((at - 1, at + 1) for at in (first, first + 1) if self._adjoins(at))
        for is_katakana, run in groupby(range(count), lambda at: bool(_KATAKANA.match(self.texts[at]))):
            if is_katakana and len(places := list(run)) <= LONGEST_KATAKANA:
                yield places[0], places[-1] + 1

    def _is_part(self, at: int) -> bool:
        """Of a longer name, in which it is no name itself: the Costa of Costa Rica."""
        return at in self.named and not self.marks[at] & Mark.NAME

    def _is_strange(self, at: int) -> bool:
        return self.trusts[at] != Trust.KNOWN and not self.ordinary[at]

    def _is_capitalised(self, at: int) -> bool:
        written = self.placed[at].token.written
        if not written.isupper():
            return written[:1].isupper()
        is_prefix = at + 1 < len(self.texts) and self.placed[at + 1].token.first == self.placed[at].token.first
        return is_prefix or at in self.named or not self.ordinary[at]  # O'Brien; and captions are all in capitals

    def _is_name_like(self, at: int) -> bool:
        token = self.placed[at].token
        if not token.text.isalnum() or analyser.CHARACTER.match(token.text):
            return False
        if at in self.named or not self.ordinary[at] or self.trusts[at] != Trust.KNOWN:
            return True
        if token.text.isdigit():  # Chandrayaan 3
            return at > 0 and not token.opens and self._is_capitalised(at - 1)
        leads = at + 1 < len(self.texts) and self._is_capitalised(at + 1)
        return self._is_capitalised(at) and (leads or not token.opens)

    def whereabouts(self) -> Iterator[str]:
        """Plain words that stand where a town's name would: "no porto, há", but not "no porto de Sines"."""
        for at, text in enumerate(self.texts[1:], 1):
            is_owned = self._adjoins(at + 1) and self.texts[at + 1] in _OF
            if self.texts[at - 1] in _IN and len(text) > PARTICLE_LETTERS and not is_owned:
                yield _span(key("where", text), at, at + 1, DOUBTFUL)

    def acronyms(self) -> Iterator[str]:
        """Those in the plural, and plain words that may be one: with a capital and in no name, or doubtful."""
        for at, (token, _) in enumerate(self.placed):
            if PLURAL_ACRONYM.fullmatch(token.written):
                yield _span(key("plural", token.written[:-1]), at, at + 1)
            elif len(self.texts[at]) == LONGEST_ACRONYM_LETTERS and not self.marks[at] & Mark.ACRONYM:
                stands_out = token.written.istitle() and not token.opens and at not in self.named
                if stands_out or self.trusts[at] == Trust.GUESSED:
                    yield _span(key("acronym", token.text), at, at + 1, DOUBTFUL)

    def spots(self) -> Iterator[str]:
        """The terms that the recogniser found in the sound. A number that follows may be part of one: Chandrayaan-3."""
        for first, one in enumerate(self.placed):
            if one.words and one.words[0].spots and not (first and self.placed[first - 1].words == one.words):
                for spot in one.words[0].spots:
                    end = self._end_of(first, one.words[0].start + spot.duration)
                    heard = [word.token.written for word in self.placed[first:end]]
                    if phonetics.has_consonants_of(spot.text.split(), heard, one.passage.language):
                        letters = "".join(analyser.terms(spot.text))
                        yield _span(key("spot", letters), first, end, spot.likelihood)
                        if self._adjoins(end) and self.texts[end].isdigit():
                            yield _span(key("spot", letters + self.texts[end]), first, end + 1, spot.likelihood)

    def _end_of(self, first: int, instant: int) -> int:
        """The place after the tokens that are mostly said by then."""
        end = first + 1
        while (
            end < len(self.placed) and (words := self.placed[end].words) and words[0].start + words[0].end < 2 * instant
        ):
            end += 1
        return end
