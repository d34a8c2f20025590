"""The numbers in a text, in words or digits, and their values: in English, Portuguese, Spanish and Galician.

`text2num` gives the value of a whole number or an ordinal. It accepts too much ("cien y dos" is 102 to it), and knows
nothing of years, halves or "3,5 milhões", so where a number starts and ends is decided here.
"""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from text_to_num import alpha2digit, text2num

# A number in digits with its ending, a word, or a mark. Hyphens part tokens as spaces do.
TOKEN = re.compile(r"\d+(?:[.,]\d+)*(?:\.[ºª]|\w*)|\w+|[^\s-]")
UNITS = re.compile(
    r"(?:kilo|quilo|centi|mil+i|mega|giga)?(?:met(?:er|re|ro)|gram(?:me|a|o)?|lit(?:er|re|ro)|watt|vatio|byte)s?"
    r"|(?:kilo|quilo|tonne|tonelada|hectare|hectarea|degree|grau|grado|grao|euro|dollar)s?|dolar(?:es)?|reais|km|kg"
)
CENTURY = ("seculo", "seculos", "siglo", "siglos")  # its number is written in Roman numerals
ROMAN = {
    n: "X" * (n // 10) + ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")[n % 10] for n in range(1, 30)
}
YEAR_CUES = ("in", "since", "year", "until", "em", "ano", "desde", "ate", "en", "hasta", "ata")
LONGEST_TOKENS = 16  # of a whole number below a million


class Numeral(Struct, frozen=True):
    """The tokens from `start` up to `end` are one number."""

    start: int
    end: int
    value: Decimal
    kind: Literal["cardinal", "ordinal", "year", "decade"] = "cardinal"  # years are those said in pairs, in English
    scale: int | None = None  # the place of its "million" or the like, if it has one and no smaller part follows
    percent: int = 0  # how many of its last tokens say "per cent"


class Lexicon(Struct, frozen=True):
    """A language's number words, without accents. `cardinals` and `ordinals` give the library's word for each."""

    library: str
    cardinals: dict[str, str]
    ordinals: dict[str, str]
    scales: dict[str, int]
    conjunction: str
    thousand: str
    points: tuple[str, ...]
    half: str
    percents: tuple[str, ...]


@lru_cache(1 << 14)
def fold(token: str) -> str:
    """In lower case and without accents, but for the short words that only those tell apart: é and e, às and as."""
    if len(token) <= 2:
        return token.lower()
    return "".join(c for c in unicodedata.normalize("NFD", token.lower()) if not unicodedata.combining(c))


def _words(listed: str) -> dict[str, str]:
    """Each entry is a word, or `ours=the_library's`. A `*` stands for both o and a."""
    entries = dict.fromkeys(entry.replace("*", gender) for entry in listed.split() for gender in "oa")
    return {fold(entry.split("=")[0]): entry.split("=")[-1].replace("_", " ") for entry in entries}


def _scales(**powers: int) -> dict[str, int]:
    return {word: 10**power for word, power in powers.items()}


_ENGLISH = Lexicon(
    "en",
    _words("""zero nought=zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand"""),
    _words("""first=one second=two third=three fourth=four fifth=five sixth=six seventh=seven eighth=eight ninth=nine
        tenth=ten eleventh=eleven twelfth=twelve thirteenth=thirteen fourteenth=fourteen fifteenth=fifteen
        sixteenth=sixteen seventeenth=seventeen eighteenth=eighteen nineteenth=nineteen twentieth=twenty
        thirtieth=thirty fortieth=forty fiftieth=fifty sixtieth=sixty seventieth=seventy eightieth=eighty
        ninetieth=ninety hundredth=hundred thousandth=thousand"""),
    _scales(million=6, billion=9, trillion=12),
    conjunction="and",
    thousand="thousand",
    points=("point",),
    half="and a half",
    percents=("%", "percent", "per cent"),
)
_PORTUGUESE = Lexicon(
    "pt",
    _words("""zero um uma dois duas três quatro cinco seis sete oito nove dez onze doze treze catorze quatorze quinze
        dezasseis dezesseis dezassete dezessete dezoito dezanove dezenove vinte trinta quarenta cinquenta sessenta
        setenta oitenta noventa cem cento duzent*s trezent*s quatrocent*s quinhent*s seiscent*s setecent*s oitocent*s
        novecent*s mil"""),
    _words("""primeir* segund* terceir* quart* quint* sext* sétim* oitav* non* décim* vigésim* trigésim* quadragésim*
        quinquagésim* sexagésim* septuagésim* setuagésim*=septuagésim* octogésim* nonagésim* centésim*"""),
    # Portugal's bilião is a million millions, and Brazil's bilhão a thousand.
    _scales(milhao=6, milhoes=6, bilhao=9, bilhoes=9, biliao=12, bilioes=12, trilhao=12, trilhoes=12),
    conjunction="e",
    thousand="mil",
    points=("virgula", "ponto"),
    half="e meio",
    percents=("%", "por cento", "porcento"),
)
_SPANISH = Lexicon(
    "es",
    _words("""cero un un* dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis
        diecisiete dieciocho diecinueve veinte veintiún=veintiuno veintiun* veintidós veintitrés veinticuatro
        veinticinco veintiséis veintisiete veintiocho veintinueve treinta cuarenta cincuenta sesenta setenta ochenta
        noventa cien ciento doscient*s trescient*s cuatrocient*s quinient*s seiscient*s setecient*s ochocient*s
        novecient*s mil"""),
    _words("""primer=primero primer* segund* tercer=tercero tercer* cuart* quint* sext* séptim* octav* noven* décim*
        undécim* decimoprimer*=undécim* duodécim* decimosegund*=duodécim*
        decimotercer* decimocuart* decimoquint* decimosext* decimoséptim* decimoctav* decimonoven*
        vigésim* trigésim* cuadragésim* quincuagésim* sexagésim* septuagésim* octogésim* nonagésim* centésim*"""),
    _scales(millon=6, millones=6, billon=12, billones=12),
    conjunction="y",
    thousand="mil",
    points=("coma", "punto"),
    half="y medio",
    percents=("%", "por ciento", "por cien", "porciento"),
)
_GALICIAN = Lexicon(  # the library has none, so each word stands for its Portuguese twin
    "pt",
    _words("""cero=zero un=um unha=uma dous=dois dúas=duas tres=três catro=quatro cinco seis sete oito nove dez
        once=onze doce=doze trece=treze catorce=catorze quince=quinze dezaseis=dezasseis dezasete=dezassete
        dezaoito=dezoito dezanove vinte vinteún=vinte_e_um vinteunha=vinte_e_uma vintedous=vinte_e_dois
        vintedúas=vinte_e_duas vintetrés=vinte_e_três vintecatro=vinte_e_quatro vintecinco=vinte_e_cinco
        vinteseis=vinte_e_seis vintesete=vinte_e_sete vinteoito=vinte_e_oito vintenove=vinte_e_nove trinta
        corenta=quarenta cincuenta=cinquenta sesenta=sessenta setenta oitenta noventa cen=cem cento
        douscentos=duzentos duascentas=duzentas trescent*s=trezent*s catrocent*s=quatrocent*s cincocent*s=quinhent*s
        quiñent*s=quinhent*s seiscent*s setecent*s oitocent*s novecent*s mil"""),
    _words("""primeir* segund* terceir* cuart*=quart* quint* sext* sétim* oitav* noven*=non* décim*
        undécim*=décim*_primeir* duodécim*=décim*_segund* vixésim*=vigésim* trixésim*=trigésim*
        cuadraxésim*=quadragésim* quincuaxésim*=quinquagésim* sesaxésim*=sexagésim* septuaxésim*=septuagésim*
        octoxésim*=octogésim* nonaxésim*=nonagésim* centésim*"""),
    _scales(millon=6, millons=6, billon=12, billons=12),
    conjunction="e",
    thousand="mil",
    points=("coma", "punto"),
    half="e medio",
    percents=("%", "por cento", "por cen"),
)
_DIGITS_ALONE = Lexicon("", {}, {}, {}, conjunction="&", thousand="k", points=(), half="½", percents=("%",))
LEXICONS = {"en": _ENGLISH, "pt": _PORTUGUESE, "es": _SPANISH, "gl": _GALICIAN}

_DECADES = {
    f"{tens[:-1]}ies": 10 * n
    for n, tens in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), 2)
} | {"hundreds": 0, "tens": 10}
_ROMAN = {letters.lower(): value for value, letters in ROMAN.items()}
_ORDINAL_DIGITS = re.compile(r"(\d{1,18}|\d{1,3}(?:,\d{3}){1,5})(?:st|nd|rd|th|\.?[ºª])")
_DECADE_DIGITS = re.compile(r"(\d{3}0)s")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{3}}){{1,5}}(?:[^\d{mark}]\d{{1,9}})?") for mark in ".,"}
_PLAIN = re.compile(r"\d{1,18}(?:[.,]\d{1,9})?")
_NO_DECIMAL = ("at one point", "um ponto", "un punto")  # "at one point five people were trapped"
_YEAR_2000 = ("two thousand", "dois mil", "dos mil", "dous mil")
_PARTS = ("of", "more", "fewer", "de", "dos", "das", "deles", "delas", "mais", "mas", "menos", "a")  # "…, 300 of them"
_COUNTED = re.compile(r"(?:second|minute|hour|day|week|month|year|time|dollar|pound|euro|mile)s|people|feet|year")


