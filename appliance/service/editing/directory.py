"""Keeping the directory: one record at a time, or from a table. The profiles that name a record follow it."""

import re
from typing import Any, NamedTuple

from django import forms
from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appliance.errors import NewswatchError
from appliance.formats import packing, tables
from appliance.formats.flaws import Flaws
from appliance.service.directory.models import LONGEST_NAME_CHARACTERS, Name, Record, key_of
from appliance.service.profiles.forms import Entries
from appliance.service.profiles.models import Profile
from appliance.speech.vocabulary.entries import fits, phrase

MAX_BYTES = 4 << 20
MOST_RECORDS, MOST_ALIASES = 20_000, 10
COLUMNS = {
    "name": r"(full )?names?|nomes?( completo)?|nombres?|designacao|entidade|entity",
    "kind": r"kind|type|tipo|categor\w+",
    "aliases": r"(alias(es)?|aka|also known as|other names?|outros? nomes?|acronym|siglas?|variant\w*)( \d+)?",
    "spoken": r"(spoken( forms?)?|sounds like|pronunc\w+|formas? faladas?|como se diz)( \d+)?",
    "group": r"group|party|grupo( parlamentar)?|partido|affiliation",
}
KINDS = {
    Record.Kind.PERSON: r"|p|per|person\w*|people|pessoas?",
    Record.Kind.ORGANISATION: r"o|org\w*|company|empresa|institu\w+|party|partido|clube?|entidade",
}


class RecordForm(forms.ModelForm):
    aliases = Entries(required=False, label=_("Other names"), help_text=_("With commas between them."))
    spoken = Entries(
        required=False, label=_("Spoken forms"), help_text=_("How a hard name sounds, such as “shi jin ping”.")
    )

    class Meta:
        model = Record
        fields = ["name", "kind", "aliases", "spoken", "group"]
        labels = {"name": _("Name"), "kind": _("Kind"), "group": _("Group, such as a party")}

    def clean_group(self) -> str:
        """A group that is listed itself goes by its listed name, so that "PS" and "Partido Socialista" are one."""
        group = Record.named(self.cleaned_data["group"])
        return group.name if group else self.cleaned_data["group"]

    def clean(self) -> None:
        if self.errors:
            return
        name, aliases, spoken = (self.cleaned_data[field] for field in ("name", "aliases", "spoken"))
        if max(len(aliases), len(spoken)) > MOST_ALIASES:
            raise forms.ValidationError(_("Give at most 10 other names and 10 spoken forms."))
        if not all(fits(phrase(text)) for text in (name, *aliases, *spoken)):
            raise forms.ValidationError(_("A name has from 1 to 16 words, of at most 48 letters."))
        for text in (name, *aliases):
            if (other := Record.named(text)) and other.pk != self.instance.pk:
                raise forms.ValidationError(
                    gettext("“%(text)s” is already a name of %(other)s.") % {"text": text, "other": other.name}
                )
        if not self.instance.pk and Record.objects.count() >= MOST_RECORDS:
            raise forms.ValidationError(_("The directory holds at most 20,000 names."))


class Imported(NamedTuple):
    added: int
    changed: int
    flaws: Flaws


@transaction.atomic
def save(form: RecordForm) -> Record:
    before = _keys()
    record = form.save()
    Profile.compile_again({key for key, id in (*before.items(), *_keys().items()) if id == record.pk})
    return record


@transaction.atomic
def delete(record: Record) -> None:
    record.delete()
    Profile.compile_again(set(map(key_of, record.names)))


@transaction.atomic
def import_table(content: packing.Unpacked) -> Imported:
    """A row adds a record, or adds to the one that has its name. Nothing is removed. A bad row costs only itself."""
    table = tables.Table(content, COLUMNS, required=["name"])
    before = {record.pk: _values(record) for record in Record.objects.all()}
    for number, row in enumerate(table):
        if number >= 2 * MOST_RECORDS:
            raise NewswatchError(gettext("The directory holds at most 20,000 names."))
        record = Record.named(row.get("name")) or Record(name=" ".join(row.get("name").split()))
        form = RecordForm(_merged(record, row), instance=record)
        if form.is_valid():
            form.save()
        else:
            causes = (f"{form.fields[field].label}: {texts[0]}" if field in form.fields else str(texts[0])
                      for field, texts in form.errors.items())  # fmt: skip
            table.flaws.add(" ".join(causes), row.line)
    table.note_unread_columns()
    for group in set(Record.objects.exclude(group="").values_list("group", flat=True)):
        if listed := Record.named(group):  # its row may have come after those of its members
            Record.objects.filter(group=group).update(group=listed.name)
    touched = [record for record in Record.objects.all() if before.get(record.pk) != _values(record)]
    Profile.compile_again({key_of(name) for record in touched for name in record.names})
    added = sum(record.pk not in before for record in touched)
    return Imported(added, len(touched) - added, table.flaws)


def _keys() -> dict[str, int]:
    return dict(Name.objects.values_list("key", "record"))


def _values(record: Record) -> dict[str, Any]:
    return {field: getattr(record, field) for field in RecordForm.Meta.fields}


def _merged(record: Record, row: tables.Row) -> dict[str, Any]:
    values = _values(record)
    for field in ("aliases", "spoken"):
        given = (text.strip() for cell in row.all(field).values() for text in re.split(r"[,;|\n]| / ", cell))
        known = {key_of(text): text for text in (*given, *values[field]) if text}
        values[field] = sorted(text for key, text in known.items() if field == "spoken" or key != key_of(record.name))
    if kind := row.get("kind"):
        values["kind"] = next((one for one, words in KINDS.items() if re.fullmatch(words, tables.plain(kind))), kind)
    return values | {"group": row.get("group")[: 2 * LONGEST_NAME_CHARACTERS] or record.group}
