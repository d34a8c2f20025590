"""The features of each sentence: does it open a passage or carry one on, and of which kind?

Whatever a source lacks (speakers, pauses, pictures, case) gives zeros, which weigh nothing.
"""

import math
from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from appliance import phrases
from appliance.intervals import overlap
from appliance.phrases import CEREMONY
from appliance.stories import headlines, terms
from appliance.stories.boundaries.context import Context, SentenceTrace, SpeakerHistory
from appliance.stories.sentences import Sentence, size
from appliance.stories.styles import Styles
from appliance.timeline import Floats, Timeline

DEPTHS = 32  # a sentence is compared with fewer than this many before it
ONE_VOICE_FEATURES = ("early", "depth", "known", "vectors.angle", "words.shared", "style.early_lead")
LEAD_SENTENCES, INTRODUCTION_SENTENCES = 3, 5  # at most
THEME_SENTENCES = 150
MOST_SPEAKERS = 64
BLIP_MS = 2000  # a voice heard for no longer may be a word that was given to the wrong speaker
SLACK_MS = 700  # how far a cut or a jingle may lie inside the words beside it
LONGEST_GAP_MS = 10_000  # how much of a gap between sentences is looked at
NO_PICTURE_MS = 120_000  # with no shot for so long, there is no picture
PRIOR_STEMS = 300  # the language at large counts as much as a passage of this length
COMMONEST_SHARE = 6e-3  # of telling words, that a stem of weight 0 has
RARITY_RANGE = 50  # how many times rarer one of weight 1 is


class BoundaryFeatures(Struct, frozen=True):
    """Named measurements. `manner` tells a passage's kind, `opening` speaks for a cut before the sentence.

    `cohesion` speaks against one: each entry has a value for each count of earlier sentences in the passage, from 1.
    """

    manner: dict[str, float]
    opening: dict[str, float]
    cohesion: dict[str, np.ndarray]


def extract(
    context: Context, sentence: Sentence, vector: Floats, around: Timeline, styles: Styles
) -> tuple[Context, BoundaryFeatures]:
    """`around` has recent straps, and the segments, shots and repeats since the previous sentence."""
    text = sentence.text
    voice = context.voices.get(sentence.speaker or "", SpeakerHistory(sentence.start, sentence.start))
    subject = styles.subject(vector)
    fresh = subject - context.theme
    repeated = sum(overlap(repeat, sentence.start, sentence.end) for repeat in around.repeats)
    this = SentenceTrace(
        start=sentence.start,
        end=sentence.end,
        speaker=sentence.speaker,
        subject=fresh / np.linalg.norm(fresh),
        weight=min(size(text), 20) / 20,
        terms=terms.weighted(text, sentence.language),
        names=tuple(terms.capitalised(text)),
        cues=_cues(sentence, context),
        styles=styles.scores(text, vector),
        seniority=min(max(sentence.start - voice.first - 60_000, 0) / 180_000, 1),
        presents=voice.presents,
        music=sentence.background == "music",
        repeated=min(repeated / max(sentence.end - sentence.start, 1), 1),
        capitals=text.isupper(),
        noise=sentence.background == "noise",
    )
    recent = context.recent or (this,)
    opening = _wording(this, recent) | _voices(this, recent[0], context) | _gap(this, recent[0], context, around)
    cohesion = _cohesion(this, recent)
    stumbles = phrases.count("stumble", text, sentence.language) > 0
    stumbling = context.stumbling + (stumbles - context.stumbling) / min(len(recent) + 8, 30)
    cohesion |= _turn_taking(this, recent, cohesion)
    headline = headlines.change(around.screen, recent[0].end if context.recent else this.start, sentence)
    if len(recent) > 1 and headlines.follows_link(recent[0].start - recent[1].end, recent[0].start, sentence):
        headline = min(headline, 0)
    opening |= {
        "style.untidy": _untidiness(this, recent, stumbling),
        "screen.new_headline": headline > 0,
        "screen.same_headline": headline < 0,
    }
    found = BoundaryFeatures(_manner(this, context), opening, cohesion)
    return _remember(context, this, voice, subject, stumbling), found


