"""Long lists of files, in a twentieth of the memory that tuples take, and quick to send to another process."""

import marshal
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, filterfalse, repeat
from operator import attrgetter
from typing import Any, Literal, Self, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])
"""An Entry or a FileState. Both start with name, size and time, and end with the change time."""

Field = Literal["name", "size", "mtime_ns", "ctime_ns"]
Fields = tuple[Field, ...]
FIELDS: Fields = ("name", "size", "mtime_ns", "ctime_ns")
PLACES = dict(zip(FIELDS, (0, 1, 2, -1), strict=True))  # in a row
WITHOUT_TIME = FIELDS[:2]
Page = tuple[int, tuple[bytes, ...]]
"""A number of files, and their values of each field."""

_PAGE_ROWS = 1024
_PLAIN_MARSHAL = 2  # a version that gives equal bytes for equal values


def _pages_of(rows: Sequence[Sequence[Any]]) -> Iterator[Page]:
    for start in range(0, len(rows), _PAGE_ROWS):
        every = list(zip(*rows[start : start + _PAGE_ROWS], strict=True))
        columns = [every[place] for place in PLACES.values()]
        yield len(columns[0]), tuple(zlib.compress(marshal.dumps(each, _PLAIN_MARSHAL), 1) for each in columns)


class Packed(Sequence[Row]):
    """Keeps names, sizes and times. The other fields of a row have their defaults."""

    def __init__(self, kind: type[Row], pages: Iterable[Page]) -> None:
        self._kind, self._pages = kind, tuple(pages)

    @classmethod
    def of(cls, kind: type[Row], groups: Iterable[Sequence[Any]]) -> Self:
        pages, loose = list[Page](), list[Any]()
        for group in groups:
            if type(group) is Packed:
                pages += (*_pages_of(loose), *group._pages)
                loose = []
            else:
                loose += group
        return cls(kind, (*pages, *_pages_of(loose)))

    def prepare(self) -> None:
        """Does ahead of time what a comparison would."""

    def contents(self) -> Iterator[bytes]:
        return (data for _, columns in self._pages for data in columns)

    def column(self, field: Field) -> Iterator[Any]:
        compressed = (columns[FIELDS.index(field)] for _, columns in self._pages)
        return chain.from_iterable(map(marshal.loads, map(zlib.decompress, compressed)))

    def hashes(self, fields: Fields) -> Iterable[int]:
        return map(hash, zip(*map(self.column, fields), strict=True))

    def values(self) -> Iterator[Sequence[Any]]:
        """Each row's, in the order of the pages."""
        *first, last = map(self.column, FIELDS)
        others = self._kind(*FIELDS[:-1])[len(first) : -1]
        return zip(*first, *map(repeat, others), last, strict=False)

    def in_any_order(self) -> Iterator[Row]:
        return map(partial(tuple.__new__, self._kind), self.values())

    def __iter__(self) -> Iterator[Row]:
        return self.in_any_order()

    def __len__(self) -> int:
        return sum(count for count, _ in self._pages)

    def __getitem__(self, index: Any) -> Any:
        return next(iter(self)) if index == 0 and self else tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Packed | tuple) and tuple(self) == tuple(other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


def in_any_order(files: Iterable[Row]) -> Iterator[Row]:
    return files.in_any_order() if isinstance(files, Packed) else iter(files)


def column(files: Iterable[Any], field: Field) -> Iterator[Any]:
    """In the order of `in_any_order`, and without making rows."""
    return files.column(field) if isinstance(files, Packed) else map(attrgetter(field), files)


def unmatched(
    before: Sequence[Sequence[Row]], after: Sequence[Sequence[Row]], fields: Fields
) -> tuple[list[Row], list[Row]]:
    """The rows of either side's groups that have no equal in these fields on the other, told by 64-bit hashes."""

    def hashes(groups: Sequence[Sequence[Row]]) -> Sequence[int]:
        parts = (
            each.hashes(fields) if isinstance(each, Packed) else map(hash, map(attrgetter(*fields), each))
            for each in groups
        )
        return array("q", chain.from_iterable(parts))

    def rows_of(groups: Sequence[Sequence[Row]], own: Sequence[int], wanted: set[int]) -> list[Row]:
        rows = chain.from_iterable(map(in_any_order, groups))
        return sorted(compress(rows, map(wanted.__contains__, own)), key=lambda row: row[0]) if wanted else []

    old, new = hashes(before), hashes(after)
    known = set(old)
    distinct = len(known)
    known.difference_update(new)
    if not known and distinct == len(new):
        return [], []
    fresh = set(filterfalse(set(old).__contains__, new))
    return rows_of(before, old, known), rows_of(after, new, fresh)
