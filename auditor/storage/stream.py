"""The stream that every byte passes through: it digests, and reports progress."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from auditor.core.errors import Unreadable
from auditor.core.limits import MAX_METADATA_BYTES
from auditor.core.plan import Entry
from auditor.core.snapshot import DIGEST, FileState, Start
from auditor.core.text import byte_size
from auditor.storage.digests import new_digest
from auditor.storage.tree import Progress, Tree, unwatched

_STEP = 1 << 20
_MAX_GAP = 4 << 20
_LINE_BREAKS = b"\r\n"
_LINE_ENDS = _LINE_BREAKS + b"}]"  # JSON shows by itself that it is whole


def _last_byte(data: memoryview) -> bytes:
    return bytes(data[-2:]).removesuffix(b"\0")[-1:]  # in UTF-16, a zero follows each line break


class Stream(io.RawIOBase):
    """A seekable file that digests each byte once, in order, for as long as its reader moves forwards."""

    def __init__(
        self,
        tree: Tree,
        entry: Entry,
        progress: Progress = unwatched,
        *,
        algorithms: Iterable[str] = (),
        uncached: bool = False,
        whole: bool = False,
        old_size: int | None = None,
    ) -> None:
        """`whole` says that the digest is wanted, so short stretches that the reader skips are read on the way.

        The first `old_size` bytes get a digest of their own, as `start`.
        """
        self.start: Start | None = None
        self._old_size, self._last_byte = old_size, b" "
        self.entry, self.size, self._most_gap = entry, entry.size, _MAX_GAP if whole else 0
        self.failure: Unreadable | None = None  # kept, since libraries hide or wrap what `read` raises
        self.progress = progress
        self._position = self._digested = 0
        self._digests = [new_digest(name, entry.size) for name in dict.fromkeys((DIGEST, *algorithms))]
        self._file = tree.open(entry, uncached=uncached)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (0, self._position, self.size)[whence]
        if target < 0:
            raise OSError("an offset points before the start of the file")
        self._position = target
        return target

    def read(self, size: int | None = -1) -> bytes:
        # A damaged length must not become an allocation.
        left = max(0, self.size - self._position)
        buffer = bytearray(left if size is None or size < 0 else min(size, left))
        return bytes(memoryview(buffer)[: self.readinto(buffer)])

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer).cast("B"), 0
        if 0 < self._position - self._digested <= self._most_gap:
            self.digest_up_to(self._position)
        while filled < len(view) and (count := self._read_at(self._position, view[filled : filled + _STEP])):
            filled += count
            self._position += count
        return filled

    def _read_at(self, offset: int, view: memoryview) -> int:
        if offset >= self.size:
            return 0
        try:
            count = self._file.read_at(offset, view)
        except Unreadable as failure:
            self.failure = failure
            raise
        if offset <= self._digested < offset + count:
            fresh = view[self._digested - offset : count]
            if self._old_size is not None and not self.start:
                self._note_start(fresh, self._old_size)
            for digest in self._digests:
                digest.update(fresh)
            self._digested = offset + count
            if self.start and self._digested >= self.size:
                is_open = self._last_byte in _LINE_BREAKS and _last_byte(fresh) not in _LINE_ENDS
                self.start = self.start._replace(has_lost_its_end=is_open)
            self.progress(len(fresh))
        else:
            self.progress(0)
        return count

    def _note_start(self, fresh: memoryview, size: int) -> None:
        old = fresh[: size - self._digested]
        self._last_byte = _last_byte(old) or self._last_byte
        if len(old) < len(fresh):
            seam = self._last_byte + bytes([fresh[len(old)]])
            self.start = Start(size, self._digests[0].copy().update(old).hexdigest(), seam.strip() == seam)

    def digest_up_to(self, end: int) -> None:
        scratch = memoryview(bytearray(max(0, min(_STEP, end - self._digested))))
        while self._digested < end and self._read_at(self._digested, scratch[: end - self._digested]):
            pass

    def head(self, size: int) -> bytes:
        """Returns the first bytes, whatever the current position."""
        buffer = memoryview(bytearray(min(size, self.size)))
        return bytes(buffer[: self._read_at(0, buffer)])

    def finish(self) -> tuple[str, ...]:
        """Reads any bytes that the reader skipped. Returns our own digest, then one for each other algorithm."""
        self.digest_up_to(self.size)
        if self._digested < self.size:
            raise Unreadable(f"the read ended at byte {self._digested} of {self.size}")
        return tuple(digest.hexdigest() for digest in self._digests)

    def close(self) -> None:
        """Does nothing, because libraries close the streams they are given. The owner calls `release`."""

    def release(self) -> None:
        self._file.close()


@contextmanager
def open_stream(tree: Tree, entry: Entry, progress: Progress = unwatched) -> Iterator[Stream]:
    stream = Stream(tree, entry, progress)
    try:
        yield stream
    finally:
        stream.release()


def read_head(tree: Tree, entry: Entry, size: int) -> bytes:
    with open_stream(tree, entry) as stream:
        return stream.head(size)


def read_metadata(tree: Tree, entry: Entry) -> tuple[bytes, FileState]:
    if entry.size > MAX_METADATA_BYTES:
        raise Unreadable(f"it is larger than the limit of {byte_size(MAX_METADATA_BYTES)} for metadata")
    if entry.kind == "special":
        raise Unreadable("it is not a regular file")
    with open_stream(tree, entry) as stream:
        return stream.read(), entry.state(stream.finish()[0])
