"""Turns the records that a plug-in yields into counts, findings and blocks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from auditor import plugin
from auditor.model.damage import Damage
from auditor.model.errors import Unreadable
from auditor.model.plan import Entry
from auditor.model.text import plural
from auditor.model.vocabulary import Code, Severity
from auditor.plugin_host.failures import PLUGIN_FAILURES, described_failure, report_to
from auditor.plugin_host.files import OpenFile
from auditor.reading.shard import Reading
from auditor.records.blocks import Block, Position, Rows, flat_row

Record = Mapping[str, Any]


def _plain(value: Any) -> Any:
    """In the types that JSON has, and bytes."""
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _weight(value: Any) -> int:
    if isinstance(value, list):
        return 32 * len(value) + (len(value) * _weight(value[0]) if value else 0)
    return len(value) if isinstance(value, str | bytes) else 0


class RecordReader:
    def __init__(self, inner: plugin.Format, source: str, options: Any, reading: Reading) -> None:
        self._inner, self._source, self._options, self._reading = inner, source, options, reading
        self._rows = Rows(reading.options.batch_size)
        self._each_is_a_record = reading.traits.files_are_records

    def blocks(self) -> Iterator[Block]:
        files = self._reading.shard.files
        for group in [(each,) for each in files] if self._each_is_a_record else [files]:
            yield from self._of_group(group)
        yield from self._rows.flush()

    def _of_group(self, entries: Sequence[Entry]) -> Iterator[Block]:
        with ExitStack() as stack:
            # The first is opened last, so that damage is laid at its door.
            opened = [stack.enter_context(self._reading.opened(entry)) for entry in reversed(entries)]
            streams = [each for each in reversed(opened) if each]
            if len(streams) < len(entries):  # each that is not there has its own finding
                self._reading.complete &= len(entries) == 1
                return
            file = OpenFile(self._reading, streams[0], self._inner.signature)
            file.companions = [OpenFile(self._reading, each) for each in streams[1:]]
            try:
                yield from self._of_file(file)
            except Damage:
                self._check_ends(file)  # damaged compression explains it better
                raise
            self._check_ends(file)

    def _check_ends(self, file: OpenFile) -> None:
        for companion in file.companions:
            try:
                companion.check_end()
            except Damage as damage:
                self._reading.damaged(companion.name, damage)
        file.check_end()

    def _of_file(self, file: OpenFile) -> Iterator[Block]:
        reading, signature, number = self._reading, self._inner.signature, 0
        if not signature.startswith(file.head[: len(signature)]):
            raise reading.not_a(f"a {self._inner.name} file", file.head, offset=0)
        if len(file.head) < len(signature):
            raise Damage(Code.FILE_TRUNCATED, f"ends at byte {len(file.head)}, inside its signature.", offset=0)
        try:
            for item in self._items(file):
                reading.progress(0)
                position = Position(file.name, None if self._each_is_a_record else number, None)
                if isinstance(item, Damage):
                    reading.fault(item.code, file.name, item.what, position.record, item.offset, item.advice)
                    if item.code.usual_severity is not Severity.WARNING:
                        number += 1  # it stands in a record's place
                    continue
                number, reading.records = number + 1, reading.records + 1
                if reading.options.records:
                    row = flat_row(_plain(item))
                    if self._rows.add(row, position, sum(map(_weight, row.values()))):
                        yield from self._rows.flush()
        except Damage as damage:
            if damage.record is None and not self._each_is_a_record:
                damage.record = number
            raise
        if self._each_is_a_record and number != 1:
            raise self._failed(f"it gave {plural(number, 'record')} for a file that is one")

    def _items(self, file: OpenFile) -> Iterator[Record | Damage]:
        try:
            for item in self._inner.records(file, self._options):
                if not isinstance(item, Mapping | Damage):
                    raise TypeError(f"`records` must yield mappings or Damage, not {type(item).__name__}")
                yield item
        except Damage as damage:
            if damage.code.usual_severity is Severity.WARNING:  # the rest of the file would pass unread
                raise self._failed(f"it raised a warning, which must be yielded: {damage.what.rstrip('.')}") from None
            raise
        except Unreadable:
            raise
        except PLUGIN_FAILURES as error:
            raise self._failed(described_failure(error)) from None

    def _failed(self, why: str) -> Damage:
        what = f"was not checked, since the plug-in {self._inner.name} failed: {why}."
        return Damage(Code.READER_FAILED, what, report_to(self._source))
