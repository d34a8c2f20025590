"""Records and step states as bytes, for the database and the queue. Unpacking runs no code."""

import io
import os
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec import msgpack

T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgpack.encode(value, enc_hook=_pack_other)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgpack.decode(data, type=kind, dec_hook=_unpack_other)


def _pack_other(value: np.ndarray | Path) -> bytes:
    if isinstance(value, Path):
        return bytes(value)
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"cannot pack {type(value).__name__}")
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getvalue()


def _unpack_other(kind: type, data: bytes) -> Any:
    if kind is Path:
        return Path(os.fsdecode(data))
    return np.load(io.BytesIO(data), allow_pickle=False)
