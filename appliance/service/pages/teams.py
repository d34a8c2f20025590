"""For operators: the teams, their members and their channels."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.forms import MembersForm, TeamForm
from appliance.service.accounts.models import Role, Team
from appliance.service.channels import versions


@requires(Role.OPERATOR)
def listing(request: Request) -> HttpResponse:
    form = TeamForm(request.POST if request.method == "POST" else None, Team(), versions.titles())
    if form.is_valid():
        return redirect("team", form.save().pk)
    return render(request, "accounts/teams.html", {"teams": Team.objects.prefetch_related("members"), "form": form})


@requires(Role.OPERATOR)
def edit(request: Request, id: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=id)
    action = request.POST.get("action")
    form = TeamForm(request.POST if action == "save" else None, team, versions.titles())
    joining = MembersForm(request.POST if action == "add" else None)
    members = team.members.order_by("email").prefetch_related("teams")
    if action == "delete":
        team.delete()
        messages.success(request, _("Deleted."))
        return redirect("teams")
    if form.is_valid():
        form.save()
    elif joining.is_valid():
        team.members.add(*joining.cleaned_data["members"])
    elif "remove" in request.POST:
        for user in members.filter(email=request.POST["remove"].replace("\0", "")):
            team.dismiss(user)
    else:
        context = {"team": team, "form": form, "joining": joining, "members": members}
        return render(request, "accounts/team.html", context)
    messages.success(request, _("Saved."))
    return redirect("team", id)
