"""What is on disk below a dataset's path."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, groupby, islice
from operator import countOf, itemgetter
from typing import Any, Literal, TypeVar

from auditor.core.names import lies_in
from auditor.core.packed import Columnar, Field
from auditor.core.plan import Entry

_ROWS_AT_ONCE = 1024
Key = TypeVar("Key")


def span_of(folder: str, ordered: Sequence[Any], name_of: Callable[[Any], str] = str) -> slice:
    """The slice of sorted names that lie inside a folder. `0` is the character after the slash."""
    return slice(bisect_left(ordered, f"{folder}/", key=name_of), bisect_left(ordered, f"{folder}0", key=name_of))


class Entries(Columnar[Entry]):
    """Files in the order of their names, kept as columns. A selection shares the columns, and adds 4 bytes a file."""

    def __init__(self, columns: Sequence[Sequence[Any]], places: Sequence[int]) -> None:
        self._columns, self._places, self._name_at = columns, places, columns[0].__getitem__

    @classmethod
    def of(cls, files: Iterable[Sequence[Any]]) -> "Entries":
        if isinstance(files, Entries):
            return files
        rows, columns = iter(files), list[Any](([], array("q"), array("q"), [], array("q")))
        while page := list(islice(rows, _ROWS_AT_ONCE)):
            columns = list(map(_extended, columns, zip(*page, strict=True)))
        return cls(columns, array("I", sorted(range(len(columns[0])), key=columns[0].__getitem__)))

    def column(self, field: Field | Literal["kind"]) -> Iterator[Any]:
        return map(self._columns[Entry._fields.index(field)].__getitem__, self._places)

    def where(self, flags: Iterable[object]) -> "Entries":
        return Entries(self._columns, array("I", compress(self._places, flags)))

    def grouped(self, keys: Iterable[Key]) -> dict[Key, "Entries"]:
        """Takes a key for each file. It is quickest where equal keys follow each other."""
        groups, rest = defaultdict[Key, "array[int]"](lambda: array("I")), iter(self._places)
        for key, run in groupby(keys):
            groups[key].extend(islice(rest, countOf(run, key)))
        return {key: Entries(self._columns, places) for key, places in groups.items()}

    def inside(self, folder: str) -> "Entries":
        return Entries(self._columns, self._places[span_of(folder, self._places, self._name_at)]) if folder else self

    def starting_with(self, start: str, most: int) -> list[str]:
        at = bisect_left(self._places, start, key=self._name_at)
        return [name for name in map(self._name_at, self._places[at : at + most]) if name.startswith(start)]

    def named(self, name: str) -> Entry | None:
        at = bisect_left(self._places, name, key=self._name_at)
        return self[at] if at < len(self._places) and self._name_at(self._places[at]) == name else None

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Entries(self._columns, self._places[index])
        return _entry(map(itemgetter(self._places[index]), self._columns))

    def __iter__(self) -> Iterator[Entry]:
        return map(_entry, zip(*(map(each.__getitem__, self._places) for each in self._columns), strict=True))

    def __len__(self) -> int:
        return len(self._places)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the selected rows, and not the columns of the whole listing."""
        return tuple, (list(self),)


_entry = partial(tuple.__new__, Entry)  # twice as quick as Entry()


def _extended(column: Any, values: Sequence[Any]) -> Any:
    try:
        column += array("q", values) if isinstance(column, array) else values
    except OverflowError:  # a time after the year 2262
        return [*column, *values]
    return column


@dataclass(frozen=True)
class Listing:
    entries: Entries
    folders: tuple[str, ...] = ()
    unreadable: Mapping[str, str] = field(default_factory=dict)  # name: why
    single_file: bool = False
    links: Mapping[str, str] = field(default_factory=dict)  # to folders that are listed under another name
    upward: tuple[str, ...] = ()  # links to folders above the dataset

    def inside(self, folder: str) -> "Listing":
        """The files and folders in one folder, by their names from there."""
        if not folder:
            return self
        start = len(folder) + 1
        folders = self.folders[span_of(folder, self.folders)]
        return Listing(
            Entries.of((each.name[start:], *each[1:]) for each in self.entries.inside(folder)),
            tuple(each[start:] for each in folders),
            {name[start:]: why for name, why in self.unreadable.items() if name.startswith(f"{folder}/")},
        )

    def hides(self, name: str) -> bool:
        """Whether the name may exist in a place where we could not look."""
        return lies_in(name, *self.unreadable)
