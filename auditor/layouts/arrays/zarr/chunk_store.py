"""A read-only store through which Zarr's library gets a shard's files, so that each one is digested."""

from typing import Any, NoReturn

from zarr.abc.store import ByteRequest, OffsetByteRequest, RangeByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype

from auditor.core.plan import Entry
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.storage.stream import open_stream


class Refused(ValueError):
    """A file that must not reach its decoder."""


class ChunkFiles:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.entries = {each.name: each for each in reading.shard.files}
        self.unusable: set[str] = set()  # files already reported as damaged
        self._digested: set[str] = set()

    def _first_time(self, entry: Entry, *, keep: bool) -> bytes | None:
        self._digested.add(entry.name)
        data = self._reading.files.at_once(entry)
        if data and (damage := impostor(data[:HEAD_BYTES])):
            self._reading.damaged(entry.name, damage)
            data = None
        elif not data:
            with self._reading.opened(entry) as stream:
                data = None if stream is None else stream.read() if keep else b""
            data = None if entry.name in self._reading.files.void else data
        if data is None:
            self.unusable.add(entry.name)
        return data

    def _part(self, entry: Entry, wanted: ByteRequest | None) -> bytes:
        if isinstance(wanted, RangeByteRequest):
            start, stop = wanted.start, wanted.end
        elif wanted is None or isinstance(wanted, OffsetByteRequest):
            start, stop = wanted.offset if wanted else 0, entry.size
        else:
            start, stop = entry.size - wanted.suffix, entry.size
        if not 0 <= start <= stop <= entry.size:
            raise Refused("its index points past its end")
        with open_stream(self._reading.tree, entry, lambda _: self._reading.progress(0)) as stream:
            stream.seek(start)
            return stream.read(stop - start)

    def get(self, name: str, wanted: ByteRequest | None) -> bytes | None:
        if not (entry := self.entries.get(name)):
            return None
        if name not in self._digested:
            data = self._first_time(entry, keep=wanted is None)
            if data is not None and wanted is None:
                return data
        if name in self.unusable:
            raise Refused(name)
        return self._part(entry, wanted)

    def digest_the_rest(self) -> None:
        for entry in (each for each in self.entries.values() if each.name not in self._digested):
            self._first_time(entry, keep=False)


class ArrayStore(Store):
    """A read-only Zarr store over the chunk files of one array."""

    supports_writes = supports_deletes = supports_listing = False

    def __init__(self, files: ChunkFiles, folder: str) -> None:
        super().__init__(read_only=True)
        self._files, self._folder = files, folder

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        if (data := self._files.get(self._folder + key, byte_range)) is None:
            return None
        return prototype.buffer.from_bytes(data)

    async def exists(self, key: str) -> bool:
        return self._folder + key in self._files.entries

    def _unused(self, *_: Any) -> NoReturn:
        raise NotImplementedError

    get_partial_values = set = delete = list = list_prefix = list_dir = _unused  # type: ignore[assignment]
