"""A hash for each record that its near copies share: of how its image looks, or else of its folded content."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from auditor.checks import hashes
from auditor.checks.hashes import Hashes
from auditor.checks.record_hashes import cells_of, compared_columns
from auditor.media.images import image_type
from auditor.media.likeness import NoHash, likeness
from auditor.model.field_names import is_identifier_or_timestamp
from auditor.records import example
from auditor.records.blocks import Block, Table
from auditor.records.columns import Values
from auditor.records.nested import named_bytes

_MASK = re.compile(r"mask|seg|label|depth|annot|class|\bgt\b", re.I)
_NO_HASH = bytes(16)
_TELLING_BYTES, _TELLING_PHRASE, _TELLING_NUMBERS = 16, 10, 8


class Kind(IntEnum):
    EXACT = 0
    PICTURE = 1  # hashes that differ in a few bits match too
    BLANK = 2  # it counts as compared, and matches nothing
    ABSENT = 3  # it has none of the features that are compared


def near_hashes(block: Block, by: Sequence[str], *, opaque: bool) -> tuple[Hashes, Values]:
    """With the kind of each."""
    pairs = [_of_record(record, by) for record in _records(block, by, opaque)]
    return hashes.of_digests(digest for digest, _ in pairs), np.array([kind for _, kind in pairs], np.uint8)


def _records(block: Block, by: Sequence[str], opaque: bool) -> Iterator[Mapping[str, Any]]:
    if isinstance(block, Table):
        records: list[dict[str, Any]] = [{} for _ in range(len(block))]
        for name, column in compared_columns(block, by).items():
            cells = column.cells.items() if hasattr(column, "cells") else enumerate(cells_of(column))
            for row, cell in cells:
                if cell is not None:
                    records[row][name] = _parsed(cell) if name.rpartition(".")[2] == "json" else cell
        yield from records
        return
    for payload in block.payloads():
        message = None if opaque else example.parse(payload)
        stored = example.features_of(message) if message else {}
        fields = {name: each.values for name, each in stored.items() if each} or {"record": [payload]}
        yield {name: value for name, value in fields.items() if not by or name in by}


def _parsed(cell: Any) -> Any:
    """A WebDataset's .json member, where its identifiers lie."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(cell)
    return cell


def _of_record(record: Mapping[str, Any], by: Sequence[str]) -> tuple[bytes, Kind]:
    if by and not record:
        return _NO_HASH, Kind.ABSENT
    if image := _image_of(record):
        seen = likeness(*image)
        if isinstance(seen, bytes):
            return seen, Kind.PICTURE
        return (_NO_HASH, Kind.BLANK) if seen is NoHash.FLAT else (xxh3_128_digest(image[0]), Kind.EXACT)
    content = _folded(record, keep=by)
    if not by and _weight(content) < _TELLING_NUMBERS:  # ratings of a film are equal but for their identifiers
        content = _folded(record, keep=None)
    return xxh3_128_digest(b"%a" % (content,)), Kind.EXACT


def _image_of(record: Mapping[str, Any]) -> tuple[bytes, str] | None:
    """The first. Masks come last, since those of different photographs look alike."""
    values = (pair for name, value in record.items() for pair in named_bytes(name, value))
    images = [(name, value, kind) for name, value in values if (kind := image_type(value))]
    return min(images, key=lambda each: (bool(_MASK.search(each[0])), each[0]))[1:] if images else None


def _is_left_out(name: str) -> bool:
    return name == "split" or is_identifier_or_timestamp(name)


def _folded(value: Any, keep: Sequence[str] | None) -> Any:
    """Identifiers are left out, apart from those to `keep`. None keeps all."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            value = value if b"\0" in value else value.decode()
    if isinstance(value, bytes):
        return value if len(value) <= _TELLING_BYTES else xxh3_128_digest(value)
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if isinstance(value, Mapping):
        names = (name for name in sorted(value) if keep is None or name in keep or not _is_left_out(name))
        return {name: _folded(value[name], keep) for name in names if value[name] is not None}
    return [_folded(item, keep) for item in value] if isinstance(value, list) else value


def _weight(content: Any) -> int:
    """How much there is to tell one record from another, in numbers."""
    if isinstance(content, dict | list):
        return sum(map(_weight, content.values() if isinstance(content, dict) else content))
    if isinstance(content, str):
        if " " in content and len(content) >= _TELLING_PHRASE:
            return _TELLING_NUMBERS
        content = content.encode(errors="replace")
    return _TELLING_NUMBERS if isinstance(content, bytes) and len(content) >= _TELLING_BYTES else 1
