"""Near-duplicate hashes: a perceptual hash of a record's image, or else a hash of its normalized content."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from auditor.core.field_names import is_identifier_or_timestamp, is_prose
from auditor.core.read_options import Hashing, SideFields
from auditor.decode.checks import hashes
from auditor.decode.checks.hashes import Hashes
from auditor.decode.checks.record_hashes import cells_of, compared_columns
from auditor.readers.codecs.images import image_type
from auditor.readers.codecs.likeness import NoHash, likeness
from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Table
from auditor.readers.records.columns import Values
from auditor.readers.records.nested import named_bytes

_MASK = re.compile(r"mask|seg|label|depth|annot|class|\bgt\b", re.I)
_NO_HASH = bytes(16)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_TELLING_BYTES, _TELLING_BYTES_OF_PROSE, _TELLING_WORDS, _TELLING_ITEMS, _TELLING_FRACTIONS = 32, 8, 5, 8, 3


class Kind(IntEnum):
    EXACT = 0
    PICTURE = 1  # hashes that differ in a few bits match too
    BLANK = 2  # counts as compared, and matches nothing
    ABSENT = 3  # the record has none of the compared features


def near_hashes(block: Block, hashing: Hashing) -> tuple[Hashes, Values]:
    """Each record's hash and its Kind."""
    pairs = [_of_record(record, hashing) for record in _records(block, hashing.by, hashing.opaque)]
    return hashes.of_digests(digest for digest, _ in pairs), np.array([kind for _, kind in pairs], np.uint8)


def _records(block: Block, by: Sequence[str], opaque: bool) -> Iterator[Mapping[str, Any]]:
    if isinstance(block, Table):
        records: list[dict[str, Any]] = [{} for _ in range(len(block))]
        has_header = block.textual and not all(map(str.isdigit, block.columns))
        for key, column in compared_columns(block, by).items():
            name = "index" if key == "0" and has_header and not by else key  # pandas leaves its index unnamed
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
    """Parses a WebDataset's .json member, which holds its identifiers. Invalid JSON is returned unchanged."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(cell)
    return cell


def _of_record(record: Mapping[str, Any], hashing: Hashing) -> tuple[bytes, Kind]:
    if (by := hashing.by) and not record:
        return _NO_HASH, Kind.ABSENT
    if image := _image_of(record):
        return hash_of_image(*image)
    content = _folded(record, keep=by) if by else _telling(record, hashing.aside)
    return (xxh3_128_digest(b"%a" % (content,)), Kind.EXACT) if content else (_NO_HASH, Kind.BLANK)


def hash_of_image(encoded: bytes, kind: str) -> tuple[bytes, Kind]:
    seen = likeness(encoded, kind)
    if isinstance(seen, bytes):
        return seen, Kind.PICTURE
    return (_NO_HASH, Kind.BLANK) if seen is NoHash.FLAT else (xxh3_128_digest(encoded), Kind.EXACT)


def is_named_as_a_mask(field: str) -> bool:
    return bool(_MASK.search(field))


def _telling(record: Mapping[str, Any], aside: SideFields) -> Any:
    """The least content that still distinguishes the record. Film ratings, say, differ only in their identifiers."""
    content = _folded(record, keep=())
    shared = {name: value for name, value in content.items() if name not in aside.unshared}
    for each in (shared, content):
        if sum(_weight(value, name) for name, value in each.items() if name not in aside.constant) >= 1:
            return each
    return _folded(record, keep=None)


def _image_of(record: Mapping[str, Any]) -> tuple[bytes, str] | None:
    """The record's first image and its type. Masks come last, since those of different photographs look alike."""
    values = (pair for name, value in record.items() for pair in named_bytes(name, value))
    images = [(name, value, kind) for name, value in values if (kind := image_type(value))]
    return min(images, key=lambda each: (is_named_as_a_mask(each[0]), each[0]))[1:] if images else None


def _is_left_out(name: str, value: Any) -> bool:
    """Whether a field is an identifier, time or split. A list is content, unless nested (one entry per mapping)."""
    is_content = isinstance(value, list) and len(value) > 1 and "/" not in name
    return not is_content and (name == "split" or is_identifier_or_timestamp(name))


def _folded_text(text: str) -> str | int | float:
    """Normalizes case, spaces and numbers: a table writes numbers as text, and 1.0 for 1 once a column has a gap."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if not _NUMBER.fullmatch(text):
        return text
    whole, _, fraction = text.partition(".")
    return float(text) if fraction.strip("0") else int(whole)


def _folded(value: Any, keep: Sequence[str] | None) -> Any:
    """Normalizes a value, and drops its identifiers except those in `keep`. `keep=None` keeps them all."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            value = value if b"\0" in value else value.decode()
    if isinstance(value, bytes):
        return value if len(value) < _TELLING_BYTES else 2 * xxh3_128_digest(value)
    if isinstance(value, str):
        return _folded_text(value)
    if isinstance(value, Mapping):
        names = (name for name in sorted(value) if keep is None or name in keep or not _is_left_out(name, value[name]))
        return {name: folded for name in names if (folded := _folded(value[name], keep)) not in (None, "", [""])}
    if isinstance(value, list):
        return [_folded(item, keep) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _weight(content: Any, name: str = "") -> float:
    """How distinctive the content is: 1 or more identifies a record. A city, a genre or a flag adds nothing."""
    if isinstance(content, dict):
        return sum(_weight(value, key) for key, value in content.items())
    if isinstance(content, list):
        return 1 if len(content) >= _TELLING_ITEMS else sum(_weight(item, name) for item in content)
    if isinstance(content, str):
        size = len(content.encode(errors="replace"))
        is_phrase = content.count(" ") + 1 >= _TELLING_WORDS or (is_prose(name) and size >= _TELLING_BYTES_OF_PROSE)
        return is_phrase or size >= _TELLING_BYTES
    if isinstance(content, float):
        return 1 / _TELLING_FRACTIONS if len(f"{content:.6g}".strip("-0.")) > 3 else 0
    return isinstance(content, bytes) and len(content) >= _TELLING_BYTES
