"""Django, configured from the host settings."""

import os
import secrets
from pathlib import Path
from typing import Any

import dj_database_url
import django
import filelock
from django.conf import settings as django_settings

from appliance.config import Settings
from appliance.files import replacing
from appliance.service import translations

HERE = Path(__file__).parent
APPS = ["accounts", "archive", "channels", "directory", "search", "events", "profiles", "reports", "alerts", "live"]


def host() -> Settings:
    """The settings that this process was started with."""
    return django_settings.NEWSWATCH


def configure(settings: Settings) -> None:
    if not django_settings.configured:
        settings.data.mkdir(mode=0o750, parents=True, exist_ok=True)
        (settings.data / "uploads").mkdir(exist_ok=True)
        with start_lock(settings):
            django_settings.configure(**_django(settings))
        django.setup()


def start_lock(settings: Settings) -> filelock.BaseFileLock:
    """The appliance's processes all start at the same moment."""
    return filelock.FileLock(settings.data / ".start.lock")


def _secret(path: Path) -> str:
    if not path.exists():
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                print(secrets.token_urlsafe(48), file=file, flush=True)
                os.fsync(file.fileno())
    return path.read_text().strip()


def _database(settings: Settings) -> dict[str, Any]:
    if settings.database:
        database = dj_database_url.parse(settings.database.get_secret_value(), conn_max_age=600)
        options = {"connect_timeout": 10, "options": "-c jit=off", **database.get("OPTIONS", {})}
        return {**database, "CONN_HEALTH_CHECKS": True, "OPTIONS": options}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": settings.data / "newswatch.sqlite",
        "CONN_MAX_AGE": 600,
        # A transaction that takes the write lock at its start can wait for it; one that upgrades later cannot.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 120,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-16000; PRAGMA journal_size_limit=67108864",
        },
    }


def _django(settings: Settings) -> dict[str, Any]:
    tls = settings.web.address.startswith("https:")
    validators = "django.contrib.auth.password_validation"
    return {
        "NEWSWATCH": settings,
        "SECRET_KEY": _secret(settings.data / "secret"),
        "DATABASES": {"default": _database(settings)},
        "DEFAULT_AUTO_FIELD": "django.db.models.BigAutoField",
        "INSTALLED_APPS": [
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "django.contrib.sessions",
            "django.contrib.messages",
            *(f"appliance.service.{app}" for app in APPS),
        ],
        "MIDDLEWARE": [
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "appliance.service.pages.common.security_headers",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.locale.LocaleMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "appliance.service.accounts.access.identify",
            "appliance.service.archive.permissions.limit_to_channels",
            "appliance.service.pages.common.size_limit",
            "appliance.service.pages.common.WhenBusy",
            "django.contrib.auth.middleware.LoginRequiredMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "appliance.service.pages.repeats.once",
        ],
        "ROOT_URLCONF": "appliance.service.urls",
        "TEMPLATES": [
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "DIRS": [HERE / "pages" / "templates"],
                "APP_DIRS": True,
                "OPTIONS": {
                    "builtins": [
                        "django.templatetags.i18n",
                        "django.templatetags.static",
                        "django.templatetags.tz",
                        "appliance.service.pages.tags",
                    ],
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                        "appliance.service.pages.common.navigation",
                    ],
                },
            }
        ],
        "STATIC_URL": "/static/",
        "STATIC_ROOT": HERE / "pages" / "static",
        "ALLOWED_HOSTS": ["*"],  # links are built from web.url, never from a request's Host
        "CSRF_TRUSTED_ORIGINS": [settings.web.address],
        "CSRF_COOKIE_SECURE": tls,
        "SESSION_COOKIE_SECURE": tls,
        "SECURE_HSTS_SECONDS": 180 * 86400 if tls else 0,
        "DATA_UPLOAD_MAX_MEMORY_SIZE": 4 << 20,
        "FILE_UPLOAD_HANDLERS": ["django.core.files.uploadhandler.TemporaryFileUploadHandler"],
        "FILE_UPLOAD_TEMP_DIR": settings.data / "uploads",
        "DATA_UPLOAD_MAX_NUMBER_FIELDS": 20_000,  # the edit page has four for each turn, and a debate has hundreds
        "CSRF_FAILURE_VIEW": "appliance.service.pages.common.forbidden",
        "AUTH_USER_MODEL": "accounts.User",
        "AUTH_PASSWORD_VALIDATORS": [
            {"NAME": f"{validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
            {"NAME": f"{validators}.CommonPasswordValidator"},
            {"NAME": f"{validators}.NumericPasswordValidator"},
        ],
        "PASSWORD_RESET_TIMEOUT": 86400,
        "LOGIN_URL": "sign-in",
        "LOGIN_REDIRECT_URL": "home",
        "LOGOUT_REDIRECT_URL": "sign-in",
        "LANGUAGE_CODE": settings.web.language,
        "LANGUAGES": [("pt", "Português"), ("en", "English")],
        "LANGUAGE_COOKIE_AGE": 365 * 86400,
        "LOCALE_PATHS": [translations.compiled(settings.data / "cache" / "locale")],
        "TIME_ZONE": settings.web.zone.key,
        "LOGGING_CONFIG": None,
    }
