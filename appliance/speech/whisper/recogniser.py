"""Excerpts in, their languages or their timed words out."""

import functools
import json
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from appliance import hub
from appliance.languages import KNOWN, UNSPACED
from appliance.speech.excerpts import Excerpt
from appliance.speech.whisper import alignment, decoder, encoder, search
from appliance.speech.whisper.decoder import Memory
from appliance.speech.whisper.encoder import FRAME_MS
from appliance.speech.whisper.model import TRAINED_WINDOW_MS, Model, load
from appliance.speech.whisper.search import Hypothesis, Search
from appliance.timeline import SAMPLES_A_MS, Word

MOST_PROMPT_TOKENS = 220
SHORTEST_ECHO_TOKENS = 3
MOST_REPETITION = 2.4  # text that compresses better than this is a loop
PROBABLY_SILENT, GUESSED = 0.6, 0.5  # text for a silent excerpt is invented if it is less likely than this on the whole
UNFINISHED = "\ufffd"  # what part of a character's bytes decodes to


class Encoded(NamedTuple):
    """An excerpt that has been through the encoder, which its language and its words then share."""

    excerpt: Excerpt
    memory: Memory
    languages: dict[str, float]  # the chance of each
    silent: bool


class Wanted(NamedTuple):
    encoded: Encoded
    language: str
    names: Sequence[str] = ()  # to prompt it with


def encode(name: str, excerpts: Sequence[Excerpt], window_ms: int | None = None) -> list[Encoded]:
    if not excerpts:
        return []
    model = load(name)
    sounds = [excerpt.samples for excerpt in excerpts]
    memories = [Memory(model, frames) for frames in encoder.encode(model, sounds, window_ms or model.window_ms)]
    states = decoder.step(model, [decoder.prefill(memory, [model.start]) for memory in memories])
    found = []
    for excerpt, memory, logits in zip(excerpts, memories, decoder.scores(model, np.concatenate(states)), strict=True):
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        languages = {code: float(chances[id]) for code, id in model.languages.items() if code in KNOWN}
        found.append(Encoded(excerpt, memory, languages, chances[model.no_speech] > PROBABLY_SILENT))
    return found


def decode(name: str, batch: Sequence[Wanted]) -> list[list[Word]]:
    if not batch:
        return []
    model = load(name)
    texts = search.run(model, [_search(model, wanted, search.BEAM) for wanted in batch])
    return [
        _cautiously(name, wanted) if _is_suspect(model, text) else _words(model, wanted, text)
        for wanted, text in zip(batch, texts, strict=True)
    ]


def _cautiously(name: str, wanted: Wanted) -> list[Word]:
    """With none of what can start a loop: a short window, a prompt or a beam."""
    model = load(name)
    (encoded,) = encode(name, [wanted.encoded.excerpt], TRAINED_WINDOW_MS)
    plain = Wanted(encoded, wanted.language)
    (text,) = search.run(model, [_search(model, plain, beam=1)])
    return [] if _is_loop(model, text) else _words(model, plain, text)


def _search(model: Model, wanted: Wanted, beam: int) -> Search:
    prompt = [model.start, model.languages[wanted.language], model.transcribe]
    if wanted.names:
        names = model.tokenizer.encode(" " + ", ".join(wanted.names), add_special_tokens=False).ids
        prompt = [model.previous, *names[:MOST_PROMPT_TOKENS], *prompt]
    return Search(wanted.encoded.memory, prompt, len(wanted.encoded.excerpt.samples) // SAMPLES_A_MS, beam)


def _is_loop(model: Model, text: Hypothesis) -> bool:
    written = model.tokenizer.decode([token for token in text.tokens if token < model.end]).encode()
    return len(written) > MOST_REPETITION * len(zlib.compress(written))


def _is_suspect(model: Model, text: Hypothesis) -> bool:
    """A loop, or what may be the start of one: a text that ends by saying a clause again."""
    tokens = [token for token in text.tokens if token < model.end]
    lengths = range(SHORTEST_ECHO_TOKENS, len(tokens) // 2 + 1)
    return _is_loop(model, text) or any(tokens[-n:] == tokens[-2 * n : -n] for n in lengths)


def _words(model: Model, wanted: Wanted, text: Hypothesis) -> list[Word]:
    groups = _grouped(model, text.tokens, wanted.language)
    if not groups:
        return []
    excerpt, memory = wanted.encoded.excerpt, wanted.encoded.memory
    frames = len(excerpt.samples) // (FRAME_MS * SAMPLES_A_MS) + 1
    choosers = text.rows[-len(text.tokens) :]
    starts = alignment.starts(np.array([memory.attention[row][:, :frames] for row in choosers]))
    words: list[Word] = []
    opening = ""
    for written, first, last in groups:
        bare = written.strip()
        if any(map(str.isalnum, bare)) or (bare and wanted.language not in UNSPACED):
            start = max(excerpt.instant(starts[first] * FRAME_MS), words[-1].end if words else 0)
            end = max(excerpt.instant(starts[last] * FRAME_MS, ending=True), start)
            words.append(Word(opening + bare, start, end, float(np.exp(-np.array(text.costs[first:last])).mean())))
            opening = ""
        elif words and bare not in "「『（":  # punctuation joins the word beside it
            words[-1] = replace(words[-1], text=words[-1].text + bare)
        else:
            opening += bare
    if wanted.encoded.silent and sum(word.confidence for word in words) < GUESSED * len(words):
        return []
    return [replace(word, confidence=confidence(word.confidence)) for word in words]


def _grouped(model: Model, tokens: Sequence[int], language: str) -> list[tuple[str, int, int]]:
    """The text of each word, and the places of the tokens that stand for its sound.

    In a language with no spaces, each token's characters are a word or a mark.
    """
    decode = model.tokenizer.decode
    groups: list[list[int]] = []
    for n, token in enumerate(tokens):
        if token >= model.end:
            continue
        follows = bool(groups) and groups[-1][-1] == n - 1
        is_inside = language not in UNSPACED and not decode([token]).startswith(" ")
        if follows and (is_inside or decode([tokens[k] for k in groups[-1]]).endswith(UNFINISHED)):
            groups[-1].append(n)
        else:
            groups.append([n])
    found = []
    for group in groups:
        sounded = [n for n in group if any(c.isalnum() or c == UNFINISHED for c in decode([tokens[n]]))] or group
        found.append((decode([tokens[n] for n in group]).replace(UNFINISHED, ""), sounded[0], sounded[-1] + 1))
    return found


def confidence(probability: float) -> float:
    """The chance that a word is right, from the mean probability of its tokens. Fitted in models/whisper."""
    bias, slope = _weights()
    return round(float(1 / (1 + np.exp(-bias - slope * doubt(np.array(probability))))), 3)


def doubt(probabilities: np.ndarray) -> np.ndarray:
    return np.log((1.001 - probabilities) / (0.001 + probabilities))


@functools.cache
def _weights() -> list[float]:
    return json.loads((hub.SHIPPED / "whisper/confidence.json").read_bytes())
