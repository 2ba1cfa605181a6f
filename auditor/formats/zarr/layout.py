"""Cuts a store into runs of rows, so that workers share it and each file is in one shard."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from auditor.formats.zarr import metadata
from auditor.formats.zarr.metadata import Described
from auditor.model.options import options_from
from auditor.model.plan import Entry, Layout, Shard
from auditor.model.text import plural
from auditor.model.vocabulary import Code
from auditor.planning import stores
from auditor.planning.buckets import MOST_BYTES, buckets
from auditor.planning.survey import Survey
from auditor.reading import first_axes
from auditor.reading.first_axes import Lengths, RecordOption
from auditor.reading.regions import pieces

_MOST_FILES = 1024
_UNWRITTEN = (
    "Loaders get the fill value there. Zarr writes no chunk that holds only that value, but a lost one looks the same."
)

Chunks = dict[tuple[int, ...], Entry]


class Part(NamedTuple):
    """What the reader needs to know."""

    arrays: tuple[Described, ...]
    store: str  # its name in findings
    rows: range | None = None  # that are records
    is_the_record: bool = False  # of the shards of a store that is one record, this one counts


@dataclass
class _Store:
    root: str
    arrays: dict[Described, Chunks]
    lengths: Lengths

    @property
    def name(self) -> str:
        return self.root.rstrip("/") or (next(iter(self.arrays)).file if len(self.arrays) == 1 else "the store")


def _store(survey: Survey, root: str, split: str | None) -> _Store:
    arrays: dict[Described, Chunks] = {}
    for array in metadata.arrays_in(survey, root, split):
        files = (
            each for each in stores.files_in(survey, stores.root_of(array.file)) if not survey.reach.excludes(each.name)
        )
        arrays[array] = {place: each for each in files if (place := array.place_of(each.name)) is not None}
        _note_unwritten(survey, array, arrays[array], split)
    _note_orphans(survey, root, [stores.root_of(each.file) for each in arrays], split)
    lengths = {each.name: each.shape[0] for each in arrays if each.shape}
    return _Store(root, arrays, first_axes.telling(lengths, [each.name for each in survey.spec.features]))


def _note_unwritten(survey: Survey, array: Described, chunks: Chunks, split: str | None) -> None:
    if len(chunks) < array.chunk_count and array.shape:
        every = (
            tuple(each.start for each in piece) for piece in pieces([(0, n) for n in array.grid], [1] * len(array.grid))
        )
        first = array.file_of(next(place for place in every if place not in chunks))
        absent, due = array.chunk_count - len(chunks), plural(array.chunk_count, "chunk")
        message = f"`{array.name}` has no file for {absent} of its {due}, such as {first}."
        survey.report(Code.ODDITY, message, _UNWRITTEN, split=split, file=first)


def _note_orphans(survey: Survey, root: str, folders: Sequence[str], split: str | None) -> None:
    """Chunks of an array that has lost its metadata."""
    own = frozenset(folders)
    rest = (each.name for each in stores.files_in(survey, root) if own.isdisjoint(stores.parents_of(each.name)))
    orphans = {
        folder: name
        for name in rest
        if not survey.reach.ignores(name) and (folder := metadata.array_folder_of(name)) is not None
    }
    said = {stores.root_of(each.file or "") for each in survey.findings if each.code is Code.FILE_MISSING}
    for folder, name in orphans.items():
        if folder not in said:
            lost = folder + ("zarr.json" if name[len(folder) :].startswith("c") else ".zarray")
            survey.missing(lost, f"the chunk {name}", split)


def _anchor(survey: Survey, store: _Store) -> tuple[Entry, ...]:
    """A shard needs a file, even where no chunk was written."""
    return tuple(survey.files[each.file] for each in list(store.arrays)[:1])


def _uncounted(store: _Store, arrays: Sequence[Described]) -> Iterator[Shard]:
    for array in arrays:
        for bucket in buckets(list(store.arrays[array].values())):
            yield replace(bucket, promised=0, about=Part((array,), store.name))


def _by_rows(survey: Survey, store: _Store) -> Iterator[Shard]:
    rows = min(store.lengths.values(), default=0)
    columns = tuple(each for each in store.arrays if each.name in store.lengths or each.shape[:1] == (rows,))
    step = math.lcm(*(each.steps[0] for each in columns))
    bands = defaultdict[int, list[Entry]](list)
    for array in columns:
        for place, entry in store.arrays[array].items():
            bands[min(place[0] * array.steps[0], max(rows - 1, 0)) // step].append(entry)
    files, size, start = list[Entry](), 0, 0
    for band in sorted(bands):
        if len(files) >= _MOST_FILES or size >= MOST_BYTES:
            yield Shard(tuple(files), band * step - start, about=Part(columns, store.name, range(start, band * step)))
            files, size, start = [], 0, band * step
        files, size = files + bands[band], size + sum(each.size for each in bands[band])
    if files or rows:
        yield Shard(
            tuple(files) or _anchor(survey, store), rows - start, about=Part(columns, store.name, range(start, rows))
        )
    yield from _uncounted(store, [each for each in store.arrays if each not in columns])


def _as_one(survey: Survey, store: _Store) -> Iterator[Shard]:
    declared = [f"{each.name}/" for each in survey.spec.features]
    named = tuple(each for each in store.arrays if any(name.startswith(f"{each.name}/") for name in declared))
    files = tuple(entry for each in named for entry in store.arrays[each].values()) or _anchor(survey, store)
    if files:
        yield Shard(files, 1, about=Part(named, store.name, is_the_record=True))
    yield from _uncounted(store, [each for each in store.arrays if each not in named])


def _unfilled(arrays: Mapping[Described, Chunks]) -> Iterator[str]:
    for array, chunks in arrays.items():
        if array.shape and array.shape[0] % array.steps[0]:
            last = array.grid[0] - 1
            yield from (entry.name for place, entry in chunks.items() if place[0] == last)


def plan(survey: Survey, roots: list[str]) -> Layout:
    homes, layout = stores.splits_of(survey, (f"{root}zarr.json" for root in roots)), stores.Parts(survey)
    by_split = defaultdict[str | None, list[_Store]](list)
    for root in roots:
        if layout.wants(split := homes[f"{root}zarr.json"]):
            by_split[split].append(_store(survey, root, split))
    stated = options_from(RecordOption, survey.spec.settings).record
    for split, own in by_split.items():
        record = stated or first_axes.record_of([each.lengths for each in own])
        for store in own:
            if record == "file":
                if not stated and (miss := first_axes.near_miss(store.lengths)):
                    survey.report(Code.ODDITY, f"{store.name} {miss}", first_axes.AS_ONE_RECORD, split=split)
                layout.add(split, _as_one(survey, store), int(bool(store.arrays)))
                continue
            if difference := first_axes.disagreement(store.lengths):
                advice = "Write it again, or set `record: file`."
                survey.report(Code.SHARD_SIZE_MISMATCH, f"{store.name} {difference}", advice, split=split)
            layout.add(split, _by_rows(survey, store), min(store.lengths.values(), default=0))
    unfilled = (name for own in by_split.values() for store in own for name in _unfilled(store.arrays))
    return replace(layout.layout(), unfilled=tuple(unfilled))
