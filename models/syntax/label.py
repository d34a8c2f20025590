"""Make a treebank for train.py: `python -m models.syntax.label DATA TREES.jsonl`. It takes a minute.

Openly licensed news text from DATA, and our own scripts, are parsed by spaCy 3.8's `md` pipelines, which must be
installed. The trees are thus model-labelled.
"""

import json
import re
import sys
from pathlib import Path

import spacy
from spacy.tokens import Doc, Token

from appliance.stories.summaries import syntax

TEACHERS = {"pt": "pt_core_news_md", "en": "en_core_web_md", "es": "es_core_news_md"}
SETS = {
    "pt": ("ner-uner-bosque-pt", "topics-sib200-pt"),
    "en": ("topics-wikipedia-events-en", "ner-uner-ewt-en", "ner-uner-pud-en", "topics-sib200-en"),
    "es": ("topics-sib200-es",),
}
TAGS = {
    "NOUN": "noun", "PROPN": "name", "PRON": "pronoun", "NUM": "number", "ADJ": "adjective", "ADV": "adverb",
    "DET": "determiner", "ADP": "preposition", "CCONJ": "coordinator", "SCONJ": "subordinator", "PUNCT": "mark",
}  # fmt: skip
ENGLISH_FORMS = {"VB": "infinitive", "VBN": "participle", "VBG": "gerund"}
FORMS = {"Inf": "infinitive", "Part": "participle", "Ger": "gerund"}
RENAMED = {
    "ROOT": "root", "acl:relcl": "relcl", "nsubjpass": "nsubj", "csubjpass": "csubj", "auxpass": "aux", "dobj": "obj",
    "dative": "iobj", "poss": "det", "predet": "det", "neg": "advmod", "quantmod": "advmod", "npadvmod": "obl",
    "prt": "fixed", "oprd": "xcomp", "attr": "xcomp", "acomp": "xcomp", "intj": "discourse", "vocative": "discourse",
    "preconj": "cc", "prep": "fixed", "agent": "fixed", "pobj": "obl", "pcomp": "advcl",
}  # fmt: skip
BE = re.compile("be|been|being|am|is|are|was|were|['’](s|re|m)")


def sentences(data: Path, language: str) -> list[str]:
    files = [data / "text" / f"{name}.jsonl" for name in SETS[language]]
    texts = [json.loads(line)["text"] for path in files for line in path.read_text("utf-8").splitlines()]
    script = Path(__file__).parents[1] / "boundaries" / "scripts" / f"{language}.txt"
    texts += re.findall(r"^[A-Z]: ([^{\n]+)$", script.read_text("utf-8"), re.MULTILINE)
    texts = [re.sub(r"(?<=\.)( \([^()]+\))+$", "", text) for text in texts]  # Wikipedia's sources
    return [part for text in texts for part in re.split(r"(?<=[a-zà-ÿ]{4}[.?!]) (?=[A-ZÀ-Ý])", text)]


def tag(token: Token) -> str:
    if token.pos_ not in ("VERB", "AUX"):
        return "preposition" if token.tag_ == "TO" else TAGS.get(token.pos_, "other")
    if token.lang_ == "en":
        return ENGLISH_FORMS.get(token.tag_, "finite")
    features = token.morph.to_dict()
    finite = "subjunctive" if features.get("Mood") == "Sub" else "finite"
    return FORMS.get(features.get("VerbForm", ""), "personal" if features.get("Person") in ("1", "2") else finite)


def universal(doc: Doc, heads: list[int], relations: list[str]) -> None:
    """The English teacher makes heads of prepositions and of "be", and chains conjuncts. The others do not."""

    def children(n: int, *wanted: str) -> list[int]:
        return [m for m, head in enumerate(heads) if head == n and (not wanted or relations[m] in wanted)]

    def promote(child: int, relation: str, demoted: str) -> None:
        old = heads[child]
        for m in children(old):
            heads[m] = child
        heads[child], relations[child] = heads[old], relation
        heads[old], relations[old] = child, demoted

    for n in reversed(range(len(doc))):
        if relations[n] == "cc" and (later := [m for m in children(heads[n], "conj") if m > n]):
            heads[n] = later[0]
    for n in reversed(range(len(doc))):
        if doc[n].pos_ in ("ADP", "SCONJ", "VERB") and (objects := children(n, "pobj", "pcomp")):
            is_clause = doc[objects[0]].pos_ in ("VERB", "AUX")
            of_noun = heads[n] >= 0 and doc[heads[n]].pos_ in ("NOUN", "PROPN", "PRON", "NUM")
            relation = (("obl", "nmod"), ("advcl", "acl"))[is_clause][of_noun]
            kept = relations[n] in ("conj", "ROOT", "pcomp")
            promote(objects[0], relations[n] if kept else relation, "mark" if is_clause else "case")
    for n, token in enumerate(doc):
        if BE.fullmatch(token.lower_) and not children(n, "expl") and (said := children(n, "attr", "acomp")):
            promote(said[-1], relations[n], "cop")
        if token.tag_ == "TO" and relations[n] == "aux":
            relations[n] = "mark"
    for n in range(len(doc)):
        if relations[n] == "conj" and relations[heads[n]] == "conj":
            heads[n] = heads[heads[n]]


def main(data: Path, target: Path) -> None:
    with target.open("w", encoding="utf-8") as file:
        for language, name in TEACHERS.items():
            teacher = spacy.load(name, exclude=["ner", "lemmatizer"])
            docs = []
            for text in sentences(data, language):
                tokens = syntax.tokenise(text)
                if 3 <= len(tokens) <= syntax.MOST_TOKENS:
                    spaces = [text[token.end() : token.end() + 1].isspace() for token in tokens]
                    starts = [token is tokens[0] for token in tokens]
                    docs.append(Doc(teacher.vocab, [token[0] for token in tokens], spaces, sent_starts=starts))
            for doc in teacher.pipe(docs, batch_size=64):
                heads = [-1 if token.head == token else token.head.i for token in doc]
                relations = [token.dep_ for token in doc]
                if language == "en":
                    universal(doc, heads, relations)
                relations = [RENAMED.get(relation, relation.split(":")[0]) for relation in relations]
                relations = [relation if relation in syntax.RELATIONS else "dep" for relation in relations]
                tokens = list(zip((token.text_with_ws for token in doc), map(tag, doc), heads, relations, strict=True))
                if heads.count(-1) == 1:
                    print(json.dumps({"language": language, "tokens": tokens}, ensure_ascii=False), file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
