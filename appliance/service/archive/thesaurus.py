"""The site's thesaurus, and the topic weights that it has trained."""

from pathlib import Path
from typing import TYPE_CHECKING

from appliance.service import translations
from appliance.service.setup import host
from appliance.timeline import Topic

if TYPE_CHECKING:
    from appliance.stories.indexing import Indexer
    from appliance.stories.thesaurus import Thesaurus


def load() -> "Thesaurus":
    from appliance.stories import thesaurus

    return thesaurus.load(host().thesaurus)


def weights() -> Path | None:
    path = host().data / "topics.npz"
    return path if path.exists() else None


def indexer(language: str) -> "Indexer":
    from appliance.stories.indexing import Indexer

    return Indexer(language, host().thesaurus, weights())


def label(topic: Topic | str) -> str:
    """In the reader's language. A topic that the thesaurus no longer has keeps the label that it was given."""
    terms = load()
    if isinstance(topic, Topic) and topic.id not in terms:
        return topic.label
    return terms.label(topic.id if isinstance(topic, Topic) else topic, translations.current())
