"""Who speaks when. Each turn gets a speaker at once, and is revised as more of the programme is heard."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import roles, scoring
from appliance.audio.identification import Gallery, voiceprint
from appliance.audio.roles import Visit
from appliance.audio.roster import Roster
from appliance.audio.voices import Voice
from appliance.timeline import Background, Gender, Revision, Role, Shot, Span, Speaker, Timeline, Turn, Word

MARGIN = 100  # ms of a turn around its voiced sound
FEWEST, MOST = 6, 40  # stretches between reviews
INTERLUDE = 2000  # ms without speech, after which a story may have ended
EARLY, LATE = 700, 300  # ms by which a cut in the picture may lead or lag the voice that it brings
HISTORY = 400  # visits kept for roles, besides those that are still open


class Spoken(Struct, frozen=True):
    """A piece with speech, as it was heard."""

    start: int
    end: int
    voice: Voice
    words: tuple[Word, ...]
    language: str
    background: Background = "clean"


class State(Struct, frozen=True):
    roster: Roster = field(default_factory=Roster)
    history: tuple[Visit, ...] = ()
    roles: dict[int, Role] = {}
    unreviewed: int = 0
    shots: tuple[Shot, ...] = ()  # those that speech still to come may begin with


def step(
    state: State,
    spoken: Sequence[Spoken],
    until: int,
    known: Sequence[Speaker] = (),
    final: bool = False,
    shots: Sequence[Shot] = (),
) -> tuple[State, Timeline]:
    """The turns of some more pieces, which are all that was said before `until`.

    A shot must come no later than the piece that it falls in. `final` brings a review forward, as at the end
    of a programme; the state can still be carried on.
    """
    turns: list[Turn] = []
    revisions: list[Revision] = []
    speakers: dict[int, Speaker] = {}
    gallery = Gallery(known if spoken or final else ())
    state = replace(state, shots=(*state.shots, *shots))
    for piece in [*spoken, None] if final else spoken:
        before, previous = len(state.roster.labels), set(state.roster.labels[-1:].tolist())
        changed: set[int] = set()  # the speakers to describe again
        if piece:
            state = _heard(state, piece, turns, changed)
        if not piece or state.unreviewed >= (FEWEST if _after_a_story(state, before, piece) else MOST):
            state = _reviewed(state, revisions, changed)
        if changed != previous or not state.unreviewed:
            state = _cast(state, changed)
        speakers |= {label: _described(state, label, gallery) for label in sorted(changed)}
    state = replace(state, shots=tuple(shot for shot in state.shots if shot.start >= until - EARLY))
    return state, Timeline(until, speakers=tuple(speakers.values()), turns=tuple(turns), revisions=tuple(revisions))


def _heard(state: State, piece: Spoken, turns: list[Turn], changed: set[int]) -> State:
    roster, before = state.roster, len(turns)
    for stretch, (start, end), words in _shared_out(piece):
        roster = roster.added(piece.voice.stats[stretch], (start, end), bool(_shots_at(state, start, piece)))
        changed.add(label := int(roster.labels[-1]))
        turns.append(Turn(start, end, _id(label), piece.language, words, piece.background))
    if piece.words and not piece.voice.spans:
        turns.append(Turn(piece.start, piece.end, None, piece.language, piece.words, piece.background))
    return replace(state, roster=roster, unreviewed=state.unreviewed + len(turns) - before)


def _shots_at(state: State, start: int, piece: Spoken) -> list[Shot]:
    return [shot for shot in state.shots if start - EARLY <= shot.start < min(start + LATE, piece.end)]


def _after_a_story(state: State, first: int, piece: Spoken) -> bool:
    """Whether one of the stretches from `first` on follows an interlude, or brings back the studio or an anchor."""
    return any(
        this.start - last.end >= INTERLUDE
        or any(shot.returns for shot in _shots_at(state, this.start, piece))
        or (this.speaker != last.speaker and state.roles.get(this.speaker) == "anchor")
        for last, this in pairwise(_visits(state.roster, max(first - 1, 0)))
    )


def _shared_out(piece: Spoken) -> list[tuple[int, Span, tuple[Word, ...]]]:
    """For each stretch, a span and the words in it. The spans do not overlap, and no change splits a word."""
    spans, words = piece.voice.spans, piece.words
    if not spans:
        return []
    middles = [(word.start + word.end) // 2 for word in words]
    cuts, counts = [piece.start], [0]
    for (_, end), (start, _) in pairwise(spans):
        counts.append(count := max(bisect_left(middles, cut := (end + start) // 2), counts[-1]))
        cut = max(cut, words[count - 1].end) if count else cut
        cut = min(cut, words[count].start) if count < len(words) else cut
        cuts.append(min(max(cut, cuts[-1] + 1), piece.end - len(spans) + len(cuts)))
    shares = []
    for n, ((low, high), (first, last)) in enumerate(
        zip(pairwise([*cuts, piece.end]), pairwise([*counts, len(words)]), strict=True)
    ):
        said = words[first:last]
        start = min([spans[n][0] - MARGIN, *(word.start for word in said[:1]), high - 1])
        end = max([spans[n][1] + MARGIN, *(word.end for word in said[-1:]), low + 1])
        shares.append((n, (max(start, low), min(end, high)), said))
    return shares


def _reviewed(state: State, revisions: list[Revision], changed: set[int]) -> State:
    reviewed = state.roster.reviewed()
    for (start, _), old, new in zip(reviewed.spans.tolist(), state.roster.labels, reviewed.labels, strict=True):
        if old != new:
            revisions.append(Revision(start, _id(new)))
            changed |= {int(old), int(new)}
    roster = reviewed.trimmed()
    changed &= set(roster.labels.tolist())
    visits = _visits(reviewed, reviewed.settled)
    closed = visits[: len(visits) - len(roster.labels) + roster.settled]
    return State(roster, tuple(roles.visits([*state.history, *closed])[-HISTORY:]), state.roles, 0, state.shots)


def _cast(state: State, changed: set[int]) -> State:
    """Brings the roles up to date, for those who spoke recently: the others keep what they were last given."""
    present = set(state.roster.labels[state.roster.settled :].tolist())
    found = roles.roles([*state.history, *_visits(state.roster, state.roster.settled)])
    changed |= {label for label in present if found.get(label) != state.roles.get(label)}
    return replace(state, roles=found)


def _visits(roster: Roster, first: int) -> list[Visit]:
    return list(map(Visit, roster.labels[first:].tolist(), *roster.spans[first:].T.tolist()))


def _described(state: State, label: int, gallery: Gallery) -> Speaker:
    stats = state.roster.total(label)
    gender: Gender = "female" if stats[scoring.FEMALE] > 0 else "male"
    speaker = Speaker(_id(label), None, gender, state.roles.get(label, "other"), voiceprint(stats))
    if match := gallery.find(stats):  # what an editor has said of this voice comes before our estimates
        role = speaker.role if match.role == "other" else match.role
        return replace(speaker, name=match.name, gender=match.gender or gender, role=role)
    return speaker


def _id(label: int) -> str:
    return f"S{label}"
