"""Cuts a store into runs of rows, so that workers share it and each file is in one shard."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from blake3 import blake3

from auditor.core.options import RecordOption, options_from
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.versions import ArrayState
from auditor.core.vocabulary import Code
from auditor.layouts.arrays.zarr import metadata, soundness
from auditor.layouts.arrays.zarr.metadata import Described
from auditor.plan import stores
from auditor.plan.buckets import MOST_BYTES, buckets
from auditor.plan.survey import Survey
from auditor.readers.arrays import first_axes
from auditor.readers.arrays.first_axes import Lengths, Record

_MOST_FILES = 1024
_MEANING = ("dtype", "data_type", "chunks", "chunk_grid", "fill_value", "order")  # libraries respell the rest

Chunks = dict[tuple[int, ...], Entry]


class Part(NamedTuple):
    """A shard's context: the arrays and rows that it covers."""

    arrays: tuple[Described, ...]
    store: str  # its name in findings
    rows: range | None = None  # the rows that this shard counts as records
    is_the_record: bool = False  # if the whole store is one record, this is the shard that counts it

    def cache_key(self, shard: Shard) -> "Part":
        """Leaves out an array's length unless this shard holds its end, so that an append keeps the cache valid."""
        inner = (each.without_its_length() if self._ends_before(each, shard) else each for each in self.arrays)
        return self._replace(arrays=tuple(inner))

    def _ends_before(self, array: Described, shard: Shard) -> bool:
        if not array.shape or self.is_the_record:
            return False
        if self.rows is not None:
            return self.rows.stop < array.shape[0]
        places = filter(None, (array.place_of(each.name) for each in shard.files))
        return all(place[0] + 1 < array.grid[0] for place in places)


@dataclass
class _Store:
    root: str
    arrays: dict[Described, Chunks]
    lengths: Lengths

    @property
    def name(self) -> str:
        return self.root.rstrip("/") or (next(iter(self.arrays)).file if len(self.arrays) == 1 else "the store")


def _store(survey: Survey, root: str, split: str | None, stated: Record | None) -> _Store:
    described, arrays = metadata.arrays_in(survey, root, split), dict[Described, Chunks]()
    for array in described:
        inside = stores.files_in(survey, stores.root_of(array.file))
        places = {each: array.place_of(each.name) for each in inside if not survey.selection.excludes(each.name)}
        arrays[array] = {place: each for each, place in places.items() if place is not None}
        soundness.note_unwritten(survey, array, arrays[array], split)
        soundness.note_surplus(survey, array, [each.name for each, place in places.items() if place is None], split)
    soundness.note_orphans(survey, root, [stores.root_of(each.file) for each in arrays], split)
    soundness.note_lost_group(survey, root, described, split)
    soundness.compare_axes(survey, described, split)
    leading = {each.axes[0] for each in described if len(each.axes) > 1}
    across = {
        name for name, each in soundness.coordinates(described).items() if leading and each.axes[0] not in leading
    }
    lengths = {each.name: each.shape[0] for each in arrays if each.shape and not (stated and each.name in across)}
    return _Store(root, arrays, first_axes.telling(lengths, [each.name for each in survey.spec.features]))


def _anchor(survey: Survey, store: _Store) -> tuple[Entry, ...]:
    """A metadata file to stand in for the chunks, since a shard needs a file even if none was written."""
    return tuple(survey.files[each.file] for each in list(store.arrays)[:1])


def _uncounted(store: _Store, arrays: Sequence[Described]) -> Iterator[Shard]:
    for array in arrays:
        for bucket in buckets(list(store.arrays[array].values())):
            yield replace(bucket, promised=0, context=Part((array,), store.name))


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
            yield Shard(tuple(files), band * step - start, context=Part(columns, store.name, range(start, band * step)))
            files, size, start = [], 0, band * step
        files, size = files + bands[band], size + sum(each.size for each in bands[band])
    if files or rows:
        yield Shard(
            tuple(files) or _anchor(survey, store), rows - start, context=Part(columns, store.name, range(start, rows))
        )
    yield from _uncounted(store, [each for each in store.arrays if each not in columns])


def _as_one(survey: Survey, store: _Store) -> Iterator[Shard]:
    declared = [f"{each.name}/" for each in survey.spec.features]
    named = tuple(each for each in store.arrays if any(name.startswith(f"{each.name}/") for name in declared))
    rest = list(_uncounted(store, [each for each in store.arrays if each not in named]))
    files = tuple(entry for each in named for entry in store.arrays[each].values())
    if rest and not files:  # better than its metadata, which an append changes
        files, named = tuple(rest[0].files), (*named, *rest.pop(0).context.arrays)
    if files := files or _anchor(survey, store):
        yield Shard(files, 1, context=Part(named, store.name, is_the_record=True))
    yield from rest


def _state(array: Described) -> ArrayState:
    form = {key: value for key, value in json.loads(array.document).items() if key in _MEANING}
    return ArrayState(array.shape, blake3(json.dumps(form, sort_keys=True).encode()).hexdigest(16), tuple(array.steps))


def _unfilled(array: Described, chunks: Chunks) -> Iterator[str]:
    """The files that have room for more values, along any axis."""
    lasts = [(axis, length // step) for axis, (length, step) in enumerate(zip(array.shape, array.steps, strict=True))]
    return (entry.name for place, entry in chunks.items() if any(place[axis] == last for axis, last in lasts))


def plan(survey: Survey, roots: list[str]) -> Plan:
    homes, planned = stores.splits_of(survey, (f"{root}zarr.json" for root in roots)), stores.Parts(survey)
    stated = options_from(RecordOption, survey.spec.settings).record
    by_split = defaultdict[str | None, list[_Store]](list)
    for root in roots:
        if planned.wants(split := homes[f"{root}zarr.json"]):
            by_split[split].append(_store(survey, root, split, stated))
    for split, own in by_split.items():
        record = stated or first_axes.record_of([each.lengths for each in own])
        for store in own:
            if record == "file":
                if not stated and (miss := first_axes.near_miss(store.lengths)):
                    survey.report(Code.ODDITY, f"{store.name} {miss}", first_axes.AS_ONE_RECORD, split=split)
                planned.add(split, _as_one(survey, store), int(bool(store.arrays)))
                continue
            if difference := first_axes.disagreement(store.lengths):
                advice = "Write it again, or set `record: file`."
                survey.report(Code.SHARD_SIZE_MISMATCH, f"{store.name} {difference}", advice, split=split)
            planned.add(split, _by_rows(survey, store), min(store.lengths.values(), default=0))
    arrays = [pair for own in by_split.values() for store in own for pair in store.arrays.items()]
    unfilled = frozenset(name for pair in arrays if survey.spec.changes == "append" for name in _unfilled(*pair))
    return replace(planned.layout(), arrays={array.file: _state(array) for array, _ in arrays}, unfilled=unfilled)
