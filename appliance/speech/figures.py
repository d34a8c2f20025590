"""Numbers as a newsroom writes them: "1966", "3,5 milhões de euros", "16%", but "one of the men".

Whole numbers below ten stay in words, unless they have a unit or are a date. So does a number with a capital, which
opens a sentence or is part of a name, and any that could be read in two ways.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from appliance import numerals
from appliance.numerals import Numeral
from appliance.timeline import Word


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(" ".join(map(numerals.fold, numerals.TOKEN.findall(phrase))) for phrase in listed.split(","))


MONTHS = _phrases("""january, february, march, april, may, june, july, august, september, october, november, december,
    janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro, novembro, dezembro, enero, febrero,
    marzo, mayo, junio, julio, septiembre, octubre, noviembre, diciembre, xaneiro, febreiro, xuño, xullo, decembro""")
IDIOMS = _phrases("""forty winks, nineteen to the dozen, ten to one, ten a penny, score and ten, mil e uma, mil e unha,
    oito ou oitenta, oito nem oitenta, outros quinhentos, um trinta e um, trinta por uma linha, o onze, do onze,
    no onze, el once, del once, sus trece, cantar las cuarenta, ciento y la madre, ciento volando""")
CODES = {"nine eleven": "9/11", "nine one one": "911", "twenty four seven": "24/7"}
_RANGES = _phrases("to, or, and, a, e, ou, y, o, u, até, hasta, ata")
_ROUGHLY = _phrases("than, over, about, around, nearly, almost, some, least, under, roughly, up to")
_BEFORE_DAY = _phrases("no dia, do dia, o dia, próximo dia, passado dia, el día, del día, próximo día, pasado día")
_BEFORE_TIME = _phrases("""at, by, until, till, from, before, after, around, about, since,
    às, das, pelas, até as, são, las, ás""")
_AFTER_TIME = _phrases("""a.m, p.m, am, pm, in the morning, in the afternoon, in the evening, at night, this morning,
    tonight, last night, local time, eastern, central, pacific, GMT, da manhã, da tarde, da noite, da madrugada, horas,
    de la mañana, de la tarde, de la noche, de la madrugada, da mañá, da noite""")
_MERIDIEM = _phrases("a.m, p.m, am, pm")
_PAST_THE_HOUR = _phrases("e meia, e um quarto, y media, y cuarto, e media, e cuarto, menos")
_LABELS = _phrases("boeing, flight, room, route, highway, interstate, section, article")
_DETERMINERS = _phrases("the, his, her, its, their, my, our, your, s")
_TIMED_IN_SECONDS = _phrases("ad, advert, commercial, spot, clip, video, delay, mark, rule, timeout, penalty, warning")
_FRACTION = re.compile(r"(?:thir|four|fif|six|seven|eigh|nin|ten|hundred|thousand)(?:th|d)s|avos")
_PLURAL = re.compile(
    r"(?!(?:was|has|its|his|this|mas|nas|das|dos|nos|aos|las|los|tras|apos|depois)$)\w{2,}s"
    r"|people|men|women|children|feet"
)
_ARTICLES = ("a", "um", "uma", "un", "una", "uno", "unha")


class _Edit(NamedTuple):
    """The tokens from `start` up to `end` become one word."""

    start: int
    end: int
    text: str


def write(words: Sequence[Word], language: str) -> list[Word]:
    """The words with their numbers in figures. A figure spans its words' time, and is as doubtful as the worst."""
    if language.partition("-")[0] not in numerals.LEXICONS:
        return list(words)
    text = " ".join(word.text for word in words)
    tokens = list(numerals.TOKEN.finditer(text))
    edits = _Passage([token[0] for token in tokens], language).edits()
    return _edited(words, text, [(tokens[start].start(), tokens[end - 1].end(), new) for start, end, new in edits])


