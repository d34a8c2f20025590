"""Records and step states as bytes, for the database and the queue. Unpacking runs no code."""

import io
from typing import Any, TypeVar

import numpy as np
from msgspec import msgpack

T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgpack.encode(value, enc_hook=_pack_array)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgpack.decode(data, type=kind, dec_hook=_unpack_array)


def _pack_array(array: np.ndarray) -> bytes:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(f"cannot pack {type(array).__name__}")
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _unpack_array(_: type, data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)
