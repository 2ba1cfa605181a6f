"""Long lists of files, in a twentieth of the memory that tuples take, and quick to send to another process."""

import json
import marshal
import zlib
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, filterfalse, groupby, islice, repeat
from operator import attrgetter, itemgetter
from typing import Any, Literal, Self, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])
"""An Entry or a FileState. Both start with name, size and time, and end with the change time."""

Field = Literal["name", "size", "mtime_ns", "ctime_ns", "digest", "records"]
Fields = tuple[Field, ...]
FIELDS: Fields = ("name", "size", "mtime_ns", "ctime_ns")
WITHOUT_TIME = FIELDS[:2]
WITH_DIGEST: Fields = (*FIELDS, "digest")
PLACES: dict[Field, int] = {"name": 0, "size": 1, "mtime_ns": 2, "digest": 3, "records": 4, "ctime_ns": -1}  # in a row
Page = tuple[int, Sequence[bytes | memoryview]]
"""A number of files, and their values of each field."""

_PAGE_ROWS = 1024
_PLAIN_MARSHAL = 2  # a version that gives equal bytes for equal values


class Columnar(Sequence[Row]):
    """Rows that are kept as columns. It stands in for a tuple of them."""

    def column(self, field: Field) -> Iterator[Any]:
        """Yields one field of each file, without building rows."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Columnar | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


class Packed(Columnar[Row]):
    """Keeps names, sizes and times. The other fields of a row have their defaults."""

    _fields = FIELDS

    def __init__(self, kind: type[Row], pages: Iterable[Page]) -> None:
        self._kind, self.pages = kind, tuple(pages)

    @classmethod
    def of(cls, kind: type[Row], groups: Iterable[Iterable[Any]]) -> Self:
        """Packs groups of rows. Groups that are already packed share their pages with the result."""
        pages = list[Page]()
        for is_packed, run in groupby(groups, lambda group: type(group) is cls):
            if is_packed:
                pages += chain.from_iterable(map(attrgetter("pages"), run))
            else:
                pages += cls._pages_of(chain.from_iterable(run))
        return cls(kind, pages)

    @classmethod
    def of_columns(cls, kind: type[Row], files: Sequence[Any]) -> Self:
        """Packs one group, without building rows where it has none."""
        parts = (files[start : start + _PAGE_ROWS] for start in range(0, len(files), _PAGE_ROWS))
        return cls(kind, (cls._page([tuple(column(part, each)) for each in cls._fields]) for part in parts))

    @classmethod
    def _pages_of(cls, rows: Iterator[Sequence[Any]]) -> Iterator[Page]:
        while every := list(zip(*islice(rows, _PAGE_ROWS), strict=True)):
            yield cls._page([every[PLACES[each]] for each in cls._fields])

    @classmethod
    def _page(cls, columns: Sequence[tuple[Any, ...]]) -> Page:
        return len(columns[0]), tuple(zlib.compress(cls._encoded(each), 1) for each in columns)

    @staticmethod
    def _encoded(values: tuple[Any, ...]) -> bytes:
        return marshal.dumps(values, _PLAIN_MARSHAL)

    @staticmethod
    def _decoded(data: bytes) -> Any:
        return marshal.loads(data)

    def prepare(self) -> None:
        """Precomputes what a comparison with a listing needs."""

    def contents(self) -> Iterator[bytes | memoryview]:
        return (data for _, columns in self.pages for data in columns)

    def column(self, field: Field) -> Iterator[Any]:
        if field not in self._fields:
            return repeat(None, len(self))
        compressed = (columns[self._fields.index(field)] for _, columns in self.pages)
        return chain.from_iterable(map(self._decoded, map(zlib.decompress, compressed)))

    def hashes(self, fields: Fields) -> Iterable[int]:
        return map(hash, zip(*map(self.column, fields), strict=True))

    def values(self) -> Iterator[Sequence[Any]]:
        """Yields each row's values, in page order."""
        *first, last = map(self.column, FIELDS)
        others = self._kind(*FIELDS[:-1])[len(first) : -1]
        return zip(*first, *map(repeat, others), last, strict=False)

    def in_any_order(self) -> Iterator[Row]:
        return map(partial(tuple.__new__, self._kind), self.values())

    def _by_page(self) -> Iterator[tuple[int, "Packed[Row]"]]:
        return ((page[0], type(self)(self._kind, [page])) for page in self.pages)

    def chosen(self, flags: Iterator[bool]) -> Iterator[Row]:
        """Takes a flag for each row, in the order of `hashes`. A page with none set is not unpacked."""
        for count, page in self._by_page():
            if any(own := list(islice(flags, count))):
                yield from compress(page.in_any_order(), own)

    def __iter__(self) -> Iterator[Row]:
        return self.in_any_order()

    def __len__(self) -> int:
        return sum(count for count, _ in self.pages)

    def __getitem__(self, index: Any) -> Any:
        return next(iter(self)) if index == 0 and self else tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if isinstance(other, Packed) and sum(self.hashes(WITH_DIGEST)) != sum(other.hashes(WITH_DIGEST)):
            return False  # without making rows
        return super().__eq__(other)

    __hash__ = Columnar.__hash__


