"""Finds the records inside what an audit takes for plain files: supporting files, `files`, and members of archives.

Which files are counted is a guess, and a job may well train on the others.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from auditor.core.errors import Unreadable
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.options import Settings
from auditor.core.plan import Entry, Shard
from auditor.core.read_options import ReadOptions
from auditor.core.side_files import is_side_file
from auditor.core.vocabulary import Severity
from auditor.decode.checks.record_hashes import cells_of
from auditor.readers.archives import members
from auditor.readers.compression import Content, content_of
from auditor.readers.digested_files import Files
from auditor.readers.file_types import CheckedType, FileType, FileTypes, Holds
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Position, Rows, Table
from auditor.readers.text import plain_text
from auditor.readers.text.lines import TEXT_BYTES, is_text
from auditor.storage.stream import Stream
from auditor.storage.tree import HeldFile, Tree

_FEW_FILES = 5  # of text, which then hold a record in each line. More are documents
_DEEPEST = 3  # archives inside archives
_OF_RECORDS = ReadOptions(records=True)


class Opened(NamedTuple):
    block: Block
    archive: str | None  # the dataset's file that it lies in, if its own file is a member


class _Member(HeldFile):
    def __init__(self, tree: Tree, name: str, data: bytes) -> None:
        super().__init__(tree, name, data)
        self.entry = Entry(name, len(data))

    def stat(self, name: str) -> Entry:
        return self.entry


class Opener:
    """`skipped` has the files that may hold text or images, but could not be read, or not whole."""

    def __init__(self, reading: Reading, types: FileTypes, *, with_text: bool, with_pictures: bool) -> None:
        self._reading, self._types, self._with_text, self._with_pictures = reading, types, with_text, with_pictures
        self.skipped: list[str] = []

    def of_files(self) -> Iterator[Opened]:
        reading, rows = self._reading, Rows(_OF_RECORDS.batch_size)
        if reading.traits.dialect and (own := self._types.named(reading.shard.reader)):
            in_its_own_encoding = {**reading.options.settings, "encoding": None}
            yield from self._records(reading.tree, reading.shard.files[0], own, 0, in_its_own_encoding)
            return
        for entry in reading.shard.files:
            place, is_alone = Position(entry.name, None, None), len(reading.shard.files) <= _FEW_FILES
            try:
                yield from self._of_file(reading.tree, entry, place, rows, is_alone, depth=0)
            except Unreadable:
                self.skipped.append(entry.name)
        yield from (Opened(each, None) for each in rows.flush())

    def of_block(self, block: Block, reading: Reading, depth: int = 0) -> Iterator[Opened]:
        if not (isinstance(block, Table) and block.positions and self._is_of_members(block, reading)):
            yield Opened(block, None)
            return
        rows, is_alone = Rows(_OF_RECORDS.batch_size), _are_few(block)
        for column, cells in block.columns.items():
            for place, data in zip(block.positions, cells_of(cells), strict=True):
                if isinstance(data, bytes):
                    ending = "" if reading.traits.features else f".{column}"
                    member = _Member(reading.tree, f"{place.file}/{place.name}{ending}", data)
                    for inner, _ in self._of_file(member, member.entry, place, rows, is_alone, depth=depth + 1):
                        yield Opened(inner, None if inner.file == place.file else place.file)
        yield from (Opened(each, None) for each in rows.flush())

    def _is_of_members(self, block: Table, reading: Reading) -> bool:
        """A tar of tables looks like a WebDataset whose samples have one part, which is named by its ending."""
        if reading.traits.features or not (block.textual and block.position(0).name and len(block.columns) == 1):
            return reading.traits.features == members.FEATURES
        named = self._types.by_name(f"a.{next(iter(block.columns))}")
        return _are_few(block) or bool(named and named.holds is Holds.ROWS)

    def _of_file(
        self, tree: Tree, entry: Entry, place: Position, rows: Rows, is_alone: bool, *, depth: int
    ) -> Iterator[Opened]:
        """An image or a document joins `rows`. Any other file is read as its type."""
        named = self._types.by_name(entry.name) or self._types.checked_by_name(entry.name)
        if not entry.size or is_side_file(entry.name) or (named and not self._is_wanted(named)):
            return
        stream = Stream(tree, entry, self._reading.progress if not depth else _unmetered, whole=False)
        try:
            content = content_of(stream)
            kind = self._kind_of(named, content.peek(TEXT_BYTES))
            if kind and not self._is_wanted(kind):
                return
            cell = self._cell(kind, content, is_alone) if kind else None
        finally:
            stream.release()
        if cell and not content.damage:
            row = {"text" if isinstance(cell, str) else "image": cell}
            yield from (Opened(each, None) for each in rows.add(row, place, len(cell)))
        elif cell or not kind or depth > _DEEPEST:
            self.skipped.append(entry.name)
        else:
            yield from self._records(tree, entry, kind, depth, {})

    def _is_wanted(self, kind: FileType) -> bool:
        if kind.traits.medium:
            return kind.traits.medium == "image" and self._with_pictures
        return self._with_text or not kind.traits.text

    def _kind_of(self, named: FileType | None, head: bytes) -> FileType | None:
        kind = self._types.by_head(head[:HEAD_BYTES], named) or (named if named and named.starts_as_one(head) else None)
        if not kind or isinstance(kind, CheckedType):
            return self._types.named("text") if is_text(head) else None
        if kind.name == "webdataset":  # as every tar is typed
            return self._types.named("tar")
        has_records = kind.holds is Holds.ROWS or kind.is_archive or kind.traits.serialized
        return kind if has_records or kind.traits.medium else None

    def _cell(self, kind: FileType, content: Content, is_alone: bool) -> bytes | str | None:
        if kind.traits.medium:
            return content.take(MAX_RECORD_BYTES)
        start = content.peek(BLOCK_BYTES) if kind.traits.text and not is_alone else b""
        is_an_object = kind.name == "json" and start.lstrip().startswith(b"{") and len(start) < TEXT_BYTES
        is_a_document = start and len(start) < BLOCK_BYTES and (kind.name == "text" or is_an_object)
        return plain_text.decoded(bytearray(start)) if is_a_document else None

    def _records(self, tree: Tree, entry: Entry, kind: FileType, depth: int, stated: Settings) -> Iterator[Opened]:
        def reading_with(options: ReadOptions) -> Reading:
            own = self._reading.of(Shard((entry,), reader=kind.name), kind.traits, options)
            own.tree, own.progress = tree, _unmetered if depth else own.progress
            own.files = Files(tree, options, own.progress)
            return own

        dialect = kind.dialect([reading_with(replace(_OF_RECORDS, settings=stated))], thorough=False)
        own = reading_with(replace(_OF_RECORDS, settings=dialect))
        for block in kind.read(own):
            self._reading.progress(0)
            yield from self.of_block(block, own, depth)
        if own.unparsed or any(each.severity is not Severity.WARNING for each in own.findings()):
            self.skipped.append(entry.name)


def _are_few(block: Table) -> bool:
    return (block.position(len(block) - 1).record or 0) < _FEW_FILES


def _unmetered(_: int) -> None:
    """A member's bytes were paid for with its archive."""
