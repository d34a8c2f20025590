"""Whether the prepared models are still as they were written. Damaged weights often load, and give wrong words."""

from collections.abc import Iterator

from appliance import hub
from appliance.errors import NewswatchError


def damage() -> Iterator[str]:
    """A line for each damaged model. Those that are not prepared yet are left out."""
    for name in hub.manifest():
        folder = hub.location(name)
        if not folder.is_dir():
            continue
        try:
            sums = [line.partition("  ") for line in (folder / "SHA256SUMS").read_text("ascii", "replace").splitlines()]
            wrong = (file for expected, _, file in sums if hub.checksum(folder / file) != expected)
            cause = next((f"{file} has the wrong checksum" for file in wrong), "" if sums else "SHA256SUMS is empty")
        except (OSError, ValueError) as error:
            cause = str(error)
        if cause:
            yield f"the model {name} is damaged ({cause}): delete {folder} and run `newswatch models fetch`"


def check_models() -> None:
    for problem in damage():
        raise NewswatchError(problem)
