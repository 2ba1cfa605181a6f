"""Encoded images that the pipeline does not see: in a file that is one record, or as rows of padded bytes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.arrays.chunked import Chunked
from auditor.readers.codecs import images
from auditor.readers.codecs.description import outcome_of
from auditor.readers.reading import Reading

_IMAGE = re.compile(rb"\xff\xd8\xff[\xdb\xe0-\xef\xfe]|\x89PNG\r\n|RIFF....WEBP", re.S)  # unlike raw values
_LARGEST = 64 << 20
_AT_ONCE = 4 << 20


def _bytes_of(cell: Any) -> bytes:
    return cell if isinstance(cell, bytes) else cell.tobytes() if isinstance(cell, np.ndarray | np.void) else b""


def _cells(array: Chunked) -> Iterator[tuple[int | None, bytes]]:
    is_numbers, rest = array.dtype == np.uint8, tuple(slice(0, each) for each in array.shape[1:])
    if len(array.shape) == is_numbers:  # it is one string of bytes
        yield None, _bytes_of(array.read(tuple(slice(0, each) for each in array.shape)))
        return
    start, step = 0, 1
    while start < array.shape[0]:
        cells = array.read((slice(start, min(start + step, array.shape[0])), *rest))
        yield from enumerate(map(_bytes_of, cells), start)
        start, step = start + step, max(array.chunks[0], _AT_ONCE // (array.row_bytes + 1))


def check(reading: Reading, array: Chunked, *, is_column: bool) -> None:
    """Verifies an array's images, if its first value is one. Damage to the array itself is reported elsewhere."""
    is_numbers = array.dtype == np.uint8
    if not (reading.options.records and array.has_values) or reading.options.sampling:
        return
    if not (is_numbers or (array.dtype.kind in "OSV" and not is_column)) or len(array.shape) - is_numbers not in (0, 1):
        return
    if (array.shape[-1] if is_numbers else array.item_bytes) > _LARGEST:
        return
    with suppress(Damage):
        for row, content in _cells(array):
            if not row and not _IMAGE.match(content):
                return
            if why := _damage_in(content):
                what = f"has an image in `{array.name}`{'' if row is None else f', row {row},'} that {why}"
                reading.report(
                    Code.RECORD_UNDECODABLE, array.file, what, row if is_column else None, advice="Replace it."
                )
            reading.progress(0)


def _damage_in(content: bytes) -> str | None:
    if not (kind := images.image_type(content)):
        return "is of no known type." if any(content) else None
    outcome = outcome_of(images.describe, content, kind)
    return outcome.what if isinstance(outcome, Damage) and outcome.code is not Code.LIMIT_EXCEEDED else None
