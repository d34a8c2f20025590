"""The forms that a plain word finds: its singular and plural, its other gender, and a verb's tenses.

Number follows rules, so it holds for words that no list has. The rest needs the dictionary's word for it: stemming
alone takes "impostas" for "impostos", and "engine" for "engineer".
"""

import functools
import re

from appliance import dictionary
from appliance.dictionary import Form, fold

# A singular's ending and its plural's. A singular takes the plurals of the longest ending that it has.
_PLURALS = {
    "pt": "ao:oes ao:aes ao:aos al:ais el:eis ol:ois ul:uis il:is il:eis m:ns r:res z:zes s:ses n:nes n:ns :s",
    "gl": "al:ais el:eis ol:ois ul:uis il:is l:les r:res z:ces s:ses :s",
    "es": "z:ces l:les r:res n:nes d:des s:ses j:jes y:yes i:ies i:is u:ues u:us :s",
    "en": "s:ses x:xes z:zes ch:ches ch:chs sh:shes y:ies ay:ays ey:eys oy:oys uy:uys o:oes o:os :s",
}
_ENDINGS = {language: [tuple(pair.split(":")) for pair in pairs.split()] for language, pairs in _PLURALS.items()}
_NOT_PLURALS = re.compile(
    r"news|means|goods|physics|politics|economics|aids|customs|odds|mais|deus|pois|depois|apos|menos|tras|cais"
)
_NOT_TENSES = re.compile(
    r"(?:train|hous|park|market|bank|manufactur|process)ing|united|media|\w{3,}(?:eth|dst)(?<!teeth)"
)
# The dictionary takes these feminines for verbs, or for words of their own.
_PERSONS = re.compile(
    r"(?:ministr|deputad|diputad|secretari|advogad|abogad|avogad|candidat|enferme?i?r|bombe?i?r|engenheir|medic|alun"
    r"|ferid|herid|mort|muert|detid|detenid|arguid|suspeit|empresari|funcionari|refugiad|professor|profesor|primeir)[oa]?"
)
# A masculine's ending and its feminine's, where more changes than the last vowel.
_FEMININES = [
    (re.compile(f"({stem})(?:{masculine}|{feminine})"), masculine, feminine)
    for stem, masculine, feminine in (
        ("alem|cidad|crist|catal|afeg|campe", "ao", "a"),
        ("europ", "eu", "eia"),
        ("jud", "eu", "ia"),
        ("juiz|juez|xuiz|espanhol|espanol|aleman|catalan|musulman|campeon|concejal", "", "a"),
        ("(?:vice)?president|jef|xef", "e", "a"),
        ("alcald", "e", "esa"),
        ("a|ac", "tor", "triz"),
    )
]
_CONJUGATED = re.compile(r"(?:ou|eu|iu|am|em|ndo|rá|rão|ava|ó|ron|aba|an|en)$")
_AGREEMENT = ("o", "a", "os", "as")
SHORTEST_LETTERS = 3


@functools.lru_cache(maxsize=1 << 14)
def of(word: str, language: str) -> frozenset[str]:
    """Folded, and with the word itself. Accents that were typed say which word is meant: `país` is not `pai`."""
    folded = fold(word)
    if language not in _ENDINGS or len(folded) < SHORTEST_LETTERS or not folded.isalpha():
        return frozenset({folded})
    known = dictionary.lookup(folded, language)
    if word.lower() != folded:
        known = tuple(form for form in known if form.text.lower() == word.lower()) or known
    singulars = _singulars(folded, known, language)
    if language != "en":
        singulars |= {other for singular in singulars for other in _other_gender(singular, language)}
    found = {folded, *singulars, *(plural for singular in singulars for plural in _plurals(singular, language))}
    for form in [form for form in known if form.text == word.lower()] or known:
        if not (word.istitle() and _may_be_name(form, known, language)):
            found.update(map(fold, _english(form) if language == "en" else _tenses(form, language)))
    return frozenset(form for form in found if len(form) >= SHORTEST_LETTERS)


