"""NumPy's .npy and .npz. Nothing is ever unpickled or mapped."""

import io
import lzma
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any

from numpy.lib import format as npy_format

from auditor.model.damage import Damage, library_errors, unsupported
from auditor.model.plan import Array
from auditor.model.vocabulary import Code
from auditor.reading.arrays import Source, read_arrays
from auditor.reading.impostors import HEAD_BYTES, not_a, other_type
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream

_MAX_HEADER = 1 << 20
_ZIP_END = b"PK\x05\x06"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
_HEADER_ERRORS = (*_ZIP_ERRORS, SyntaxError, TokenError, TypeError, RecursionError)
_ENCRYPTED = 0x1
_REMAINS_OF_A_HEADER = re.compile(rb"NUMPY|'descr'|'fortran_order'|'shape'|\.npy|\} {8}| {8}\n")


def read(reading: Reading) -> Iterator[Block]:
    return read_arrays(reading, _source)


def archive_of(stream: Stream) -> zipfile.ZipFile:
    tail = max(0, stream.size - (1 << 16) - 22)
    stream.seek(tail)
    if (end := (data := stream.read()).rfind(_ZIP_END)) < 0 or len(data) < end + 22:
        what = f"ends at byte {stream.size} without its zip directory."
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    if len(data) > (stop := end + 22 + int.from_bytes(data[end + 20 : end + 22], "little")):
        raise Damage(Code.FILE_CORRUPT, f"has stray bytes from byte {tail + stop}.", offset=tail + stop)
    with library_errors("its zip directory", also=_ZIP_ERRORS):
        archive = zipfile.ZipFile(stream)
    # zipfile stops quietly at a directory entry whose lengths are damaged.
    if len(archive.namelist()) < (listed := int.from_bytes(data[end + 10 : end + 12], "little")):
        raise Damage(Code.FILE_CORRUPT, f"lists {listed} arrays, but not all of them can be found.")
    return archive


def member_of(archive: zipfile.ZipFile, name: str | None) -> Any:
    """Without a name, the first."""
    if not archive.namelist():
        raise Damage(Code.FILE_CORRUPT, "is an archive without arrays.")
    info = archive.getinfo(name) if name else archive.infolist()[0]
    if info.flag_bits & _ENCRYPTED:
        raise unsupported("is encrypted")
    with library_errors(f"the zip entry {info.filename}", also=_ZIP_ERRORS):
        return archive.open(info)


def header_of(file: Any, label: str = "") -> tuple[tuple[int, ...], bool, Any]:
    with library_errors(f"the array header{label}", also=_HEADER_ERRORS), warnings.catch_warnings(action="ignore"):
        major, _ = npy_format.read_magic(file)
        if major not in (1, 2, 3):
            raise ValueError(f"unknown version {major}")
        length = file.read(2 if major == 1 else 4)
        text = file.read(min(_MAX_HEADER, int.from_bytes(length, "little")))
        if major == 3 and len(text) == int.from_bytes(length, "little"):
            # NumPy's public parsers take Latin-1, and version 3 is UTF-8. Escapes mean the same in a literal.
            text = text.decode().encode("ascii", "backslashreplace")
            length = len(text).to_bytes(4, "little")
        parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
        shape, column_major, dtype = parse(io.BytesIO(length + text), max_header_size=_MAX_HEADER)
        if any(length < 0 for length in shape) or (shape[:1] > (1 << 32,) and 0 in (dtype.itemsize, *shape)):
            raise ValueError(f"impossible shape {shape}")
    return shape, column_major, dtype


def _headerless(stream: Stream, head: bytes) -> Damage:
    """`tofile` and `memmap` write bare values, and people name those .npy too."""
    stream.seek(max(0, stream.size - HEAD_BYTES))
    tail = stream.read()
    unwritten = not any(head) and not any(tail)
    if unwritten or other_type(head) or _REMAINS_OF_A_HEADER.search(head) or _ZIP_END in tail[-22:]:
        return not_a("a NumPy file", head)
    return unsupported(
        "has no NumPy header: it holds raw values, as `tofile` writes them, or its start was overwritten"
    )


def _source(stream: Stream, array: Array) -> Source:
    head, label = stream.head(HEAD_BYTES), f" in {array.member}" if array.member else ""
    file: Any = stream
    if b"PK\x03\x04".startswith(head[:4]) or head.startswith(_ZIP_END):
        file = member_of(archive_of(stream), array.member)
    elif not npy_format.MAGIC_PREFIX.startswith(head[:6]):
        raise _headerless(stream, head)
    shape, column_major, dtype = header_of(file, label)
    if dtype.hasobject:
        what = f"holds pickled Python objects{label}, which are never loaded because that can run code."
        raise Damage(Code.UNREADABLE, what, "Save plain arrays, or set `format: files` to guard the bytes alone.")
    start = file.tell()
    seek = (lambda offset: file.seek(start + offset)) if column_major and len(shape) > 1 else None
    return Source(array.role, array.file, label, dtype, shape, file.read, seek, _ZIP_ERRORS)
