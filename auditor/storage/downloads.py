"""Remote files that will be read whole: many blocks are in flight, and each is fetched once."""

import os
import tempfile
import weakref
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from auditor.core.plan import Entry

IN_FLIGHT = 32
_BLOCK = 4 << 20
_AHEAD_BYTES = 32 << 20
_MEMORY_BYTES = 64 << 20
_MOST_SPILLED = 1024  # blocks


class Downloads:
    """A reader may jump, but its digest needs every byte in order. So the blocks before the digest are kept.

    When memory is full they wait in a temporary file. Without room for that, they are fetched again.
    """

    def __init__(self, entries: Iterable[Entry], fetch: Callable[[str, int, int], bytes]) -> None:
        self._fetch, self._pool = fetch, ThreadPoolExecutor(IN_FLIGHT)
        self._blocks: list[tuple[str, int, int]] = []  # name, start and end, in the order in which they are needed
        self._first: dict[str, int] = {}
        for name, size in {each.name: each.size for each in entries}.items():
            self._first[name] = len(self._blocks)
            self._blocks += ((name, start, min(size, start + _BLOCK)) for start in range(0, size, _BLOCK))
        self._read_up_to = Counter[str]()  # without a gap
        self._asked: set[int] = set()
        self._held, self._held_bytes = OrderedDict[int, Future[bytes]](), 0
        self._spilled: dict[int, int] = {}  # each block's slot in the temporary file

    def has(self, name: str) -> bool:
        return name in self._first

    def read_at(self, name: str, offset: int, into: memoryview) -> int:
        """Reads within one block. The offset must lie inside the file."""
        block, skip = self._first[name] + offset // _BLOCK, offset % _BLOCK
        into = into[: self._blocks[block][2] - offset]
        self._ask_ahead(self._first[name] + self._read_up_to[name] // _BLOCK)
        if block in self._spilled:
            os.preadv(self._spill, [into], self._spilled[block] * _BLOCK + skip)
        else:
            into[:] = memoryview(self._ask(block).result())[skip : skip + len(into)]
        if offset <= self._read_up_to[name]:
            self._read_up_to[name] = max(self._read_up_to[name], offset + len(into))
        return len(into)

    def _size(self, block: int) -> int:
        return self._blocks[block][2] - self._blocks[block][1]

    def _ask_ahead(self, first: int) -> None:
        room = _AHEAD_BYTES
        for block in range(first, min(first + IN_FLIGHT, len(self._blocks))):
            if (room := room - self._size(block)) >= 0 and block not in self._asked:
                self._ask(block)

    def _ask(self, block: int) -> Future[bytes]:
        if block not in self._held:
            self._asked.add(block)
            self._held[block] = self._pool.submit(self._fetch, *self._blocks[block])
            self._held_bytes += self._size(block)
        self._held.move_to_end(block)
        while self._held_bytes > _MEMORY_BYTES:
            self._let_go(*self._held.popitem(last=False))
        return self._held[block]

    def _is_needed(self, block: int) -> bool:
        name, _, end = self._blocks[block]
        return self._read_up_to[name] < end

    @cached_property
    def _spill(self) -> int:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file.fileno()

    def _let_go(self, block: int, data: Future[bytes]) -> None:
        self._held_bytes -= self._size(block)
        if not self._is_needed(block) or data.exception():
            return
        self._spilled = {each: slot for each, slot in self._spilled.items() if self._is_needed(each)}
        slot = min(set(range(len(self._spilled) + 1)).difference(self._spilled.values()))
        with suppress(OSError):
            if slot < _MOST_SPILLED and os.pwrite(self._spill, data.result(), slot * _BLOCK) == self._size(block):
                self._spilled[block] = slot
