"""Naming the voice that speaks under a name strap, unless the strap names someone who is only shown or talked about."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from appliance.intervals import overlap
from appliance.screen import likeness, straps
from appliance.stories.names.truecasing import capitalise
from appliance.stories.spellings import is_twin
from appliance.timeline import ScreenText, Shot, Speaker, Timeline, Turn

UNDER_MS = 5000  # of a strap, in which its voice is looked for. It may stay on after they have finished
EDGE_MS = 400  # by which a strap's start may be early
LEAST_SPEECH_MS = 1200
SHARE = 0.7  # of the speech under it
LEAD_MS = 3000  # a speaker may be heard so long before they are seen
LATE_MS = 5000  # an anchor or a reporter gets their own strap within this of their first word
AROUND_MS = 30_000  # in which a narrator would say the name
AFTER_MS = 8000  # from a strap's start until it is judged
MOST_CLAIMS = 50


class Claim(Struct, frozen=True):
    turn: int  # the start of the turn under the strap, which may yet go to another speaker
    speaker: str
    name: str
    role: str
    says: Literal["journalist", "guest", "nothing"]  # what that role makes them


class State(Struct, frozen=True):
    waiting: tuple[ScreenText, ...] = ()
    judged: int = -(2**62)  # the start of the last strap that was
    claims: tuple[Claim, ...] = ()
    speakers: tuple[Speaker, ...] = ()  # those who may yet be named, as they were last told


def step(state: State, part: Timeline, recent: Timeline, final: bool) -> tuple[State, tuple[Speaker, ...]]:
    """The part's speakers, and any others whose names change. `recent` has the turns and shots up to the part's end."""
    waiting = {(s.start, s.text): s for s in (*state.waiting, *part.screen) if s.start > state.judged}
    names = sorted((text for text in waiting.values() if text.kind == "name"), key=lambda text: text.start)
    due = [text for text in names if final or text.start + AFTER_MS <= part.end]
    revised = {revision.start: revision.speaker for revision in part.revisions}
    claims = [replace(claim, speaker=revised.get(claim.turn, claim.speaker)) for claim in state.claims]
    claims += filter(None, (_claim(text, recent) for text in due))
    known = {speaker.id: speaker for speaker in (*state.speakers, *part.speakers)}
    changed = {claim.speaker for claim in set(claims) ^ set(state.claims)} | {speaker.id for speaker in part.speakers}
    told = tuple(_named(speaker, claims) for speaker in known.values() if speaker.id in changed)
    claims = claims[-MOST_CLAIMS:]
    wanted = {turn.speaker for turn in recent.turns} | {claim.speaker for claim in claims[-10:]}
    kept = tuple(speaker for speaker in known.values() if speaker.id in wanted)
    judged = max([state.judged, *(text.start for text in due)])
    return State(tuple(text for text in names if text not in due), judged, tuple(claims), kept), told


def _claim(strap: ScreenText, recent: Timeline) -> Claim | None:
    name, role = strap.name_and_role
    start, end = strap.start + EDGE_MS, min(strap.end - EDGE_MS, strap.start + UNDER_MS)
    turns = [turn for turn in recent.turns if start - AROUND_MS < turn.end and turn.start < strap.start + AFTER_MS]
    speech = Counter[str | None]()
    for turn in turns:
        speech[turn.speaker] += overlap(turn, start, end)
    speaker, speech_ms = max(speech.items(), key=lambda pair: pair[1], default=(None, 0))
    if speaker is None or speech_ms < max(LEAST_SPEECH_MS, SHARE * speech.total()) or straps.says("absent", role):
        return None
    own = [turn for turn in turns if turn.speaker == speaker]
    under = max(own, key=lambda turn: overlap(turn, start, end))
    if straps.says("journalists", role):
        return Claim(under.start, speaker, _printed(name), role, "journalist")
    if _mentions(own, name, strap.start + AFTER_MS) or _narrates(turns, under, recent.shots, strap):
        return None
    is_guests = straps.is_role(role) or straps.says("trades", role) or strap.start > _began(turns, under) + LATE_MS
    return Claim(under.start, speaker, _printed(name), role, "guest" if is_guests else "nothing")


def _mentions(turns: Iterable[Turn], name: str, until: int) -> bool:
    """People seldom say their own names."""
    words = [word.text for turn in turns for word in turn.words if word.start < until]
    said = [likeness.key(word) for word in words]
    parts = [likeness.key(part) for part in name.split()]
    if not name.isascii() and any(
        len(part) >= 2 and not part.isascii() and part[:2] in "".join(said) for part in parts
    ):
        return True
    # A word in small letters that is merely like the surname is what it seems, unless it follows more of the name.
    return len(parts[-1]) > 2 and any(
        is_twin(key, parts[-1]) and (key == parts[-1] or not word.islower() or is_twin(before, parts[-2:][0]))
        for word, key, before in zip(words, said, ["", *said], strict=False)
    )


def _narrates(turns: Sequence[Turn], under: Turn, shots: Iterable[Shot], strap: ScreenText) -> bool:
    """Whether the voice was already speaking over other pictures when the one with the strap came."""
    return any(_began(turns, under) + LEAD_MS < shot.start < strap.start + 1000 for shot in shots)


def _began(turns: Sequence[Turn], under: Turn) -> int:
    """Since when a turn's voice has spoken without a break."""
    began = under.start
    for turn in reversed([turn for turn in turns if turn.start < under.start]):
        if turn.speaker != under.speaker or began - turn.end > LEAD_MS:
            break
        began = turn.start
    return began


def _named(speaker: Speaker, claims: Iterable[Claim]) -> Speaker:
    """A name from a voiceprint stands, and a voice that two straps give different names has neither."""
    may_be = {"journalist", "nothing", "guest"} if speaker.role == "other" else {"journalist", "nothing"}
    own = [claim for claim in claims if claim.speaker == speaker.id and claim.says in may_be]
    own = [claim for claim in own if claim.says == "journalist"] or own
    if not own or not all(likeness.same(claim.name, own[0].name) for claim in own):
        return speaker
    role = next((claim.role for claim in own if claim.role), None)
    if speaker.name:
        return replace(speaker, description=role) if likeness.same(speaker.name, own[0].name) else speaker
    return replace(speaker, name=own[0].name, on_screen=True, description=role)


def _printed(name: str) -> str:
    return capitalise(name, "person") if name.isupper() else name
