"""The ways to cut a sentence down to a clause that stands alone, each with the risk that it runs."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from appliance.stories.summaries import grammar
from appliance.stories.summaries.grammar import COMMA, FINITE, NOUNS, Grammar, Token

NEVER = math.inf
MOST_TOKENS = 60  # the news is not further into a sentence than this

_APPOSITION = re.compile(rf"^[^{FINITE},]*[{NOUNS}](,[^,]+,)[mz]*[{FINITE}]")  # "Ana Lobo, the mayor, said"
_RELATIVE = re.compile(
    rf"^[^{FINITE},]*N(,?r[mz]*[{FINITE}][^{FINITE}rsc]*?)[mz]*[{FINITE}]"
)  # "Ana Lobo who won said"
_OFFICE = re.compile(rf"d?[nN]+N(?=[mz]*[{FINITE}])")  # "The mayor Ana Lobo said"
_CLAUSE = re.compile(rf",?[mz]*(?:[dh{NOUNS}](?:og|[dmo{NOUNS}])*[mz]*)?[{FINITE}]")
_JAPANESE_SUBJECT = re.compile("[はが]、?")


class Clause(NamedTuple):
    text: str
    risk: float  # of being broken, or of saying what the sentence did not: 0 for none, and 1 for a likely fault


def of(sentence: str, language: str, most_characters: int, people: Sequence[str] = ()) -> list[Clause]:
    rules = grammar.of(language)
    if rules:
        tokens = grammar.tag(sentence, language, rules)
        found = [clause for kept, risk in _thinned(tokens, rules, people) for clause in _spans(kept, risk, rules)]
    else:
        found = list(_japanese(sentence) if language == "ja" else _between_commas(sentence))
    risks: dict[str, float] = {}
    for text, risk in found:
        if 0 < len(text) <= most_characters and _is_balanced(text):
            risks[text] = min(risk, risks.get(text, NEVER))
    return [Clause(text, risk) for text, risk in risks.items() if risk < NEVER]


def _thinned(tokens: list[Token], rules: Grammar, people: Sequence[str]) -> Iterator[tuple[list[Token], float]]:
    """The sentence, then without asides such as "this morning", what parts subject and verb, and a person's office."""
    yield tokens, 0
    dropped: set[int] = set()
    for first in range(len(tokens)):
        for last in range(first + 1, min(first + 5, len(tokens) + 1)):
            is_object = first > 0 and tokens[first - 1].tag in "opd"  # "a partir de hoje"
            if not is_object and rules.asides.fullmatch(" ".join(token.word for token in tokens[first:last])):
                commas = _tags(tokens[max(first - 1, 0) : first] + tokens[last : last + 1]) == ",,"
                dropped.update(range(first - commas, last + commas))
    if dropped:
        tokens = [token for n, token in enumerate(tokens) if n not in dropped]
        yield tokens, 0.02
    if found := _APPOSITION.match(_tags(tokens)) or _RELATIVE.match(_tags(tokens)):
        tokens = tokens[: found.start(1)] + tokens[found.end(1) :]
        yield tokens, 0.05
    if found := _OFFICE.match(_tags(tokens)):
        for first in range(1, found.end()):
            if " ".join(token.text for token in tokens[first : found.end()]) in people:
                yield tokens[first:], 0.15


def _spans(tokens: list[Token], risk: float, rules: Grammar) -> Iterator[Clause]:
    tags = _tags(tokens)
    places = range(min(len(tokens), MOST_TOKENS) + 1)
    for first in places[:-1]:
        if (opening := _start_risk(tags, first)) < NEVER:
            for last in places[first + 2 :]:
                if (ending := _end_risk(tokens, tags, first, last, rules)) < NEVER:
                    form = _form_risk(tags[first:last], is_whole=not re.search(f"[{FINITE}]", tags))
                    form += _wording_risk(tokens[first:last], rules)
                    yield Clause(_spelt(tokens[first:last]), risk + opening + ending + form)