def _cues(sentence: Sentence, context: Context) -> tuple[str, ...]:
    """ "I'm Ana Lobo" greets the viewer, unless the voice has been speaking for some time: then it signs off."""
    cues = phrases.cues(sentence.text, sentence.language)
    has_spoken = [trace.speaker for trace in context.recent[:LEAD_SENTENCES]] == [sentence.speaker] * LEAD_SENTENCES
    if sentence.speaker and has_spoken and phrases.count("signature", sentence.text, sentence.language):
        cues = cues - {"greeting", "personal"} | {"signoff"}
    return tuple(sorted(cues))


def _remember(
    context: Context, this: SentenceTrace, voice: SpeakerHistory, subject: Floats, stumbling: float
) -> Context:
    recent = context.recent or (this,)
    voices = {speaker: heard for speaker, heard in context.voices.items() if speaker != this.speaker}
    if this.speaker is not None:
        begins = not context.recent or recent[0].speaker != this.speaker
        leads = voice.leads + begins * this.weight * this.styles["lead"]
        voices[this.speaker] = SpeakerHistory(voice.first, this.end, voice.turns + begins, leads)
    pause = min(max(this.start - recent[0].end, 0), 1500)
    return Context(
        recent=(this, *context.recent[: DEPTHS - 2]),
        voices=dict(list(voices.items())[-MOST_SPEAKERS:]),
        stumbling=stumbling,
        theme=context.theme + (subject - context.theme) / THEME_SENTENCES,
        pause=context.pause + (pause - context.pause) / min(len(recent), 20),
        capitals=context.capitals + (this.capitals - context.capitals) / (len(context.recent) + 1) ** 1.3,
    )


def _manner(this: SentenceTrace, context: Context) -> dict[str, float]:
    return {
        "any": 1,
        "length": this.weight,
        **{f"phrase.{cue}": cue in this.cues for cue in phrases.CUES},
        **{f"style.{style}": score * math.sqrt(this.weight) for style, score in this.styles.items()},
        "sound.music": this.music,
        "repeat.share": this.repeated,
        "voice.seniority": this.seniority,
        # Live captions are typed in capitals, while adverts bring their own.
        "style.leaves_capitals": 0 if this.capitals else context.capitals,
        "style.keeps_capitals": context.capitals if this.capitals else 0,
    }


def _wording(this: SentenceTrace, recent: tuple[SentenceTrace, ...]) -> dict[str, float]:
    last = recent[0]
    return {
        "any": 1,
        "length": this.weight,
        "fragment": this.weight < 0.25,
        **{f"phrase.{cue}": cue in this.cues for cue in phrases.CUES},
        **{f"phrase.after_{cue}": cue in last.cues for cue in phrases.CUES},
        "phrase.signed_off": "signoff" in last.cues and "thanks" not in this.cues,
        "phrase.soon_after_handover": any("handover" in trace.cues for trace in recent[1:3]),
        "phrase.thanks_after_handover": "thanks" in last.cues and any("handover" in trace.cues for trace in recent[:3]),
        "style.lead": this.styles["lead"],
        "style.talk": this.styles["talk"],
        "style.after_lead": last.styles["lead"],
        "style.after_talk": last.styles["talk"],
        "style.amid_talk": _talk(recent),
        "style.lead_amid_talk": _talk(recent) * this.styles["lead"],
        "names.new": min(sum(not any(name in trace.terms for trace in recent[:12]) for name in this.names), 3) / 3,
        "style.case_changes": this.capitals != last.capitals,
        "words.new": math.log1p(
            sum(weight for stem, weight in this.terms.items() if not any(stem in trace.terms for trace in recent[:8]))
        ),
    }


def _voices(this: SentenceTrace, last: SentenceTrace, context: Context) -> dict[str, float]:
    """The anchor is known by having been there longest, which needs no role and follows a change of anchor."""
    known = this.speaker is not None and last.speaker is not None
    change = known and this.speaker != last.speaker
    present = {
        speaker: voice.first
        for speaker, voice in context.voices.items()
        if this.start - voice.last < 400_000 and voice.last - voice.first > BLIP_MS
    }
    eldest = min(present, key=present.__getitem__, default=None)
    return {
        "voice.same": known and not change,
        "voice.changes": change,
        "voice.new": known and this.speaker not in context.voices,
        "voice.senior": this.seniority,
        "voice.senior_returns": change * this.seniority,
        "voice.after_senior": change * last.seniority,
        "voice.presenter_returns": change * this.presents,
        "voice.after_presenter": change * last.presents,
        "voice.lead_after_change": change * this.styles["lead"],
        "voice.eldest": known and this.speaker == eldest,
        "voice.eldest_returns": change and this.speaker == eldest,
        "voice.lead": known * this.styles["lead"],
        "voice.asks": change and "question" in this.cues,
    }


