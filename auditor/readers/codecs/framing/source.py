"""A recording that is read in pieces, since it may be larger than memory."""

import io
from collections.abc import Iterator
from typing import BinaryIO

_PIECE = 1 << 20


class Source:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self.file, self.size = file, size

    @classmethod
    def of(cls, data: bytes) -> "Source":
        return cls(io.BytesIO(data), len(data))

    def at(self, offset: int, count: int) -> bytes:
        """Reads `count` bytes at the offset, or fewer at the end of the file."""
        if offset >= self.size:
            return b""
        self.file.seek(offset)
        return self.file.read(min(count, self.size - offset))

    def pieces(self, start: int, end: int) -> Iterator[bytes]:
        return (self.at(offset, min(_PIECE, end - offset)) for offset in range(start, end, _PIECE))