@functools.lru_cache(maxsize=1 << 14)
def is_word_without_accents(folded: str) -> bool:
    """As "pais" and "ano" are. A verb does not count: "policia" is more likely a slip for "polícia"."""
    forms = (form for language in ("pt", "es", "gl") for form in dictionary.lookup(folded, language))
    return any(form.text == folded and not form.headword.endswith(dictionary.VERB_ENDINGS) for form in forms)


def _may_be_name(form: Form, known: tuple[Form, ...], language: str) -> bool:
    """Then it has no tenses: Irão is not "foi", nor Trump "trumped". A phone gives any first word a capital."""
    if language == "en":
        return form.text.endswith(("ed", "ing")) or any(other.text.istitle() for other in known)
    return form.text != form.headword


def _plurals(singular: str, language: str) -> set[str]:
    fitting = [(ending, plural) for ending, plural in _ENDINGS[language] if singular.endswith(ending)]
    longest = max(len(ending) for ending, _ in fitting)
    plurals = {singular.removesuffix(ending) + plural for ending, plural in fitting if len(ending) == longest}
    plurals = {plural for plural in plurals if not _NOT_PLURALS.fullmatch(plural)}
    if dictionary.is_ordinary(singular, language):
        listed = {plural for plural in plurals if dictionary.lookup(plural, language)}
        return listed or (plurals if singular in _headwords(singular, language) and singular[-1] != "s" else set())
    return {plural for plural in plurals if not dictionary.is_ordinary(plural, language)}


def _singulars(folded: str, known: tuple[Form, ...], language: str) -> set[str]:
    """What it is the plural of, or else itself."""
    guesses = {folded.removesuffix(plural) + ending for ending, plural in _ENDINGS[language] if folded.endswith(plural)}
    guesses = {guess for guess in guesses if len(guess) >= SHORTEST_LETTERS and folded in _plurals(guess, language)}
    headwords = {fold(form.headword) for form in known}
    if not known:
        return {folded, *(guess for guess in guesses if not dictionary.lookup(guess, language))}
    if headwords == {folded}:
        return {folded}
    singulars = guesses & headwords or {guess for guess in guesses if dictionary.lookup(guess, language)}
    return singulars | (headwords & {folded}) or {folded}


def _other_gender(singular: str, language: str) -> set[str]:
    for pattern, *endings in _FEMININES:
        if found := pattern.fullmatch(singular):
            return {found[1] + ending for ending in endings}
    stem = singular[:-1] if singular[-1] in "oa" else singular
    masculine, feminine = stem if stem.endswith(("or", "es")) else f"{stem}o", f"{stem}a"
    if singular not in (masculine, feminine):
        return set()
    # "Imposta" is listed under "imposto", but "impostas" under "imposta": it is a word of its own.
    listed = all(masculine in _headwords(form, language) for form in (feminine, f"{feminine}s"))
    is_agent = masculine.endswith(("dor", "tor")) and len(masculine) > 5
    return {masculine, feminine} if listed or is_agent or _PERSONS.fullmatch(singular) else set()


def _headwords(folded: str, language: str) -> set[str]:
    return {fold(form.headword) for form in dictionary.lookup(folded, language)}


def _tenses(form: Form, language: str) -> list[str]:
    """The forms in which news is told. A word that may be a noun is taken for one: "estado", "ministra", "conta"."""
    verb = form.headword
    if not verb.endswith(dictionary.VERB_ENDINGS) or not (form.text == verb or _CONJUGATED.search(form.text)):
        return []
    forms = dictionary.forms_of(verb, language)
    participles = [one[:-1] + ending for one in forms if one.endswith(("ado", "ido", "ído")) for ending in _AGREEMENT]
    return [verb, *forms, *participles]


def _english(form: Form) -> list[str]:
    if _NOT_PLURALS.fullmatch(form.text) or _NOT_TENSES.fullmatch(form.text):
        return []
    forms = [form.headword, *dictionary.forms_of(form.headword, "en")]
    return [one for one in forms if not (_NOT_PLURALS.fullmatch(one) or _NOT_TENSES.fullmatch(one))]
