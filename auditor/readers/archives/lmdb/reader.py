"""Every entry of an LMDB file. A value that is an image, a sound or a video is handed on as one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from auditor.core.spec import Medium
from auditor.core.text import quoted
from auditor.core.vocabulary import Code
from auditor.readers.archives.lmdb.pages import MAGIC, Pages
from auditor.readers.archives.members import Members
from auditor.readers.codecs import images, recordings
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.readers.records import census
from auditor.readers.records.blocks import MAX_BLOCK_BYTES, Block
from auditor.storage.stream import Stream

_NUMBERS = re.compile(rb"[0-9a-f]{16,}|\d+")
_MOST_FAMILIES = 1000
_ENOUGH_ALIKE = 4
_PROMISE = b"num-samples"  # the record count, in text recognition datasets
_PROMISED_FAMILIES = (b"image-#", b"label-#")


def _medium_of(key: bytes, start: bytes) -> Medium | None:
    if key.startswith(b"label-"):
        return None
    if key.startswith(b"image-") and (not start or impostor(start[:HEAD_BYTES])):
        return "image"
    kind = census.kind_of_bytes(start)
    if kind == census.RECORDING and not start.startswith(b"\xff"):  # raw pixels often start as MP3 does
        return recordings.medium_of(start)
    return "image" if kind == census.IMAGE and images.image_type(start) else None


class _Families:
    """Groups keys that differ only in their numbers, so that a value with a damaged start gets its group's medium."""

    def __init__(self) -> None:
        self.seen = defaultdict[bytes, Counter[Medium | None]](Counter)

    def note(self, key: bytes, medium: Medium | None) -> Medium | None:
        if (family := _NUMBERS.sub(b"#", key)) not in self.seen and len(self.seen) >= _MOST_FAMILIES:
            return medium
        seen = self.seen[family]
        if medium is None and seen.total() >= _ENOUGH_ALIKE and None not in seen:
            medium = seen.most_common(1)[0][0]
        seen[medium] += 1
        return medium


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    members = Members(reading)
    if MAGIC not in (head := stream.head(HEAD_BYTES))[:28]:
        raise reading.not_a("an LMDB file", head)
    yield from _entries(reading, pages := Pages(stream), members)
    if stream.size < pages.due_bytes and pages.ends_inside_a_page:
        raise pages.cut_short()
    if stream.size < pages.due_bytes:
        what = "ends before its last page, though after every page that is in use."
        reading.report(Code.ODDITY, stream.entry.name, what)


def _entries(reading: Reading, pages: Pages, members: Members) -> Iterator[Block]:
    families, promised = _Families(), 0
    for key, value in pages.entries():
        if key == _PROMISE and value.inline and value.inline.isdigit():
            promised = int(value.inline[:20])
        name, pieces, medium = key.decode(errors="backslashreplace"), iter(list[bytes]()), None
        if reading.options.records:
            rest = pages.pieces_of(value, MAX_BLOCK_BYTES)
            start = next(rest, b"")
            pieces, medium = chain([start], rest), _medium_of(key, start)
        medium = families.note(key, medium)
        yield from members.add(name, value.size, pieces, value.offset, medium)
    for family in _PROMISED_FAMILIES:
        if 0 < (found := families.seen[family].total()) < promised:
            what = f"has {found} keys like {quoted(family.decode())}, but its `{_PROMISE.decode()}` says {promised}."
            reading.report(Code.SHARD_SIZE_MISMATCH, reading.shard.name, what, advice="Write it again.")
