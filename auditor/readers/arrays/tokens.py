"""One file of tokens."""

import math
from collections.abc import Iterator
from functools import partial
from operator import add
from typing import Any

import numpy as np

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.arrays import token_ids
from auditor.readers.arrays.npy_header import header_of
from auditor.readers.arrays.types import HEADERS
from auditor.readers.compression import Content, content_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Table
from auditor.storage.stream import Stream

_HEADER_BYTES = 1024
_NUMPY = b"\x93NUMPY"


def _start(reading: Reading, content: Content) -> tuple[Any, int | None]:
    """Reads the header. Returns the type of an id, and how many ids the header promises."""
    head, stated = content.peek(_HEADER_BYTES), reading.options.settings.get("dtype")
    if head.startswith(_NUMPY):
        shape, _, dtype = header_of(content)
        if dtype.kind not in "iu":
            raise Damage(Code.SCHEMA_MISMATCH, f"holds {dtype.name} values, not token ids.", None)
        return dtype, math.prod(shape)
    known = next((dtype for mark, dtype in HEADERS.items() if mark.startswith(head[: len(mark)])), None)
    if known and (len(head) >= 4 or not stated):
        if content.skip(_HEADER_BYTES) < _HEADER_BYTES:
            raise content.cut_short("inside its header", None, 0)
        return np.dtype(known), int.from_bytes(head[8:12], "little")
    content.check_end()
    if len(head) >= HEAD_BYTES and not any(head):
        raise reading.not_a("a file of tokens", head)
    if not stated:
        what = "has no header that gives the type of its ids, so it was not checked."
        raise Damage(Code.AMBIGUOUS, what, "If it holds raw ids, set `dtype`. If it should have a header, restore it.")
    return np.dtype(stated), None


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    name, vocabulary = reading.shard.name, reading.shard.context
    content = content_of(stream) if name.endswith((".gz", ".zst", ".xz", ".bz2")) else Content(stream, None)
    dtype, promised = _start(reading, content)
    buffer, size = bytearray(BLOCK_BYTES), 0
    while filled := content.readinto(buffer):
        ids = np.frombuffer(buffer, dtype, filled // dtype.itemsize)
        token_ids.check(reading, name, ids, vocabulary, partial(add, reading.records))
        first, reading.records, size = reading.records, reading.records + len(ids), size + filled
        if reading.options.records and len(ids):
            yield Table(name, first, len(ids), {"token": ids.copy()})
    if size < (promised or 0) * dtype.itemsize:
        raise content.cut_short(f"after {reading.records} of its {promised} tokens", reading.records, content.tell())
    if promised is not None and size > promised * dtype.itemsize:
        raise Damage(Code.FILE_CORRUPT, f"has more than the {promised} tokens that its header promises.", complete=True)
    if size % dtype.itemsize:
        raise content.cut_short(f"inside a token of the type {dtype.name}", reading.records, content.tell())
    content.check_end()
