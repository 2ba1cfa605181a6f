"""Guards against a hole in a heap of variable-length values, on which the HDF5 library loops for ever."""

import io
import struct
from typing import Any

from auditor.storage.stream import Stream

_HEAP = b"GCOL\1\0\0\0"
_HEAP_ITEM = struct.Struct("<H6xQ")


class Guarded(io.RawIOBase):
    """A file wrapper that validates each heap before the library reads it."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        start, count = self._stream.tell(), self._stream.readinto(buffer)
        if bytes(memoryview(buffer).cast("B")[: len(_HEAP)]) == _HEAP and count >= _HEAP_ITEM.size:
            self._walk_heap(start, bytes(buffer))
            self._stream.seek(start + count)
        return count

    def _walk_heap(self, start: int, held: bytes) -> None:
        size, at = _HEAP_ITEM.unpack_from(held)[1], _HEAP_ITEM.size
        while at + _HEAP_ITEM.size <= size <= self._stream.size - start:
            header = held[at : at + _HEAP_ITEM.size]
            if len(header) < _HEAP_ITEM.size:
                self._stream.seek(start + at)
                header = self._stream.read(_HEAP_ITEM.size)
            number, length = _HEAP_ITEM.unpack(header)
            if not (step := _HEAP_ITEM.size + length + -length % 8 if number else length):
                raise OSError(f"its heap has a hole at byte {start + at}")
            at += step
