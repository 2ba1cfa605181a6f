"""Records that each have a name and any bytes: the files in an archive, or the entries of a key-value database."""

from collections.abc import Iterable, Iterator

from blake3 import blake3

from auditor.core import names
from auditor.core.damage import RESTORE, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.spec import FeatureSpec, Medium
from auditor.core.text import brief, byte_size, raw
from auditor.core.vocabulary import Code
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position

FEATURES = (
    FeatureSpec("name", "string", declared=False),
    FeatureSpec("image", "image", optional=True, declared=False),
    FeatureSpec("audio", "audio", optional=True, declared=False),
    FeatureSpec("video", "video", optional=True, declared=False),
    FeatureSpec("content", "bytes", optional=True, declared=False),
)


def is_litter(name: str) -> bool:
    """Whether the member is metadata that macOS adds to archives."""
    return names.is_mac_litter(name) or "__MACOSX/" in name


class Members:
    """Counts members and yields them as rows. Content that is not media becomes its digest, unless it is asked for."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._rows, self._number = reading, reading.rows, 0

    def add(self, name: str, size: int, pieces: Iterable[bytes], offset: int, medium: Medium | None) -> Iterator[Block]:
        """Adds a member. `pieces` is always consumed, whatever the audit's depth."""
        reading, number = self._reading, self._number
        self._number += 1
        is_wanted = reading.options.records and bool(medium or reading.options.contents)
        content = b"".join(pieces) if is_wanted and size <= MAX_RECORD_BYTES else self._digest(pieces)
        if medium and not size:
            what = f"has the empty member {brief(name, 200)}."
            reading.report(Code.RECORD_UNDECODABLE, reading.shard.name, what, number, offset, RESTORE, name)
            return
        if is_wanted and size > MAX_RECORD_BYTES:
            if reading.options.contents:
                reading.damaged(
                    reading.shard.name, too_large("a member", MAX_RECORD_BYTES, record=number, skipped=True)
                )
                return
            self.undecoded(name, f"is larger than {byte_size(MAX_RECORD_BYTES)}")
            medium = None
        reading.records += 1
        if reading.options.records:
            row = {"name": raw(name).decode(errors="replace"), medium or "content": content}
            yield from self._rows.add(row, Position(reading.shard.name, number, offset, name), len(content))

    def _digest(self, pieces: Iterable[bytes]) -> bytes:
        digest = blake3()
        for piece in pieces:
            self._reading.progress(0)
            if self._reading.options.records:
                digest.update(piece)
        return digest.digest()

    def undecoded(self, name: str, why: str) -> None:
        what = f"has the member {brief(name, 200)}, which {why}, so it was counted but not decoded."
        self._reading.report(Code.ODDITY, self._reading.shard.name, what, self._number)
        self._reading.unparsed.append(self._reading.shard.name)

    def add_unread(self, name: str, why: str) -> Iterator[Block]:
        self.undecoded(name, why)
        self._reading.records, self._number = self._reading.records + 1, self._number + 1
        if self._reading.options.records:
            yield from self._rows.add(
                {"name": name}, Position(self._reading.shard.name, self._number - 1, None, name), 0
            )
