"""TFRecord: plain, gzip or zlib."""

from collections.abc import Iterator

from auditor.core.damage import RESTORE, Damage, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, compression_of
from auditor.readers.examples.tfrecord import frames
from auditor.readers.examples.tfrecord.frames import HEADER, OVERHEAD
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Payloads
from auditor.storage.stream import Stream

_SCAN_BYTES = 1 << 18  # stays in the processor's cache from the read to the checksum
_ALIGNMENT = 1 << 16  # BLAKE3 is fastest on aligned runs
_BATCH_BYTES = 4 << 20


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    head = stream.head(HEAD_BYTES)
    # A plain file can start with a compression's magic, so the checksum is asked first.
    codec = None if frames.length_at(head, 0) is not None else compression_of(head, zlib=True)
    if codec not in (None, "gzip", "zlib"):
        raise Damage(Code.NOT_DATA, f"is compressed with {codec}, which TensorFlow cannot read.", "Decompress it.")
    yield from _Scanner(reading, Content(stream, codec), stream.size).blocks()


class _Scanner:
    """Moves a window over the content. `frames.scan` counts valid frames; this class reports what stops it."""

    def __init__(self, reading: Reading, content: Content, file_size: int) -> None:
        self._reading, self._content = reading, content
        window = BLOCK_BYTES if reading.options.records else _SCAN_BYTES
        self._buffer = bytearray(window + _ALIGNMENT if content.codec or file_size > window else file_size + OVERHEAD)
        self._more = True
        self._start = self._end = 0
        self._number = 0  # of the next record

    @property
    def _offset(self) -> int:
        return self._content.tell() - (self._end - self._start)

    def blocks(self) -> Iterator[Block]:
        wanted = self._reading.options.records
        while self._end > self._start or self._fill(HEADER):
            count, stop, starts = frames.scan(self._buffer, self._start, self._end, wanted)
            if not count:
                self._explain()
                continue
            block = self._block(starts, stop) if wanted else None
            batch_bytes = (stop - self._start) // count * self._reading.options.batch_size
            self._reading.records += count
            self._number += count
            self._start = stop
            if block:
                yield block
            if self._more:
                self._fill(min(batch_bytes, _BATCH_BYTES) if wanted else HEADER)
        self._content.check_end()

    def _block(self, located: bytes, stop: int) -> Payloads:
        import numpy as np

        starts = np.frombuffer(located, np.int64) - self._start
        lengths = np.diff(starts, append=stop - self._start) - OVERHEAD
        data = bytes(memoryview(self._buffer)[self._start : stop])
        return Payloads(self._content.name, self._number, data, starts + HEADER, lengths, self._offset - HEADER)

    def _fill(self, least: int) -> int:
        """Reads on until the window holds `least` bytes or the content ends. Returns how many it holds."""
        held = self._buffer[self._start : self._end]
        if least > len(self._buffer):
            self._buffer = bytearray(least + _ALIGNMENT)
        self._buffer[: len(held)] = held
        room = len(self._buffer) - len(held)
        aligned = room - (self._content.tell() + room) % _ALIGNMENT
        wanted = aligned if aligned > 0 and len(held) + aligned >= least else room
        count = self._content.readinto(memoryview(self._buffer)[len(held) : len(held) + wanted])
        self._start, self._end, self._more = 0, len(held) + count, count == wanted
        return self._end

    def _explain(self) -> None:
        held, offset, number = self._end - self._start, self._offset, self._number
        if held < HEADER:
            if self._fill(HEADER) < HEADER:
                raise self._content.cut_short(f"inside the header of record {number}", number, offset)
            return
        length = frames.length_at(self._buffer, self._start)
        if length is None:
            self._lost_framing("a damaged header")
        elif length + OVERHEAD <= held:
            what = f"fails its checksum in record {number}, at byte {offset}."
            self._reading.report(Code.FILE_CORRUPT, self._content.name, what, number, offset, advice=RESTORE)
            self._start += length + OVERHEAD
            self._number += 1
        elif length > MAX_RECORD_BYTES:
            self._oversized(length)
        elif self._content.size is not None and offset + length + OVERHEAD > self._content.size:
            self._content.skip(length)
            raise self._content.cut_short(f"inside record {number}", number, offset)
        elif self._fill(length + OVERHEAD) < length + OVERHEAD:
            raise self._content.cut_short(f"inside record {number}", number, offset)

    def _oversized(self, length: int) -> None:
        offset, number, size = self._offset, self._number, self._content.size
        if size is not None and offset + length + OVERHEAD > size:
            self._lost_framing(f"a length of {length} bytes, more than the file holds,")
            return
        rest = length + OVERHEAD - (self._end - self._start)
        self._start = self._end
        if self._content.skip(rest) < rest:
            raise self._content.cut_short(f"inside record {number}", number, offset)
        refusal = too_large("a record", MAX_RECORD_BYTES, record=number, offset=offset, skipped=True)
        self._reading.damaged(self._content.name, refusal)
        self._number += 1

    def _lost_framing(self, cause: str) -> None:
        """Looks for the next sound header. How many records lie in between cannot be known."""
        offset, number = self._offset, self._number
        head = bytes(self._buffer[self._start : min(self._end, self._start + HEAD_BYTES)])
        self._start += 1
        while (found := frames.find_header(self._buffer, self._start, self._end)) is None:
            self._start = max(self._start, self._end - HEADER + 1)
            if self._fill(2 * HEADER) < HEADER:
                break
        self._start = self._end if found is None else found
        if found is None and offset == 0:
            damage = self._reading.not_a("a TFRecord file", head)
        else:
            rest = "Nothing after it can be read." if found is None else f"Reading went on at byte {self._offset}."
            what = f"has {cause} in record {number}, at byte {offset}."
            damage = Damage(Code.FILE_CORRUPT, what, f"{rest} {RESTORE}")
        damage.record, damage.offset = number, offset
        self._reading.damaged(self._content.name, damage)
        self._number += 1
