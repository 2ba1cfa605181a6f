"""The records of an MCAP log, with the checksums of its chunks, attachments, data and summary.

The library passes over zeroed blocks and the summary's checksum, and unpacks a chunk without a bound.
"""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial, reduce

from isal.isal_zlib import crc32

from auditor.core.damage import library_errors, too_large
from auditor.core.limits import MAX_EXPANSION, MAX_RECORD_BYTES, most_unpacked_bytes
from auditor.core.vocabulary import Code
from auditor.readers.codecs.description import corrupt
from auditor.readers.compression import Content, unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_MAGIC = b"\x89MCAP0\r\n"
_PREFIX = struct.Struct("<BQ")  # a record's kind and length
_CHUNK_START = struct.Struct("<16xQII")  # the unpacked size, the CRC, and the length of the compression's name
_FOOTER, _MESSAGE, _CHUNK, _ATTACHMENT, _DATA_END = 0x02, 0x05, 0x06, 0x09, 0x0F
_FOOTER_BYTES, _CRC_BYTES = 20, 4
_STEP = 1 << 20
_UNFINISHED = "before its footer, as a recording that was never closed does"


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        _Log(reading, content, most_unpacked_bytes(stream.size)).check()


def _compare(stated: bytes, computed: int, what: str, offset: int) -> None:
    if int.from_bytes(stated, "little") not in (0, computed):  # 0 says that the writer left it out
        raise corrupt(f"has a wrong checksum for {what}", offset)


def _after_messages(data: memoryview) -> int:
    """Where the run of whole messages at the start ends."""
    at, last = 0, len(data) - _PREFIX.size
    while at <= last:
        kind, length = _PREFIX.unpack_from(data, at)
        if kind != _MESSAGE or at + length > last:
            break
        at += _PREFIX.size + length
    return at


def _are_records(pieces: Iterable[bytes]) -> bool:
    data, at = b"", 0
    for piece in pieces:
        data, at = data[at:] + piece, max(0, at - len(data))
        while at + _PREFIX.size <= len(data):
            kind, length = _PREFIX.unpack_from(data, at)
            if not kind:
                return False
            at += _PREFIX.size + length
    return at == len(data)


class _Log:
    def __init__(self, reading: Reading, content: Content, room: int) -> None:
        self._reading, self._content, self._limit, self._room = reading, content, room, room
        self._crc = 0  # of the section so far

    def _take(self, size: int) -> bytes:
        data = self._content.exactly(size, _UNFINISHED)
        self._crc = crc32(data, self._crc)
        return data

    def _pieces(self, size: int) -> Iterator[bytes]:
        return (self._take(min(_STEP, size - at)) for at in range(0, size, _STEP))

    def check(self) -> None:
        content = self._content
        self._take(len(_MAGIC))
        while True:
            self._take(_after_messages(content.ahead(1)))
            start, before = content.tell(), self._crc
            kind, length = _PREFIX.unpack(self._take(_PREFIX.size))
            if not kind or (kind in (_FOOTER, _ATTACHMENT, _DATA_END) and length < _CRC_BYTES):
                raise corrupt("has no record", start)
            if kind == _FOOTER:
                break
            if kind == _CHUNK:
                self._check_chunk(start, length)
            elif kind == _ATTACHMENT:
                own = reduce(lambda crc, piece: crc32(piece, crc), self._pieces(length - _CRC_BYTES), 0)
                _compare(self._take(_CRC_BYTES), own, "the attachment", start)
            elif kind == _DATA_END:
                _compare(self._take(_CRC_BYTES), before, "the data that ends", start)
                deque(self._pieces(length - _CRC_BYTES), 0)
                self._crc = 0
            else:
                deque(self._pieces(length), 0)
        self._take(_FOOTER_BYTES - _CRC_BYTES)
        _compare(content.exactly(_CRC_BYTES, "inside its footer"), self._crc, "the summary that ends", start)
        if length != _FOOTER_BYTES or content.exactly(len(_MAGIC), "inside its footer") != _MAGIC:
            raise corrupt("has a malformed footer", start)
        if content.peek(1):
            raise corrupt("has stray bytes", content.tell())

    def _check_chunk(self, start: int, length: int) -> None:
        if length > MAX_RECORD_BYTES and start + length <= (self._content.size or start + length):
            raise too_large("a chunk", MAX_RECORD_BYTES)
        if length > MAX_RECORD_BYTES:
            raise corrupt("has a chunk that is longer than the file", start)
        chunk = memoryview(self._take(length))
        try:
            size, crc, name_length = _CHUNK_START.unpack_from(chunk)
            codec, packed_size = struct.unpack_from(f"<{name_length}sQ", chunk, _CHUNK_START.size)
        except struct.error:
            raise corrupt("has a malformed chunk", start) from None
        if codec not in (b"", b"zstd", b"lz4"):
            if not codec.isalnum():
                raise corrupt("has a malformed chunk", start)
            self._reading.report(Code.ODDITY, self._content.name, "has chunks in an unknown compression.")
            self._reading.unparsed.append(self._content.name)
            return
        packed = chunk[_CHUNK_START.size + name_length + 8 :][:packed_size]
        records = self._verified(_unpacked(packed, codec.decode(), start), size, crc, start)
        if crc:
            deque(records, 0)
        elif not _are_records(records):
            raise corrupt("has malformed records in the chunk", start)

    def _verified(self, pieces: Iterator[bytes], size: int, stated: int, start: int) -> Iterator[bytes]:
        crc = 0
        for piece in pieces:
            size, self._room, crc = size - len(piece), self._room - len(piece), crc32(piece, crc) if stated else 0
            if self._room < 0:
                raise too_large(
                    f"chunks that grow over {MAX_EXPANSION} times when they are unpacked, and so", self._limit
                )
            if size < 0:
                break
            self._reading.progress(0)
            yield piece
        if size or crc != stated:
            raise corrupt("has a wrong size or checksum for the chunk", start)


def _unpacked(packed: memoryview, codec: str, start: int) -> Iterator[bytes]:
    if not codec:
        yield bytes(packed)
        return
    import pyarrow as pa

    with library_errors(f"the chunk at byte {start}"):
        yield from iter(partial(pa.CompressedInputStream(pa.BufferReader(packed), codec).read, _STEP), b"")
