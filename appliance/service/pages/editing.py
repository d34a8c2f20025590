"""Where editors' forms are sent, and the pages under Editing."""

from typing import Annotated, Literal

import msgspec
from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Max
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.models import Role
from appliance.service.archive.models import Channel, Correction, Programme, Story, Turn
from appliance.service.archive.permissions import Visitor
from appliance.service.editing import forms, jingles, log, voices
from appliance.service.editing.corrections import UNCONFIRMED, StoryEditor
from appliance.service.pages import archive, boxes

MOST_AT_ONCE = 1000  # turns to confirm, or corrections to undo
TYPED_IN = ("words", "voice", "details", "nudge")  # these come back when they are refused

Instant = Annotated[int, msgspec.Meta(ge=0, lt=10**13)]
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
Claim = tuple[Name, Instant, Instant, Literal["name", "gender"], Name]  # of a channel's turn: what was shown of it

for_editors = requires(Role.EDITOR)


@for_editors
def edit(request: Request, channel: str, instant: int) -> HttpResponseBase:
    """An editor works in the story's own page, whose forms come here."""
    if request.method != "POST":
        return archive.story(request, channel, instant=instant)
    action = request.POST.get("action", "")
    if action not in forms.ACTIONS:
        raise Http404
    visitor = Visitor(request.user, get_object_or_404(Channel, name=channel))
    editor = StoryEditor(request.user, visitor.channel)
    with transaction.atomic():
        visitor.channel.lock()
        story = visitor.story(instant)
        form = forms.ACTIONS[action].sent(story, request.POST)
        remarks = form.save(editor)
    if form.errors and action in TYPED_IN:
        context = {"box": boxes.refused(form), "action": action, "asks": form.has_error("__all__", UNCONFIRMED)}
        return render(request, "editing/refused.html", context)
    if form.errors:
        messages.error(request, " ".join([_("Nothing was saved."), *form.faults()]))
    else:
        _tell(request, editor.written, remarks)
    # Its edges may have moved away from the instant.
    after = Story.at(story.channel, instant) or Story.during(story.channel, story.start, story.end).first() or story
    return _back(request, after.get_absolute_url())


@for_editors
@require_POST
def confirm(request: Request) -> HttpResponse:
    """Turns, from a page of speaking time."""
    try:
        claims = [msgspec.json.decode(text, type=Claim) for text in request.POST.getlist("turn")[:MOST_AT_ONCE]]
    except msgspec.DecodeError as error:
        raise BadRequest from error
    written, changed = [], 0
    for channel, start, end, field, value in claims:
        editor = StoryEditor(request.user, get_object_or_404(Channel, name=channel))
        with transaction.atomic():
            editor.channel.lock()
            changed += not (0 < end - start <= Turn.LONGEST_MS and voices.confirm(editor, start, end, {field: value}))
        written += editor.written
    remark = _("Turns that somebody has changed meanwhile, and are not confirmed: %(count)d.") % {"count": changed}
    _tell(request, written, [remark] if changed else [])
    return _back(request, reverse("speaking"))


@for_editors
def corrections(request: Request) -> HttpResponse:
    page = Paginator(log.latest(Correction.objects.all()), 50).get_page(request.GET.get("page"))
    return render(request, "editing/log.html", {"page": page})


@for_editors
@require_POST
def undo(request: Request, id: int) -> HttpResponse:
    """With the others that the same form made."""
    ids = [text for text in request.POST.getlist("with")[:MOST_AT_ONCE] if text.isdecimal() and len(text) < 10]
    chosen = {get_object_or_404(Correction, pk=id), *Correction.objects.filter(pk__in=ids)}
    messages.success(request, " ".join(log.undo(request.user, chosen)))
    return _back(request, reverse("corrections"))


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


def _tell(request: Request, written: list[Correction], remarks: list[str]) -> None:
    request.session[boxes.SAVED] = [correction.pk for correction in written]
    messages.success(request, " ".join([_("Saved.") if written else _("Nothing was changed."), *remarks]))


def _back(request: Request, otherwise: str) -> HttpResponse:
    """To the page that the form was in, if it says which."""
    page = request.POST.get("next", "")
    return redirect(page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else otherwise)
