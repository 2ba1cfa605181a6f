"""Takes the text and the images out of a block, whatever its fields are called and however deep they lie."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.decode.checks.record_hashes import cells_of
from auditor.decode.holdout.sharing import LEAST_LETTERS
from auditor.readers.codecs.images import image_type
from auditor.readers.compression import compression_of, decompressor_for
from auditor.readers.records import example
from auditor.readers.records.arrow_schema import is_list
from auditor.readers.records.blocks import MAX_BLOCK_BYTES, Block, Table
from auditor.readers.records.columns import Values, is_arrow

_JSON = r'^\s*(\[\s*)?\{\s*"'  # as a WebDataset's member is, or a conversation in a CSV
_IS_JSON = re.compile(_JSON.encode())


class Texts(NamedTuple):
    field: str
    rows: Values
    values: Any  # an Arrow array of large binary values, none of which is null or empty


class Image(NamedTuple):
    field: str
    row: int
    encoded: bytes
    kind: str


def _is_a_sentence(key: str) -> bool:
    """As in a cache of answers by their questions."""
    return len(key) >= LEAST_LETTERS and " " in key


class Contents:
    def __init__(self, block: Block, *, with_keys: bool) -> None:
        """A holdout's keys are no text of its own: a survey's splits have the same questions as their columns."""
        self._with_keys = with_keys
        self.texts: list[Texts] = []
        self.images: list[Image] = []
        self._loose = defaultdict[str, tuple[list[int], list[bytes]]](lambda: ([], []))
        if isinstance(block, Table):
            for name, column in block.columns.items():
                if with_keys and _is_a_sentence(name):
                    filled = (row for row, cell in enumerate(cells_of(column)) if cell is not None)
                    self._add_cells("key", [(next(filled, 0), name)])
                self._add_column(name, np.arange(len(block)), column)
            return
        for row, payload in enumerate(block.payloads()):
            message = example.parse(payload)
            for name, values in example.strings_of(message) if message else [("record", [payload])]:
                for value in values:
                    self._add_bytes(name, row, value)
        self._gather()

    def _add_column(self, name: str, rows: Values, column: Any) -> None:
        if not is_arrow(column):
            if not isinstance(column, np.ndarray) or column.dtype.kind in "SUO":
                self._add_cells(name, column.cells.items() if hasattr(column, "cells") else enumerate(cells_of(column)))
        elif isinstance(kind := column.type, pa.BaseExtensionType):
            self._add_column(name, rows, column.storage)
        elif not re.search("string|binary|extension", str(kind)):
            return
        elif pa.types.is_dictionary(kind):
            self._add_column(name, rows, column.dictionary_decode())
        elif pa.types.is_struct(kind):
            for field, inner in zip(kind, column.flatten(), strict=True):
                self._add_column(f"{name}/{field.name}", rows, inner)
        elif is_list(kind) and not pa.types.is_map(kind):
            self._add_column(name, rows.repeat(pc.list_value_length(column).fill_null(0).to_numpy()), column.flatten())
        elif str(kind) in ("string", "large_string") and not pc.any(pc.match_substring_regex(column, _JSON)).as_py():
            self._add_texts(name, rows, column.cast(pa.large_binary()))
        else:
            self._add_cells(name, zip(rows.tolist(), cells_of(column), strict=True))

    def _add_texts(self, name: str, rows: Values, values: Any) -> None:
        is_filled = pc.binary_length(values).fill_null(0).to_numpy() > 0
        if is_filled.any():
            self.texts.append(Texts(name, rows[is_filled], values if is_filled.all() else values.filter(is_filled)))

    def _add_cells(self, name: str, cells: Iterable[tuple[int, Any]]) -> None:
        for row, cell in cells:
            self._add_value(name, row, cell)
        self._gather()

    def _add_value(self, name: str, row: int, value: Any) -> None:
        if isinstance(value, str):
            self._add_text(name, row, value.encode(errors="replace"))
        elif isinstance(value, bytes):
            self._add_bytes(name, row, value)
        elif isinstance(value, Mapping):
            for key, item in value.items():
                if self._with_keys and isinstance(key, str) and _is_a_sentence(key):
                    self._add_value(f"{name}/key", row, key)
                self._add_value(f"{name}/{key}", row, item)
        elif isinstance(value, list | tuple) and not {int, float}.issuperset(map(type, value)):
            for item in value:
                self._add_value(name, row, item)

    def _add_bytes(self, name: str, row: int, value: bytes) -> None:
        if kind := image_type(value):
            self.images.append(Image(name, row, value, kind))
        elif codec := compression_of(value):  # as a WebDataset's member may be
            decompressor, rejection = decompressor_for(codec)
            with suppress(rejection):
                if not compression_of(inner := decompressor.decompress(value, MAX_BLOCK_BYTES)):
                    self._add_bytes(name, row, inner)
        elif b"\0" not in value:
            self._add_text(name, row, value)

    def _add_text(self, name: str, row: int, text: bytes) -> None:
        if _IS_JSON.match(text):
            with suppress(ValueError, RecursionError):
                return self._add_value(name, row, json.loads(text))
        rows, values = self._loose[name]
        rows.append(row)
        values.append(text)
        return None

    def _gather(self) -> None:
        for name, (rows, values) in self._loose.items():
            self._add_texts(name, np.array(rows), pa.array(values, pa.large_binary()))
        self._loose.clear()
