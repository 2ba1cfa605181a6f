"""Decompression that insists on a proper end, which the usual file wrappers do not."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from auditor.core.damage import Damage, library_errors, too_large
from auditor.core.limits import MAX_EXPANSION, MAX_RECORD_BYTES, most_unpacked_bytes
from auditor.core.vocabulary import Code
from auditor.readers.impostors import HEAD_BYTES
from auditor.storage.stream import Stream

_OUTPUT = 1 << 18
_INPUT = 1 << 17
_CAREFUL_OUTPUT = 1 << 9
_MOST_SNAPPY_EXPANSION = 32
_WHOLE_HEADER = 68 << 10  # isal rejects a gzip header of several fields that comes in two pieces


_COMPRESSIONS = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


def compression_of(head: bytes, *, zlib: bool = False) -> str | None:
    """Detects the compression from the first bytes. zlib's signature is so weak that a format must ask for it."""
    if zlib and len(head) > 1 and head[0] & 0x8F == 0x08 and int.from_bytes(head[:2]) % 31 == 0:
        return "zlib"
    return match.lastgroup if (match := _COMPRESSIONS.match(head)) else None


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def decompressor_for(codec: str) -> tuple[Any, Any]:
    """A new decompressor, and the exception that it raises for bad input."""
    if codec == "bz2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    if codec == "xz":
        import lzma

        return lzma.LZMADecompressor(memlimit=1 << 31), lzma.LZMAError
    if codec == "zstd":
        zstd = zstd_module()
        largest_window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as `zstd --long=31` writes
        return zstd.ZstdDecompressor(options=largest_window), zstd.ZstdError
    from isal import igzip_lib

    wrapper = igzip_lib.DECOMP_GZIP if codec == "gzip" else igzip_lib.DECOMP_ZLIB
    return igzip_lib.IgzipDecompressor(wrapper), igzip_lib.IsalError


def _members(stream: Stream, codec: str) -> Iterator[bytes]:
    pending, produced, limit = stream.read(_INPUT), 0, most_unpacked_bytes(stream.size)
    while True:
        decompressor, rejection = decompressor_for(codec)
        while not decompressor.eof:
            if decompressor.needs_input and not pending:
                pending = stream.read(_INPUT)
            starved = decompressor.needs_input and not pending
            with library_errors(f"its {codec} stream, before byte {stream.tell()}", also=(rejection,)):
                # Output is lost with an error, so the start of a file comes in small steps.
                data = decompressor.decompress(pending, max(_CAREFUL_OUTPUT, min(_OUTPUT, produced)))
            pending, produced = b"", produced + len(data)
            if produced > limit:
                raise too_large(f"content that grows over {MAX_EXPANSION} times when it is unpacked, and so", limit)
            if data:
                yield data
            elif starved and not decompressor.eof:
                what = f"ends at byte {stream.size}, before the end of its {codec} stream."
                raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size, complete=True)
        end = stream.tell() - len(decompressor.unused_data)
        pending = decompressor.unused_data.lstrip(b"\0")  # tapes and xz pad with zeros
        while len(pending) < _WHOLE_HEADER and (more := stream.read(_INPUT)):
            pending = (pending + more).lstrip(b"\0")
        if not pending:
            return
        offset = stream.tell() - len(pending)
        if compression_of(pending, zlib=True) != codec:
            what = f"has stray bytes after its {codec} stream, from byte {offset}."
            raise Damage(Code.FILE_CORRUPT, what, offset=offset)
        if offset > end and codec != "xz":
            what = f"has {offset - end} zeros between two {codec} streams at byte {end}, where many readers stop."
            raise Damage(Code.FILE_CORRUPT, what, offset=end)


def _through_arrow(stream: Stream, codec: str) -> Iterator[bytes]:
    """Decompresses Brotli or raw Snappy. They have no signature, so only metadata can ask for them."""
    import pyarrow as pa

    with library_errors(f"its {codec} stream"):
        if codec == "brotli":
            yield from iter(partial(pa.CompressedInputStream(stream, codec).read, _OUTPUT), b"")
            return
    size = 0
    for at, byte in enumerate(stream.head(5)):  # Snappy starts with its length, seven bits at a time
        size |= (byte & 0x7F) << 7 * at
        if byte < 0x80:
            break
    if size > _MOST_SNAPPY_EXPANSION * stream.size:
        raise Damage(Code.FILE_CORRUPT, "states a length that its snappy stream cannot hold.")
    if size > MAX_RECORD_BYTES:
        raise too_large("a snappy stream", MAX_RECORD_BYTES)
    with library_errors("its snappy stream"):
        yield pa.decompress(stream.read(), size, codec, asbytes=True)


