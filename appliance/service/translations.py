"""Each app's Portuguese (`locale/pt.po`), compiled without gettext's tools."""

import hashlib
from pathlib import Path

import polib
from django.conf import settings
from django.utils.translation import get_language

from appliance.files import replacing


def sources(service: Path) -> list[Path]:
    return sorted([*service.glob("locale/pt.po"), *service.glob("*/locale/pt.po")])


def compiled(service: Path, cache: Path) -> Path:
    """A folder for LOCALE_PATHS. Its name changes with the translations."""
    files = sources(service)
    folder = cache / hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
    target = folder / "pt" / "LC_MESSAGES" / "django.mo"
    if not target.exists():
        catalogue = polib.POFile()
        catalogue.metadata = {
            "Content-Type": "text/plain; charset=UTF-8",
            "Plural-Forms": "nplurals=2; plural=(n != 1);",
        }
        entries = {(entry.msgctxt, entry.msgid): entry for path in files for entry in polib.pofile(str(path))}
        catalogue.extend(entries.values())
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            catalogue.save_as_mofile(str(draft))
    return folder


def current() -> str:
    """The language of the page or message in hand."""
    return get_language() or settings.LANGUAGE_CODE
