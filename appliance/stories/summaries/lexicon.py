"""The words of each language that decide what a title may leave out, and what it cannot hold."""

import functools
import re
import tomllib
from typing import NamedTuple

from appliance import hub

FOLDER = hub.SHIPPED / "headlines"


class Lexicon(NamedTuple):
    articles: frozenset[str]  # the definite ones
    indefinite: frozenset[str]
    adjunct: frozenset[str]  # prepositions whose phrase can be done without: "in Paris"
    locative: frozenset[str]  # those of them that say where
    genitive: frozenset[str]  # those that complete the word before them: "of Paris"
    circumstance: frozenset[str]  # "after" opens a clause that can be done without, and is itself a fact
    purpose: frozenset[str]
    completing: frozenset[str]  # "classifica o plano | como um fracasso" says nothing without its end
    condition: frozenset[str]  # without "unless…" or "according to…", the rest is not what was said
    relative: frozenset[str]  # pronouns that stand for the noun before them
    finding: frozenset[str]  # "confirms": what follows is given as a fact
    report: frozenset[str]  # "says": what follows is somebody's claim
    negation: frozenset[str]
    hedge: frozenset[str]
    impersonal: frozenset[str]  # "há" needs no subject
    presenting: frozenset[str]  # verbs whose subject often follows them: "começou hoje o julgamento"
    event: frozenset[str]  # "killed", "resigned": what a newsroom puts first
    incident: frozenset[str]  # "crash", "attack": what such a toll comes from
    personal: frozenset[str]
    anaphor: frozenset[str]  # "his" is clear only after its owner
    human: frozenset[str]  # those of them that stand for one person
    pointer: frozenset[str]  # "this" and "also" lean on the picture, or on what was said before
    studio: frozenset[str]  # words for the programme itself
    empty: frozenset[str]  # nouns that mean little without what follows
    light: frozenset[str]  # and verbs
    asking: frozenset[str]  # "urged the council | to act" says nothing without its end
    superlative: frozenset[str]  # "the first team" is true only with what follows
    pair: frozenset[str]  # "between" needs both sides of the "and"
    asides: re.Pattern[str]  # "this morning" adds nothing


@functools.cache
def of(language: str) -> Lexicon:
    table = tomllib.loads((FOLDER / f"{language}.toml").read_text("utf-8"))
    asides = re.compile("|".join(table.pop("asides")))
    lists = {name: frozenset(words.split()) for name, words in table.items()}
    return Lexicon(**lists, asides=asides)
