"""Places by name in any of our languages, and what contains them. models/places/build.py makes the table."""

import csv
import difflib
import functools
import gzip
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from appliance import hub

TABLE = hub.SHIPPED / "places" / "places.tsv.gz"
LANGUAGES = ("pt", "en", "es", "gl", "ja")

# What is added to a namesake's weight, which is about log10 of its people: for lying near the audience,
HOME_BONUSES = {
    "pt": {"PT": 2.5, "150": 0.5},
    "gl": {"ES.58": 1.5, "ES": 2.0, "150": 0.5},
    "es": {"ES": 2.0, "150": 0.5},
    "en": {"GB": 0.5, "US": 1.0, "150": 0.5},
    "ja": {"JP": 2.0},
}
NESTED_BONUS, COUNTRY_NAMED_BONUS, SAME_COUNTRY_BONUS = 3.0, 2.0, 0.5  # and for what else the story names
LEAST_SCORE = 4.4  # below this, the name more likely means a village that the table lacks

_ACCENTS = re.compile("[\u0300-\u036f.'’]")
_WORDS = re.compile(r"[\w\u3099\u309a]+")
_GENERIC = re.compile(
    r"^(the|[ao]s?|el|la|(cidade|ciudad|city|state|estado|distrito|concell?h?o|provincia|regiao|region|ilha|isla)"
    r" (d[eoa]s?|del|of)) | (city|state|province|prefecture|oblast|region)$|(?<=..)(地方|[県府都市州])$"
)


class Place(NamedTuple):
    around: str  # the ids of the places just around it, with spaces between
    weight: str
    labels: str  # in the order of LANGUAGES, with | between; empty where it is the first


def fold(name: str) -> str:
    """A name without case, accents or punctuation."""
    return " ".join(_WORDS.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))))


def bare(key: str) -> str:
    """A folded name without its article, or words such as "city of"."""
    return _GENERIC.sub("", key)


def lookup(name: str) -> tuple[str, ...]:
    """The ids of the places of that name, the best known first."""
    key, ids = fold(name), index()
    return tuple((ids.get(key) or ids.get(bare(key), "")).split())


def nearest(name: str) -> str | None:
    """The id of the place that a name which is not known may be a misspelling of."""
    key = fold(name)
    if len(key) < 4 or lookup(name):
        return None
    alike = [known for known in index() if known.startswith(key[0]) and abs(len(known) - len(key)) <= 1]
    close = difflib.get_close_matches(key, alike, n=5, cutoff=0.8)
    close.sort(key=lambda known: sorted(known) != sorted(key))  # letters that have changed places are likeliest
    return index()[close[0]].split()[0] if close else None


def label(id: str, language: str) -> str:
    if id not in _places():
        return id
    labels = dict(zip(LANGUAGES, _places()[id].labels.split("|"), strict=True))
    return labels.get(language, labels["en"]) or labels["pt"]


def within(id: str) -> tuple[str, ...]:
    """A place and all that contain it, each before those that contain it in turn."""
    around = _places()[id].around.split() if id in _places() else []
    chain = [id, *(outer for parent in around for outer in within(parent))]
    return tuple(reversed(dict.fromkeys(reversed(chain))))


def is_country(id: str) -> bool:
    return len(id) == 2 and id != "EU"


def fame(id: str, language: str) -> float:
    """About log10 of a place's people, and more if it lies near the language's audience."""
    return float(_places()[id].weight) + sum(HOME_BONUSES.get(language, {}).get(outer, 0) for outer in within(id))


def resolve(names: Sequence[str], language: str) -> list[tuple[str, ...]]:
    """`within` for each of one story's names, or () if unknown. Namesakes are told apart by the other names."""
    candidates = [[within(id) for id in lookup(name)] for name in names]
    likeliest = [_choose(chains, language, []) for chains in candidates]
    known = set(filter(None, likeliest))
    return [_choose(chains, language, list(known.difference(chains))) if chains else () for chains in candidates]


def _choose(chains: list[tuple[str, ...]], language: str, others: list[tuple[str, ...]]) -> tuple[str, ...]:
    def score(chain: tuple[str, ...]) -> float:
        own = country(chain)
        compatriots = [other for other in others if own and country(other) == own]
        local = [other for other in compatriots if other[0] != own]
        return (
            fame(chain[0], language)
            + NESTED_BONUS * any(other[0] in chain or chain[0] in other for other in local)
            + COUNTRY_NAMED_BONUS * any(other[0] == own for other in compatriots)
            + SAME_COUNTRY_BONUS * bool(local)
        )

    best = max(chains, key=score, default=())
    if not best or score(best) < LEAST_SCORE:
        return ()
    if is_country(best[0]):
        return best
    # A district that is named after its town is nearly always the town, and the town's chain holds both.
    return max((chain for chain in chains if best[0] in chain), key=len)


def country(chain: tuple[str, ...]) -> str | None:
    return next(filter(is_country, chain), None)


def index() -> dict[str, str]:
    """Each folded name, with the ids of its places."""
    return _table()[1]


def _places() -> dict[str, Place]:
    return _table()[0]


@functools.cache
def _table() -> tuple[dict[str, Place], dict[str, str]]:
    places: dict[str, Place] = {}
    ids: dict[str, str] = {}
    with gzip.open(TABLE, "rt", encoding="utf-8", newline="") as file:
        for id, around, weight, labels, keys in csv.reader(file, delimiter="\t"):  # the weightiest come first
            places[id] = Place(around, weight, labels)
            for key in keys.split("|"):
                ids[key] = f"{ids[key]} {id}" if key in ids else id
    return places, ids
