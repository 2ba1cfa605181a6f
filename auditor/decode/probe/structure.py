"""Finds the named parts of an element, and how many records a batch holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .tally import Axis, Tally

PLAIN = frozenset({type(None), bool, int, float, str, bytes})
NOT_BATCHED = "the dataset is said to be batched, but its elements have no leading dimension"
DEEPEST = 16
_LEAVES = PLAIN | {list}  # in a record
_FEW_FIELDS = 4

Parts = dict[str, Any]


class Transposed(list[Any]):
    """What PyTorch's default collate makes of records that hold a list of numbers: a tensor for each position."""


def is_array(value: Any) -> bool:
    return hasattr(value, "__array__") or hasattr(type(value), "__array_interface__")


def fields_of(value: Any) -> Iterable[tuple[Any, Any]] | None:
    """The members of whatever names them: a mapping, a named tuple, a table, or an object with attributes."""
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return zip(value._fields, value)
    if hasattr(value, "column_names") and hasattr(value, "to_pydict"):
        return dict(value.to_pydict()).items()
    if isinstance(value, type) or (is_array(value) and not hasattr(value, "columns")):
        return None
    if callable(getattr(value, "items", None)):
        return list(value.items())
    names = getattr(value, "__dataclass_fields__", None) or getattr(value, "__dict__", ())
    public = [name for name in names if not name.startswith("_")]
    return [(name, getattr(value, name)) for name in public or names] or None


def length_of(part: Any) -> int | None:
    if isinstance(part, (list, tuple)):
        return len(part[0] if isinstance(part, Transposed) else part)
    shape = getattr(part, "shape", None)
    return shape[0] if shape is not None and len(shape) else None


def _are_alike(items: Sequence[Any]) -> bool:
    kinds = {(type(each), str(getattr(each, "dtype", "")), getattr(each, "ndim", 0)) for each in items}
    return len(kinds - {(type(None), "", 0)}) <= 1


