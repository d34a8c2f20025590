"""British and European Portuguese spelling. Only what sounds the same is changed: words stay as they were said."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from appliance.phrases import ends_sentence
from appliance.timeline import Word

_OUR = "arm|behavi|cand|clam|col|demean|endeav|fav|ferv|flav|harb|hon|hum|lab|neighb|od|parl|rig|rum|savi|splend|tum|val|vap|vig"  # noqa: E501
_LL = "cancel|channel|counsel|dial|fuel|jewel|label|level|marvel|model|panel|quarrel|rival|signal|total|travel|tunnel"
_IZE = "e[sdr]?|ers|ing|ations?|ational|able"  # not after the s of a size: downsize, supersize
_BRITISH = [
    (rf"(dis|un|mis|multi)?({_OUR})or(s|ed|ing|ers?|ites?|itism|abl[ey]|ful|less|hoods?|ly)?", r"\1\2our\3"),
    (r"behavioral(ly)?", r"behavioural\1"),
    (rf"(?!belize|\w*(?:seiz|priz|maiz))(\w{{2,}}[^\Ws]|\w*(?:empha|the|fanta|metasta)s)iz({_IZE})", r"\1is\2"),
    (r"(anal|paral|catal)yz(e[sd]?|ing)", r"\1ys\2"),
    (r"(cent|epicent|theat|lit|fib|calib|somb|meag|kilomet|centimet|millimet)er(s?)", r"\1re\2"),
    (r"(cent)ered", r"\1red"),
    (r"(def|off|pret)ense(s|less)?", r"\1ence\2"),
    (rf"({_LL})(ed|ing|ers?|ors?|ous)", r"\1l\2"),
    (r"gray(s|er|ish)?", r"grey\1"),
    (r"skeptic(s|al|ism)?", r"sceptic\1"),
    (r"maneuver(s?)", r"manoeuvre\1"),
    (r"(catal|dial|anal)og(s?)", r"\1ogue\2"),
    (r"(p|orthop)edi(atrics?|atricians?|c)", r"\1aedi\2"),
    (r"jewelry", "jewellery"),
]
_NASAL = r"[mn](?!es?$)[aeiou]\w*"  # but not the French of Jérôme, Rhône and Angoulême
_EUROPEAN = [
    (rf"(?!estômago|cômoro)(\w*)ô({_NASAL})", r"\1ó\2"),  # económico, António
    (rf"(?!fêmea|sêmea|sêmola|dêmos)(\w*)ê({_NASAL})", r"\1é\2"),  # prémio, género
    (r"(id|assembl|europ|estr|plat)éia(s?)", r"\1eia\2"),
    (r"conta(to|tos|tar|tou|tad[oa]s?)", r"contac\1"),
    (r"(rece|perce|dece|conce)pç(ão|ões)", r"\1ç\2"),
    (r"(as|pers|retros)pec(tos?|tivas?)", r"\1pe\2"),
    (r"(ú)(mid[oa]s?)", r"h\1\2"),
    (r"(umidade)", r"h\1"),
    (r"conosco", "connosco"),
]
_RULES = {
    language: [(re.compile(pattern), spelling) for pattern, spelling in rules]
    for language, rules in (("en", _BRITISH), ("pt", _EUROPEAN))
}
_LETTERS = re.compile(r"[^\W\d_]{4,}")
_CAPITAL = re.compile(r"\b[A-Z]")
_SURNAME = re.compile(r"\bGray\b")


def follow(words: Sequence[Word], language: str, listed: frozenset[str] = frozenset()) -> list[Word]:
    """Words in the channel's spelling, unless the site has listed them. `en-us` and `pt-br` have no rules."""
    if language not in _RULES:
        return list(words)
    spelt = []
    for n, word in enumerate(words):
        opens = n == 0 or ends_sentence(words[n - 1].text)
        followed = n + 1 < len(words) and words[n + 1].text[0].isupper()
        if word.text.strip(".,;:!?") in listed:
            spelt.append(word)
        elif language == "en" and _CAPITAL.search(word.text) and (followed or not opens or _SURNAME.search(word.text)):
            spelt.append(word)  # names keep their own: Pearl Harbor, the World Health Organization
        else:
            spelt.append(replace(word, text=_LETTERS.sub(lambda found: respell(found[0], language), word.text)))
    return spelt


def respell(word: str, language: str) -> str:
    for pattern, spelling in _RULES[language]:
        if word[1:].islower() and (found := pattern.fullmatch(word.lower())):
            return found.expand(spelling).capitalize() if word[0].isupper() else found.expand(spelling)
    return word


def sentences(words: Sequence[Word]) -> list[Sequence[Word]]:
    ends = [n for n, word in enumerate(words[:-1], 1) if ends_sentence(word.text)]
    return [words[first:last] for first, last in pairwise([0, *ends, len(words)]) if first < last]