class Content(io.RawIOBase):
    """A file's bytes, decompressed if need be. Damage ends them early, and is kept in `damage`."""

    def __init__(self, stream: Stream, codec: str | None) -> None:
        self.codec, self.name = codec, stream.entry.name
        self.size = None if codec else stream.size
        self.damage: Damage | None = None
        self._stream = stream
        self._chunks = (_through_arrow if codec in ("brotli", "snappy") else _members)(stream, codec) if codec else None
        self._held = memoryview(b"")
        self._position = 0 if codec else stream.tell()

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def _next_chunk(self) -> bytes:
        try:
            self._stream.progress(0)  # a few stored bytes may take long to unpack
            return next(self._chunks, b"") if self._chunks else self._stream.read(_INPUT)
        except Damage as damage:
            self.damage = damage
            return b""

    def readinto(self, buffer: Any) -> int:
        """Fills the buffer unless the content ends."""
        view, filled = memoryview(buffer).cast("B"), 0
        while filled < len(view):
            if not self._held and not self._chunks and len(view) - filled >= _INPUT:
                filled += self._stream.readinto(view[filled:])
                break
            if not self._held:
                self._held = memoryview(self._next_chunk())
            if not (count := min(len(self._held), len(view) - filled)):
                break
            view[filled : filled + count] = self._held[:count]
            self._held, filled = self._held[count:], filled + count
        self._position += filled
        return filled

    def take(self, size: int) -> bytes:
        """Like `read`, but memory grows with what is there and not with what a header claims."""
        pieces = []
        while size > 0 and (piece := self._advance(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def skip(self, size: int) -> int:
        left = size
        while left > 0 and (piece := self._advance(left)):
            left -= len(piece)
        return size - left

    def exactly(self, size: int, where: str) -> bytes:
        if len(data := self.take(size)) < size:
            raise self.cut_short(where, None, self.tell())
        return data

    def pass_over(self, size: int, where: str) -> None:
        """Like `exactly`, for bytes that are not looked at."""
        if not self._chunks and size > len(self._held):
            beyond = min(size - len(self._held), self._stream.size - self._stream.tell())
            self._stream.digest_up_to(self._stream.seek(beyond, io.SEEK_CUR))
            self._position, size = self._position + beyond, size - beyond
        if self.skip(size) < size:
            raise self.cut_short(where, None, self.tell())

    def _advance(self, most: int) -> memoryview:
        self._held = self._held or memoryview(self._next_chunk())
        piece, self._held = self._held[:most], self._held[most:]
        self._position += len(piece)
        return piece

    def ahead(self, least: int) -> memoryview:
        """What is at hand, which is at least so many bytes unless the content ends. None of it is taken."""
        parts, size = [bytes(self._held)] if len(self._held) < least else [], len(self._held)
        while size < least and (chunk := self._next_chunk()):
            parts.append(chunk)
            size += len(chunk)
        self._held = memoryview(b"".join(parts)) if parts else self._held
        return self._held

    def peek(self, size: int) -> bytes:
        return bytes(self.ahead(size)[:size])

    def check_end(self) -> None:
        if self.damage:
            raise self.damage

    def cut_short(self, where: str, record: int | None, offset: int) -> Damage:
        """The damage to report when the content ends too soon. A decompression error takes precedence."""
        if self.damage:
            self.damage.record = record
            return self.damage
        what = f"ends at byte {self.tell()}, {where}."
        return Damage(Code.FILE_TRUNCATED, what, record=record, offset=offset, complete=True)


def content_of(stream: Stream) -> Content:
    return Content(stream, compression_of(stream.head(HEAD_BYTES)))


@contextmanager
def unpacked(stream: Stream, *, zlib: bool = False) -> Iterator[Content]:
    """Gives a file's content, and then reads the compression to its end. Damage to that explains any other."""
    content = Content(stream, compression_of(stream.head(HEAD_BYTES), zlib=zlib))
    try:
        yield content
    except Damage as damage:
        raise content.damage or damage from None
    while content.codec and content.skip(_OUTPUT):
        pass
    content.check_end()
