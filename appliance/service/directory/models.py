"""A person or an organisation, and the keys by which each of its names leads to it."""

from typing import Any, Self

from django.db import connection, models, transaction
from django.utils.translation import gettext_lazy as _

from appliance.formats.tables import plain

LONGEST_NAME_CHARACTERS = 100


class Record(models.Model):
    class Kind(models.TextChoices):
        PERSON = "person", _("Person")
        ORGANISATION = "organisation", _("Organisation")

    name = models.CharField(max_length=LONGEST_NAME_CHARACTERS)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PERSON)
    aliases = models.JSONField(default=list)  # as they are written: "PS"
    spoken = models.JSONField(default=list)  # as they sound: "pê esse"
    group = models.CharField(max_length=LONGEST_NAME_CHARACTERS, blank=True)  # such as a party

    class Meta:
        ordering = ["name"]

    def save(self, **options: Any) -> None:
        with transaction.atomic():
            super().save(**options)
            Name.objects.filter(record=self).delete()
            Name.objects.bulk_create(Name(key=key, record=self) for key in set(map(key_of, self.names)))

    @classmethod
    def named(cls, text: str) -> Self | None:
        """By any of its names. A profile asks this of each of its words, so the usual answer skips the ORM."""
        with connection.cursor() as cursor:
            cursor.execute("SELECT record_id FROM directory_name WHERE key = %s", [key_of(text)])
            row = cursor.fetchone()
        return row and cls.objects.filter(pk=row[0]).first()

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]


class Name(models.Model):
    key = models.TextField(primary_key=True)
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")


def key_of(name: str) -> str:
    """Without case, accents, punctuation or spaces."""
    return plain(name).replace(" ", "")
