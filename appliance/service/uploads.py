"""The one request that may be large. Waitress takes in a whole body before any view is asked, so it is checked here."""

import copy
import json
import tempfile
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import close_old_connections
from waitress.buffers import FileBasedBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from appliance.service.accounts.access import bearer_of, is_upload
from appliance.service.live import ingest
from appliance.service.setup import host

COPIES = 2  # the body as it came, and the file that is taken out of it
ABANDONED_S = 86400


class Refusal(Error):
    def __init__(self, code: int, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.code, self.reason = code, reason

    def to_response(self, ident: str | None = None) -> Any:  # the stubs say that the body is text
        return (
            f"{self.code} {self.reason}",
            [("Content-Type", "application/json")],
            json.dumps({"detail": self.body}).encode(),
        )


class Parser(HTTPRequestParser):
    """An editor's upload gets a larger limit, and goes to the data folder as it arrives. /tmp may well be memory."""

    refusal: Refusal | None = None
    # Missing from the stubs, or wrong there.
    command: Any
    path: str
    body_rcv: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        is_large = self.chunked or self.content_length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if is_large and is_upload(self.command, self.path):
            self.refusal = self._admit()

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.refusal:
            self.error, self.completed, self.expect_continue = self.refusal, True, False
        return consumed

    def _admit(self) -> Refusal | None:
        close_old_connections()
        user = bearer_of(self.headers.get("AUTHORIZATION", ""))
        if not user:
            return Refusal(401, "Unauthorized", "Unauthorized")
        if not user.is_editor:
            return Refusal(403, "Forbidden", "Your role does not allow this.")
        limit, room = round(host().web.upload_gb * 1e9), ingest.room(settings.FILE_UPLOAD_TEMP_DIR) // COPIES
        if self.content_length > limit:
            return Refusal(413, "Content Too Large", f"An upload is limited to {host().web.upload_gb:g} GB.")
        if self.content_length > room:
            return Refusal(507, "Insufficient Storage", "There is no room for this on the disk.")
        self.adj = copy.copy(self.adj)
        self.adj.max_request_body_size = min(limit, room) + 1
        body: Any = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        self.body_rcv.buf = FileBasedBuffer(body)
        return None


class Connection(HTTPChannel):
    parser_class = Parser


def delete_abandoned() -> None:
    """Those that a crash left behind, known by Django's names: a site may have had a folder of its own there."""
    for path in settings.FILE_UPLOAD_TEMP_DIR.glob("tmp????????.upload*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ABANDONED_S:
                path.unlink()
