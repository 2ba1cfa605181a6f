"""Turns the records that a plug-in yields into counts, findings and blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from auditor import plugin
from auditor.core.damage import RESTORE, Damage
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.plugins.failures import PLUGIN_FAILURES, described_failure, report_to, yielded_by
from auditor.layouts.plugins.files import OpenFile
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows, flat_row

Record = Mapping[str, Any]
_CONVERSIONS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    (bytes | bytearray | memoryview, bytes),
    (int, int),
    (float | Decimal, float),
    (str, str.__str__),  # not an enum's name
    (UUID, str),
)


def _plain(value: Any) -> Any:
    """Converts a value to JSON's types, or to bytes."""
    if value is None or type(value) in (int, float, str, bytes, bool):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    for kinds, plain in _CONVERSIONS:
        if isinstance(value, kinds):
            return plain(value)
    if hasattr(value, "tolist"):
        is_numeric = getattr(getattr(value, "dtype", None), "kind", None) in ("b", "i", "u", "f")
        return value.tolist() if is_numeric else _plain(value.tolist())
    raise TypeError(f"a record cannot hold a value of the type {type(value).__name__}")


def _advised(damage: Damage) -> Damage:
    """Drops the advice to restore the file unless the damage is an error, since the file may be fine."""
    if damage.advice == RESTORE and damage.code.usual_severity is not Severity.ERROR:
        damage.advice = None
    return damage


def _weight(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_weight, value.values()))
    if isinstance(value, list):
        return 32 * len(value) + (len(value) * _weight(value[0]) if value else 0)
    return len(value) if isinstance(value, str | bytes) else 0


class RecordReader:
    def __init__(self, inner: plugin.Format, source: str, options: Any, reading: Reading) -> None:
        self._inner, self._source, self._options, self._reading = inner, source, options, reading
        self._rows = Rows(reading.options.batch_size, nests_bytes=True)
        self._each_is_a_record = reading.traits.files_are_records

    def blocks(self) -> Iterator[Block]:
        files = self._reading.shard.files
        for group in [(each,) for each in files] if self._each_is_a_record else [files]:
            yield from self._of_group(group)
        yield from self._rows.flush()

    def _of_group(self, entries: Sequence[Entry]) -> Iterator[Block]:
        with ExitStack() as stack:
            # The first is opened last, so that damage is reported against it.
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
            with self._reading.reporting(companion.name):
                companion.check_end()
        file.check_end()

    def _of_file(self, file: OpenFile) -> Iterator[Block]:
        reading, signature, number = self._reading, self._inner.signature, 0
        if not signature.startswith(file.head[: len(signature)]):
            raise reading.not_a(f"a {self._inner.name} file ({str(signature)[1:]}...)", file.head, offset=0)
        if len(file.head) < len(signature):
            raise Damage(Code.FILE_TRUNCATED, f"ends at byte {len(file.head)}, inside its signature.", offset=0)
        try:
            for item in self._items(file):
                reading.progress(0)
                position = Position(file.name, None if self._each_is_a_record else number, None)
                if isinstance(item, Damage):
                    reading.report(item.code, file.name, item.what, position.record, item.offset, item.advice)
                    if item.code.usual_severity is not Severity.WARNING:
                        number += 1  # it stands in a record's place
                    continue
                number, reading.records = number + 1, reading.records + 1
                if reading.options.records:
                    row = flat_row(item)
                    yield from self._rows.add(row, position, sum(map(_weight, row.values())))
        except Damage as damage:
            if damage.record is None and not self._each_is_a_record:
                damage.record = number
            raise
        if self._each_is_a_record and number != 1:
            raise self._failed(f"it gave {plural(number, 'record')} for a file that is one")

    def _items(self, file: OpenFile) -> Iterator[Record | Damage]:
        try:
            for item in yielded_by("records", self._inner.records(file, self._options)):
                if isinstance(item, Damage):
                    yield _advised(item)
                elif isinstance(item, Mapping):
                    yield _plain(item) if self._reading.options.records else item
                else:
                    raise TypeError(f"`records` must yield mappings or Damage, not {type(item).__name__}")
        except Damage as damage:
            if damage.code.usual_severity is Severity.WARNING:  # the rest of the file would pass unread
                raise self._failed(f"it raised a warning, which must be yielded: {damage.what.rstrip('.')}") from None
            raise _advised(damage) from None
        except Unreadable:
            raise
        except PLUGIN_FAILURES as error:
            raise self._failed(described_failure(error)) from None

    def _failed(self, why: str) -> Damage:
        what = f"was not checked, since the plug-in {self._inner.name} failed: {why}."
        return Damage(Code.READER_FAILED, what, report_to(self._source))
