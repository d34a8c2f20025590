"""What was wrong with single entries of a file. A flaw costs its own entry, and the user is told of it."""

import logging
from pathlib import Path

log = logging.getLogger(__name__)

MAX_SHOWN = 10


class Flaws:
    """Counts them all, and keeps the words of the first few."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __str__(self) -> str:
        hidden = self._count - len(self._shown)
        return "; ".join(self._shown) + (f"; and {hidden:,} more" if hidden else "")

    def add(self, cause: str, line: int | None = None) -> None:
        self._count += 1
        if len(self._shown) < MAX_SHOWN:
            self._shown.append(cause if line is None else f"line {line}: {cause}")

    def warn(self, path: Path) -> None:
        """On a command's standard error, or in a service's log."""
        if self:
            log.warning("%s: %s", path, self)
