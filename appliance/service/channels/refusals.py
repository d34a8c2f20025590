"""Why settings are refused, in the reader's language. Their reader speaks English, as the command line does."""

import re

from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

PLACE = re.compile(r"(?:settings|version \d+)(?:, line (?P<line>\d+))?: ")
CAUSES = (
    _("this is required"),
    _("this is given twice"),
    _("expected settings of the form key: value"),
    _("expected a list, such as [one, two]"),
    _("unknown setting"),
    _("unknown setting; did you mean %(name)s?"),
    _("this setting does not belong here; check its indentation"),
    _("only the host's own settings file can set this"),
    _("settings are limited to %(size)s MB"),
    _("more than %(values)s values or %(levels)s levels"),
    _("not valid YAML: it has control characters, or is nested too deep"),
    _("not valid YAML: %(problem)s; indent with spaces, not tabs"),
    _("not valid YAML: %(problem)s"),
    _("a name has up to 50 letters, digits and . _ + - and no spaces"),
    _("say what kind of address it is, as in %(address)s"),
    _("this is not a valid address; write a password's / ? and # as %(escapes)s and %(last)s"),
    _("an address has no spaces and starts with %(schemes)s"),
    _("give the port, as in %(address)s"),
    _("%(channel)s listens on this port already; use another port, or multicast"),
    _("describe the board under devices, and write device:NAME here"),
    _("the host's settings file has no such entry under %(key)s"),
    _("this path is outside the folders that the host's settings file allows"),
    _("this is not a path"),
    _("a weekly programme has a title and no category"),
    _("give the time at which it starts, as in at: 20:00"),
    _("give a title or a category"),
    _("weekly programmes need the channel's zone, such as zone: Europe/Lisbon"),
    _("a programme with no time (at) is looked up in the guide, and the channel has none"),
    _("give a number and a unit, such as 90s, 20m, 1h30m, 14d or 2y"),
    _("give a time of day, such as 20:00"),
    _("give days such as [mon, wed], mon-fri, seg-sex, weekends or daily"),
    _("give a two-letter code such as pt, a list such as [gl, es], or auto"),
    _("%(code)s is not a language that we know: use a code such as pt, en, es, gl or ja"),
    _("give the name of a time zone, such as Europe/Lisbon"),
    _("write this on one line, with no tabs or other control characters"),
    _("hour must be in %(range)s"),
    _("minute must be in %(range)s"),
    _("Input should be a valid boolean, unable to interpret input"),
    _("Input should be a valid string"),
    _("Input should be less than or equal to %(limit)s"),
    _("Input should be greater than %(limit)s"),
    _("String should have at least 1 character"),
    _("String should have at most %(count)s characters"),
    _("%(path)s: No such file or directory"),
)


def translate(fault: str) -> str:
    """One line of a refusal: where it is, at which key, and why. A cause that is not listed stays as it is."""
    place = PLACE.match(fault)
    line = gettext("line %(line)s: ") % place.groupdict() if place and place["line"] else ""
    rest = fault[place.end() :] if place else fault
    for cause in CAUSES:
        pattern = re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.+)", re.escape(cause))
        if found := re.fullmatch(f"(.+?: )??{pattern}", rest):
            return line + (found[1] or "") + gettext(cause) % found.groupdict()
    return line + rest
