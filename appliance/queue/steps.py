"""The steps that a worker will run. Each is a pure function, whose annotations say how to unpack its values."""

import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from msgspec.structs import replace

from appliance import pipeline, wire
from appliance.errors import Crashed, NewswatchError, Unavailable
from appliance.job import Job
from appliance.timeline import Timeline

log = logging.getLogger(__name__)

Rename = Callable[[Path], Path | None]

_cached_job = functools.lru_cache(32)(Job)  # a job loads its thesaurus once


class Step(NamedTuple):
    function: Callable[..., Any]
    # Its arguments with each file of site data renamed: to its hash by a sender, and to a cached copy by a worker.
    rename_files: Callable[..., tuple] = lambda rename, *arguments: arguments
    in_child: bool = True  # False if it is brief and cannot crash a process

    def unpack_arguments(self, body: bytes) -> tuple:
        *types, _ = get_type_hints(self.function).values()
        return wire.unpack(body, tuple[*types])  # type: ignore[valid-type]

    def unpack_result(self, body: bytes) -> Any:
        return wire.unpack(body, get_type_hints(self.function)["return"])

    def run(self, arguments: Sequence[object]) -> Any:
        try:
            return self.function(*arguments)
        except Unavailable:
            raise
        except Exception as error:
            if not isinstance(error, NewswatchError):
                log.exception("%s has failed", self.function.__name__)
            raise Crashed(str(error) or repr(error)) from error


def _hear_files(rename: Rename, requests: Sequence[pipeline.Request]) -> tuple:
    names = {path: rename(Path(path)) for path in {request.vocabulary for request in requests} if path}
    renamed: dict[str | None, str] = {path: str(name) for path, name in names.items() if name}
    return ([replace(request, vocabulary=renamed.get(request.vocabulary)) for request in requests],)


def _index_files(rename: Rename, state: pipeline.IndexState, part: Timeline, job: Job, final: bool) -> tuple:
    files = job.thesaurus, job.weights, job.calibration
    thesaurus, weights, calibration = (rename(path) if path else None for path in files)
    return state, part, _cached_job(job.languages, thesaurus=thesaurus, weights=weights, calibration=calibration), final


STEPS = {
    step.function.__name__: step
    for step in (
        Step(pipeline.hear, _hear_files),
        Step(pipeline.read),
        Step(pipeline.index, _index_files, in_child=False),
    )
}
