"""A bar for the recording in hand. It shows only on a terminal."""

from pathlib import Path

from tqdm import tqdm


class Progress:
    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, path: Path, done_ms: int, duration: int | None) -> None:
        if self._bar is None:
            total = duration and round(duration / 1000)
            self._bar = tqdm(desc=path.name, total=total, unit="s", leave=False, disable=None)
        self._bar.update(done_ms // 1000 - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
