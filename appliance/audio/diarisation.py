"""Online speaker diarisation. Each turn gets a speaker at once, and is revised as more of the programme is heard."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import roles, scoring, turns
from appliance.audio.identification import Gallery, voiceprint
from appliance.audio.roles import Visit
from appliance.audio.roster import Roster
from appliance.audio.turns import Spoken
from appliance.timeline import Gender, Revision, Role, Shot, Speaker, Timeline, Turn, Word

FEWEST_STRETCHES, MOST_STRETCHES = 6, 40  # between reviews
INTERLUDE_MS = 2000  # without speech, after which a story may have ended
SHOT_LEAD_MS, SHOT_LAG_MS = 700, 300  # between a cut in the picture and the voice that it brings
SHOT_ODDS = -1.3  # that the voice goes on: a cut comes with a new voice about four times as often
HISTORY_VISITS = 400  # kept for roles, besides those that are still open


class State(Struct, frozen=True):
    roster: Roster = field(default_factory=Roster)
    history: tuple[Visit, ...] = ()
    roles: dict[int, Role] = {}
    unreviewed: int = 0
    shots: tuple[Shot, ...] = ()  # those that speech still to come may begin with
    said: tuple[Word, ...] = ()  # the last words of the latest speaker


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
    found: list[Turn] = []
    revisions: list[Revision] = []
    speakers: dict[int, Speaker] = {}
    gallery = Gallery(known if spoken or final else ())
    state = replace(state, shots=(*state.shots, *shots))
    for piece in [*spoken, None] if final else spoken:
        before, previous = len(state.roster.labels), set(state.roster.labels[-1:].tolist())
        changed: set[int] = set()  # the speakers to describe again
        if piece:
            state = _assigned(state, piece, found, changed)
        if not piece or _review_is_due(state, before, piece):
            state = _reviewed(state, revisions, changed)
            if gallery.speakers:  # more is now known of the channel, so a name may prove wrong
                changed |= set(state.roster.labels[state.roster.settled :].tolist())
        if changed != previous or not state.unreviewed:
            state = _with_roles(state, changed)
        speakers |= {label: _speaker(state, label, gallery) for label in sorted(changed)}
    state = replace(state, shots=tuple(shot for shot in state.shots if shot.start >= until - SHOT_LEAD_MS))
    return state, Timeline(until, speakers=tuple(speakers.values()), turns=tuple(found), revisions=tuple(revisions))


def _assigned(state: State, piece: Spoken, found: list[Turn], changed: set[int]) -> State:
    """Gives each stretch of the piece to a voice."""
    if not piece.voice.spans:
        found += turns.split(piece) if piece.words else []
        return state
    for turn, stats in zip(turns.split(piece), piece.voice.stats, strict=True):
        if piece.words and not turn.words:  # a noise or a breath, which must not become a speaker
            continue
        cue = turns.continuity(state.said, turn) + (SHOT_ODDS if _shots_at(state, turn.start, piece) else 0)
        roster = state.roster.added(stats, (turn.start, turn.end), cue)
        label = int(roster.labels[-1])
        said = (*state.said, *turn.words) if label in state.roster.labels[-1:] else turn.words
        state = replace(state, roster=roster, unreviewed=state.unreviewed + 1, said=said[-turns.INTRODUCTION_WORDS :])
        changed.add(label)
        found.append(replace(turn, speaker=_id(label)))
    return state


def _shots_at(state: State, start: int, piece: Spoken) -> list[Shot]:
    return [shot for shot in state.shots if start - SHOT_LEAD_MS <= shot.start < min(start + SHOT_LAG_MS, piece.end)]


def _review_is_due(state: State, first: int, piece: Spoken) -> bool:
    """It comes early if a stretch from `first` on follows an interlude, or brings back the studio or an anchor."""
    story_ended = any(
        this.start - last.end >= INTERLUDE_MS
        or any(shot.returns for shot in _shots_at(state, this.start, piece))
        or (this.speaker != last.speaker and state.roles.get(this.speaker) == "anchor")
        for last, this in pairwise(_visits(state.roster, max(first - 1, 0)))
    )
    return state.unreviewed >= (FEWEST_STRETCHES if story_ended else MOST_STRETCHES)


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
    history = roles.visits([*state.history, *closed])[-HISTORY_VISITS:]
    return replace(state, roster=roster, history=tuple(history), unreviewed=0)


def _with_roles(state: State, changed: set[int]) -> State:
    """Brings the roles up to date, for those who spoke recently: the others keep what they were last given."""
    present = set(state.roster.labels[state.roster.settled :].tolist())
    found = roles.roles([*state.history, *_visits(state.roster, state.roster.settled)])
    changed |= {label for label in present if found.get(label) != state.roles.get(label)}
    return replace(state, roles=found)


def _visits(roster: Roster, first: int) -> list[Visit]:
    return list(map(Visit, roster.labels[first:].tolist(), *roster.spans[first:].T.tolist()))


def _speaker(state: State, label: int, gallery: Gallery) -> Speaker:
    stats = state.roster.total(label)
    gender: Gender = "female" if stats[scoring.FEMALE] > 0 else "male"
    speaker = Speaker(_id(label), None, gender, state.roles.get(label, "other"), voiceprint(stats))
    match = gallery.find(stats, state.roster.offset) if gallery.speakers else None
    if match:  # what an editor has said of this voice comes before our estimates
        role = speaker.role if match.role == "other" else match.role
        return replace(speaker, name=match.name, gender=match.gender or gender, role=role)
    return speaker


def _id(label: int) -> str:
    return f"S{label}"
