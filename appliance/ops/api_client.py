"""An appliance's channels, as the operator's own machine sees them: through the API."""

import time
from typing import Any

import urllib3

from appliance.errors import NewswatchError

APPLIED_WITHIN_S = 15


class ApiClient:
    def __init__(self, url: str, token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise NewswatchError(f"{url}: write the site's whole address, such as https://news.example.org")
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token.strip()}", "Accept-Language": "en"}

    def call(self, method: str, path: str = "", body: dict[str, Any] | None = None) -> dict[str, Any]:
        """A redirection is not followed, so the token and the passwords go nowhere else."""
        try:
            address = f"{self._url}/api/v1/settings{path}"
            response = urllib3.request(method, address, json=body, headers=self._headers, retries=False, timeout=60)
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise NewswatchError(f"cannot reach {self._url}: {error.__cause__ or error}") from None
        if response.status in (401, 403):
            raise NewswatchError("that is not an operator's token: `newswatch user add EMAIL --role operator --token`")
        try:
            answer: dict[str, Any] = response.json()
        except ValueError:
            raise NewswatchError(f"{self._url} answers with status {response.status}, and not as Newswatch") from None
        if response.status in (409, 422):
            raise NewswatchError("\n".join(fault["msg"] for fault in answer["detail"]))
        if response.status != 200:
            raise NewswatchError("there is no such version" if response.status == 404 else f"status {response.status}")
        return answer

    def applies(self, version: int) -> bool:
        """Waits for capture to take it up."""
        deadline = time.monotonic() + APPLIED_WITHIN_S
        while (applied := self.call("GET")["applied"]) is not None and applied < version:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.5)
        return applied is not None
