"""The API as a whole: its token, its errors and its pages. The other modules add their routes to `api`."""

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError
from ninja.errors import ValidationError as InvalidRequest
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from appliance.service.accounts.models import Role, User
from appliance.service.search.syntax import BadQuery
from appliance.service.setup import host

Item = TypeVar("Item")
Form = TypeVar("Form", bound=forms.BaseForm)


class Bearer(HttpBearer):
    def __init__(self, role: str = Role.SUBSCRIBER) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user: User | None = request.bearer  # type: ignore[attr-defined]
        if user and not user.can(self.role):
            raise HttpError(403, "Your role does not allow this.")
        if user:
            request.user = user
        return user


class UnicodeParser(Parser):
    """JSON can spell half of a character, which no database stores."""

    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        body = super().parse_body(request)
        json.dumps(body, ensure_ascii=False).encode()
        return body


class Paged(BaseModel, Generic[Item]):
    results: list[Item]
    next: str | None = Field(None, description="The address of the next page.")


api = NinjaAPI(
    title="Newswatch",
    version="1",
    description="Search the archive, keep profiles and read alerts. Media addresses take the same token.",
    auth=Bearer(),
    parser=UnicodeParser(),
    docs_url=None,
    urls_namespace="api",
)


def address(request: HttpRequest, **changed: str) -> str:
    asked = request.GET.copy()
    for name, value in changed.items():
        asked[name] = value
    return f"{host().web.address}{request.path}?{asked.urlencode()}"


def next_page(request: HttpRequest, cursor: int | None) -> str | None:
    return None if cursor is None else address(request, cursor=str(cursor))


def valid(form: Form) -> Form:
    """The pages' own forms check what the API is given."""
    if not form.is_valid():
        raise InvalidRequest([{"loc": [field], "msg": text} for field, texts in form.errors.items() for text in texts])
    return form


def _refusal(status: int, detail: Callable[[Any], object]) -> Callable[[HttpRequest, Any], HttpResponse]:
    return lambda request, error: api.create_response(request, {"detail": detail(error)}, status=status)


api.add_exception_handler(ValidationError, _refusal(422, lambda error: [{"loc": [], "msg": m} for m in error.messages]))
api.add_exception_handler(BadQuery, _refusal(422, lambda error: [{"loc": [], "msg": str(error)}]))
