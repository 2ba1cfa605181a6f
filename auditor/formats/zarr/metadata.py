"""The arrays of a store, and the file of each chunk. A listing needs no more, and so not the library."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from auditor.model.text import brief
from auditor.planning import names, stores
from auditor.planning.survey import MALFORMED, Survey

_OF_ARRAYS = ("zarr.json", ".zarray")
_CONSOLIDATED = ".zmetadata"
_OTHERS = (".zgroup", ".zattrs")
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

    @property
    def grid(self) -> tuple[int, ...]:
        return tuple(-(-length // step) for length, step in zip(self.shape, self.steps, strict=True))

    @property
    def chunk_count(self) -> int:
        return math.prod(self.grid)

    def place_of(self, name: str) -> tuple[int, ...] | None:
        """Of the chunk that a file holds, if it holds one."""
        if not self.shape:
            return () if name in (f"{self.start}0", self.start[:-1]) else None
        parts = name.removeprefix(self.start).split(self.separator)
        if not name.startswith(self.start) or len(parts) != len(self.shape) or not all(map(str.isdecimal, parts)):
            return None
        place = tuple(map(int, parts))
        inside = all(at * step < length for at, step, length in zip(place, self.steps, self.shape, strict=True))
        return place if inside and self.file_of(place) == name else None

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
        raise stores.unsupported(file, "lays its chunks out in a way that is unknown here")
    else:
        steps, keys = document["chunk_grid"]["configuration"]["chunk_shape"], document["chunk_key_encoding"]
        is_older = keys["name"] == "v2"
        separator = keys.get("configuration", {}).get("separator", "." if is_older else "/")
        start = "" if is_older else f"c{separator}"
    shape = _sizes(document["shape"], 0)
    if len(steps := _sizes(steps, 0 if 0 in shape else 1)) != len(shape) or separator not in ("/", "."):
        raise ValueError("its chunks do not fit its shape")
    text = json.dumps({key: value for key, value in document.items() if key != "attributes"})
    name = folder[len(root) : -1] or "array"
    return Described(name, file, text, shape, tuple(each or 1 for each in steps), folder + start, separator)


def _promised(file: str, document: dict[str, Any]) -> Iterator[str]:
    """The metadata files that a consolidated one has copied."""
    folder = stores.root_of(file)
    if names.base(file) == _CONSOLIDATED:
        yield from (folder + key for key in document["metadata"] if key.endswith((".zarray", ".zgroup")))
    elif consolidated := document.get("consolidated_metadata"):
        yield from (f"{folder}{key}/zarr.json" for key in consolidated["metadata"])


def arrays_in(survey: Survey, root: str, split: str | None) -> list[Described]:
    """Reports what cannot be understood. Raises NoPlan."""
    arrays = []
    wanted = (
        each.name
        for each in stores.files_in(survey, root)
        if not survey.reach.ignores(f"{stores.root_of(each.name)}file")
    )
    files = [name for name in wanted if names.base(name) in (*_OF_ARRAYS, _CONSOLIDATED, *_OTHERS)]
    for file in files:
        data = stores.required(survey, file)
        try:
            document = dict(json.loads(data).items())
            if names.base(file) == "zarr.json" and document["node_type"] not in ("array", "group"):
                raise ValueError("it is of neither an array nor a group")
            if names.base(file) == ".zarray" or (names.base(file) == "zarr.json" and document["node_type"] == "array"):
                arrays.append(_described(root, file, document))
            for lost in (each for each in _promised(file, document) if each not in survey.files):
                stores.report_missing(survey, lost, file, split)
        except MALFORMED as error:
            raise stores.invalid(file, f"cannot be understood ({brief(repr(error), 100)})") from None
    if not files:
        stores.required(survey, f"{root}zarr.json")
    return list({stores.root_of(each.file): each for each in arrays}.values())  # of both versions, the newer


def array_folder_of(name: str) -> str | None:
    """For a file that is named as a chunk is."""
    return match["array"] if (match := _CHUNK.fullmatch(name)) else None
