from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Max
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.archive import player
from appliance.service.archive.models import Channel, Correction, Programme, Speaker, Story
from appliance.service.archive.permissions import Visitor
from appliance.service.editing import forms, jingles, voices
from appliance.service.editing.corrections import StoryEditor, Unconfirmed, neighbour, resting_on
from appliance.service.editing.sheet import Sheet
from appliance.service.profiles import topics
from appliance.service.publishing import media
from appliance.service.setup import host
from appliance.stories import sentences

for_editors = requires(Role.EDITOR)


@for_editors
def edit(request: Request, channel: str, instant: int) -> HttpResponse:
    """A refused page comes back with all that was typed."""
    visitor = Visitor(request.user, get_object_or_404(Channel, name=channel))
    if request.method != "POST":
        return _page(request, Sheet(visitor.story(instant), request.POST), instant)
    try:
        with transaction.atomic():
            visitor.channel.lock()
            sheet = Sheet(visitor.story(instant), request.POST, request.GET.get("box", ""))
            remarks = sheet.save(request.user, _action(request))
    except Unconfirmed as question:
        return _page(request, sheet, instant, str(question.message))
    except ValidationError as error:
        messages.error(request, " ".join([_("Nothing was saved."), *error.messages]))
        return _page(request, sheet, instant)
    messages.success(request, " ".join(remarks))
    # Its edges may have moved away from the instant.
    story = sheet.story
    after = Story.at(story.channel, instant) or Story.during(story.channel, story.start, story.end).first() or story
    return redirect("edit", channel, after.middle)


@for_editors
def log(request: Request) -> HttpResponse:
    corrections = Correction.objects.select_related("editor", "undone_by", "channel").order_by("-id")
    return render(request, "editing/log.html", {"page": Paginator(corrections, 50).get_page(request.GET.get("page"))})


@for_editors
@require_POST
def undo(request: Request, id: int) -> HttpResponse:
    correction = get_object_or_404(Correction, pk=id)
    if correction.undone:
        messages.info(request, _("That correction was undone already."))
        return redirect("corrections")
    if later := resting_on(correction):
        text = _("Later changes of these boundaries that are undone with it: %(count)d.")
        messages.info(request, text % {"count": len(later)})
    if correction.kind == Correction.Kind.VOICE:
        voices.undo(request.user, correction)
    else:
        StoryEditor(request.user, correction.channel).undo(correction)
    messages.success(request, _("The correction is undone."))
    return redirect("corrections")


@for_editors
def known(request: Request) -> HttpResponse:
    if request.method == "POST":
        name = request.POST.get("voice", "").replace("\0", "")
        if voices.known().filter(name=name).exists():
            voices.forget(name)
        for jingle in list(jingles.marked()):
            if request.POST.get("jingle") == f"{jingle.channel.name}/{jingle.path.name}":
                jingle.path.unlink()
        messages.success(request, _("Deleted."))
        return redirect("known")
    enrolled = voices.known().values("name").annotate(samples=Count("id"), enrolled=Max("enrolled")).order_by("name")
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


def _action(request: Request) -> forms.ActionForm | None:
    """A button has only one name and value, so the page's buttons say the rest in the query."""
    data = {**request.POST.dict(), **request.GET.dict()}
    if "action" not in data:
        return None
    if data["action"] not in forms.ACTIONS:
        raise Http404
    return forms.ACTIONS[str(data["action"])](data if "action" in request.GET else request.POST)


def _page(request: Request, sheet: Sheet, instant: int, question: str = "") -> HttpResponse:
    story, transcript = sheet.story, sheet.transcript
    rows = Speaker.objects.defer("voiceprint").in_bulk([int(one.id) for one in transcript.speakers])
    elsewhere = [voices.other_stories(rows[int(one.id)], story) for one in transcript.speakers]
    chosen = [topics.choice(id) for id in sheet.details["topics"].value() or ()]
    subject = request.POST.get("subject", "").strip()
    context = {
        "story": story,
        "sheet": sheet,
        "question": question,
        "clips": [player.story_clip(story, instant).files] if media.playable(story) else [],
        "paragraphs": list(zip(player.paragraphs(transcript), sheet.words, strict=True)),
        "speakers": list(zip(transcript.speakers, sheet.voices, elsewhere, map(len, elsewhere), strict=True)),
        "chosen": chosen,
        "subject": subject,
        "offered": [choice for choice in topics.suggested(subject) if choice not in chosen] if subject else [],
        "sentences": [(s.words[0].start, s.text) for s in sentences.split(transcript.turns)][1:],
        "earlier": neighbour(story, later=False),
        "later": neighbour(story, later=True),
        "genders": forms.GENDERS if host().gender else [],
        "corrections": Correction.during(story.channel, story.start, story.end)
        .select_related("editor", "undone_by", "channel")
        .order_by("-id"),
    }
    return render(request, "editing/story.html", context)
