"""An HDF5 file, or a few whose rows belong together."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import h5py

from auditor.core.damage import Damage, unsupported
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.readers.arrays import chunked, first_axes
from auditor.readers.arrays.chunked import Chunked
from auditor.readers.arrays.first_axes import Lengths, Record
from auditor.readers.arrays.hdf5 import images, links
from auditor.readers.arrays.hdf5.arrays import chunked_of
from auditor.readers.arrays.hdf5.files import at, contents_of, hdf5_errors, opened
from auditor.readers.arrays.hdf5.surroundings import Surroundings
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.storage.stream import Stream, open_stream

_FILES_LOOKED_AT = 16


@dataclass(frozen=True)
class _Array:
    """An array that is opened only when it is read, since a file may hold very many."""

    file: Entry
    holder: Any
    place: str
    shape: tuple[int, ...]


@dataclass
class _Found:
    arrays: dict[str, _Array] = field(default_factory=dict)
    is_a_view: bool = False  # of rows that other shards of the split hold
    is_whole: bool = True

    def lengths(self, reading: Reading) -> Lengths:
        every = {name: each.shape[0] for name, each in self.arrays.items() if each.shape}
        return first_axes.telling(every, reading.options.names)


def _targets(file: Any, name: str) -> list[links.Target]:
    with hdf5_errors(f"the description of `{name}`"):
        return links.sources_of(array) if (array := at(file, name)).is_virtual else []


def _through_links(reading: Reading, stack: ExitStack, stream: Stream, names: Sequence[str]) -> dict[str, _Array]:
    entry, arrays = stream.entry, dict[str, _Array]()
    if not (path := reading.tree.local_path(entry.name)):
        raise unsupported(f"takes `{names[0]}` from another file, which cannot be followed in a remote store")
    file = stack.enter_context(opened(reading, stream, path))
    for name in names:
        with hdf5_errors(f"the link `{name}`"):
            member = at(file, name)
        if isinstance(member, h5py.Group):
            inner = contents_of(reading, member).shapes
            arrays |= {f"{name}/{each}": _Array(entry, member, each, shape) for each, shape in inner.items()}
        elif getattr(member, "shape", None) is not None:
            arrays[name] = _Array(entry, file, name, member.shape)
    return arrays


def _add_file(reading: Reading, stack: ExitStack, stream: Stream, found: _Found) -> None:
    entry, file = stream.entry, stack.enter_context(opened(reading, stream))
    around: Surroundings = reading.shard.context or Surroundings()
    contents = contents_of(reading, file)
    views = {name: [links.Target(*target)] for name, target in contents.outward.items()}
    views |= {name: targets for name in contents.shapes if (targets := _targets(file, name))}
    arrays = {name: _Array(entry, file, name, shape) for name, shape in contents.shapes.items() if name not in views}
    for name in contents.soft_links:
        with hdf5_errors(f"the link `{name}`"):
            place = file.id.links.get_val(name.encode(errors="surrogateescape")).decode(errors="surrogateescape")
        if not f"{place.lstrip('/')}/".startswith(tuple(f"{each}/" for each in contents.outward)):
            links.check(reading, entry.name, file, name, links.Target(".", name))
    followed, own_axes = [], {each.shape[:1] for each in arrays.values() if each.shape}
    for name, targets in views.items():
        holders = [links.check(reading, entry.name, file, name, each) for each in targets]
        others = [each for each in holders if each and each.file != entry.name]
        if None in holders:
            found.is_whole = False
        elif others and all(around.share_a_split(entry.name, each.file) for each in others):
            first_axis = contents.shapes[name][:1] if name in contents.shapes else others[0].first_axis
            found.is_a_view |= not own_axes or first_axis in own_axes  # or else it is a table that shards share
        elif others:
            followed.append(name)
    if followed:
        arrays |= _through_links(reading, stack, stream, followed)
    role = {each.file: each.role for each in reading.shard.arrays}.get(entry.name, "")
    found.arrays |= {f"{role}/{name}" if name in found.arrays else name: each for name, each in arrays.items()}


def _lengths_of(reading: Reading) -> Lengths:
    """The lengths of a shard's arrays. Empty for a damaged shard, which gets its findings when it is read."""
    found, reading = _Found(), reading.aside()
    with suppress(Damage, Unreadable), ExitStack() as stack:
        for entry in reading.shard.files:
            _add_file(reading, stack, stack.enter_context(open_stream(reading.tree, entry)), found)
        return {} if found.is_a_view else found.lengths(reading)
    return {}


def record_of_split(readings: Sequence[Reading], *, thorough: bool) -> Record:
    chosen = readings if thorough else readings[:: len(readings) // _FILES_LOOKED_AT + 1]
    lengths = [each for each in map(_lengths_of, chosen) if each]
    if lengths or thorough or len(chosen) == len(readings):
        are_companions = any(len(each.shard.files) > 1 for each in readings)
        return "row" if are_companions else first_axes.record_of(lengths)
    return record_of_split(readings, thorough=True)


def read(reading: Reading) -> Iterator[Block]:
    found = _Found()
    with ExitStack() as stack:
        for entry in reading.shard.files:
            stream = stack.enter_context(reading.opened(entry))
            try:
                found.is_whole &= stream is not None
                if stream:
                    _add_file(reading, stack, stream, found)
            except Damage as damage:
                found.is_whole = False
                reading.damaged(entry.name, damage)
        yield from _blocks(reading, found)


def _opened_arrays(reading: Reading, arrays: dict[str, _Array], *, as_columns: bool = False) -> Iterator[Chunked]:
    for name, array in arrays.items():
        with hdf5_errors(f"the description of `{name}`"):
            member = at(array.holder, array.place)
        made = chunked_of(reading, array.file, name, member)
        images.check(reading, made, is_column=as_columns)
        yield made


def _blocks(reading: Reading, found: _Found) -> Iterator[Block]:
    name, lengths = reading.shard.name, found.lengths(reading)
    record = reading.options.settings.get("record") or first_axes.record_of([lengths])
    if record == "file" and found.is_whole:
        is_stated = (reading.shard.context or Surroundings()).record_is_stated
        if not is_stated and (miss := first_axes.near_miss(lengths)):
            reading.report(Code.ODDITY, name, miss, advice=first_axes.AS_ONE_RECORD)
        if not found.arrays:
            reading.report(Code.ODDITY, name, "holds no arrays.")
        yield from chunked.read_as_one(reading, _opened_arrays(reading, found.arrays), name)
        return
    counted = found.is_whole and not found.is_a_view and lengths
    columns = {
        key: each
        for key, each in found.arrays.items()
        if counted and (key in lengths or each.shape[:1] == (min(lengths.values()),))
    }
    for array in _opened_arrays(reading, {key: each for key, each in found.arrays.items() if key not in columns}):
        chunked.verify(reading, array)
    if found.is_a_view and found.is_whole:
        reading.report(Code.ODDITY, name, "takes its rows from other files of the split, where they are counted.")
    if not counted:
        return
    if difference := first_axes.disagreement(lengths):
        reading.report(Code.SHARD_SIZE_MISMATCH, name, difference, advice="Write it again, or set `record: file`.")
    arrays = list(_opened_arrays(reading, columns, as_columns=True))
    reading.schema = chunked.schema_of(arrays)
    yield from chunked.read_rows(reading, arrays, range(min(lengths.values())), name)
