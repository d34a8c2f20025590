from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.archive import player, transcripts
from appliance.service.archive.models import Channel, Correction, KnownVoice, Programme, Story
from appliance.service.archive.permissions import Visitor
from appliance.service.editing import forms, jingles, voices
from appliance.service.editing.corrections import StoryEditor, neighbour
from appliance.service.profiles import topics
from appliance.service.publishing import media
from appliance.service.setup import host
from appliance.stories import sentences

for_editors = requires(Role.EDITOR)


@for_editors
def edit(request: Request, channel: str, instant: int) -> HttpResponse:
    story = Visitor(request.user, get_object_or_404(Channel, name=channel)).story(instant)
    if request.method == "POST":
        _act(request, story)
        # Its edges may have moved away from the instant.
        after = Story.at(story.channel, instant) or Story.during(story.channel, story.start, story.end).first() or story
        return redirect("edit", channel, after.middle)
    transcript = transcripts.read(story.channel, story.start, story.end)
    context = {
        "story": story,
        "clips": [player.story_clip(story, instant).files] if media.playable(story) else [],
        "paragraphs": player.paragraphs(transcript),
        "speakers": transcript.speakers,
        "details": forms.DetailsForm.of(story),
        "chosen": [topics.choice(topic.id) for topic in story.record.topics],
        "sentences": [(s.words[0].start, s.text) for s in sentences.split(transcript.turns)][1:],
        "earlier": neighbour(story, later=False),
        "later": neighbour(story, later=True),
        "genders": forms.GENDERS if host().gender else [],
        "corrections": Correction.during(story.channel, story.start, story.end)
        .select_related("editor", "undone_by", "channel")
        .order_by("-id"),
    }
    return render(request, "editing/story.html", context)


@for_editors
def log(request: Request) -> HttpResponse:
    corrections = Correction.objects.select_related("editor", "undone_by", "channel").order_by("-id")
    return render(request, "editing/log.html", {"page": Paginator(corrections, 50).get_page(request.GET.get("page"))})


@for_editors
@require_POST
def undo(request: Request, id: int) -> HttpResponse:
    correction = get_object_or_404(Correction, pk=id, undone=None)
    if correction.kind == Correction.Kind.VOICE:
        voices.undo(request.user, correction)
    else:
        StoryEditor(request.user, correction.channel).undo(correction)
    messages.success(request, _("The correction is undone."))
    return redirect("corrections")


@for_editors
def known(request: Request) -> HttpResponse:
    if request.method == "POST":
        if name := request.POST.get("voice", "").replace("\0", ""):
            voices.forget(name)
        for jingle in list(jingles.marked()):
            if request.POST.get("jingle") == f"{jingle.channel.name}/{jingle.path.name}":
                jingle.path.unlink()
        messages.success(request, _("Deleted."))
        return redirect("known")
    enrolled = (
        KnownVoice.objects.values("name").annotate(samples=Count("id"), enrolled=Max("enrolled")).order_by("name")
    )
    return render(request, "editing/known.html", {"voices": enrolled, "jingles": list(jingles.marked())})


@for_editors
@require_POST
def mark_jingle(request: Request, channel: str, instant: int) -> HttpResponse:
    programme = Programme.at(get_object_or_404(Channel, name=channel), instant)
    if not programme:
        raise Http404
    form = forms.JingleForm(request.POST)
    try:
        if not form.is_valid():
            raise ValidationError(_("A jingle lasts from 1 to 30 seconds."))
        start, end = (programme.start + round(1000 * form.cleaned_data[edge]) for edge in ("start", "end"))
        jingles.mark(programme.channel, form.cleaned_data["kind"], start, end)
        messages.success(request, _("From now on, the channel listens for this jingle."))
    except ValidationError as error:
        messages.error(request, error.message)
    return redirect(programme)


def _act(request: Request, story: Story) -> None:
    if request.POST.get("action") not in forms.ACTIONS:
        raise Http404
    form = forms.ACTIONS[request.POST["action"]](request.POST)
    try:
        if not form.is_valid():
            raise ValidationError([f"{form[field].label}: {errors[0]}" for field, errors in form.errors.items()])
        remark = form.apply(StoryEditor(request.user, story.channel), story, **form.cleaned_data)
        messages.success(request, " ".join(filter(None, [_("Saved."), remark])))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
