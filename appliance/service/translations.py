"""The Portuguese of every page and mail, compiled without gettext's tools."""

import hashlib
from pathlib import Path

import polib
from django.conf import settings
from django.utils.translation import get_language

from appliance.files import replacing

PORTUGUESE = Path(__file__).parent / "locale" / "pt.po"


def compiled(cache: Path) -> Path:
    """A folder for LOCALE_PATHS. Its name changes with the translations."""
    folder = cache / hashlib.sha256(PORTUGUESE.read_bytes()).hexdigest()[:12]
    target = folder / "pt" / "LC_MESSAGES" / "django.mo"
    if not target.exists():
        catalogue = polib.pofile(str(PORTUGUESE))
        catalogue.metadata["Plural-Forms"] = "nplurals=2; plural=(n != 1);"
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            catalogue.save_as_mofile(str(draft))
    return folder


def current() -> str:
    """The language of the page or message in hand."""
    return get_language() or settings.LANGUAGE_CODE
