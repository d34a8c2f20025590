"""A thesaurus from SKOS, with plain or SKOS-XL labels."""

from collections.abc import Iterator
from xml.etree import ElementTree

from rdflib import OWL, RDF, SKOS, Graph, Literal, Namespace
from rdflib.term import Node

from appliance.errors import NewswatchError
from appliance.formats import markup, text
from appliance.stories.thesaurus.tree import Concept, primary

_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_IPTC = "http://cv.iptc.org/newscodes/mediatopic/"


def read(data: bytes, syntax: str) -> list[Concept]:
    source = markup.mend(markup.decode(data)) if syntax == "xml" else text.decode(data)
    try:
        if syntax == "xml":  # expat refuses outside and runaway entities at once, where rdflib would grind on
            source = ElementTree.tostring(ElementTree.fromstring(source), encoding="unicode")
        # A fixed base keeps relative ids the same wherever the file lies.
        graph = Graph().parse(data=source, format=syntax, publicID="http://thesaurus.invalid/")
    except Exception as error:  # each of rdflib's parsers has its own family of errors
        raise NewswatchError(f"not valid SKOS: {' '.join(str(error).split())[:200]}") from error
    retired = set(graph.subjects(OWL.deprecated, Literal(True)))
    linked = (*graph.subjects(SKOS.broader), *graph.subjects(SKOS.narrower), *graph.subjects(SKOS.topConceptOf))
    nodes = {*graph.subjects(RDF.type, SKOS.Concept), *linked} - retired
    return [_concept(graph, node, nodes, retired) for node in sorted(nodes, key=str)]


def _concept(graph: Graph, node: Node, nodes: set[Node], retired: set[Node]) -> Concept:
    broader = {*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)} - retired
    # SKOS allows several parents and a tree does not: the first that the file describes is kept.
    parent = min(broader, key=lambda parent: (parent not in nodes, str(parent)), default=None)
    preferred = sorted(_labels(graph, node, "prefLabel"), key=lambda label: (label[0] == "pt-br", label))
    labels: dict[str, str] = {}
    for tag, name in preferred:
        labels.setdefault(primary(tag), name)
    others = [*preferred, *sorted(_labels(graph, node, "altLabel")), *sorted(_labels(graph, node, "hiddenLabel"))]
    synonyms = tuple(dict.fromkeys(name for _, name in others if name not in labels.values()))
    return Concept(_id(node), None if parent is None else _id(parent), labels, synonyms)


def _labels(graph: Graph, node: Node, kind: str) -> Iterator[tuple[str, str]]:
    for label in (*graph.objects(node, SKOS[kind]), *graph.objects(node, _XL[kind] / _XL.literalForm)):
        if isinstance(label, Literal) and label.strip():
            yield (label.language or "").lower(), " ".join(label.split())


def _id(node: Node) -> str:
    """IPTC's concepts keep their short codes, so that a thesaurus which extends them keeps what was learnt."""
    return str(node).replace(_IPTC, "medtop:").removeprefix("http://thesaurus.invalid/")
