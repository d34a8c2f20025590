"""The site's thesaurus, and the topic weights that it has trained."""

import functools
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.errors import NewswatchError
from appliance.service import translations
from appliance.service.setup import host
from appliance.timeline import Topic

if TYPE_CHECKING:
    from appliance.stories.indexing import Indexer
    from appliance.stories.thesaurus import Thesaurus


def file() -> Path | None:
    """The site's own. While that cannot be read the shipped one stands in, or no story could be stored or shown."""
    return None if problem() else host().thesaurus


def problem() -> str:
    """Why the site's own cannot be read, if it cannot."""
    if not (path := host().thesaurus):
        return ""
    changed_ns = None
    with suppress(OSError):
        changed_ns = path.stat().st_ctime_ns
    return _problem(path, changed_ns)


def flaws() -> list[str]:
    """What was left out of the site's own, for the operator."""
    return [f"{path}: {found}"] if (path := file()) and (found := load().flaws) else []


def load() -> "Thesaurus":
    from appliance.stories import thesaurus

    return thesaurus.load(file())


def weights() -> Path | None:
    path = host().data / "topics.npz"
    return path if path.exists() else None


def indexer(language: str) -> "Indexer":
    from appliance.stories.indexing import Indexer

    return Indexer(language, file(), weights())


def label(topic: Topic | str) -> str:
    """In the reader's language. A topic that the thesaurus no longer has keeps the label that it was given."""
    terms = load()
    if isinstance(topic, Topic) and topic.id not in terms:
        return topic.label
    return terms.label(topic.id if isinstance(topic, Topic) else topic, translations.current())


@functools.lru_cache(4)
def _problem(path: Path, _changed_ns: int | None) -> str:
    from appliance.stories import thesaurus

    try:
        thesaurus.load(path)
    except NewswatchError as error:
        return str(error)
    return ""


def with_ancestors(ids: list[str]) -> list[str]:
    """Each once. One that is not known stays, for a form to refuse."""
    terms = load()
    return list(dict.fromkeys(one for id in ids for one in (id, *(terms.ancestors(id) if id in terms else ()))))