class Digested(Packed[Row]):
    """Files that were read, with every field. Its pages are stored, so they are JSON: marshal trusts its input."""

    _fields = tuple(PLACES)

    @staticmethod
    def _encoded(values: tuple[Any, ...]) -> bytes:
        return json.dumps(values, separators=(",", ":")).encode()

    @staticmethod
    def _decoded(data: bytes) -> Any:
        return json.loads(data)

    def values(self) -> Iterator[Sequence[Any]]:
        return zip(*map(self.column, self._fields), strict=True)


def in_any_order(files: Iterable[Row]) -> Iterator[Row]:
    return files.in_any_order() if isinstance(files, Packed) else iter(files)


def column(files: Iterable[Any], field: Field) -> Iterator[Any]:
    """Yields one field of each file without building rows, in the order of `in_any_order`."""
    return files.column(field) if isinstance(files, Columnar) else map(attrgetter(field), files)


def named(files: Iterable[Row], names: Collection[str]) -> Iterator[Row]:
    """The rows that have these names, in any order."""
    return (row for row in in_any_order(files) if row[0] in names) if names else iter(())


def unmatched(
    before: Sequence[Sequence[Row]], after: Sequence[Sequence[Row]], fields: Fields
) -> tuple[list[Row], list[Row]]:
    """Returns each side's rows that have no equal in `fields` on the other side, compared by 64-bit hashes.

    Rows are sorted by name, except that `Digested` rows keep their own order.
    """

    def hashes(groups: Sequence[Sequence[Row]]) -> Sequence[int]:
        parts = (
            each.hashes(fields) if isinstance(each, Packed) else map(hash, map(attrgetter(*fields), each))
            for each in groups
        )
        return array("q", chain.from_iterable(parts))

    def rows_of(groups: Sequence[Sequence[Row]], own: Sequence[int], wanted: set[int]) -> list[Row]:
        if not wanted:
            return []
        flags = map(wanted.__contains__, own)
        rows = chain(*(each.chosen(flags) if isinstance(each, Packed) else compress(each, flags) for each in groups))
        return list(rows) if all(type(each) is Digested for each in groups) else sorted(rows, key=itemgetter(0))

    old, new = hashes(before), hashes(after)
    if not (gone := _lacking(old, new)) and len(old) == len(new) and sum(old) == sum(new):
        return [], []
    return rows_of(before, old, gone), rows_of(after, new, _lacking(new, old))


def _lacking(hashes: Iterable[int], among: Iterable[int]) -> set[int]:
    return set(filterfalse(set(among).__contains__, hashes))