def find(tokens: Sequence[str], language: str) -> list[Numeral]:
    """The numbers among some tokens, in order. Case and accents do not matter. Other languages have digits alone."""
    reader = _Reader(tokens, language)
    found: list[Numeral] = []
    for place, token in enumerate(reader.tokens):
        if reader.may_start(token) and (not found or place >= found[-1].end) and (numeral := reader.numeral(place)):
            found.append(numeral)
    return found


class Tokens:
    """A text's folded tokens, which can be asked about places beyond its ends."""

    def __init__(self, tokens: Sequence[str], language: str) -> None:
        self.tokens = [*map(fold, tokens)]
        self.language = language.partition("-")[0]
        self.lexicon = LEXICONS.get(self.language, _DIGITS_ALONE)

    def at(self, place: int) -> str:
        return self.tokens[place] if 0 <= place < len(self.tokens) else ""

    def says(self, place: int, *phrases: str) -> int:
        """The length of the phrase that starts at a place, or 0."""
        first = self.at(place)
        parted = (phrase.split() for phrase in phrases if first and phrase.startswith(first))
        return next((len(words) for words in parted if self.tokens[place : place + len(words)] == words), 0)

    def follows(self, place: int, *phrases: str) -> bool:
        """Whether one of the phrases ends just before a place."""
        last = self.at(place - 1)
        return any(self.says(place - len(phrase.split()), phrase) for phrase in phrases if phrase.endswith(last))

    def multiplies(self, place: int) -> bool:
        return self.at(place) in ("hundred", self.lexicon.thousand) or self.at(place) in self.lexicon.scales


