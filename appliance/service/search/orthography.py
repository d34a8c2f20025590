"""One spelling for a word that has several: British for English, and that of 1990 for Portuguese."""

import functools
import re

from appliance.speech import spelling

# Beyond what the recogniser's own rules respell, since here nobody reads the result.
_ENGLISH = [
    (r"(pro|kilo|^)gramme(s?)$", r"\1gram\2"),
    (r"^meter(s?)$", r"metre\1"),
    (r"^(lic|off|def)ens(e[sd]?|ing)$", r"\1enc\2"),
    (r"^practis(e[sd]?|ing)$", r"practic\1"),
    (r"^airplane", "aeroplane"),
    (r"^aluminum", "aluminium"),
    (r"^tire(s?)$", r"tyre\1"),
    (r"^plow", "plough"),
    (r"^(s?m)old", r"\1ould"),
    (r"^sulf", "sulph"),
    (r"^(an|leuk|h|p|gyn|arch|encyclop|orthop)ae(?=[a-z]{2})", r"\1e"),
    (r"^(f|diarrh|)oe(?=t[au]|a|s[ot])", r"\1e"),
    (r"^(enro|fulfi|insta)ll(?=$|s$|ment|ful)", r"\1l"),
    (r"^(judg|acknowledg|ag)e(?=ment|ing)", r"\1"),
    (r"^maneuver(ed|ing)$", r"manoeuvr\1"),
    (r"^adviser", "advisor"),
    (r"^artifact", "artefact"),
    (r"^pajama", "pyjama"),
    (r"^mustache", "moustache"),
    (r"^cozy$", "cosy"),
]
# A silent c or p went in 1990. Where it is still said, dropping it does harm only if that makes another word.
_SILENT = r"(?<=[aeiou])(?:c(?=[ct])|p(?=[ct]))"
_STILL_SAID = r"(?:facto|pacto|rapt|repto|apt|capt|cact|opt(?:[aeo]|$)|invict|convict|impact|fict|ficc|adapt|erupt)"
_PORTUGUESE = [(rf"^(?!{_STILL_SAID})(.*?){_SILENT}", r"\1"), (r"^humid", "umid")]
_RULES = {
    language: [(re.compile(pattern), replacement) for pattern, replacement in rules]
    for language, rules in (("en", _ENGLISH), ("pt", _PORTUGUESE))
}
_MEASURES = {
    "en": {"km": "kilometres", "kg": "kilograms", "cm": "centimetres", "mm": "millimetres", "$": "dollars"},
    "pt": {"km": "quilometros", "kg": "quilos", "quilogramas": "quilos", "cm": "centimetros", "$": "dolares"},
    "gl": {"km": "quilometros", "kg": "quilos", "quilogramos": "quilos", "cm": "centimetros", "$": "dolares"},
    "es": {"km": "kilometros", "kg": "kilos", "kilogramos": "kilos", "cm": "centimetros", "$": "dolares"},
}
_ANY_LANGUAGE = {"%": "percent", "€": "euros", "$": "dollars", "£": "pounds"}


@functools.lru_cache(maxsize=1 << 16)
def standard(folded: str, language: str) -> str:
    """Symbols and abbreviated measures are spelt out."""
    if measure := _MEASURES.get(language, {}).get(folded) or _ANY_LANGUAGE.get(folded):
        return measure
    if language == "en":
        folded = spelling.respell(folded, language)
    for pattern, replacement in _RULES.get(language, ()):
        folded = pattern.sub(replacement, folded)
    return folded
