"""One form for each thing that an editor can do to a story. The page and the API both send them."""

from collections.abc import Iterator
from typing import Any, Self

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.db import transaction
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from msgspec import to_builtins

from appliance.service.archive import thesaurus, transcripts
from appliance.service.archive.models import Correction, Speaker, Story
from appliance.service.editing import jingles, merges, voices
from appliance.service.editing.corrections import LONGEST_STORY_MS, StoryEditor
from appliance.service.profiles.forms import UNTICKED, Topics
from appliance.service.setup import host
from appliance.service.versioned import CONFLICT, Versioned
from appliance.stories import places
from appliance.timeline import Entity, Topic

MARKS = [(kind, kind.label) for kind in (Correction.Kind.PIN, Correction.Kind.WITHDRAWAL)]
MOST_NAMES = LONGEST_NAME = 200
GENDERS = [("", _("Unknown")), ("female", _("Female")), ("male", _("Male"))]


class InstantField(forms.IntegerField):
    def __init__(self, required: bool = True) -> None:
        super().__init__(min_value=0, max_value=10**13, required=required, widget=forms.HiddenInput)


class Lines(forms.CharField):
    """Names, one to a line, since a name may hold a comma."""

    def __init__(self, label: Any) -> None:
        super().__init__(required=False, label=label, widget=forms.Textarea({"rows": 3}), help_text=_("One to a line."))

    def to_python(self, value: Any) -> list[str]:  # type: ignore[override]
        text = super().to_python(value) or ""
        ProhibitNullCharactersValidator()(text)  # the field's own sees only the list
        names = list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))
        if len(names) > MOST_NAMES or any(len(name) > LONGEST_NAME for name in names):
            raise forms.ValidationError(_("Give at most 200, each of at most 200 characters."))
        return names

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class ActionForm(Versioned, forms.Form):
    story: Story

    @classmethod
    def sent(cls, story: Story, data: QueryDict) -> Self:
        """Make it with the channel locked, and save it before the lock is let go."""
        form = cls(data, initial=cls.present(story, data))
        form.story = story
        return form

    @classmethod
    def present(cls, story: Story, data: QueryDict) -> dict[str, Any]:
        """The values that the form would show now."""
        return {}

    def save(self, editor: StoryEditor) -> list[str]:
        """All or nothing. A refusal is left in `errors`. Returns what else the editor should know."""
        try:
            if self.is_valid():
                with transaction.atomic():
                    return list(filter(None, [self.apply(editor, self.story, **self.cleaned_data)]))
        except forms.ValidationError as error:
            self.add_error(None, error)
        return []

    def faults(self) -> Iterator[str]:
        for name, errors in self.errors.items():
            label = self.fields[name].label if name in self.fields else None
            yield from (f"{label}: {error}" if label else str(error) for error in errors)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        raise NotImplementedError


class SpanForm(forms.Form):
    """Names a turn by its time, which holds even if somebody has cut the story elsewhere meanwhile."""

    start, end = InstantField(), InstantField()

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if (start, end) != (None, None) and not 0 < (end or 0) - (start or 0) <= LONGEST_STORY_MS:
            raise forms.ValidationError(gettext("A turn ends after it starts, and lasts at most two hours."))

    @staticmethod
    def span_of(data: QueryDict) -> dict[str, int]:
        """Empty if they give none."""
        form = SpanForm(data)
        return form.cleaned_data if form.is_valid() else {}


class WordsForm(ActionForm, SpanForm):
    text = forms.CharField(required=False, max_length=10_000, label=_("Words"))
    split = InstantField(required=False)  # where a new story starts, if one does

    @classmethod
    def present(cls, story: Story, data: QueryDict) -> dict[str, Any]:
        span = cls.span_of(data)
        return {**span, "text": transcripts.text(transcripts.read(story.channel, **span))} if span else {}

    def combined(self, name: str, seen: Any, present: Any) -> Any:
        return merges.merge(str(seen), self[name].data or "", present) if name == "text" else None

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.reword(values["start"], values["end"], values["text"])
        if values["split"] is not None:
            editor.split(Story.at(story.channel, values["split"]) or story, values["split"])


class DetailsForm(ActionForm):
    title = forms.CharField(max_length=300, label=_("Title"))
    summary = forms.CharField(required=False, max_length=2000, label=_("Summary"), widget=forms.Textarea({"rows": 4}))
    kind = forms.ChoiceField(label=_("Kind"), choices=Story.Kind.choices[:-1])
    topics = Topics(required=False)
    subject = forms.CharField(required=False, label=_("Topics"))  # what is typed to find one
    person = Lines(_("People"))
    organisation = Lines(_("Organisations"))
    place = Lines(_("Places"))

    @classmethod
    def present(cls, story: Story, data: QueryDict | None = None) -> dict[str, Any]:
        names = {
            type: [e.text for e in story.record.entities if e.type == type]
            for type in ("person", "organisation", "place")
        }
        topics = [topic.id for topic in story.record.topics]
        return {"title": story.title, "summary": story.summary, "kind": story.record.kind, "topics": topics, **names}

    def clean(self) -> None:
        terms, old, chosen = thesaurus.load(), self.initial.get("topics", []), self.cleaned_data.get("topics", [])
        if self.cleaned_data.get("subject") and set(chosen) <= set(old):
            self.add_error("subject", UNTICKED)
        for id in chosen:
            for parent in set(terms.ancestors(id)).intersection(old).difference(chosen):
                text = gettext("“%(child)s” is a part of “%(parent)s”. Untick both, or neither.")
                self.add_error(None, text % {"child": thesaurus.label(id), "parent": thesaurus.label(parent)})

    def worded(self, name: str, value: Any) -> str:
        return super().worded(name, list(map(thesaurus.label, value)) if name == "topics" else value)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        terms, old = thesaurus.load(), story.record
        scored = {topic.id: topic for topic in old.topics}
        ids = thesaurus.with_ancestors(values["topics"])
        topics = [scored.get(id) or Topic(id, terms.label(id, story.language), 1.0) for id in ids]
        known = {(entity.text, entity.type): entity for entity in old.entities}
        entities = [
            known.get((text, type)) or Entity(text, type, _within(text) if type == "place" else ())
            for type in ("person", "organisation", "place")
            for text in values[type]
        ]
        details = {field: values[field] for field in ("title", "summary")}
        if values["kind"] != old.kind:  # an unfinished story is shown as a story, and must stay unfinished
            details["kind"] = values["kind"]
        if set(topics) != set(old.topics):
            details["topics"] = to_builtins(sorted(topics, key=lambda topic: -topic.score))
        if set(entities) != set(old.entities):
            details["entities"] = to_builtins(entities)
        editor.describe(story, **details)


