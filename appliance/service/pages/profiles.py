from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appliance.service.accounts.access import Request
from appliance.service.alerts import feedback, review
from appliance.service.alerts.models import Destination
from appliance.service.archive import thesaurus
from appliance.service.profiles import compiler, history, topics
from appliance.service.profiles.forms import UNTICKED, ProfileForm
from appliance.service.profiles.models import Profile
from appliance.service.search import filters, query, results
from appliance.service.search.forms import cursor


def home(request: Request) -> HttpResponse:
    profiles = _own(request)
    page = history.of_user(request.user, cursor(request))
    latest = [] if page.cards or page.cursor else results.latest(query.facet("kind", "story"), size=6).cards
    context = {"page": page, "profiles": profiles, "latest": latest, "held": review.held(request.user).count()}
    return render(request, "profiles/home.html", context)


def listing(request: Request) -> HttpResponse:
    rates = feedback.hit_rates(request.user)
    profiles = _own(request)
    context = {
        "profiles": [(one, rates.get(one.pk)) for one in profiles],
        "held": review.held(request.user).count(),
        "reviews": any(one.review for one in profiles),
    }
    return render(request, "profiles/list.html", context)


def edit(request: Request, id: int | None = None) -> HttpResponse:
    """Of its buttons, only Save saves: the others look for topics and show the preview."""
    profile = get_object_or_404(Profile.of(request.user), pk=id) if id else Profile(user=request.user)
    if request.method != "POST":
        form = ProfileForm(instance=profile, user=request.user, initial={} if id else _from_search(request))
        preview = history.last_week(profile) if id else None
    else:
        posted = request.POST.copy()
        posted["exclude"] = ", ".join(filter(None, [posted.get("exclude"), *posted.getlist("suggested")]))
        form = ProfileForm(posted, instance=profile, user=request.user)
        form.fields["name"].required &= "save" in request.POST
        is_unticked = posted.get("subject", "").strip() and set(posted.getlist("topics")) <= set(profile.topics)
        if form.is_valid() and "save" in request.POST and is_unticked:
            form.add_error(None, UNTICKED)
        elif form.is_valid() and "save" in request.POST:
            form.save()
            messages.success(request, _("The profile is saved."))
            return redirect("profile", profile.pk)
        preview = history.last_week(profile) if form.is_valid() else None
    chosen = [topics.choice(id) for id in form["topics"].value() or ()]
    subject = request.POST.get("subject", "").strip()
    offered = [choice for choice in topics.suggested(subject) if choice not in chosen] if subject else []
    context = {
        "form": form,
        "profile": profile,
        "preview": preview,
        "chosen": chosen,
        "offered": offered,
        "subject": subject,
        "rate": feedback.hit_rates(request.user).get(id) if id else None,
        "suggestions": feedback.suggestions(profile, request.user) if id else [],
    }
    return render(request, "profiles/edit.html", context)


@require_POST
def delete(request: Request, id: int) -> HttpResponse:
    get_object_or_404(Profile.of(request.user), pk=id).delete()
    messages.success(request, _("The profile is deleted."))
    return redirect("profiles")


def topic_choices(request: Request) -> HttpResponse:
    """A fragment, for the pickers."""
    text, parent = request.GET.get("q", "").strip(), request.GET.get("parent") or None
    found = topics.suggested(text) if text else topics.below(parent)
    return render(request, "profiles/topics.html", {"choices": found})


def _own(request: Request) -> list[Profile]:
    """Each with how many destinations it has, and whether one of them fails."""
    profiles = list(Profile.of(request.user).select_related("team").defer("compiled", "cues"))
    outcomes = list(Destination.with_outcomes().filter(profile__in=profiles).values_list("profile", "last_error"))
    for profile in profiles:
        errors = [error for id, error in outcomes if id == profile.pk]
        profile.destination_count, profile.is_failing = len(errors), any(errors)  # type: ignore[attr-defined]
    return profiles


def _from_search(request: Request) -> dict[str, object]:
    asked = request.GET.get
    text = asked("q", "")
    return {
        "name": (text or asked("name") or asked("place") or thesaurus.label(asked("topic", "")))[:100],
        "text": compiler.as_entry(text),
        "names": asked("name", ""),
        "places": asked("place", ""),
        "topics": filters.topic_ids(asked("topic", "")),
        "only_sure": bool(asked("only_sure")),
        "channels": request.GET.getlist("channel"),
    }
