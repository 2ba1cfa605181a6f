"""Folders in which each file is one image, sound or video."""

from collections.abc import Callable, Iterator

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.plan import Entry
from auditor.readers.codecs.description import Outcome
from auditor.readers.impostors import impostor
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import OUTCOME, Block, Position, Rows
from auditor.storage.stream import Stream

Content = bytes | Stream
Seen = tuple[bytes | None, Outcome | None]
"""A file's bytes if they are wanted, and the result of examining it."""

Look = Callable[[Reading, str, Content], Seen]
"""Checks the framing of a file with this name, or raises Damage."""


def whole(content: Content, what: str) -> bytes:
    if isinstance(content, bytes):
        return content
    if content.size > MAX_RECORD_BYTES:
        raise too_large(what, MAX_RECORD_BYTES, skipped=True)
    return content.read()


def not_a(reading: Reading, expected: str, head: bytes) -> Damage:
    return impostor(head) or reading.not_a(expected, head, offset=0, complete=True)


def _seen(reading: Reading, entry: Entry, look: Look) -> Seen | None:
    if data := reading.files.at_once(entry):
        try:
            return look(reading, entry.name, data)
        except Damage as damage:
            reading.damaged(entry.name, damage)
            return None
    seen = None
    with reading.opened(entry) as stream:
        if stream:
            seen = look(reading, entry.name, stream)
    return seen if reading.files.digest_of(entry.name) else None


def read(reading: Reading, look: Look) -> Iterator[Block]:
    """Yields one record per file. If a file's bytes are not wanted, its digest takes their place."""
    rows, feature = Rows(reading.options.batch_size), reading.traits.features[0].name
    for entry in reading.shard.files:
        if not (seen := _seen(reading, entry, look)):
            continue
        reading.records += 1
        if reading.options.records:
            content = seen[0] or str(reading.files.digest_of(entry.name)).encode()
            row = {feature: content, "label": reading.shard.label, OUTCOME: seen[1]}
            yield from rows.add(row, Position(entry.name, None, None), len(content))
    yield from rows.flush()
