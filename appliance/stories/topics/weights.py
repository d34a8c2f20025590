"""What is learnt about a thesaurus, and its file."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np
from msgspec import Struct, field, json
from msgspec.structs import asdict
from numpy.typing import NDArray

from appliance.errors import NewswatchError
from appliance.timeline import Floats

_ROUNDED = ("names", "shifts", "exemplars")  # stored in a byte a number


def _none() -> Floats:
    return np.zeros((0, 0), np.float32)


class Weights(Struct, frozen=True):
    """Arrays have a row a class. Shifts, biases and strengths hold for all that lies beneath their class too."""

    thesaurus: str  # its digest
    ids: list[str]
    parents: NDArray[np.int32]
    centre: Floats  # what all sentence vectors have in common
    names: Floats  # the meaning of each class's labels: enough to start from
    shifts: Floats  # what examples added to that
    biases: Floats
    terms: NDArray[np.uint32]  # sorted; with the next two, a term's evidence for a class against the rest
    classes: NDArray[np.int32]
    strengths: Floats
    calibration: Floats  # [main topic | other top-level topics | lower levels, feature]
    thresholds: Floats
    exemplars: Floats = field(default_factory=_none)  # [text, dimension]: the vectors of some labelled texts
    opinions: Floats = field(default_factory=_none)  # [top-level class, text]

    def pack(self) -> bytes:
        fields = asdict(self)
        arrays = {"about": np.frombuffer(json.encode([fields.pop("thesaurus"), fields.pop("ids")]), np.uint8)}
        for name in _ROUNDED:
            scale = np.abs(fields[name]).max(axis=1, keepdims=True, initial=0) / 127 + 1e-12
            arrays |= {name: np.rint(fields.pop(name) / scale).astype(np.int8), f"{name}_scale": scale}
        arrays["strengths"] = fields.pop("strengths").astype(np.float16)
        file = io.BytesIO()
        np.savez_compressed(file, **arrays, **fields)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def unpack(cls, data: bytes) -> "Weights":
        fields = dict(np.load(io.BytesIO(data)))
        fields["thesaurus"], fields["ids"] = json.decode(fields.pop("about").tobytes())
        for name in fields.keys() & _ROUNDED:
            fields[name] = fields[name] * fields.pop(f"{name}_scale").astype(np.float32)
        return cls(**fields | {"strengths": fields["strengths"].astype(np.float32)})

    @classmethod
    def read(cls, path: Path) -> "Weights":
        try:
            return cls.unpack(path.read_bytes())
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise NewswatchError(
                f"{path} does not hold topic weights: delete it, or run `newswatch train topics` again"
            ) from error
