"""The header of an array that NumPy saved, which is also found inside archives."""

import io
import warnings
from tokenize import TokenError
from typing import Any

from numpy.lib import format as npy_format

from auditor.core.damage import library_errors
from auditor.readers.archives.zip_archive import ZIP_ERRORS

_MAX_HEADER = 1 << 20
_HEADER_ERRORS = (*ZIP_ERRORS, SyntaxError, TokenError, TypeError, RecursionError)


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
