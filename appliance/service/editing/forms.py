"""One form for each thing that an editor can do to a story."""

from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from msgspec import to_builtins

from appliance.service.archive import thesaurus
from appliance.service.archive.models import Correction, Speaker, Story
from appliance.service.editing import jingles, voices
from appliance.service.editing.corrections import StoryEditor
from appliance.service.profiles.forms import UNTICKED, Topics
from appliance.service.setup import host
from appliance.service.versioned import Versioned
from appliance.stories import places
from appliance.timeline import Entity, Topic

MARKS = [(kind, kind.label) for kind in (Correction.Kind.PIN, Correction.Kind.WITHDRAWAL)]
MOST_NAMES = LONGEST_NAME = 200
GENDERS = [("", _("Unknown")), ("female", _("Female")), ("male", _("Male"))]


class InstantField(forms.IntegerField):
    def __init__(self) -> None:
        super().__init__(min_value=0, max_value=10**13)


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
    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        """Returns what else the editor should know, if anything."""
        raise NotImplementedError


class WordsForm(ActionForm):
    start, end = InstantField(), InstantField()
    text = forms.CharField(required=False, max_length=10_000, label=_("Words"))

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.reword(max(values["start"], story.start), min(values["end"], story.end), values["text"])


class DetailsForm(ActionForm):
    title = forms.CharField(max_length=300, label=_("Title"))
    summary = forms.CharField(required=False, max_length=2000, label=_("Summary"), widget=forms.Textarea({"rows": 4}))
    kind = forms.ChoiceField(label=_("Kind"), choices=Story.Kind.choices[:-1])
    topics = Topics(required=False)
    subject = forms.CharField(required=False, label=_("Topics"))  # what is typed to find one
    person = Lines(_("People"))
    organisation = Lines(_("Organisations"))
    place = Lines(_("Places"))

    @staticmethod
    def values_of(story: Story) -> dict[str, Any]:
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
        ids = dict.fromkeys(id for chosen in values["topics"] for id in (chosen, *terms.ancestors(chosen)))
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


class MergeForm(ActionForm):
    later = forms.BooleanField(required=False)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.merge(story, values["later"])


class NudgeForm(ActionForm):
    end = forms.BooleanField(required=False)
    seconds = forms.FloatField(min_value=-600, max_value=600, label=_("Seconds"))
    sure = forms.BooleanField(required=False)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> None:
        editor.nudge(story, values["end"], round(1000 * values["seconds"]), values["sure"])


class MarkForm(ActionForm):
    mark = forms.ChoiceField(required=False, choices=MARKS)
    unmark = forms.ChoiceField(required=False, choices=MARKS)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        if values["mark"] == Correction.Kind.PIN and not story.pinned:
            editor.record(values["mark"], story.start, story.end, {}, story.title)
        elif values["mark"] == Correction.Kind.WITHDRAWAL and (others := editor.withdraw(story)):
            return gettext("Other airings of this report that are withdrawn with it: %(count)d.") % {"count": others}
        editor.unmark(story, values["unmark"])
        return None


class VoiceForm(ActionForm):
    speaker = forms.ModelChoiceField(Speaker.objects)
    name = forms.CharField(required=False, max_length=200, label=_("Name"))
    gender = forms.ChoiceField(required=False, label=_("Gender"), choices=GENDERS)
    enrol = forms.BooleanField(required=False)

    def apply(self, editor: StoryEditor, story: Story, **values: Any) -> str | None:
        gender = values["gender"] if host().gender else None
        voices.correct(editor.user, values["speaker"], story, values["name"], gender, values["enrol"])
        if values["enrol"] and values["name"] and not values["speaker"].voiceprint:
            return gettext("There is no voiceprint of this voice, so later programmes will not recognise it.")
        return None


ACTIONS = {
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


def _within(place: str) -> tuple[str, ...]:
    return next((places.within(id) for id in places.lookup(place)), ())
