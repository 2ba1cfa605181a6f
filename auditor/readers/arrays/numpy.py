"""NumPy's .npy and .npz. Nothing is ever unpickled or mapped."""

import math
import re
import zipfile
from functools import partial
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from auditor.core.damage import Damage, library_errors, unsupported
from auditor.core.labels import Measure
from auditor.core.observation import Summary
from auditor.core.plan import Array
from auditor.core.vocabulary import Code
from auditor.readers.archives import pickle_walk
from auditor.readers.archives.zip_archive import ZIP_END, ZIP_ERRORS, archive_of, is_encrypted
from auditor.readers.arrays.npy_header import header_of
from auditor.readers.arrays.rows import OpenArray, read_arrays
from auditor.readers.arrays.summaries import summary_of_numbers
from auditor.readers.compression import Content
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_VALUES_AT_ONCE = 1 << 18
_REMAINS_OF_A_HEADER = re.compile(rb"NUMPY|'descr'|'fortran_order'|'shape'|\.npy|\} {8}| {8}\n")


def check_file(reading: Reading, stream: Stream) -> None:
    """Checks an .npy file of any shape for truncation. Extra bytes are fine: `np.save` can write several arrays."""
    shape, _, dtype = header_of(stream)
    _measure(reading, stream.entry.name, shape)
    if dtype.hasobject:
        pickle_walk.walk(Content(stream, None))
    elif stream.size < (end := stream.tell() + math.prod(shape) * dtype.itemsize):
        what = f"ends at byte {stream.size}, but its header promises {end}."
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    elif reading.options.examine:
        stream.seek(0)
        if summary := summary_of_floats(stream):
            reading.profile["array"] = summary


def summary_of_floats(file: Any) -> Summary | None:
    """Of a whole .npy file."""
    shape, _, dtype = header_of(file)
    if dtype.kind != "f":
        return None
    whole, size, step = Summary(), math.prod(shape) * dtype.itemsize, _VALUES_AT_ONCE * dtype.itemsize
    for start in range(0, size, step):
        whole.absorb(summary_of_numbers(np.frombuffer(file.read(min(step, size - start)), dtype)))
    return whole


def _measure(reading: Reading, name: str, shape: tuple[int, ...]) -> None:
    if reading.options.measure and shape:
        reading.measures[name] = Measure(lengths=(shape[0], shape[-1]))


def member_of(archive: zipfile.ZipFile, name: str | None) -> Any:
    """Opens the named member of an .npz file, or its first."""
    if not archive.namelist():
        raise Damage(Code.FILE_CORRUPT, "is an archive without arrays.")
    if name and name not in archive.namelist():
        raise Damage(Code.FILE_CORRUPT, f"no longer lists the array {name}.")
    info = archive.getinfo(name) if name else archive.infolist()[0]
    if is_encrypted(info):
        raise unsupported("is encrypted")
    with library_errors(f"the zip entry {info.filename}", also=ZIP_ERRORS):
        return archive.open(info)


def _headerless(reading: Reading, stream: Stream, head: bytes) -> Damage:
    """The damage for a file without a header. It may be raw values from `tofile` or `memmap`, often named .npy too."""
    stream.seek(max(0, stream.size - HEAD_BYTES))
    tail = stream.read()
    unwritten = not any(head) and not any(tail)
    if unwritten or reading.other_type(head) or _REMAINS_OF_A_HEADER.search(head) or ZIP_END in tail[-22:]:
        return reading.not_a("a NumPy file", head)
    return unsupported(
        "has no NumPy header: it holds raw values, as `tofile` writes them, or its start was overwritten"
    )


def open_array(reading: Reading, stream: Stream, array: Array) -> OpenArray:
    head, label = stream.head(HEAD_BYTES), f" in {array.member}" if array.member else ""
    file: Any = stream
    if b"PK\x03\x04".startswith(head[:4]) or head.startswith(ZIP_END):
        file = member_of(archive_of(stream), array.member)
    elif not npy_format.MAGIC_PREFIX.startswith(head[:6]):
        raise _headerless(reading, stream, head)
    shape, column_major, dtype = header_of(file, label)
    if dtype.hasobject:
        what = f"holds pickled Python objects{label}, which are never loaded because that can run code."
        raise Damage(Code.UNREADABLE, what, "Save plain arrays, or set `format: files` to guard the bytes alone.")
    if not array.member:
        _measure(reading, array.file, shape)
    start = file.tell()
    seek = (lambda offset: file.seek(start + offset)) if column_major and len(shape) > 1 else None
    return OpenArray(array.role, array.file, label, dtype, shape, file.read, seek, ZIP_ERRORS)


read = partial(read_arrays, source_of=open_array)