def _start_risk(tags: str, first: int) -> float:
    """The risk of dropping all before this token."""
    head, rest = tags[:first], tags[first:]
    if rest[0] in ",cr":
        return NEVER
    if not head.strip("c,m"):
        return 0
    if re.search("[tia]", head):  # what follows is a claim or a supposition, and must not become a fact
        return NEVER
    if not _CLAUSE.match(rest) or rest[0] in FINITE:
        return NEVER
    if re.fullmatch("[^z]*kr?", head) and (head[-1] == "r" or rest[0] == "d"):
        return 0.25
    told = re.search(f"[{FINITE}]", head)
    setting = 0.2 * (len(head) < 5 and "N" in head)  # "Na Grécia" is worth its room
    if head[-1] == COMMA:
        return 0.1 + setting if head[0] in "posm" and not told else 0.45 if told else 0.7
    if head[-1] in "cs":
        return (0.4 if head.endswith(",c") else 0.55) if told else NEVER
    # A recogniser leaves out commas and stops: "Depois da crise | a indústria renasceu".
    if rest[0] in "d0" and head[-1] in "nN":
        return 0.3 + setting if head[0] in "pos" and not told else 0.7
    return NEVER


def _end_risk(tokens: Sequence[Token], tags: str, first: int, last: int, rules: Grammar) -> float:
    """The risk of dropping all from this token on."""
    kept, rest = tags[first:last], tags[last:]
    if not rest.strip(COMMA) and kept[-1] in NOUNS + "vgmtk":
        return 0.5 * (tokens[last - 1].word in rules.incomplete or kept[-1] in "mtk")
    if kept[-1] not in NOUNS + "vg":
        return NEVER
    if tokens[last - 1].word in rules.incomplete or re.match("[^c]*i", rest):
        return NEVER
    comma = rest[0] == COMMA
    following = rest.lstrip(COMMA)
    paired = any(token.word in rules.pairs for token in tokens[first:last]) and "c" not in kept
    # A verb may need what comes next, unless it is passive or its clause is over.
    dangles = not re.search(rf"[{NOUNS}][^{FINITE}g]*$|x[mz]*g+$", kept[_last_verb(kept) :]) or kept.endswith("og")
    # A verb that comes later may have its subject here: "e-mails show advisers, …, coordinated".
    awaits_verb = re.search(f"[stk][^{FINITE}]*$", kept) and re.match(f"[^cs]*[{FINITE}]", rest)
    if awaits_verb and not re.match(f",?r[mz]*[{FINITE}][^{FINITE}]*$", rest):
        return NEVER
    if following[0] == "c":
        risk = 0.1 if comma or _CLAUSE.match(following, 1) else NEVER if paired or dangles else 0.7
    elif following[0] == "s":
        risk = 0.15 + 0.4 * dangles + 0.6 * (tokens[last + comma].word == "as" and not _CLAUSE.match(following, 1))
    elif following[0] == "r":
        is_definite = not re.search(r"N$", kept) and not comma
        risk = NEVER if dangles else 0.15 + 0.45 * is_definite
    elif comma:
        is_list = re.match(rf"d?[{NOUNS}]+[,c]", following)
        risk = (
            0.15 + 0.6 * bool(is_list) + 0.4 * dangles + 0.4 * (following[0] in "o" + FINITE) + 0.4 * (kept[-1] == "0")
        )
    elif following[0] == "p":
        risk = 0.3 + 0.9 * dangles + ("z" in kept) + 0.3 * (kept[-1] in "g0")
    elif following.startswith("or") and not dangles:
        risk = 0.6  # "o argumento | de que"
    elif following.startswith("og") and tokens[last].word in rules.purposes and not dangles:
        risk = 0.3 + ("z" in kept)
    elif (
        following[0] == "o" and tokens[last].word in rules.genitives and re.search(f"[{FINITE}].*[dp]n+o[dm]?n+$", kept)
    ):
        risk = 0.55  # "a qualidade da água | das praias"
    elif following[0] == "o" and tokens[last].word not in rules.inseparable:
        risk = NEVER if dangles or kept[-1] == "g" else 0.65 + ("z" in kept)
    elif re.match("gm?([dopN0]|$)", following) and not dangles:
        risk = 0.45 + ("z" in kept)  # "uma reserva | situada em Santana"
    elif not dangles and _CLAUSE.match(following) and following[0] in "dh" + FINITE:
        risk = 0.5 if following[0] != "x" else 0.8  # a sentence that runs on into the next
    else:
        return NEVER
    ranked = any(token.word in rules.superlatives for token in tokens[first + _last_verb(kept) : last])
    risk += 0.5 * (ranked and not comma and following[0] in "oprg")
    return risk + 0.6 * bool(re.search(r",[^,]*t$|,t[^r]*$|a", rest))  # ", police say"