class Structure:
    """Parts are named as in `0/image`. `asked` is how many records the loader meant to put in a batch, if known."""

    def __init__(self, *, batched: bool, by_default_collate: bool = False) -> None:
        self._batched, self._by_default_collate = batched, by_default_collate
        self._lists_records: dict[str, bool] = {}  # as the first batch had it, since a short one may be ambiguous
        self._array_types: set[type] = set()  # so that they are quickly told from containers
        self._tally, self._lengths, self._guessed = Tally(), dict[Axis, int](), 0

    def taken_apart(self, element: Any, asked: int | None) -> tuple[Parts, int]:
        """An element's parts, and its size as far as it shows that by itself."""
        if type(element) is dict and not self._batched and _LEAVES.issuperset(map(type, element.values())):
            return {str(key): each for key, each in element.items()}, 1
        parts: Parts = {}
        self._lengths = {}
        self._add(parts, "", element, self._batched, asked, 0)
        if not self._batched:
            return parts, 1
        size = _size(parts, asked) if element is not None and parts else 0
        if not self._by_default_collate:
            self._guessed += size
            self._tally.add(self._lengths | _axes_of(parts) if size else {}, asked)
        return parts, size

    def correction(self) -> int:
        """What the sizes so far must be corrected by."""
        records = self._tally.records()
        return 0 if records is None else records - self._guessed

    def _add(self, parts: Parts, name: str, node: Any, batched: bool, asked: int | None, depth: int) -> None:
        if type(node) in self._array_types and not getattr(node, "is_nested", False):
            parts[name or "element"] = node
            return None
        node = list(node.unbind()) if getattr(node, "is_nested", False) is True else node  # a ragged tensor of PyTorch
        fields: Iterable[tuple[Any, Any]] | None = node.items() if type(node) is dict else None
        if fields is None and type(node) not in PLAIN and depth < DEEPEST:
            fields = None if type(node) in (list, tuple) else fields_of(node)
            if fields is None and isinstance(node, (list, tuple)):
                return self._add_sequence(parts, name, node, batched, asked, depth)
        if fields is None:
            parts[name or "element"] = node
            self._array_types.update([type(node)] * is_array(node))
        for key, child in fields or ():
            self._add(parts, f"{name}/{key}" if name else str(key), child, batched, asked, depth + 1)
        return None

    def _add_sequence(self, parts: Parts, name: str, items: Any, batched: bool, asked: int | None, depth: int) -> None:
        if batched:
            self._lengths[f"{name}[]", 0] = len(items)
            if not (name or self._lists_records or self._by_default_collate) and _is_zipped(items, asked):
                self._lists_records = dict.fromkeys(map(str, range(len(items))), True) | {"": False}
        if not batched and isinstance(items, list) and (name or _are_alike(items)):
            parts[name or "element"] = items
        elif batched and self._is_of_records(name, items, asked):
            self._add_records(parts, name, items, depth)
        elif batched and self._by_default_collate and name and _are_alike(items) and getattr(items[0], "ndim", 0) == 1:
            parts[name] = Transposed(items)
        else:
            self._add(parts, name, dict(enumerate(items)), batched, asked, depth)

    def _add_records(self, parts: Parts, name: str, records: Sequence[Any], depth: int) -> None:
        if PLAIN.issuperset(map(type, records)):
            parts[name or "element"] = list(records)
            return
        rows: list[Parts] = [{} for _ in records]
        for row, record in zip(rows, records):
            self._add(row, name, record, False, None, depth + 1)
        for inner in dict.fromkeys(inner for row in rows for inner in row):
            parts[inner] = [row.get(inner) for row in rows]

    def _is_of_records(self, name: str, items: Sequence[Any], asked: int | None) -> bool:
        """A sequence in a batch has an item for each record, or one for each field."""
        if PLAIN.issuperset(map(type, items)):
            return True
        if name not in self._lists_records:
            self._lists_records[name] = not self._by_default_collate and _looks_like_records(name, items, asked)
        return self._lists_records[name]


def _axes_of(parts: Parts) -> dict[Axis, int]:
    def shape_of(part: Any) -> Sequence[int | None]:
        return [len(part), *map(length_of, part[:1])] if isinstance(part, list) else getattr(part, "shape", ())

    pairs = (((name, axis), length) for name, part in parts.items() for axis, length in enumerate(shape_of(part)[:2]))
    return {axis: length for axis, length in pairs if length is not None}


def _size(parts: Parts, asked: int | None) -> int:
    """The length that most parts have. A collate function may drop records, but cannot add any."""
    lengths = [length_of(each) for each in parts.values()]
    if asked is not None and asked in lengths:
        return asked
    votes = [
        (lengths.count(length), getattr(part, "ndim", 1) == 1, length)
        for length, part in zip(lengths, parts.values())
        if length is not None
    ]
    if not votes and asked is None:
        raise ValueError(NOT_BATCHED)
    return min(each for each in (max(votes)[2] if votes else None, asked) if each is not None)


def _is_zipped(items: Sequence[Any], asked: int | None) -> bool:
    """As `tuple(zip(*batch))` makes them: a sequence of records for each field."""
    are_sequences = all(type(each) in (list, tuple) and _are_alike(each) for each in items)
    lengths = set(map(length_of, items))
    return (
        are_sequences and len(lengths) == 1 and (isinstance(items, tuple) or (asked in lengths and len(items) != asked))
    )


def _looks_like_records(name: str, items: Sequence[Any], asked: int | None) -> bool:
    if not _are_alike(items) or (isinstance(items, tuple) and not (name and len(items) == asked)):
        return False
    lengths = set(map(length_of, items))
    if len(items) == asked or len(lengths) > 1 or None in lengths:
        return True
    return not (asked in lengths or (not name and len(items) <= _FEW_FIELDS))
