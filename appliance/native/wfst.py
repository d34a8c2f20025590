"""The beam search of native/wfst, and the way that OpenFst's graphs reach it."""

import struct
import tempfile
from pathlib import Path

from appliance.native._wfst import Fst, Graph

__all__ = ["Graph", "compile_fst", "read_fst"]

# A ConstFst file: this header, which ends with the numbers of states and arcs, then their two tables.
HEADER = struct.Struct("<49xqq")
STATE_BYTES = 20


def compile_fst(text: str) -> bytes:
    """An FST in OpenFst's text format, as a ConstFst with sorted arcs. Its first line must be of state 0."""
    import kaldifst

    fst = kaldifst.compile(text, keep_state_numbering=True)
    kaldifst.arcsort(fst)
    with tempfile.NamedTemporaryFile() as file:
        kaldifst.StdConstFst(fst).write(file.name)
        return Path(file.name).read_bytes()


def read_fst(data: bytes) -> Fst:
    states, _ = HEADER.unpack_from(data)
    arcs = HEADER.size + states * STATE_BYTES
    return Fst(data[HEADER.size : arcs], data[arcs:])
