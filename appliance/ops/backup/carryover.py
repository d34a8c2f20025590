"""What a restore must not undo: what people have hidden, kept, deleted or turned off since the backup.

It is read from the database that was put aside. That may be damaged, of another version, or of another installation
altogether, so only columns that every version has are read, and nothing is taken for deleted without proof.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import DatabaseError, connection, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Max, QuerySet

from appliance.errors import NewswatchError
from appliance.ops.backup.snapshot import ROWS_AT_ONCE
from appliance.service.accounts.models import Notice, Role, Team, Token, User
from appliance.service.alerts.models import Alert, Delivery, Destination
from appliance.service.archive.models import Channel, Clip, Correction, Hold, KnownVoice, MediaFile
from appliance.service.editing import voices
from appliance.service.live import recordings
from appliance.service.profiles.models import Profile
from appliance.service.publishing import publisher
from appliance.service.reports.models import Mailing

NEVER = datetime.min.replace(tzinfo=UTC)
REPLACED_WHOLE = ("password", "feed_key", "webhook", "webhook_secret")  # the old ones may have leaked


class Outcome(NamedTuple):
    carried: dict[str, int]  # how many of each kind
    unread: dict[str, str]  # the kinds that could not be read, and why


class Carryover:
    def __init__(self, aside: BaseDatabaseWrapper, same_secret: bool) -> None:
        self._aside = aside
        self._same_secret = same_secret
        self._users: set[int] = set()  # those that both databases have

    def apply(self) -> Outcome:
        """Each kind alone, so that a damaged table costs only its own."""
        outcome = Outcome({}, {})
        with suppress(DatabaseError):  # the accounts say so below
            if self._is_same_installation():  # first, since marks belong to the times that recordings have now
                self._attempt("moved or removed recordings", self._recordings, outcome)
        self._attempt("withdrawals and pins", self._marks, outcome)
        if Hold._meta.db_table in self._tables():
            self._attempt("holds", self._holds, outcome)
        try:
            related = self._is_same_installation()
        except DatabaseError as error:
            outcome.unread["accounts"] = str(error)
            return outcome
        if related:
            if Team._meta.db_table in self._tables():
                self._attempt("limits of teams", self._teams, outcome)
            self._attempt("deleted accounts", lambda: _delete(self._deleted(User)), outcome)
            self._attempt("changed accounts", self._accounts, outcome)
            self._attempt("revoked tokens", lambda: _delete(self._deleted(Token)), outcome)
            if Clip._meta.db_table in self._tables():
                self._attempt("revoked links to clips", self._clip_links, outcome)
            self._attempt("ended sessions", self._sessions, outcome)
            self._attempt("deleted or quietened profiles", self._profiles, outcome)
            if Destination._meta.db_table in self._tables():
                self._attempt("removed or unsubscribed destinations", self._destinations, outcome)
            self._attempt("deleted voiceprints", self._voiceprints, outcome)
            self._attempt("alerts already sent", self._alerts, outcome)
        return outcome

    def _attempt(self, kind: str, carry: Callable[[], int], outcome: Outcome) -> None:
        try:
            with transaction.atomic():
                outcome.carried[kind] = carry()
        except DatabaseError as error:
            outcome.unread[kind] = str(error)

    def _rows(self, model: type[models.Model]) -> QuerySet[Any]:
        return model._base_manager.using(self._aside.alias).order_by("pk")

    def _is_same_installation(self) -> bool:
        """A database that was started afresh gives the same ids to other people."""
        theirs = dict(self._rows(User).values_list("id", "joined"))
        both = [(id, joined) for id, joined in User.objects.values_list("id", "joined") if id in theirs]
        self._users = {id for id, joined in both if theirs[id] == joined}
        return bool(self._users) or (self._same_secret and not both)

    def _deleted(self, model: type[models.Model]) -> QuerySet[Any]:
        """The rows whose ids the other database has given out and no longer has. Later ones it never knew."""
        table = model._meta.db_table
        with self._aside.cursor() as cursor:
            if self._aside.vendor == "sqlite":
                cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [table])
            else:
                cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table])
            (last_id,) = cursor.fetchone()
        known = set(model._base_manager.filter(pk__lte=last_id or 0).values_list("pk", flat=True))
        return model._base_manager.filter(pk__in=known - set(self._rows(model).values_list("pk", flat=True)))

    def _recordings(self) -> int:
        """One that cannot follow, being on hold or having no room yet, stays as the backup has it."""
        theirs = self._rows(MediaFile).values_list("id", "checksum", "channel__name", "start")
        places = {(id, checksum): (channel, start) for id, checksum, channel, start in theirs}
        ours = set(MediaFile.objects.values_list("id", flat=True))
        imported_since = {checksum: place for (id, checksum), place in places.items() if id not in ours}
        count = 0
        for file in list(self._deleted(MediaFile)):
            if file.checksum in imported_since:  # it has come back, so its copy must not go
                places[file.pk, file.checksum] = imported_since.pop(file.checksum)
                continue
            with suppress(NewswatchError):
                recordings.remove(file)
                count += 1
        for file in list(MediaFile.objects.select_related("channel")):
            channel, start = places.get((file.pk, file.checksum), (file.channel.name, file.start))
            if (channel, start) != (file.channel.name, file.start):
                with suppress(NewswatchError):
                    recordings.move(file, Channel.objects.get_or_create(name=channel)[0], start)
                    count += 1
        return count

    def _marks(self) -> int:
        """They belong to channel time, so they hold for whatever is processed there again."""
        marks = self._rows(Correction).filter(kind__in=[Correction.Kind.PIN, Correction.Kind.WITHDRAWAL], undone=None)
        fields = ("id", "channel__name", "editor__email", "change", "start", "end", "kind", "made", "before")
        new_ids: dict[int, int] = {}
        added = []
        for row in marks.values(*fields):
            old_id, follows = row.pop("id"), row.pop("change").get("of")
            details = {
                "editor": User.objects.filter(email=row.pop("editor__email") or "").first(),
                "change": {"of": new_ids[follows]} if follows in new_ids else {},
            }
            channel, _ = Channel.objects.get_or_create(name=row.pop("channel__name"))
            mark = Correction.objects.filter(channel=channel, **row).first()
            if not mark:
                added.append(mark := Correction.objects.create(channel=channel, **row, **details))
            new_ids[old_id] = mark.pk
        for mark in added:
            publisher.publish(mark.channel, mark.start, mark.end)
        return len(added)

    def _tables(self) -> list[str]:
        """An earlier version's database lacks some."""
        try:
            return self._aside.introspection.table_names()
        except DatabaseError:
            return []

    def _holds(self) -> int:
        count = 0
        for row in (
            self._rows(Hold)
            .filter(released=None)
            .values("channel__name", "editor__email", "start", "end", "reason", "made")
        ):
            channel, _ = Channel.objects.get_or_create(name=row.pop("channel__name"))
            editor = User.objects.filter(email=row.pop("editor__email") or "").first()
            count += Hold.objects.get_or_create({"editor": editor}, channel=channel, **row)[1]
        return count

    def _clip_links(self) -> int:
        known = Clip.objects.exclude(key="").values_list("key", flat=True)
        revoked = set(known) - set(self._rows(Clip).values_list("key", flat=True))
        return Clip.objects.filter(key__in=revoked).update(key="", expires=0)

    def _accounts(self) -> int:
        """Rights are taken away and never given, since a restore may be the answer to a break-in."""
        count = 0
        for row in self._rows(User).values("id", "last_login", "role", "is_active", "wants_mail", *REPLACED_WHOLE):
            user = User.objects.filter(pk=row["id"]).first() if row["id"] in self._users else None
            if not user or (user.last_login or NEVER) > (row["last_login"] or NEVER):  # the backup is the later one
                continue
            wanted = {name: row[name] for name in REPLACED_WHOLE}
            wanted |= {name: row[name] and getattr(user, name) for name in ("is_active", "wants_mail")}
            wanted["role"] = next(role for role in Role.values if role in (user.role, row["role"]))
            if any(getattr(user, name) != value for name, value in wanted.items()):
                count += User.objects.filter(pk=user.pk).update(**wanted)
        return count

    def _teams(self) -> int:
        """Nobody comes back to a team, or to a channel, that they have lost since."""
        count = 0
        for team in self._deleted(Team):
            team.delete()
            count += 1
        for later in self._rows(Team).values("id", "limited", "channels"):
            if not (team := Team.objects.filter(pk=later["id"]).first()):
                continue
            channels = [name for name in later["channels"] if team.may_see(name)]
            if later["limited"] and team.channel_names() != frozenset(channels):
                team.limited, team.channels = True, channels
                team.save()
                count += 1
            members = set(self._rows(User).filter(teams=team.pk).values_list("id", flat=True))
            for user in team.members.exclude(pk__in=members):
                team.dismiss(user)
                count += 1
        limited = self._rows(User).filter(models.Q(confined=True) | models.Q(teams__limited=True))
        ids = self._users & set(limited.values_list("id", flat=True))
        return count + User.objects.filter(pk__in=ids, teams=None, confined=False).update(confined=True)

    def _sessions(self) -> int:
        ended = set(Session.objects.values_list("pk", flat=True)) - set(
            self._rows(Session).values_list("pk", flat=True)
        )
        return _delete(Session.objects.filter(pk__in=ended))

    def _profiles(self) -> int:
        count = _delete(self._deleted(Profile))
        for change in ({"paused": True}, {"delivery": Profile.Delivery.NONE}):
            for id, created in self._rows(Profile).filter(**change).values_list("id", "created"):
                count += Profile.objects.filter(pk=id, created=created).exclude(**change).update(**change)
        return count

    def _destinations(self) -> int:
        """With what was decided of the alerts that were held for them."""
        count = _delete(self._deleted(Destination))
        left = {"consent": Destination.Consent.WITHDRAWN}
        for secret in self._rows(Destination).filter(**left).values_list("secret", flat=True):
            count += Destination.objects.filter(secret=secret).exclude(**left).update(**left)
        for row in self._rows(Profile).filter(review=True).values("id", "created"):
            Profile.objects.filter(**row).update(review=True)
        for row in Alert.objects.filter(review=Alert.Review.HELD).values("id", "created"):
            if verdict := self._rows(Alert).filter(**row).values("review").first():
                Alert.objects.filter(**row).update(**verdict)
        return count

    def _voiceprints(self) -> int:
        deleted = self._deleted(KnownVoice)
        names = set(deleted.values_list("name", flat=True))
        count = _delete(deleted)
        for name in names - set(KnownVoice.objects.values_list("name", flat=True)):
            voices.forget(name)
        return count

    def _alerts(self) -> int:
        """Whoever has an alert for a story is not told again when it is processed anew."""
        for model in (Delivery, Notice, Mailing) if Mailing._meta.db_table in self._tables() else (Delivery, Notice):
            for row in model.objects.exclude(due=None).values("id", "created"):
                if settled := self._rows(model).filter(**row, due=None).values("due", "sent", "error").first():
                    model.objects.filter(**row).update(**settled)
        before = Alert.objects.count()
        alerts = self._later_alerts()
        while batch := list(islice(alerts, ROWS_AT_ONCE)):
            Alert.objects.bulk_create(batch, ignore_conflicts=True)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [Alert]):
                cursor.execute(statement)
        return Alert.objects.count() - before

    def _later_alerts(self) -> Iterator[Alert]:
        """With their ids, by which webhooks know them. One that was still to be sent is left to be raised again."""
        later = self._rows(Alert).filter(pk__gt=Alert.objects.aggregate(last=Max("id", default=0))["last"])
        waiting = set(self._rows(Delivery).exclude(due=None).values_list("alert_id", flat=True))
        channels = dict(Channel.objects.values_list("name", "id"))
        fields: tuple[str, ...] = ("id", "user_id", "channel__name", "instant", "heard", "profiles", "hits", "created")
        profiles = set(Profile.objects.values_list("id", flat=True))
        if Destination._meta.db_table in self._tables():
            fields += ("profile_id", "review")
        for row in later.values(*fields).iterator(ROWS_AT_ONCE):
            channel = channels.get(row.pop("channel__name"))
            has_reader = row["user_id"] in self._users or row.get("profile_id") in profiles
            if channel and has_reader and row["id"] not in waiting:
                yield Alert(channel_id=channel, **row)


def _delete(rows: QuerySet[Any]) -> int:
    return rows.delete()[1].get(rows.model._meta.label, 0)