class SplitForm(ActionForm):
    at = InstantField()

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.split(story, values["at"])


class WholeStoryForm(ActionForm):
    """It acts on the story as the editor saw it cut, or not at all."""

    edges = forms.CharField(required=False)

    def clean_edges(self) -> None:
        if self.cleaned_data["edges"] not in ("", edges_of(self.story)):
            text = gettext("Somebody has changed this story's boundaries meanwhile. Look at them, and try again.")
            raise forms.ValidationError(text, CONFLICT)


class MergeForm(WholeStoryForm):
    later = forms.BooleanField(required=False)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.merge(story, values["later"])


class NudgeForm(WholeStoryForm):
    end = forms.BooleanField(required=False)
    seconds = forms.FloatField(min_value=-600, max_value=600, label=_("Seconds"))
    sure = forms.BooleanField(required=False)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.nudge(story, values["end"], round(1000 * values["seconds"]), values["sure"])


class MarkForm(WholeStoryForm):
    mark = forms.ChoiceField(required=False, choices=MARKS)
    unmark = forms.ChoiceField(required=False, choices=MARKS)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        if values["mark"] == Correction.Kind.PIN and not story.pinned:
            editor.record(values["mark"], story.start, story.end, {}, story.title)
        elif values["mark"] == Correction.Kind.WITHDRAWAL and (others := editor.withdraw(story)):
            return gettext("Other airings of this report that are withdrawn with it: %(count)d.") % {"count": others}
        editor.unmark(story, values["unmark"])
        return None


class VoiceForm(ActionForm, SpanForm):
    """Names a whole voice, or with `only`, the turn from `start` to `end`."""

    start, end = InstantField(required=False), InstantField(required=False)
    speaker = forms.ModelChoiceField(
        Speaker.objects,
        required=False,
        error_messages={"invalid_choice": _("That voice is no longer in this story. Try again.")},
    )
    name = forms.CharField(required=False, max_length=200, label=_("Name"))
    gender = forms.ChoiceField(required=False, label=_("Gender"), choices=GENDERS)
    enrol = forms.BooleanField(required=False)
    only = forms.BooleanField(required=False)

    @classmethod
    def present(cls, story: Story, data: QueryDict) -> dict[str, Any]:
        span = cls.span_of(data)
        shown = voices.speaker_of(story.channel, **span) if span else None
        return {**span, **(shown or {}), "speaker": data.get("speaker"), "enrol": True}

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        start, end, name, speaker = (values[key] for key in ("start", "end", "name", "speaker"))
        gender = self._gender(name, values["gender"]) if host().gender else None
        said = voices.as_listed(name, gender)
        if values["only"] and end:
            voices.attribute(editor, start, end, said)
            return None
        if not speaker:
            raise forms.ValidationError(gettext("That voice is no longer in this story. Try again."))
        voices.correct(editor, speaker, story, name, gender, values["enrol"])
        if end and any(voices.attributed(story.channel, start, end)):  # or this very turn would keep its name
            voices.attribute(editor, start, end, said)
        if values["enrol"] and name and not speaker.voiceprint:
            return gettext("There is no voiceprint of this voice, so later programmes will not recognise it.")
        return None

    def _gender(self, name: str, chosen: str) -> str:
        """A turn that goes to another of the story's speakers takes their gender, unless the editor chose one."""
        if self.cleaned_data["only"] and name != self.initial.get("name") and chosen == self.initial.get("gender"):
            others = transcripts.read_many([self.story])[0].speakers
            return next((one.gender or "" for one in others if one.name == name), chosen)
        return chosen


ACTIONS: dict[str, type[ActionForm]] = {
    "words": WordsForm,
    "details": DetailsForm,
    "split": SplitForm,
    "merge": MergeForm,
    "nudge": NudgeForm,
    "mark": MarkForm,
    "voice": VoiceForm,
}


class JingleForm(forms.Form):
    kind = forms.ChoiceField(choices=jingles.KINDS.items())
    start = forms.FloatField(min_value=-3600, max_value=90_000)  # seconds into the programme
    end = forms.FloatField(min_value=-3600, max_value=90_000)


def edges_of(story: Story) -> str:
    """Empty while they still move by themselves."""
    return "" if story.kind == Story.Kind.OPEN else f"{story.start}-{story.end}"


def _within(place: str) -> tuple[str, ...]:
    return next((places.within(id) for id in places.lookup(place)), ())