def _gap(this: SentenceTrace, last: SentenceTrace, context: Context, around: Timeline) -> dict[str, float]:
    pause = min(max(this.start - last.end, 0), LONGEST_GAP_MS)
    start, end = this.start - pause - SLACK_MS, min(this.start + SLACK_MS, this.end)
    picture = any(this.start - NO_PICTURE_MS < shot.start < end for shot in around.shots)
    shots = [shot for shot in around.shots if start <= shot.start < end]

    longer = math.log((min(pause, 3000) + 300) / (context.pause + 300))

    def heard(kind: str) -> float:
        segments = (segment for segment in around.segments if segment.kind == kind)
        return min(sum(overlap(segment, this.start - pause, this.start) for segment in segments) / 1500, 1)

    return {
        "pause.longer": longer * (this.speaker is not None),
        "pause.between_cues": longer * (this.speaker is None),  # may be no more than a captioner's stall
        "pause.long": min(max(pause - 3000, 0) / 7000, 1),
        "jingle.between": heard("jingle"),
        "sound.music_between": heard("music"),
        "sound.noise_between": heard("noise"),
        "sound.music_starts": this.music and not last.music,
        "sound.music_stops": last.music and not this.music,
        "sound.noise": this.noise,
        "sound.back_in_studio": last.noise and not this.noise and this.speaker != last.speaker,
        "shot.cut": bool(shots),
        "shot.returns": any(shot.returns for shot in shots),
        "shot.none": picture and not shots,
        "repeat.edge": abs(this.repeated - last.repeated),
    }


def _cohesion(this: SentenceTrace, recent: tuple[SentenceTrace, ...]) -> dict[str, np.ndarray]:
    """How well the sentence is predicted by the one, two, three... before it."""
    weights = np.array([trace.weight for trace in recent]) + 0.01
    subjects = np.array([trace.subject for trace in recent])
    likeness = subjects @ this.subject
    said = np.cumsum(weights)
    sums = np.cumsum(subjects * weights[:, None].astype(np.float32), axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums)) + 1e-6
    towards = np.cumsum(likeness * weights)
    trust = said / (said + 1.5)
    count = np.arange(1, len(recent) + 1)
    early = np.exp(-said / 2)
    bare = np.cumsum([trace.weight * CEREMONY.isdisjoint(trace.cues) for trace in recent]) < 0.4

    def shared(stems: Iterable[tuple[str, float]]) -> np.ndarray:
        found = np.zeros(len(recent))
        for stem, weight in stems:
            for back, trace in enumerate(recent):
                if stem in trace.terms:
                    found[back] += weight
                    break
        return np.cumsum(found)

    words = shared(this.terms.items())
    total = sum(this.terms.values())
    is_link = "handover" in this.cues and "greeting" in this.cues
    return {
        "second": count == 1,
        "early": early,
        "bare": bare,
        "depth": np.log(count) / 3,
        "known": this.weight * trust,
        "vectors.mean": this.weight * trust * towards / said * 5,
        "vectors.tightness": this.weight * (trust * lengths / said) ** 2 * 5,
        "vectors.angle": this.weight * towards / lengths * 3,
        "vectors.nearest": this.weight * np.maximum.accumulate(likeness * np.sqrt(weights)) * 3,
        "words.shared": np.log1p(2 * words),
        "words.share": words / (total + 1) * 3,
        "words.repeated": _repetition(this, recent),
        "words.expected": math.log1p(total) * np.log1p(said) / 4,
        "names.shared": np.log1p(shared((name, this.terms.get(name, 0)) for name in this.names)),
        "vectors.in_talk": this.weight * towards / lengths * 3 * _talk((this, *recent)),
        # A story starts with facts, so what follows a cut tells too.
        "style.early_talk": this.styles["talk"] * early,
        "style.early_lead": this.styles["lead"] * early,
        "style.second_lead": this.styles["lead"] * ~bare,  # headlines have many, and a story has one
        **{f"phrase.early_{cue}": (cue in this.cues) * early for cue in ("personal", "handover", "greeting", "thanks")},
        # A greeting to a reporter or a guest belongs to the lead before it. After a whole report, it begins a story.
        "phrase.link_after_lead": is_link & (count <= LEAD_SENTENCES),
        "phrase.link_after_report": is_link & (count > INTRODUCTION_SENTENCES),
        **{
            f"phrase.since_{cue}": np.maximum.accumulate([cue in trace.cues for trace in recent])
            for cue in ("signoff", "teaser", "greeting", "headlines")
        },
    }


