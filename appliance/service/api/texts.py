"""Posting a script or an article for the recogniser to learn from."""

from ninja import Schema, Status
from pydantic import ConfigDict, Field

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.router import Bearer, api
from appliance.service.vocabulary import texts


class NewText(Schema):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(min_length=1, max_length=texts.MAX_BYTES // 4, pattern=r"^[^\x00]*$")
    block: str = Field(
        "",
        max_length=60,
        pattern=r"^(\w[\w .,'!&+-]*)?$",
        description="A programme's title or one of the guide's categories. The text counts most while that is on air.",
    )


@api.post("texts", response={204: None}, auth=Bearer(Role.EDITOR), tags=["vocabulary"])
def add_text(request: Request, body: NewText) -> Status:
    """Its words are listened for within a few minutes, and for 30 days."""
    texts.add(body.text, body.block)
    return Status(204, None)