def _edited(words: Sequence[Word], text: str, edits: Sequence[tuple[int, int, str]]) -> list[Word]:
    """The words of a text, after each range of its letters is replaced. Words that a range joins become one."""
    starts = list(accumulate((len(word.text) + 1 for word in words), initial=0))
    edited = list(words)
    for start, end, new in reversed(edits):  # from the end, so that earlier places hold
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        joined = edited[first : last + 1]
        whole = text[starts[first] : start] + new + joined[-1].text[end - starts[last] :]
        since = joined[0].start
        spots = tuple(replace(spot, duration=spot.duration + w.start - since) for w in joined for spot in w.spots)
        edited[first : last + 1] = [Word(whole, since, joined[-1].end, min(w.confidence for w in joined), spots)]
    return edited


class _Passage(numerals.Tokens):
    def __init__(self, written: list[str], variety: str) -> None:
        super().__init__(written, variety)
        self.written = written
        self.variety = variety
        found = numerals.find(written, variety)
        self.starting = {numeral.start: numeral for numeral in found}
        self.ending = {numeral.end: numeral for numeral in found}

    def edits(self) -> Iterator[_Edit]:
        done = 0
        for numeral in self.starting.values():
            if numeral.start < done:
                continue
            whole = self.code(numeral) or self.time(numeral) or self.cents(numeral) or self.ordinal(numeral)
            for edit in [whole] if whole else self.amount(numeral):
                done = edit.end
                yield edit

    # Forms that are one word

    def code(self, numeral: Numeral) -> _Edit | None:
        """A number that names something: 9/11, COVID-19, G20, Boeing 737, século XXI."""
        start, end, label = numeral.start, numeral.end, self.at(numeral.start - 1)
        if self.is_digits(numeral) or numeral.kind == "ordinal":
            return None
        for said, code in CODES.items():
            if (length := self.says(start, said)) and start + length in self.ending and start not in self.ending:
                is_time = said == "nine eleven" and (self.says(start + length, *_AFTER_TIME) or label == "at")
                is_age = self.at(start + length) == "year"  # "nine eleven-year-olds"
                return None if is_time or is_age else _Edit(start, start + length, code)
        if self.says(start, "twenty twenty vision", "twenty twenty hindsight"):
            return _Edit(start, end, "20/20")
        if label == "covid" and numeral.value == 19:
            return _Edit(start - 1, end, f"{self.written[start - 1]}-19")
        if label == "g" and numeral.value in (7, 8, 20):
            return _Edit(start - 1, end, f"G{numeral.value}")
        if label in numerals.CENTURY and numeral.value in numerals.ROMAN and self.at(start) not in _ARTICLES:
            return _Edit(start, end, numerals.ROMAN[int(numeral.value)])
        is_label = label in _LABELS or (len(label) > 1 and self.written[start - 1].isupper())
        if self.language == "en" and is_label and numeral.value < 100 and (pair := self.pair(end)):
            is_counted = _PLURAL.fullmatch(self.at(pair.end)) or self.says(pair.end, *_AFTER_TIME)
            return None if is_counted else _Edit(start, pair.end, f"{numeral.value}{pair.value:02}")
        return None

    def pair(self, start: int) -> Numeral | None:
        """Two digits said as such in English: "oh five", "thirty"."""
        oh = self.at(start) in ("oh", "o")
        found = self.starting.get(start + oh)
        allowed = range(1, 10) if oh else range(10, 100)
        return found if found and self.is_plain(found) and found.value in allowed else None

    def time(self, hour: Numeral) -> _Edit | None:
        """A time of day: "at 10:30", "às 12h49"."""
        if not self.is_plain(hour) or hour.value not in range(13 if self.language == "en" else 24):
            return None
        if self.language == "en":
            minutes = self.pair(hour.end)
        else:
            minutes = self.starting.get(hour.end + 1) if self.at(hour.end) == self.lexicon.conjunction else None
        if not minutes or not self.is_plain(minutes) or minutes.value not in range(1, 60):
            return None
        announced, named = self.follows(hour.start, *_BEFORE_TIME), self.says(minutes.end, *_AFTER_TIME)
        if self.language == "en":
            is_time = named or (announced and not _PLURAL.fullmatch(self.at(minutes.end)))
        else:
            is_range = self.at(hour.start - 2) == "entre" and self.at(minutes.end) != self.lexicon.conjunction
            is_counted = _PLURAL.fullmatch(self.at(minutes.end)) or self.is_date(minutes)
            is_time = announced and not is_range and (named or not is_counted)
        mark = "h" if self.language == "pt" else ":"
        return _Edit(hour.start, minutes.end, f"{hour.value}{mark}{minutes.value:02}") if is_time else None

    def cents(self, dollars: Numeral) -> _Edit | None:
        if not self.is_plain(dollars) or not self.says(dollars.end, "dollars and", "dollar and"):
            return None
        cents = self.starting.get(dollars.end + 2)
        if not cents or cents.value not in range(100) or self.at(cents.end) != "cents" or dollars.value % 1:
            return None
        return _Edit(dollars.start, cents.end + 1, f"${dollars.value:,f}.{cents.value:02}")

    def ordinal(self, numeral: Numeral) -> _Edit | None:
        if numeral.kind != "ordinal" or self.is_digits(numeral):
            return None
        start, end, value = numeral.start, numeral.end, int(numeral.value)
        if not self.is_date(numeral) and (value < 10 or self.has_capital(numeral) or not self.is_rank(numeral)):
            return None
        if self.language == "en":
            ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if value % 100 in (11, 12, 13) else value % 10, "th")
            return _Edit(start, end, f"{value:,}{ending}")
        ending = "ª" if self.at(end - 1).endswith("a") else "º"
        return _Edit(start, end, f"{value}{'' if self.variety == 'pt-br' else '.'}{ending}")

    def is_rank(self, ordinal: Numeral) -> bool:
        """Not "a twentieth of", "um décimo", "the thirty second advert" or "twenty first responders"."""
        before, last, after = self.at(ordinal.start - 1), self.at(ordinal.end - 1), self.at(ordinal.end)
        is_one_word = ordinal.end - ordinal.start == 1
        if ordinal.start in self.ending or (before in ("one", *_ARTICLES) and after in ("of", "de", "do", "da", "del")):
            return False
        if self.language != "en":
            return not (is_one_word and (ordinal.value == 10 or after == "parte"))
        if last == "second":
            return before in _DETERMINERS and after not in _TIMED_IN_SECONDS
        return is_one_word or before in _DETERMINERS or not (_PLURAL.fullmatch(after) or after in ("time", "party"))

    # Amounts

    def amount(self, numeral: Numeral) -> Iterator[_Edit]:
        """The figure, then the scale that stays in words."""
        if numeral.kind == "ordinal" or not self.wants_figures(numeral):
            return
        start, end = numeral.start, numeral.end
        if numeral.kind != "cardinal":
            yield _Edit(start, end, f"{numeral.value}{'s' * (numeral.kind == 'decade')}")
            return
        lower = self.lower_bound(numeral)
        is_money = self.language == "en" and self.at(end) in ("dollars", "dollar") and not (lower or numeral.percent)
        kept, factor = self.scale(numeral)
        if self.is_digits(numeral) and (kept or end - numeral.percent) == start + 1:
            figure = self.written[start]
        else:
            figure = self.figure(numeral.value / factor, grouped=not self.is_year(numeral))
        figure = "$" * (is_money and self.at(start - 1) != "$") + figure
        if not kept:
            yield _Edit(start, end + is_money, figure + "%" * bool(numeral.percent))
            return
        yield _Edit(start, kept, figure)
        last = numeral.scale or end - numeral.percent - 1
        yield _Edit(last, end - numeral.percent + is_money, self.written[last])

    def scale(self, numeral: Numeral) -> tuple[int | None, int]:
        """Where the words that stay begin, and what they multiply by: "3,5 | mil milhões"."""
        kept = numeral.scale or numeral.end - numeral.percent
        factor = self.lexicon.scales[self.at(kept)] if numeral.scale else 1
        thousands = numeral.value / factor / 1000
        if self.at(kept - 1) == self.lexicon.thousand and kept - 1 > numeral.start and thousands < 1000:
            lower = self.lower_bound(numeral)
            is_shared = lower and lower.value < thousands and lower.kind == "cardinal"  # "20 to 30 thousand"
            is_short = not numeral.scale and thousands < 10 and (self.is_year(numeral) or self.has_unit(numeral))
            if thousands % 1 or is_shared or (self.language == "pt" and not is_short):
                return kept - 1, 1000 * factor
        return numeral.scale, factor

    def figure(self, value: Decimal, grouped: bool) -> str:
        if self.language == "en":
            return f"{value:,f}" if grouped else f"{value:f}"
        return (f"{value:,f}" if value >= 10_000 else f"{value:f}").translate(str.maketrans(",.", ".,"))

    def wants_figures(self, numeral: Numeral) -> bool:
        if self.at(numeral.start - 1) in numerals.CENTURY or self.is_unclear(numeral):
            return False
        if self.is_digits(numeral) or numeral.percent or numeral.kind != "cardinal" or self.is_date(numeral):
            return True
        kept, factor = self.scale(numeral)
        figure = numeral.value / factor
        if self.has_decimals(numeral) or self.is_year(numeral):
            return True
        if self.has_capital(numeral) or self.is_idiom(numeral):
            return False
        first = self.at(numeral.start)
        is_one_word = numeral.start + 1 in (kept, numeral.end)
        if self.language != "en" and is_one_word and first in (*_ARTICLES, "mil"):
            return False  # "um euro", "um milhão e meio", "mil pessoas"
        if first == "a" and numeral.end - numeral.start == 2:  # "a hundred", "a million"
            return not kept and (self.has_unit(numeral) or self.follows(numeral.start, *_ROUGHLY))
        return bool(figure >= 10 or figure % 1 or self.has_unit(numeral) or self.shares_unit(numeral))

    def shares_unit(self, lower: Numeral) -> bool:
        """The start of a range is written as its end is: "5 to 10%", "de 2 a 9 de junho"."""
        upper = self.starting.get(lower.end + 1)
        if not upper or self.lower_bound(upper) != lower:
            return False
        return bool(upper.percent or self.has_unit(upper) or self.is_date(upper)) and self.wants_figures(upper)

    def is_unclear(self, numeral: Numeral) -> bool:
        """Whether figures might say another number than the words did."""
        start, end = numeral.start, numeral.end
        if numeral.kind != "cardinal":
            return False
        if self.at(start) in ("hundred", "thousand") or self.tokens[start:end] in (["cento"], ["ciento"]):
            return True  # "a few hundred", "tanto por ciento"
        if self.follows(start, "half", "quarter of", "point") or _FRACTION.fullmatch(self.at(end)):
            return True  # "half a million", "point five", "three twenty-fifths"
        if self.says(start - 1, "um mil", "un mil") and not numeral.percent:
            return True  # a count of thousands that the library does not know
        before, after = self.ending.get(start), self.starting.get(end)
        if any(self.run_together(*pair) for pair in ((before, numeral), (numeral, after))) or self.multiplies(end):
            return True  # "fifty fifty", "two twenty-year-olds"
        said = self.tokens[start:end]
        if lower := self.lower_bound(numeral):
            if self.at(start - 1) == "and" and lower.value < 10 and said[-1].endswith("ty"):
                return self.at(lower.start - 1) != "between"  # "eight and thirty"
            if lower.value < numeral.value / {"hundred": 100, "thousand": 1000}.get(said[-1], 1) < 10 < numeral.value:
                return True  # "two or three hundred"
        is_open_range = self.at(start - 1) in ("between", "entre") and self.at(end) != self.lexicon.conjunction
        return is_open_range and self.lexicon.conjunction in said and self.multiplies(end - 1) and "half" not in said

    def run_together(self, first: Numeral | None, second: Numeral | None) -> bool:
        if not first or not second or not first.kind == second.kind == "cardinal":
            return False
        has_article = (first.value == 1 and self.at(first.start) in _ARTICLES) or self.at(second.start) in _ARTICLES
        return not (has_article or first.percent or self.is_date(first) or self.is_year(first))

    # What stands around a number

    def lower_bound(self, numeral: Numeral) -> Numeral | None:
        lower = self.ending.get(numeral.start - 1) if self.at(numeral.start - 1) in _RANGES else None
        return lower if lower and lower.kind == "cardinal" and lower.value < numeral.value else None

    def is_digits(self, numeral: Numeral) -> bool:
        return self.at(numeral.start)[0].isdigit()

    def is_plain(self, numeral: Numeral) -> bool:
        return numeral.kind == "cardinal" and not (numeral.percent or numeral.scale or self.has_decimals(numeral))

    def has_decimals(self, numeral: Numeral) -> bool:
        return any(token in self.lexicon.points for token in self.tokens[numeral.start : numeral.end])

    def has_capital(self, numeral: Numeral) -> bool:
        """Leaving out that of a number in a series, such as Luna Twenty-four."""
        start, end = numeral.start, numeral.end
        capitals = [n for n in range(start, end) if self.written[n][0].isupper()]
        name, following = self.written[max(start - 1, 0) : start], self.written[end : end + 1]
        is_numbered = name and len(name[0]) > 3 and name[0].istitle() and not (following and following[0].istitle())
        return bool(capitals) and not (is_numbered and numeral.value > 10 and numeral.kind == "cardinal")

    def is_idiom(self, numeral: Numeral) -> bool:
        for start in range(numeral.start - 2, numeral.start + 1):
            if (length := self.says(start, *IDIOMS)) and start + length >= numeral.end:
                return True
        if self.language == "gl" and self.tokens[numeral.start : numeral.end] == ["doce"]:  # also "sweet"
            return not _PLURAL.fullmatch(self.at(numeral.end))
        return bool(self.follows(numeral.start, *_BEFORE_TIME) and self.says(numeral.end, *_PAST_THE_HOUR))

    def has_unit(self, numeral: Numeral) -> bool:
        place = numeral.end + (self.at(numeral.end) == "de" and numeral.scale is not None)
        is_hour = self.says(place, *_MERIDIEM) if self.language == "en" else self.at(place) == "horas"
        is_clock = is_hour and (self.language == "en" or self.follows(numeral.start, *_BEFORE_TIME))
        return bool(is_clock or numerals.UNITS.fullmatch(self.at(place)))

    def is_month(self, place: int) -> bool:
        return self.at(place) in MONTHS and (self.at(place) not in ("may", "march") or self.written[place].istitle())

    def is_date(self, day: Numeral) -> bool:
        if day.value not in range(1, 32) or day.percent:
            return False
        if self.language != "en":
            if day.value < 10 and self.has_capital(day):
                return False  # Cinco de Mayo, Avenida Nove de Julho
            is_announced = self.follows(day.start, *_BEFORE_DAY) and self.at(day.start) not in _ARTICLES
            has_month = self.at(day.end) == "de" and self.is_month(day.end + 1)
            return day.kind == "cardinal" and (is_announced or has_month)
        if day.kind != "ordinal":
            return self.is_month(day.start - 1) and (day.end in self.starting or not self.at(day.end).isalpha())
        after_month = self.is_month(day.start - 1) or (self.at(day.start - 1) == "the" and self.is_month(day.start - 2))
        before_month = self.at(day.end) == "of" and self.is_month(day.end + 1)
        return after_month or (before_month and not self.has_capital(day))  # the Fourth of July is a name

    def is_year(self, numeral: Numeral) -> bool:
        """A year that is said as a plain number: "two thousand and five", "em dois mil"."""
        if not self.is_plain(numeral) or not 1000 < numeral.value < 2100 or self.has_unit(numeral):
            return False
        if self.language != "en" and numeral.value % 1000:
            return numeral.value > 1900 and bool(numeral.value % 100) and not _PLURAL.fullmatch(self.at(numeral.end))
        before = numeral.start - 1 - (self.at(numeral.start - 1) in ("de", "of", ","))
        is_dated = self.is_month(before) or (before + 1 in self.ending and self.is_date(self.ending[before + 1]))
        is_announced = is_dated or self.at(before) in numerals.YEAR_CUES
        return numeral.value > 2000 or (is_announced and not _PLURAL.fullmatch(self.at(numeral.end)))
