"""A file as a plug-in reads it."""

import io
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager

from auditor.core import names
from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES, MAX_RECORD_BYTES
from auditor.core.text import byte_size
from auditor.core.vocabulary import BYTES_ONLY, Code
from auditor.readers.compression import Content, compression_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.local_copy import on_disk
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_PIECE = 1 << 20


class OpenFile(io.BufferedReader):
    """A `plugin.File`, and a real binary file for the libraries that want one."""

    def __init__(self, reading: Reading, stream: Stream, signature: bytes = b"") -> None:
        head = stream.head(HEAD_BYTES)
        # Raw data may start like a compression by chance, so its name or the lack of its signature must agree.
        packed = not head.startswith(signature) if signature else names.is_compressed(stream.entry.name)
        codec = compression_of(head) if packed else None
        self._reading, self._stream = reading, stream
        self._content = Content(stream, codec) if codec else None
        self.head = self._content.peek(HEAD_BYTES) if self._content else head
        self.companions: Sequence[OpenFile] = ()
        super().__init__(self._content or stream, 1 << 16)

    @property
    def name(self) -> str:
        return self._stream.entry.name

    def read(self, size: int | None = -1, /) -> bytes:
        """Reads in pieces, so that a damaged length field cannot cause a huge allocation."""
        if size is None or size <= _PIECE:
            return super().read(size)
        pieces = []
        while size and (piece := super().read(min(size, _PIECE))):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def take(self, size: int, /) -> bytes:
        start = self.tell()
        if size < 0:
            raise Damage(Code.FILE_CORRUPT, f"has a length of {size} before byte {start}.", offset=start)
        past_the_end = not self._content and start + size > self._stream.size
        if size > MAX_RECORD_BYTES and not past_the_end:
            raise too_large("a record", MAX_RECORD_BYTES, offset=start)
        if past_the_end or len(data := self.read(size)) < size:
            end = self.tell() if self._content else self._stream.size
            what = f"ends at byte {end}, inside the {byte_size(size)} that should start at byte {start}."
            raise Damage(Code.FILE_TRUNCATED, what, offset=start)
        return data

    def at_end(self) -> bool:
        return not self.peek(1)

    def __next__(self) -> bytes:
        line = self.readline(MAX_LINE_BYTES + 1)
        if len(line) > MAX_LINE_BYTES:
            raise too_large("a line", MAX_LINE_BYTES)
        if not line:
            raise StopIteration
        return line

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._require_plain()
        if not 0 <= offset + (0, self.tell(), self._stream.size)[whence] < 1 << 62:
            raise Damage(Code.FILE_CORRUPT, "has an offset that points outside it.")
        return super().seek(offset, whence)

    def local_path(self) -> AbstractContextManager[str]:
        self._require_plain()
        return on_disk(self._reading, self._stream)

    def _require_plain(self) -> None:
        if self._content:
            what = "is compressed, and its reader needs it plain, so it was not checked."
            raise Damage(
                Code.AMBIGUOUS, what, f"Decompress it, or set `format: {BYTES_ONLY}` to guard the bytes alone."
            )

    def close(self) -> None:
        """Does nothing, since libraries close files that they do not own."""

    def check_end(self) -> None:
        """Reads a compressed file to its end, where its checksum is: a reader may stop before that."""
        if self._content:
            self._content.skip(sys.maxsize)
            self._content.check_end()
