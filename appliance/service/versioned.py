"""Forms that remember what they showed, so that saving an older copy of a page reverts nobody's change."""

import json
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

CONFLICT = "conflict"  # the code of that error

Shown = dict[str, Any]  # each field's value, as JSON can hold it


class Versioned(forms.BaseForm):
    """Give it the present values as `initial` or `instance`, and put `{{ form.seen }}` in the page.

    A field that was not touched takes its present value. One that both people changed is an error, which shows the
    other's value: what was typed stays, and saving it again is deliberate. Data with no `seen` is taken as it is.
    """

    def seen(self) -> str:
        return forms.HiddenInput().render(self.add_prefix("seen"), json.dumps(self._present(), ensure_ascii=False))

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else {}
        super().full_clean()
        for name, value in conflicts.items():
            text = _("Somebody has changed this meanwhile, to “%(value)s”. Save again to put yours in its place.")
            self.add_error(name, forms.ValidationError(text % {"value": self.worded(name, value)}, CONFLICT))

    def worded(self, name: str, value: Any) -> str:
        labels = {str(key): label for key, label in getattr(self.fields[name], "choices", ())}
        return ", ".join(str(labels.get(one, one)) for one in (value if isinstance(value, list) else [value]))

    def combined(self, name: str, seen: Any, present: Any) -> Any:
        """A value that holds both people's changes of a field, if there is one."""
        return None

    def _merge(self) -> Shown:
        """Returns the present values of the fields that both changed."""
        seen = read_seen(self.data, self.add_prefix("seen"))
        if not seen or not isinstance(self.data, QueryDict):
            return {}
        merged, conflicts = self.data.copy(), {}
        for name, present in self._present().items():
            if seen.get(name, present) == present:
                continue
            if not self._differs(name, seen[name]):
                value = self.fields[name].prepare_value(present)
                merged.setlist(self.add_prefix(name), value if isinstance(value, list) else [str(value)])
            elif (both := self.combined(name, seen[name], present)) is not None:
                merged[self.add_prefix(name)] = both
            elif self._differs(name, present):
                conflicts[name] = present
        self.data = merged
        return conflicts

    def _differs(self, name: str, value: Any) -> bool:
        typed = self[name].data
        return _plain(typed) != value and self.fields[name].has_changed(value, typed)

    def _present(self) -> Shown:
        return {name: _plain(self[name].initial) for name in self.fields}


def read_seen(data: Any, key: str) -> Shown:
    try:
        seen = json.loads(data.get(key, ""))
    except (ValueError, TypeError, RecursionError):
        return {}
    return {name: _plain(value) for name, value in seen.items()} if isinstance(seen, dict) else {}


def _plain(value: Any) -> bool | str | list[str]:
    if isinstance(value, list | tuple):
        return [str(one) for one in value]
    return value if isinstance(value, bool) else "" if value is None else str(value).replace("\r\n", "\n").strip()
