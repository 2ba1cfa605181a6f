"""Walks the B-trees of an LMDB file, versions 0.9 and 1.0.

The library maps the file and trusts it, so a truncated file or a zeroed page would kill the process.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from auditor.core.damage import Damage, unsupported
from auditor.core.vocabulary import Code
from auditor.storage.stream import Stream

MAGIC = struct.pack("<I", 0xBEEFC0DE)
_HEADER_OF_VERSION = {1: 16, 3: 24}
_TREE = struct.Struct("<IHH24xQQ")
_META = struct.Struct("<4sI16x48s48sQQ")
_NODE = struct.Struct("<IHH")
_NO_PAGE = (1 << 64) - 1
_DEEPEST = 32
_BRANCH, _LEAF, _OVERFLOW, _META_PAGE, _KEYS_ONLY = 0x01, 0x02, 0x04, 0x08, 0x20
_ELSEWHERE, _IS_TREE, _DUPLICATES = 0x01, 0x02, 0x04
_OTHER_ORDER = 0x02 | 0x08  # reversed keys, or integers
_ENCRYPTED = 0x2000


class Tree(NamedTuple):
    key_bytes: int  # if all keys have one size. In the tree of free pages, the page size
    flags: int
    depth: int
    entries: int
    root: int


class Value(NamedTuple):
    """Where a value is stored. `inline` is None if it has overflow pages of its own."""

    offset: int
    size: int
    inline: bytes | None


class _Node(NamedTuple):
    key: bytes
    flags: int
    size: int  # of its value. In a branch, the lower bits of its child's number
    rest: memoryview


class Pages:
    """Reads and validates an LMDB file's pages. Raises Damage."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._page_bytes = stream, 0
        head = stream.head(64)
        self._header = head.find(MAGIC)
        version = int.from_bytes(head[self._header + 4 : self._header + 8], "little")
        if len(head) == 64 and (self._header == 12 or version in (2, 999)):
            raise unsupported("was written by a 32-bit or unreleased LMDB")
        self._base = self._header if self._header > _HEADER_OF_VERSION[1] else 0  # where offsets in a page start
        first = self._meta(0)
        self._page_bytes = first[2].key_bytes
        if self._page_bytes not in (1 << each for each in range(8, 17)):
            raise self._corrupt(0, "states an impossible size of pages")
        _, last_page, self._free, self._main = max(first, self._meta(1))
        if self._free.flags & _ENCRYPTED:
            raise unsupported("is encrypted")
        self.due_bytes = (last_page + 1) * self._page_bytes
        self.ends_inside_a_page = bool(stream.size % self._page_bytes)
        self._visits_left = stream.size // self._page_bytes

    def _corrupt(self, page: int, what: str) -> Damage:
        return Damage(Code.FILE_CORRUPT, f"has damage in page {page}: it {what}.", offset=page * self._page_bytes)

    def cut_short(self) -> Damage:
        what = f"ends at byte {self._stream.size}, before its last page."
        return Damage(Code.FILE_TRUNCATED, what, offset=self._stream.size)

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._stream.size:
            raise self.cut_short()
        self._stream.seek(offset)
        return self._stream.read(size)

    def _flags(self, page: bytes | memoryview) -> int:
        return int.from_bytes(page[self._header - 6 : self._header - 4], "little")

    def _meta(self, number: int) -> tuple[int, int, Tree, Tree]:
        page = self._read(number * self._page_bytes, self._header + _META.size)
        magic, version, free, main, last_page, transaction = _META.unpack_from(page, self._header)
        if magic != MAGIC or _HEADER_OF_VERSION.get(version) != self._header or not self._flags(page) & _META_PAGE:
            raise self._corrupt(number, "is no header")
        return transaction, last_page, Tree(*_TREE.unpack(free)), Tree(*_TREE.unpack(main))

    def _page(self, number: int, size: int, parent: int) -> bytes:
        if not 2 <= number < self.due_bytes // self._page_bytes:
            raise self._corrupt(parent, "points to a page that does not exist")
        page = self._read(number * self._page_bytes, size)
        if int.from_bytes(page[:8], "little") != number:
            raise self._corrupt(number, "does not carry its own number")
        self._spend(1, parent)
        return page

    def _spend(self, pages: int, parent: int) -> None:
        self._visits_left -= pages
        if self._visits_left < 0:
            raise self._corrupt(parent, "points to a page that is used twice")

    def _nodes(self, page: memoryview, number: int, key_bytes: int) -> Iterator[_Node]:
        if len(page) < self._header:
            raise self._corrupt(number, "has a list of values without its header")
        lower = int.from_bytes(page[self._header - 4 : self._header - 2], "little") + self._base
        if not self._header <= lower <= len(page):
            raise self._corrupt(number, "states an impossible number of keys")
        count = (lower - self._header) // 2
        if self._flags(page) & _KEYS_ONLY:
            if not key_bytes or self._header + count * key_bytes > len(page):
                raise self._corrupt(number, "has keys past its end")
            starts = range(self._header, self._header + count * key_bytes, key_bytes)
            yield from (_Node(bytes(page[at : at + key_bytes]), 0, 0, page[:0]) for at in starts)
            return
        for pointer in struct.unpack_from(f"<{count}H", page, self._header):
            if not lower <= (at := pointer + self._base) <= len(page) - _NODE.size:
                raise self._corrupt(number, "has a key outside it")
            size, flags, length = _NODE.unpack_from(page, at)
            if (end := at + _NODE.size + length) > len(page):
                raise self._corrupt(number, "has a key past its end")
            yield _Node(bytes(page[end - length : end]), flags, size, page[end + (length % 2 if self._base else 0) :])

    def _leaves(self, tree: Tree, number: int, parent: int, depth: int = 1) -> Iterator[tuple[int, _Node]]:
        page = memoryview(self._page(number, self._page_bytes, parent))
        is_branch = depth < tree.depth
        if depth > _DEEPEST or self._flags(page) & (_BRANCH | _LEAF | _OVERFLOW) != (_BRANCH if is_branch else _LEAF):
            raise self._corrupt(number, "is not of the kind that its place needs")
        for node in self._nodes(page, number, tree.key_bytes):
            if is_branch:
                yield from self._leaves(tree, node.size | node.flags << 32, number, depth + 1)
            else:
                yield number, node

    def _value(self, number: int, node: _Node) -> Value:
        if len(node.rest) < (8 if node.flags & _ELSEWHERE else node.size):
            raise self._corrupt(number, "has a value past its end")
        if not node.flags & _ELSEWHERE:
            return Value(number * self._page_bytes, node.size, bytes(node.rest[: node.size]))
        first = int.from_bytes(node.rest[:8], "little")
        header = self._page(first, self._header, number)
        pages = -(-(self._header + node.size) // self._page_bytes)
        if not self._flags(header) & _OVERFLOW or int.from_bytes(header[-4:], "little") < pages:
            raise self._corrupt(first, "is not the start of a long value, as it should be")
        if (start := first * self._page_bytes + self._header) + node.size > self._stream.size:
            raise self.cut_short()
        self._spend(pages - 1, number)
        return Value(start, node.size, None)

    def _inner_tree(self, number: int, value: Value) -> Tree:
        if not value.inline or value.size != _TREE.size:
            raise self._corrupt(number, "has a damaged tree in it")
        return Tree(*_TREE.unpack(value.inline))

    def _duplicates(self, number: int, node: _Node, value: Value) -> Iterator[Value]:
        """The values of one key are the keys of a tree of their own, or of a page inside the value."""
        if node.flags & _IS_TREE:
            tree = self._inner_tree(number, value)
            nodes: Iterator[_Node] = (each for _, each in self._leaves(tree, tree.root, number))
        else:
            page = memoryview(value.inline or b"")
            nodes = self._nodes(page, number, int.from_bytes(page[self._header - 8 : self._header - 6], "little"))
        return (Value(value.offset, len(each.key), each.key) for each in nodes)

    def _entries(self, tree: Tree, parent: int, *, may_name_trees: bool) -> Iterator[tuple[bytes, Value]]:
        count, before = 0, None
        for number, node in () if tree.root == _NO_PAGE else self._leaves(tree, tree.root, parent):
            if before is not None and node.key <= before and not tree.flags & _OTHER_ORDER:
                raise self._corrupt(number, "has a key out of order, which no lookup will find")
            if node.flags & ~(_ELSEWHERE | _IS_TREE | _DUPLICATES):
                raise self._corrupt(number, "has an entry of no known kind")
            value, before = self._value(number, node), node.key
            if node.flags & _DUPLICATES:
                for each in self._duplicates(number, node, value):
                    count += 1
                    yield node.key, each
                continue
            count += 1
            if not node.flags & _IS_TREE:
                yield node.key, value
            elif may_name_trees:
                inner = self._entries(self._inner_tree(number, value), number, may_name_trees=False)
                yield from ((b"%b/%b" % (node.key.rstrip(b"\0"), key), each) for key, each in inner)
            else:
                raise self._corrupt(number, "has a tree where none may be")
        if count != tree.entries:
            raise Damage(Code.FILE_CORRUPT, f"has {count} entries in a tree that says {tree.entries}.")

    def entries(self) -> Iterator[tuple[bytes, Value]]:
        """Yields every key and value. A named database's keys are prefixed with its name and a slash."""
        yield from self._entries(self._main, 0, may_name_trees=True)
        for _ in self._entries(self._free._replace(flags=_OTHER_ORDER), 0, may_name_trees=False):
            pass

    def pieces_of(self, value: Value, step: int) -> Iterator[bytes]:
        if value.inline is not None:
            yield value.inline
            return
        for at in range(0, value.size, step):
            yield self._read(value.offset + at, min(step, value.size - at))
