"""Finding a topic: from one's own words, or down the tree."""

from pydantic import BaseModel

from appliance.service import translations
from appliance.service.archive import thesaurus


class Choice(BaseModel):
    id: str
    label: str
    path: list[str]  # the labels above it, from the top
    has_children: bool


def suggested(text: str) -> list[Choice]:
    from appliance.stories import topics

    found = topics.load(thesaurus.file(), thesaurus.weights()).suggest(text[:200], translations.current())
    return [choice(topic.id) for topic in found]


def below(parent: str | None) -> list[Choice]:
    terms = thesaurus.load()
    ids = terms.children(parent) if parent is None or parent in terms else ()
    return sorted(map(choice, ids), key=lambda choice: choice.label.casefold())


def choice(id: str) -> Choice:
    terms, language = thesaurus.load(), translations.current()
    above = terms.ancestors(id) if id in terms else ()
    path = [terms.label(ancestor, language) for ancestor in reversed(above)]
    return Choice(
        id=id, label=terms.label(id, language), path=path, has_children=id in terms and bool(terms.children(id))
    )
