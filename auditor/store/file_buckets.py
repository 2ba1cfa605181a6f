"""Lists of files as they are stored: in compressed buckets, of which a change touches few."""

import json
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from auditor.model.packed import FIELDS, PLACES, WITHOUT_TIME, Field, Fields, Packed, column
from auditor.model.snapshot import FileState
from auditor.model.text import raw

_FILES_PER_BUCKET = 256

Bucket = list[Sequence[Any]]


def decoded(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _rows(data: bytes) -> list[list[Any]]:
    """A row without a change time is stored without that field."""
    rows: list[list[Any]] = decoded(data)
    return [row if len(row) == len(FileState._fields) else [*row, 0] for row in rows]


class StoredFiles(Packed[FileState]):
    """Stays compressed until its rows are asked for, which a comparison with a listing seldom does."""

    def __init__(self, buckets: Sequence[bytes]) -> None:
        super().__init__(FileState, ())
        self._buckets = buckets
        self._sizes, self._hashes = array("q"), dict[Fields, Sequence[int]]()

    def prepare(self) -> None:
        self._index(FIELDS, WITHOUT_TIME)

    def _index(self, *wanted: Fields) -> None:
        if not (hashes := {each: array("q") for each in wanted if each not in self._hashes}):
            return
        sizes = array("q")
        for rows in map(_rows, self._buckets):
            columns = list(zip(*rows, strict=True))
            sizes.extend(columns[1])
            for fields, known in hashes.items():
                known.extend(map(hash, zip(*(columns[PLACES[each]] for each in fields), strict=True)))
        self._sizes, self._hashes = sizes, {**self._hashes, **hashes}

    def column(self, field: Field) -> Iterator[Any]:
        if field != "size":
            return map(itemgetter(PLACES[field]), self.values())
        self.prepare()
        return iter(self._sizes)

    def hashes(self, fields: Fields) -> Iterable[int]:
        self._index(*((FIELDS, WITHOUT_TIME) if fields in (FIELDS, WITHOUT_TIME) else (fields,)))
        return self._hashes[fields]

    def values(self) -> Iterator[Sequence[Any]]:
        return chain.from_iterable(map(_rows, self._buckets))

    @cached_property
    def _sorted(self) -> tuple[FileState, ...]:
        return tuple(sorted(self.in_any_order()))

    def __iter__(self) -> Iterator[FileState]:
        return iter(self._sorted)

    def __len__(self) -> int:
        if not self._hashes:
            self.prepare()
        return len(self._sizes)


def _folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def _groups(files: Sequence[FileState]) -> Iterator[Bucket]:
    """Each folder's rows, as soon as they are complete."""
    rows = files.values() if isinstance(files, Packed) else files
    sizes = Counter(map(_folder_of, column(files, "name")))
    if len(sizes) > 64 and len(files) < 16 * len(sizes):  # a folder for each record
        yield list(rows)
        return
    open_folders: dict[str, Bucket] = defaultdict(list)
    for folder, run in groupby(rows, lambda row: _folder_of(row[0])):
        open_folders[folder] += run
        if len(open_folders[folder]) == sizes[folder]:
            yield open_folders.pop(folder)


def _buckets(rows: Bucket) -> Iterator[Bucket]:
    """By the name's hash, never by position: one new file must change one bucket."""
    count = 1 << (len(rows) // _FILES_PER_BUCKET).bit_length()
    buckets: list[Bucket] = [[] for _ in range(count)]
    for row in sorted(rows, key=itemgetter(0)):
        buckets[zlib.crc32(raw(row[0])) % count].append(row if row[-1] else row[:-1])
    return filter(None, buckets)


def buckets_of(files: Sequence[FileState]) -> Iterator[tuple[str, Bucket]]:
    """Each with its folder."""
    for rows in _groups(files):
        yield from ((_folder_of(rows[0][0]), bucket) for bucket in _buckets(rows))