def _repetition(this: SentenceTrace, recent: tuple[SentenceTrace, ...]) -> np.ndarray:
    """How much likelier the sentence's stems are given the passage's own, as a log: a cache language model."""
    uses = np.cumsum([[stem in trace.terms for stem in this.terms] for trace in recent], axis=0)
    expected = PRIOR_STEMS * COMMONEST_SHARE / RARITY_RANGE ** np.fromiter(this.terms.values(), float)
    said = np.cumsum([len(trace.terms) for trace in recent])
    return np.log1p(uses / expected).sum(1) - len(this.terms) * np.log1p(said / PRIOR_STEMS)


def _turn_taking(
    this: SentenceTrace, recent: tuple[SentenceTrace, ...], cohesion: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """A report ends when its presenter returns; in an interview the presenter returns again and again."""
    own = np.array([this.speaker is not None and trace.speaker == this.speaker for trace in recent])
    others = np.array([trace.speaker not in (None, this.speaker) for trace in recent])
    changes = bool(others[0]) and this.speaker is not None
    turns = np.cumsum(own & np.r_[True, ~own[:-1]])
    away = np.cumsum(others) > 0
    asked_before = np.cumsum(own & ["question" in trace.cues for trace in recent]) > 0
    asked = asked_before | (("question" in this.cues) & (turns > 0))
    opened_by_another = others & (np.arange(len(recent)) < DEPTHS - 2)  # at the last depth, the opener is forgotten
    alone = own & ~away  # what one voice reads from the start is short, and keeps to its subject
    takes_over = changes & np.logical_and.accumulate([trace.speaker == recent[0].speaker for trace in recent])
    return {
        "voice.alone": alone,
        **{f"voice.alone_{name.split('.')[-1]}": alone * cohesion[name] for name in ONE_VOICE_FEATURES},
        "voice.opener_returns": changes & own & ~asked & (turns == 1),
        "voice.interviewer_returns": changes & asked & own,
        "voice.another_interviews": changes & asked & opened_by_another,
        "voice.another_hands_over": ("handover" in this.cues) & opened_by_another,
        "voice.opener_hands_over": ("handover" in this.cues) & alone & (np.arange(len(recent)) < LEAD_SENTENCES),
        "voice.opener_goes_on": (not changes) & own & away,
        "voice.returns": changes & (turns > 0),
        "voice.dialogue": changes & (turns > 1),
        "voice.senior_intrudes": (changes & (turns == 0)) * this.seniority,
        "voice.takes_over": takes_over,
        "voice.takes_over_early": takes_over * cohesion["early"],
        "voice.takes_over_angle": takes_over * cohesion["vectors.angle"],
        "voice.senior_stays": ((not changes) & away) * this.seniority,
        "voice.several": away & (this.speaker is not None),
    }


def _untidiness(this: SentenceTrace, recent: tuple[SentenceTrace, ...], stumbling: float) -> float:
    """Chat and misheard words fake a change of subject, but neither a set phrase nor a voice."""
    if "signoff" in recent[0].cues or {"opening", "resuming", "teaser"} & set(this.cues):
        return 0
    return (1.6 * _talk(recent) + min(stumbling / 0.12, 1)) * (1 if this.speaker is None else 0.5)


def _talk(recent: tuple[SentenceTrace, ...]) -> float:
    """From 0 in scripted news to 1 in conversation, where a change of subject is seldom a new story."""
    latest = recent[:6]
    marked = sum("personal" in trace.cues or "question" in trace.cues for trace in latest)
    return (marked + sum(trace.styles["talk"] + 1 for trace in latest) / 2) / len(latest) / 2
