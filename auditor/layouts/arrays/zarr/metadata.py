"""Reads a store's arrays and chunk file names from its metadata, without Zarr's library."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from auditor.core import names
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.survey import NoPlan, Survey, parsing, unsupported

_CONSOLIDATED = ".zmetadata"
_EVERY_KIND = ("zarr.json", ".zarray", ".zgroup", ".zattrs", _CONSOLIDATED)
_CHUNK = re.compile(r"(?P<array>|.*?/)(c[./])?\d+([./]\d+)*", re.A)


class Described(NamedTuple):
    """One array."""

    name: str  # as a feature
    file: str  # of its metadata
    document: str  # without its attributes
    shape: tuple[int, ...]
    steps: tuple[int, ...]  # the part of it that one file holds
    start: str  # of the name of each chunk's file
    separator: str
    axes: tuple[str, ...] = ()  # their names, as xarray gives them

    @property
    def grid(self) -> tuple[int, ...]:
        return tuple(-(-length // step) for length, step in zip(self.shape, self.steps, strict=True))

    @property
    def chunk_count(self) -> int:
        return math.prod(self.grid)

    def without_its_length(self) -> "Described":
        document = {key: value for key, value in json.loads(self.document).items() if key != "shape"}
        return self._replace(document=json.dumps(document, sort_keys=True), shape=(-1, *self.shape[1:]))

    def place_of(self, name: str) -> tuple[int, ...] | None:
        """The grid position of the chunk in this file, or None if the file is not one of this array's chunks."""
        if not self.shape:
            return () if name in (f"{self.start}0", self.start[:-1]) else None
        parts = name.removeprefix(self.start).split(self.separator)
        if not name.startswith(self.start) or len(parts) != len(self.shape) or not all(map(str.isdecimal, parts)):
            return None
        place = tuple(map(int, parts))
        inside = all(at * step < length for at, step, length in zip(place, self.steps, self.shape, strict=True))
        return place if inside and self.file_of(place) == name else None

    def lies_past_the_end(self, name: str) -> bool:
        wide = self._replace(shape=(1 << 63,) * len(self.shape))
        return self.place_of(name) is None and wide.place_of(name) is not None

    def file_of(self, place: tuple[int, ...]) -> str:
        return self.start + self.separator.join(map(str, place))


def _sizes(values: Any, least: int) -> tuple[int, ...]:
    if not all(type(each) is int and least <= each < 1 << 63 for each in values):
        raise ValueError(f"{values} is no shape")
    return tuple(values)


def _described(root: str, file: str, document: dict[str, Any]) -> Described:
    folder = stores.root_of(file)
    if file.endswith(".zarray"):
        steps, start, separator = document["chunks"], "", document.get("dimension_separator") or "."
    elif document["chunk_grid"]["name"] != "regular" or document.get("storage_transformers"):
        raise unsupported(file, "lays its chunks out in a way that is unknown here")
    else:
        steps, keys = document["chunk_grid"]["configuration"]["chunk_shape"], document["chunk_key_encoding"]
        is_older = keys["name"] == "v2"
        separator = keys.get("configuration", {}).get("separator", "." if is_older else "/")
        start = "" if is_older else f"c{separator}"
    shape = _sizes(document["shape"], 0)
    if len(steps := _sizes(steps, 0 if 0 in shape else 1)) != len(shape) or separator not in ("/", "."):
        raise ValueError("its chunks do not fit its shape")
    text = json.dumps({key: value for key, value in document.items() if key != "attributes"})
    axes = tuple(map(str, document.get("dimension_names") or ()))
    name = folder[len(root) : -1] or "array"
    return Described(name, file, text, shape, tuple(each or 1 for each in steps), folder + start, separator, axes)


def _copies(file: str, document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The metadata files that a consolidated one has copied, each with the shape that it then had."""
    folder = stores.root_of(file)
    if names.base(file) == _CONSOLIDATED:
        copied = ((key, each) for key, each in document["metadata"].items() if key.endswith((".zarray", ".zgroup")))
        yield from ((folder + key, each.get("shape")) for key, each in copied)
    elif consolidated := document.get("consolidated_metadata"):
        yield from ((f"{folder}{key}/zarr.json", each.get("shape")) for key, each in consolidated["metadata"].items())


def _compare_copies(survey: Survey, file: str, documents: Mapping[str, Any], split: str | None) -> None:
    for copied, shape in _copies(file, documents[file]):
        if copied not in survey.files:
            stores.promised(survey, copied, file, split)
        elif copied in documents and documents[copied].get("shape") != shape:
            message = f"{file} has an older shape than {copied}, and loaders go by it."
            survey.report(Code.ODDITY, message, "Consolidate the metadata again.", split=split, file=file)


def _document(survey: Survey, file: str) -> dict[str, Any]:
    document = dict(json.loads(stores.required(survey, file)).items())
    if names.base(file) == "zarr.json" and document["node_type"] not in ("array", "group"):
        raise ValueError("it is of neither an array nor a group")
    return document


def _with_axes(array: Described, documents: Mapping[str, Any]) -> Described:
    attributes = documents.get(f"{stores.root_of(array.file)}.zattrs", {})
    return array._replace(axes=array.axes or tuple(map(str, attributes.get("_ARRAY_DIMENSIONS", ()))))


def arrays_in(survey: Survey, root: str, split: str | None) -> list[Described]:
    """Describes each array of a store. Raises NoPlan."""
    named = (each.name for each in stores.files_in(survey, root) if names.base(each.name) in _EVERY_KIND)
    if not (files := [name for name in named if not survey.selection.ignores(f"{stores.root_of(name)}file")]):
        fact = f"{root.rstrip('/') or 'The path'} has no zarr.json, .zarray or .zgroup."
        raise NoPlan(Code.FILE_MISSING, fact, "Restore it. A copy may have left out hidden files.", f"{root}zarr.json")
    documents, arrays = dict[str, Any](), dict[str, Described]()
    for file in files:
        with parsing(file):
            documents[file] = _document(survey, file)
    for file in files:  # of both versions, the newer comes last
        with parsing(file):
            _compare_copies(survey, file, documents, split)
            if names.base(file) == ".zarray" or documents[file].get("node_type") == "array":
                arrays[stores.root_of(file)] = _with_axes(_described(root, file, documents[file]), documents)
    return list(arrays.values())


def array_folder_of(name: str) -> str | None:
    """The folder of the array that a file belongs to, if the file is named like a chunk."""
    return match["array"] if (match := _CHUNK.fullmatch(name)) else None
