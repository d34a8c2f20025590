"""A story's edit page as one form: whichever button is pressed, every box that was typed in is saved with it."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext as _

from appliance.service.accounts.models import User
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.editing.corrections import StoryEditor
from appliance.service.editing.forms import ActionForm, DetailsForm, VoiceForm, WordsForm
from appliance.service.versioned import read_seen


class Sheet:
    """The boxes are made from the story as it is now. Only those that were touched, or `pressed`, are bound."""

    def __init__(self, story: Story, data: QueryDict, pressed: str = "") -> None:
        self.story, self._data, self._pressed = story, data, pressed
        self.transcript = transcripts.read(story.channel, story.start, story.end)
        self.details = self._box(DetailsForm, None, DetailsForm.values_of(story))
        self.words = [
            self._box(WordsForm, f"words-{turn.start}", {"start": turn.start, "end": turn.end, "text": turn.text})
            for turn in self.transcript.turns
        ]
        self.voices = [
            self._box(
                VoiceForm, f"voice-{one.id}", {"speaker": one.id, "name": one.name, "gender": one.gender, "enrol": True}
            )
            for one in self.transcript.speakers
        ]
        self._boxes = [self.details, *self.words, *self.voices]

    @property
    def edges(self) -> str:
        """Empty while they still move by themselves."""
        return "" if self.story.kind == Story.Kind.OPEN else f"{self.story.start}-{self.story.end}"

    def save(self, user: User, action: ActionForm | None) -> list[str]:
        """Call it in a transaction, so that a refusal saves nothing. Returns what the editor should know."""
        forms = [form for form in (*self._boxes, action) if form and form.is_bound]
        faults = [*self._strays(), *(fault for form in forms for fault in _faults(form))]
        if action and self._data.get("edges", "") not in ("", self.edges):
            faults.append(_("Somebody has changed this story's boundaries meanwhile. Look at them, and try again."))
        if faults:
            raise ValidationError(faults)
        editor, story = StoryEditor(user, self.story.channel), self.story
        remarks = [_("Saved.") if forms else _("Nothing was changed.")]
        for form in forms:
            if remark := form.apply(editor, story, **form.cleaned_data):
                remarks.append(remark)
            story = Story.at(story.channel, story.middle) or story
        return remarks

    def _box(self, kind: type[ActionForm], prefix: str | None, initial: dict[str, Any]) -> ActionForm:
        form = kind(self._data, prefix=prefix, initial=initial)
        return form if form.is_touched() or prefix == self._pressed else kind(prefix=prefix, initial=initial)

    def _strays(self) -> Iterator[str]:
        """What was typed into boxes that the story no longer has."""
        gone = {key for key in self._data if key.endswith("-seen")} - {box.add_prefix("seen") for box in self._boxes}
        for key in sorted(gone):
            for field, shown in read_seen(self._data, key).items():
                typed = str(self._data.get(key.removesuffix("seen") + field, "")).strip()
                if field in ("text", "name") and typed != shown:
                    yield _("The story has changed meanwhile, and has no box for this: “%(text)s”") % {"text": typed}


def _faults(form: ActionForm) -> Iterator[str]:
    for name, errors in form.errors.items():
        label = form.fields[name].label if name in form.fields else None
        yield f"{label}: {errors[0]}" if label else str(errors[0])
