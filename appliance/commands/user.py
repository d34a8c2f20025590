"""`newswatch user`: accounts, from the host's own shell."""

import argparse

from appliance.commands.site import open_site
from appliance.errors import NewswatchError

ROLES = ("subscriber", "editor", "operator")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("add", "link", "list", "remove"),
        help="add an account, or approve and change one; print a link that sets its password; list all; remove one",
    )
    parser.add_argument("email", nargs="?", metavar="EMAIL")
    parser.add_argument("--role", choices=ROLES, help="a new account is a subscriber unless this says otherwise")
    parser.add_argument(
        "--team", action="append", default=[], help="with add, join this team; with remove, only leave it"
    )
    parser.add_argument("--all-channels", action="store_true", help="for someone who has left all their teams")
    parser.add_argument("--local", action="store_true", help="untie the account from the OpenID provider")
    parser.add_argument("--language", choices=("pt", "en"), help="of its mail and pages")
    parser.add_argument("--token", action="store_true", help="print only a new API token")


def run(args: argparse.Namespace) -> None:
    settings = open_site(args.config)
    from django.core.exceptions import ValidationError
    from django.core.validators import validate_email
    from django.db import transaction

    from appliance.service.accounts import links
    from appliance.service.accounts.models import Identity, Team, Token, User

    if args.action == "list":
        for one in User.objects.order_by("email").prefetch_related("teams"):
            state = "active" if one.is_active else "waiting" if one.verified else "unverified"
            print(one.email, one.role, state, *one.teams.all(), sep="\t")
        return
    email = (args.email or "").strip().lower()
    try:
        validate_email(email if len(email) < 255 else "")
    except ValidationError:
        raise NewswatchError(f"{args.action} needs an email address, and {email!r} is not one") from None
    user = User.objects.filter(email=email).first()
    teams = [team for team in map(Team.named, args.team) if team]
    if len(teams) < len(args.team):
        unknown = next(name for name in args.team if not Team.named(name))
        raise NewswatchError(f"there is no team {unknown!r}: make it with `newswatch team add`")
    if args.action == "add":
        with transaction.atomic():
            user = user or User.objects.add(email)
            user.role, user.language = args.role or user.role, args.language or user.language
            user.verified, user.confined = True, user.confined and not args.all_channels
            user.save()
            user.teams.add(*teams)
            if args.local:
                Identity.objects.filter(user=user).delete()
            user.set_active(True)
            if args.all_channels and user.channel_names() is not None:
                raise NewswatchError(f"{email} is limited by a team: take them out with `user remove --team`")
    if not user:
        raise NewswatchError(f"{email} has no account")
    if args.action == "remove" and teams:
        for team in teams:
            team.dismiss(user)
        if user.teams.count() == 0 and User.objects.get(pk=user.pk).channel_names() is not None:
            print(f"{email} now sees no channel. Give them a --team, or --all-channels, with `newswatch user add`.")
    elif args.action == "remove":
        user.delete()
    elif args.token:
        print(Token.issue(user))
    elif user.is_federated:
        print(f"{email} signs in through the provider, which sets their role. `user add --local` unties them.")
    else:
        print(f"{email} ({user.role}) can choose a password here within a day, while the site is running:")
        print(settings.web.address + links.to_choose_password(user))
