"""Names to listen for. Only the site's own people are trusted: anyone may write a profile."""

import re
from collections.abc import Iterable
from itertools import groupby

from appliance.capture.xmltv import Listing
from appliance.service import clock
from appliance.service.archive.models import KnownVoice, ScreenText
from appliance.service.directory.models import Record
from appliance.service.editing.corrections import corrected_words
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Profile
from appliance.speech.vocabulary.entries import Entry
from appliance.stories.names.truecasing import capitalise

MOST_OF_A_KIND = 5000
MOST_OF_A_PROFILE = 50
MOST_SCREEN_TEXTS, MOST_SCREEN_NAMES = 5000, 500
FULL_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][a-zß-ÿ]+(?: (?:d[aeo]s? )?[A-ZÀ-Þ][a-zß-ÿ]+){1,3}")  # within a sentence
RARE_LETTERS = 9  # a shorter word in lower case is likely to be a common one, misheard just the once


def known(listings: Iterable[Listing]) -> list[Entry]:
    """In a fixed order, so that the same names give the same graph."""
    profiles = Profile.in_force().only("names", "places", "text", "only_sure")
    records = list(Record.objects.order_by("id"))
    directory = [Entry(record.name, tuple(record.spoken)) for record in records]
    directory += [Entry(alias) for record in records for alias in record.aliases]
    trusted = [
        KnownVoice.objects.order_by("id").values_list("name", flat=True),
        (name for text in corrected_words() for name in _notable(text)),
        sorted(person for listing in listings for person in listing.people),
        _from_screen(),
    ]
    wished = (term for profile in profiles.iterator() for term in compiler.spotted(profile)[:MOST_OF_A_PROFILE])
    return [
        *directory,
        *(Entry(text) for texts in trusted for text in _first(texts)),
        *(Entry(text, trusted=False) for text in _first(wished)),
    ]


def _first(texts: Iterable[str]) -> list[str]:
    """Each once, reading no further than needed."""
    found: dict[str, None] = {}
    for text in texts:
        found[text] = None
        if len(found) == MOST_OF_A_KIND:
            break
    return list(found)


def _from_screen() -> list[str]:
    """From the latest straps and subtitles. They join on the hour, so that graphs are not built all the time."""
    latest = ScreenText.objects.filter(end__lt=clock.now() // clock.HOUR * clock.HOUR).order_by("-id")
    rows = list(latest.values_list("kind", "text")[:MOST_SCREEN_TEXTS])
    people = [text.partition("\n")[0] for kind, text in rows if kind == ScreenText.Kind.NAME]
    names = [capitalise(name, "person") if name.isupper() else name for name in people]
    names += [name for kind, text in rows if kind != ScreenText.Kind.OTHER for name in FULL_NAME.findall(text)]
    return sorted(list(dict.fromkeys(names))[:MOST_SCREEN_NAMES])


def _notable(correction: str) -> Iterable[str]:
    """Runs of capitalised words, and long words."""
    words = [word.strip(".,;:!?¿¡\"'«»“”()") for word in correction.split()]
    for capitalised, run in groupby(words, lambda word: word[:1].isupper()):
        if not capitalised:
            yield from (word for word in run if len(word) >= RARE_LETTERS)
        elif len(name := " ".join(run)) > 3:
            yield name
