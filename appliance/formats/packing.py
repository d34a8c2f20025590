"""The bytes of a file that may have been packed: with gzip, bzip2 or xz, in a zip or tar archive, or both."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from appliance.errors import NewswatchError

COMPRESSORS: dict[bytes, Callable] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
SUFFIXES = (".gz", ".gzip", ".bz2", ".xz")
UNKNOWN_PACKINGS = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}
ZIP = b"PK\3\4"
# zipfile raises RuntimeError for a password, and for a method that it lacks.
DAMAGE = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


class Unpacked(NamedTuple):
    suffix: str  # in lower case, of the innermost name: .csv for topics.CSV.gz
    data: bytes


def suffixes(path: Path) -> tuple[str, str]:
    """In lower case, of what it holds and of its packing: .srt and .gz, or .srt and nothing."""
    outer = path.suffix.lower()
    return (PurePath(path.stem).suffix.lower(), outer) if outer in (*SUFFIXES, ".zip") else (outer, "")


def read(path: Path, max_bytes: int) -> Unpacked:
    with path.open("rb") as file:
        return unpack(_bounded(file, max_bytes), path.name, max_bytes)


def unpack(data: bytes, name: str, max_bytes: int) -> Unpacked:
    """The first bytes say how it was packed, since servers and browsers unpack files without renaming them."""
    _check_size(len(data), max_bytes)
    if PurePath(name).suffix.lower() in SUFFIXES:
        name = PurePath(name).stem
    try:
        for _ in range(2):  # a server may compress what was compressed already
            data = _decompressed(data, max_bytes)
        if data.startswith(ZIP):
            return _from_zip(data, max_bytes)
        if data.startswith(b"ustar", 257):
            return _from_tar(data, max_bytes)
    except DAMAGE as error:
        raise NewswatchError(f"it cannot be unpacked: {error}") from error
    for magic, packing in UNKNOWN_PACKINGS.items():
        if data.startswith(magic):
            raise NewswatchError(f"it is packed with {packing}: unpack it, or use gzip, bzip2, xz or zip")
    return Unpacked(PurePath(name).suffix.lower(), data)


def _decompressed(data: bytes, max_bytes: int) -> bytes:
    for magic, open_stream in COMPRESSORS.items():
        if data.startswith(magic):
            return _bounded(open_stream(io.BytesIO(data)), max_bytes)
    return data


def _from_zip(data: bytes, max_bytes: int) -> Unpacked:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if "xl/workbook.xml" in names:  # a workbook is a zip file too
            _check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
            return Unpacked(".xlsx", data)
        if "mimetype" in names or "[Content_Types].xml" in names:
            raise NewswatchError("it is an office document: save it as plain text, CSV or .xlsx")
        name = _only_file(names)
        return Unpacked(PurePath(name).suffix.lower(), _bounded(archive.open(name), max_bytes))


def _from_tar(data: bytes, max_bytes: int) -> Unpacked:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        name = _only_file(member.name for member in archive if member.isfile())
        file = archive.extractfile(name)
        assert file
        return Unpacked(PurePath(name).suffix.lower(), _bounded(file, max_bytes))


def _only_file(names: Iterable[str]) -> str:
    """Hidden files, a guide's DTD and a note to the reader do not count."""
    files = [
        name
        for name in names
        if not PurePath(name).name.lower().startswith((".", "readme", "licen")) and not name.endswith(".dtd")
    ]
    if len(files) != 1:
        raise NewswatchError(f"the archive must hold one file, and holds {', '.join(files[:5]) or 'none'}")
    return files[0]


def _bounded(file: IO[bytes], max_bytes: int) -> bytes:
    data = file.read(max_bytes + 1)
    _check_size(len(data), max_bytes)
    return data


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise NewswatchError(f"it is larger than the limit of {max_bytes / (1 << 20):g} MB")