class _Reader(Tokens):
    """Each form has a method that reads it at a place, or gives None."""

    def may_start(self, token: str) -> bool:
        is_word = token in self.lexicon.cardinals or token in self.lexicon.ordinals
        return is_word or token in _ROMAN or token[:1].isdigit() or (token == "a" and self.language == "en")

    def is_measured(self, place: int) -> bool:
        return self.multiplies(place) or bool(self.says(place, *self.lexicon.percents))

    def numeral(self, start: int) -> Numeral | None:
        if found := self.ordinal(start) or self.year(start) or self.century(start):
            return found
        if not (found := self.amount(start)):
            return None
        percent = self.says(found.end, *self.lexicon.percents)  # read here, or "cento" would open the next number
        return replace(found, end=found.end + percent, percent=percent)

    def amount(self, start: int) -> Numeral | None:
        """A number with its scale, and any smaller parts after that: "dois milhões e trezentos mil"."""
        if not (found := self.scaled(start)) or found.scale is None:
            return found
        if (half := self.says(found.end, self.lexicon.half)) and not self.multiplies(found.end + half):
            value = found.value + self.lexicon.scales[self.at(found.scale)] // 2
            return replace(found, end=found.end + half, value=value)
        step = self.lexicon.scales[self.at(found.scale)]
        while found.value % step == 0 and self.at(found.end - 1) in self.lexicon.scales:
            rest = self.scaled(found.end + (self.at(found.end) == self.lexicon.conjunction))
            # A far smaller number is another one: "custou dois milhões e vinte pessoas ficaram sem casa".
            if not rest or not step // 1000 <= rest.value < step or self.at(rest.start).isdigit():
                break
            found = Numeral(start, rest.end, found.value + rest.value)
            step //= 1000
        return found

    def scaled(self, start: int) -> Numeral | None:
        if not (found := self.digits(start) or self.whole(start)):
            return None
        found = self.fraction(found) or found
        if self.at(found.end) == self.lexicon.thousand and found.value < 1000:
            found = replace(found, end=found.end + 1, value=found.value * 1000)
        if scale := self.lexicon.scales.get(self.at(found.end)):
            found = replace(found, end=found.end + 1, value=found.value * scale, scale=found.end)
        return found

    def digits(self, start: int) -> Numeral | None:
        """A mark before three digits parts thousands, if the language uses it so. Any other is the decimal mark."""
        token = self.at(start)
        mark = "." if self.language in ("pt", "es", "gl") else ","
        if _GROUPED[mark].fullmatch(token):
            token = token.replace(mark, "")
        return Numeral(start, start + 1, Decimal(token.replace(",", "."))) if _PLAIN.fullmatch(token) else None

    def whole(self, start: int, thousands: bool = True) -> Numeral | None:
        """The longest whole number in words that leaves the next one its own: "dois mil | e três mil"."""
        if self.language == "en" and self.at(start) == "a" and self.at(start + 1) in self.lexicon.scales:
            return Numeral(start, start + 1, Decimal(1))
        best = None
        said: list[str] = []
        for place in range(start, min(start + LONGEST_TOKENS, len(self.tokens))):
            token = self.tokens[place]
            if place == start and token == "a" and self.language == "en" and self.multiplies(place + 1):
                said.append("one")
            elif place > start and self.joins(place):
                said += [] if token == "," else [token]
            elif token in self.lexicon.cardinals and (thousands or token != self.lexicon.thousand):
                if self.lexicon.library == "pt" and said and self.lacks_e(said[-1], token):
                    said.append("e")
                said.append(self.lexicon.cardinals[token])
                value = _cardinal(" ".join(said), self.lexicon.library)
                if value is None:
                    break
                if not (self.at(place + 1) == "hundred" or (thousands and self.at(place + 1) == self.lexicon.thousand)):
                    best = Numeral(start, place + 1, Decimal(value))
            else:
                break
        return best

    def lacks_e(self, before: str, token: str) -> bool:
        """Galician has no "e" after its hundreds and thousands, and fast Portuguese swallows it: "vinte cinco"."""
        return before not in ("e", "cem") and token != "mil" and (before != "mil" or self.language == "gl")

    def joins(self, place: int) -> bool:
        """Whether an "and" or a comma can lie inside a number."""
        before, token, after = self.at(place - 1), self.at(place), self.at(place + 1)
        if token == "," and before == self.lexicon.thousand:
            is_year = self.at(place - 3) in YEAR_CUES and self.says(place - 2, *_YEAR_2000)
            rest = self.whole(place + 1, thousands=False)
            return bool(rest and rest.value >= 100 and self.at(rest.end) not in _PARTS and not is_year)
        if token != self.lexicon.conjunction or before not in self.lexicon.cardinals or self.multiplies(place + 1):
            return False
        if self.language == "en":
            return before in ("hundred", "thousand")
        if self.language == "es":
            return before.endswith("nta")
        return before not in ("cem", "cen") and after in self.lexicon.cardinals

    def fraction(self, whole: Numeral) -> Numeral | None:
        """A number with its decimals, or with the half that comes before a scale or "per cent"."""
        if whole.value % 1:
            return None
        if (half := self.says(whole.end, self.lexicon.half)) and self.is_measured(whole.end + half):
            return replace(whole, end=whole.end + half, value=whole.value + Decimal("0.5"))
        if self.at(whole.end) not in self.lexicon.points:
            return None
        decimals, end = "", whole.end + 1
        while len(decimals) < 9 and (group := self.group(end)):
            if decimals.strip("0") and group.value >= 10:
                break
            decimals += self.at(end) if self.at(end).isdigit() else str(group.value)
            end = group.end
            if group.value >= 10:
                break
        if not decimals or (self.language == "en" and "hundred" in self.tokens[whole.end : end]):
            return None
        is_idiom = self.says(whole.start, *_NO_DECIMAL) or self.says(whole.start - 1, *_NO_DECIMAL)
        if is_idiom and self.at(end).isalpha() and not self.is_measured(end) and not UNITS.fullmatch(self.at(end)):
            return None
        return replace(whole, end=end, value=Decimal(f"{whole.value:.0f}.{decimals}"))

    def group(self, start: int) -> Numeral | None:
        """Some of the digits after a decimal point."""
        if self.language == "en" and self.at(start) in ("oh", "o"):
            return Numeral(start, start + 1, Decimal(0))
        return self.digits(start) if self.at(start).isdigit() else self.whole(start, thousands=False)

    def ordinal(self, start: int) -> Numeral | None:
        if written := _ORDINAL_DIGITS.fullmatch(self.at(start)):
            return Numeral(start, start + 1, Decimal(written[1].replace(",", "")), "ordinal")
        best = None
        said: list[str] = []
        for place in range(start, min(start + LONGEST_TOKENS, len(self.tokens))):
            token = self.tokens[place]
            if token in self.lexicon.ordinals:
                said.append(self.lexicon.ordinals[token])
                if (value := _ordinal(" ".join(said), self.lexicon.library)) is None:
                    break
                best = Numeral(start, place + 1, Decimal(value), "ordinal")
                if self.language == "en":
                    break
            elif self.language == "en" and (token in self.lexicon.cardinals or (token == "and" and self.joins(place))):
                said.append(self.lexicon.cardinals.get(token, token))  # only the last word is an ordinal
            else:
                break
        if best and best.value > 2 and self.at(best.end - 1) == "second" and self.at(start - 1) == "a":
            return None  # "a thirty second advert"
        return best

    def century(self, start: int) -> Numeral | None:
        if self.at(start) in _ROMAN and self.at(start - 1) in CENTURY:
            return Numeral(start, start + 1, Decimal(_ROMAN[self.at(start)]))
        return None

    def year(self, start: int) -> Numeral | None:
        """An English year or decade: "nineteen oh five", "twenty twenty-four", "the nineteen sixties"."""
        if self.language != "en":
            return None
        if written := _DECADE_DIGITS.fullmatch(self.at(start)):
            return Numeral(start, start + 1, Decimal(written[1]), "decade")
        if self.says(start, "two thousands"):
            return Numeral(start, start + 2, Decimal(2000), "decade")
        century = _cardinal(self.at(start), "en") if self.at(start) in self.lexicon.cardinals else None
        # Below thirteen, a pair is more often a time of day.
        if not century or not (10 if self.at(start - 1) in ("in", "year") else 13) <= century <= 20:
            return None
        if self.at(start + 1) in _DECADES:
            return Numeral(start, start + 2, Decimal(100 * century + _DECADES[self.at(start + 1)]), "decade")
        oh = self.at(start + 1) in ("oh", "o", "zero")
        rest = self.whole(start + 1 + oh)
        if not rest or not (1 <= rest.value <= 9 if oh else 10 <= rest.value <= 99):
            return None
        following = self.at(rest.end)
        if self.is_measured(rest.end) or _COUNTED.fullmatch(following) or UNITS.fullmatch(following):
            return None  # "fifteen twenty minutes"
        return Numeral(start, rest.end, 100 * century + rest.value, "year")


@lru_cache(1 << 12)
def _cardinal(phrase: str, language: str) -> int | None:
    if " " in phrase and phrase.startswith(("zero", "cero")):  # the library reads "zero five" as 5
        return None
    try:
        return text2num(phrase, language)
    except ValueError:
        return None


@lru_cache(1 << 12)
def _ordinal(phrase: str, language: str) -> int | None:
    if language == "en":  # these come as cardinals, since the library lacks "sixtieth"
        return _cardinal(phrase, language)
    written = re.fullmatch(r"(\d+)\S+", alpha2digit(phrase, language, 0))
    return int(written[1]) if written and not written[0].isdigit() else None