def _form_risk(tags: str, is_whole: bool) -> float:
    """A clause has a subject and one main verb, and finishes each clause that it opens."""
    risk, main, opened, may_follow = 0.0, None, "", False
    for n, tag in enumerate(tags):
        if tag in "ris":
            opened += tag
        elif tag == COMMA:
            opened = opened.rstrip("s")  # it was a preposition: "After the storm, …"
        elif tag == "c":
            may_follow = True
        elif tag in FINITE:
            if opened:
                opened = opened[:-1]
            elif main is None:
                main = n
            elif not may_follow and not (tag in "tk" and n >= len(tags) - 1):
                risk += 0.6
            may_follow = tag in "tk"
    risk += (
        1.5 * bool(opened.strip("s"))
        + 0.5 * min(tags.count("u"), 3)
        + 0.3 * tags.count("h")
        + 0.4 * ("h" in tags[:main])
    )
    risk += 0.1 * tags.count(COMMA) + 0.8 * bool(re.search("[dop][,c]|[dp][px]|c[c,]", tags))
    if main is None:  # it will do if it was said so: "Tendência positiva nos mercados europeus"
        return risk + (0.75 if is_whole and re.fullmatch(rf"d?m?[{NOUNS}][^,]{{3,}}", tags) else NEVER)
    subject = re.sub(rf"[ops][dm]*[{NOUNS}]+", "", tags[:main])
    if not re.search(f"[{NOUNS}]", subject):  # "Está à porta a cimeira" has it after the verb
        return risk + (0.35 if re.search("[^or]dm?n", tags[main:]) and tags[main] != "t" else NEVER)
    return risk + 0.4 * (tags[0] in "ogi")


def _wording_risk(tokens: Sequence[Token], rules: Grammar) -> float:
    """A "but" with no verb, words that look back, and a name that runs into an article where a stop was lost."""
    runs_on = any(a.tag == "N" and b.word in ("the", "o", "os", "el", "los") for a, b in pairwise(tokens))
    contrast = next((n for n, token in enumerate(tokens) if token.word in ("mas", "but", "pero")), None)
    unfinished = contrast is not None and not re.search(f"[{FINITE}]", _tags(tokens[contrast:]))
    return 0.5 * unfinished + 0.4 * any(token.word in rules.backward for token in tokens) + 0.4 * runs_on


def _last_verb(tags: str) -> int:
    return max(0, *(tags.rfind(tag) for tag in FINITE))


def _tags(tokens: Sequence[Token]) -> str:
    return "".join(token.tag for token in tokens)


def _spelt(tokens: Sequence[Token]) -> str:
    """Without the lone comma that a recogniser puts at a breath, before a verb, a "que" or an "of"."""
    tags = _tags(tokens)
    stray = re.search(f",(?=[mz]*[{FINITE}].)|(?<=[{FINITE}]),|,(?=c)", tags) if tags.count(COMMA) == 1 else None
    texts = [token.text for n, token in enumerate(tokens) if not stray or n != stray.start()]
    return bare(re.sub(" ([,;:])", r"\1", " ".join(texts)))


def _japanese(sentence: str) -> Iterator[Clause]:
    """The verb comes last, so phrases go from the front or the middle, and the subject stays."""
    phrases = re.findall("[^、]+、?", sentence)
    for first in range(len(phrases)):
        rest = "".join(phrases[first:])
        subjects = [phrase for phrase in phrases[:first] if phrase.endswith(("は、", "が、"))]
        is_orphan = first > 0 and not subjects and not _JAPANESE_SUBJECT.search(rest)
        yield Clause(bare("".join(subjects[:1]) + rest), min(0.15 * first, 0.4) + 0.1 * bool(subjects) + is_orphan)


def _between_commas(sentence: str) -> Iterator[Clause]:
    """In a language whose grammar we lack."""
    yield Clause(bare(sentence), 0)
    yield from (Clause(bare(sentence[: comma.start()]), 0.7) for comma in re.finditer("[,;] ", sentence))


def bare(text: str) -> str:
    """With a capital, and no full stop but that of an abbreviation."""
    text = re.sub(r"(?<!\.\w)[.。,;:]+(?=[\"”»]?$)", "", text)
    return text[:1].upper() + text[1:]


def _is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0 and all(text.count(a) == text.count(b) for a, b in ("()", "«»", "“”", "「」"))
