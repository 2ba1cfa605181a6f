"""NumPy's .npy and .npz. Nothing is ever unpickled or mapped."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from numpy.lib import format as npy_format

from auditor.formats.blocks import Block
from auditor.formats.companions import Source, read_arrays
from auditor.formats.reading import RESTORE, Damage, Reading, library_errors
from auditor.formats.signatures import HEAD_BYTES, not_a
from auditor.model.plan import Array
from auditor.model.vocabulary import Code
from auditor.storage.stream import Stream

_MAX_HEADER = 1 << 20
_ZIP_END = b"PK\x05\x06"


def read(reading: Reading) -> Iterator[Block]:
    return read_arrays(reading, _source)


def archive_of(stream: Stream) -> zipfile.ZipFile:
    tail = max(0, stream.size - (1 << 16) - 22)
    stream.seek(tail)
    if (end := (data := stream.read()).rfind(_ZIP_END)) < 0 or len(data) < end + 22:
        what = f"ends at byte {stream.size} without its zip directory. {RESTORE}"
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    if len(data) > (stop := end + 22 + int.from_bytes(data[end + 20 : end + 22], "little")):
        raise Damage(Code.FILE_CORRUPT, f"has stray bytes from byte {tail + stop}. {RESTORE}", offset=tail + stop)
    with library_errors("its zip directory"):
        archive = zipfile.ZipFile(stream)
    # zipfile stops quietly at a directory entry whose lengths are damaged.
    if len(archive.namelist()) < (listed := int.from_bytes(data[end + 10 : end + 12], "little")):
        raise Damage(Code.FILE_CORRUPT, f"lists {listed} arrays, but not all of them can be found. {RESTORE}")
    return archive


def header_of(file: Any) -> tuple[tuple[int, ...], bool, Any]:
    major, _ = npy_format.read_magic(file)
    if major not in (1, 2, 3):
        raise ValueError(f"unknown version {major}")
    length = file.read(2 if major == 1 else 4)
    header = io.BytesIO(length + file.read(min(_MAX_HEADER, int.from_bytes(length, "little"))))
    parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
    with warnings.catch_warnings(action="ignore"):
        shape, column_major, dtype = parse(header, max_header_size=_MAX_HEADER)
    if any(length < 0 for length in shape) or (shape[:1] > (1 << 32,) and 0 in (dtype.itemsize, *shape)):
        raise ValueError(f"impossible shape {shape}")
    return shape, column_major, dtype


def _source(stream: Stream, array: Array) -> Source:
    head, label = stream.head(HEAD_BYTES), f" in {array.member}" if array.member else ""
    file: Any = stream
    if head.startswith(b"PK"):
        archive = archive_of(stream)
        with library_errors(f"the zip entry{label}"):
            file = archive.open(array.member or archive.namelist()[0])
    elif not npy_format.MAGIC_PREFIX.startswith(head[:6]):
        raise Damage(*not_a("a NumPy file", head))
    with library_errors(f"the array header{label}"):
        shape, column_major, dtype = header_of(file)
    if dtype.hasobject:
        what = f"holds pickled Python objects{label}, which are never loaded because that can run code."
        raise Damage(Code.UNREADABLE, f"{what} Save plain arrays, or set `format: files` to guard the bytes alone.")
    start = file.tell()
    seek = (lambda offset: file.seek(start + offset)) if column_major and len(shape) > 1 else None
    return Source(array.role, array.file, label, dtype, shape, file.read, seek)
