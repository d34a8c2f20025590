"""`newswatch team`: teams, from the host's own shell. `newswatch user` puts people in them."""

import argparse

from appliance.commands.site import open_site
from appliance.errors import NewswatchError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", choices=("add", "list", "remove"), help="add a team, or set its channels; list all; remove one"
    )
    parser.add_argument("name", nargs="?", default="", metavar="NAME")
    sees = parser.add_mutually_exclusive_group()
    sees.add_argument("--channels", metavar="NAME,NAME", help="the only ones that it sees")
    sees.add_argument("--all-channels", action="store_true", help="it sees them all, new ones too")


def run(args: argparse.Namespace) -> None:
    open_site(args.config)
    from django.utils import translation

    from appliance.service.accounts.forms import TeamForm
    from appliance.service.accounts.models import Team
    from appliance.service.channels import versions

    team = Team.named(args.name)
    if args.action == "list":
        for one in Team.objects.prefetch_related("members"):
            members = sorted(user.email for user in one.members.all())
            print(one.name, ",".join(one.channels) if one.limited else "*", ",".join(members), sep="\t")
    elif args.action == "remove":
        if not team:
            raise NewswatchError(f"there is no team {args.name!r}")
        team.delete()
    elif args.channels is None and not args.all_channels:
        raise NewswatchError("say what the team sees, with --channels or --all-channels")
    else:
        titles = versions.titles()
        channels = (args.channels or "").replace(",", " ").split()
        data = {"name": args.name, "sees": "all" if args.all_channels else "some", "channels": channels}
        form = TeamForm(data, team or Team(), titles)
        with translation.override("en"):
            if form.has_error("channels"):
                raise NewswatchError(f"not all of {', '.join(channels)} are channels: there are {', '.join(titles)}")
            if form.has_error("name"):
                raise NewswatchError(f"the team's name: {form.errors['name'][0]}")
        form.save()
