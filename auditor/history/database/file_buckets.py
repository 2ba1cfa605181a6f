"""Lists of files as they are stored: in compressed buckets, of which a change touches few."""

import json
import marshal
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from auditor.core import names
from auditor.core.packed import FIELDS, PLACES, WITHOUT_TIME, Digested, Field, Fields, Packed, column
from auditor.core.snapshot import FileState
from auditor.core.text import raw

_FILES_PER_BUCKET = 256
_MOST_ROWS_HELD = 1 << 16

Bucket = list[Sequence[Any]]


def decoded(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _rows(data: bytes) -> list[list[Any]]:
    """Decodes a bucket, filling in 0 for rows that were stored without a change time."""
    rows: list[list[Any]] = decoded(data)
    return [row if len(row) == len(FileState._fields) else [*row, 0] for row in rows]


class StoredFiles(Packed[FileState]):
    """Stored files that stay compressed until rows are needed, which is rare in a comparison with a listing."""

    def __init__(self, buckets: Sequence[bytes]) -> None:
        super().__init__(FileState, ())
        self._buckets = buckets
        self._sizes, self._counts, self._hashes = array("q"), list[int](), dict[Fields, Sequence[int]]()

    def prepare(self) -> None:
        self._index(FIELDS, WITHOUT_TIME)

    def _index(self, *wanted: Fields) -> None:
        if not (hashes := {each: array("q") for each in wanted if each not in self._hashes}):
            return
        sizes, counts = array("q"), []
        for rows in map(_rows, self._buckets):
            columns = list(zip(*rows, strict=True))
            sizes.extend(columns[1])
            counts.append(len(rows))
            for fields, known in hashes.items():
                known.extend(map(hash, zip(*(columns[PLACES[each]] for each in fields), strict=True)))
        self._sizes, self._counts, self._hashes = sizes, counts, {**self._hashes, **hashes}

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

    def with_digests(self, digests: Collection[str]) -> Iterator[FileState]:
        """The files that have one of these digests. Only the buckets that mention one are parsed."""
        wanted = [each.encode() for each in digests]
        likely = (each for each in self._buckets if any(map(zlib.decompress(each).__contains__, wanted)))
        return (
            each for each in map(FileState._make, chain.from_iterable(map(_rows, likely))) if each.digest in digests
        )

    def _by_page(self) -> Iterator[tuple[int, Packed[FileState]]]:
        return ((count, StoredFiles([each])) for count, each in zip(self._counts, self._buckets, strict=True))

    @cached_property
    def _sorted(self) -> tuple[FileState, ...]:
        return tuple(sorted(self.in_any_order()))

    def __iter__(self) -> Iterator[FileState]:
        return iter(self._sorted)

    def __len__(self) -> int:
        if not self._hashes:
            self.prepare()
        return len(self._sizes)


def buckets_of(files: Sequence[FileState]) -> Iterator[tuple[str, Bucket]]:
    """Yields (folder, bucket) as each folder completes. Names are hashed, so one new file changes one bucket."""
    rows = files.values() if isinstance(files, Packed) else files
    sizes: dict[str, int] = Counter(map(names.folder, column(files, "name")))
    runs: Iterable[tuple[str, Iterable[Sequence[Any]]]] = groupby(rows, lambda row: names.folder(row[0]))
    if len(sizes) > 64 and len(files) < 16 * len(sizes):  # a folder for each record
        sizes, runs = {"": len(files)}, [("", rows)]
    to_come = dict(sizes)
    open_folders: dict[str, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for folder, run in runs:
        buckets, count = open_folders[folder], 1 << (sizes[folder] // _FILES_PER_BUCKET).bit_length()
        as_bytes = isinstance(files, Digested) and sizes[folder] > _MOST_ROWS_HELD  # in under half the memory
        for row in run:
            stored: Any = row if row[-1] else row[:-1]
            buckets[zlib.crc32(raw(row[0])) % count].append(marshal.dumps(stored) if as_bytes else stored)
            to_come[folder] -= 1
        if not to_come[folder]:
            for _, held in sorted(open_folders.pop(folder).items()):
                yield folder, sorted(map(marshal.loads, held) if as_bytes else held, key=itemgetter(0))
