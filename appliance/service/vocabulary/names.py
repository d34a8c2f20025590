"""Names to listen for. Only the site's own people are trusted: anyone may write a profile."""

from collections.abc import Iterable
from itertools import groupby

from appliance.capture.xmltv import Listing
from appliance.service.archive.models import KnownVoice
from appliance.service.directory.models import Record
from appliance.service.editing.corrections import corrected_words
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Profile
from appliance.speech.vocabulary.entries import Entry

MOST_OF_A_KIND = 5000
MOST_OF_A_PROFILE = 50
RARE_LETTERS = 9  # a shorter word in lower case is likely to be a common one, misheard just the once


def known(listings: Iterable[Listing]) -> list[Entry]:
    """In a fixed order, so that the same names give the same graph."""
    profiles = Profile.objects.filter(paused=False, user__is_active=True).only("names", "places", "text", "only_sure")
    records = list(Record.objects.order_by("id"))
    directory = [Entry(record.name, tuple(record.spoken)) for record in records]
    directory += [Entry(alias) for record in records for alias in record.aliases]
    trusted = [
        KnownVoice.objects.order_by("id").values_list("name", flat=True),
        (name for text in corrected_words() for name in _notable(text)),
        sorted(person for listing in listings for person in listing.people),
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


def _notable(correction: str) -> Iterable[str]:
    """Runs of capitalised words, and long words."""
    words = [word.strip(".,;:!?¿¡\"'«»“”()") for word in correction.split()]
    for capitalised, run in groupby(words, lambda word: word[:1].isupper()):
        if not capitalised:
            yield from (word for word in run if len(word) >= RARE_LETTERS)
        elif len(name := " ".join(run)) > 3:
            yield name
