"""What one airing of a report says that another does not, beyond a new introduction and the recogniser's errors."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from appliance import dictionary, phonetics
from appliance.intervals import Span
from appliance.service.search import analyser, indexer
from appliance.service.search.indexer import Placed
from appliance.timeline import Timeline

ANCHOR_TOKENS = 2  # in a row: fewer are the same by chance
NEW_WORDS, NEW_OPENING_WORDS = 2, 6  # that tell something; the anchor words the introduction afresh each time
SOUNDS_ALIKE = 0.7  # the share of their sounds that two hearings of the same words have in common
HOLE_SHARE = 0.7
LONGEST_REWORDING_TOKENS = 12
LONGEST_TOKENS = 5000  # of a story that is compared

# What tells nothing: small words, and what a presenter says between reports.
_EMPTY = frozenset(
    """para pela pelo pelas pelos como mais muito muita esta este isto isso essa esse estes estas estao sobre entre
    ainda tambem quando onde porque depois antes agora hoje aqui foram sera seus suas numa nesta neste desta deste
    voltamos volta vamos seguir tema assunto noticia noticias reportagem jornal noite tarde obrigado obrigada proximo
    veja recorde recordar tudo amanha direto jornalista imagem edicao regressamos intervalo fique connosco
    this that these those with from have been were will would there their they them what when where which while about
    also just more very here back next after before today tonight again story report reports reporting reporter news
    thank thanks good evening morning welcome coming break stay earlier now latest correspondent return turn
    pero desde hasta ahora tambien gracias buenas noches tardes volvemos seguimos tamen grazas hoxe boas""".split()  # noqa: SIM905
)


class Change(NamedTuple):
    old: Sequence[Placed]
    new: Sequence[Placed]
    opens: bool  # nothing that both airings say comes before it


def tokens(said: Timeline) -> list[Placed]:
    return indexer.tokens_of(indexer.spoken(said))[:LONGEST_TOKENS]


def news(said: Timeline, earlier: Sequence[Timeline], replayed: Sequence[Span] = ()) -> list[Span]:
    """The sentences with facts that none of the earlier airings has. Sound that is `replayed` has none."""
    new, olds = tokens(said), [tokens(one) for one in earlier]
    known = [one for old in olds for one in old]
    changes = min((_changes(old, new) for old in olds), key=lambda found: sum(len(one.new) for one in found))
    spans = []
    for change in changes:
        fresh = [one for one in change.new if not any(start <= one.words[0].start < end for start, end in replayed)]
        if _has_facts(change._replace(new=fresh), known):
            spans.append(_sentences(new, fresh[0], fresh[-1]))
    return list(dict.fromkeys(spans))


def is_retold_without_a_name(said: Timeline, original: Timeline) -> bool:
    """Whether a name has been taken out of a sentence that stays, and something has been added, such as an apology."""
    new, old = tokens(said), tokens(original)
    changes = _changes(old, new)
    reworded = [one for change in changes if len(change.old) <= LONGEST_REWORDING_TOKENS for one in change.old]
    is_unnamed = any(_is_name(one) and not _is_among(one, new) for one in reworded)
    return is_unnamed and any(_has_facts(change._replace(opens=False), old) for change in changes)


def _changes(old: Sequence[Placed], new: Sequence[Placed]) -> list[Change]:
    before, after = ([one.token.text for one in side] for side in (old, new))
    *blocks, end = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    changes, at_old, at_new = [], 0, 0
    for block in (*(block for block in blocks if block.size >= ANCHOR_TOKENS), end):
        if block.a > at_old or block.b > at_new:
            olds, news = old[at_old : block.a], new[at_new : block.b]
            # The recogniser may have skipped a sentence of the old airing, which still took its time there.
            is_hole = (
                2 * len(olds) < len(news) and _gap(old, at_old, block.a) >= HOLE_SHARE * _gap(new, at_new, block.b) > 0
            )
            changes += [] if is_hole else [Change(olds, news, opens=not at_new)]
        at_old, at_new = block.a + block.size, block.b + block.size
    return changes


def _gap(placed: Sequence[Placed], first: int, end: int) -> int:
    """The time between the tokens on either side of a stretch, if it has both."""
    return placed[end].words[0].start - placed[first - 1].words[-1].end if first and end < len(placed) else 0


def _digits(placed: Sequence[Placed]) -> str:
    return "".join(
        str(one.token.value or one.token.text) for one in placed if one.token.value or one.token.text[0].isdigit()
    )


def _has_facts(change: Change, known: Sequence[Placed]) -> bool:
    """A new number, a new name, or a few new words."""
    sure = [one for one in change.new if min(word.confidence for word in one.words) >= indexer.DOUBTFUL]
    texts = {one.token.text for one in known}
    unsaid = [one for one in sure if one.token.text not in texts]
    if any(one.token.text[0].isdigit() for one in unsaid) and _digits(change.new) != _digits(change.old):
        return True
    if not unsaid or SequenceMatcher(None, _sounds(change.old), _sounds(change.new)).ratio() >= SOUNDS_ALIKE:
        return False
    telling = list(_telling(unsaid))
    if change.opens:  # the introduction may name the reporter
        return len(telling) >= NEW_OPENING_WORDS
    return len(telling) >= NEW_WORDS or any(_is_name(one) and not _is_among(one, known) for one in telling)


def _telling(placed: Sequence[Placed]) -> Iterator[Placed]:
    for one in placed:
        text = one.token.text
        if (
            (len(text) > 3 and text not in _EMPTY)
            or _is_name(one)
            or (analyser.CHARACTER.match(text) and text >= "\u3400")
        ):
            yield one


def _is_name(one: Placed) -> bool:
    token = one.token
    is_known = dictionary.is_ordinary(dictionary.fold(token.written), one.passage.language)
    return token.written[0].isupper() and len(token.text) > 1 and not (token.opens and is_known)


def _is_among(name: Placed, others: Sequence[Placed]) -> bool:
    """However it was spelt there."""
    said = _sounds([name])
    return any(SequenceMatcher(None, said, _sounds([other])).ratio() >= SOUNDS_ALIKE for other in others
               if other.token.text == name.token.text or other.token.written[0].isupper())  # fmt: skip


def _sounds(placed: Sequence[Placed]) -> str:
    return "".join(phonetics.sounds(one.token.written, one.passage.language) for one in placed[:100])


def _sentences(placed: Sequence[Placed], first: Placed, last: Placed) -> Span:
    starts = [one.words[0].start for one in placed if one.token.opens]
    start = max((at for at in starts if at <= first.words[0].start), default=first.words[0].start)
    return start, min((at for at in starts if at > last.words[0].start), default=placed[-1].words[-1].end + 1)
