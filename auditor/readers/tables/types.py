"""Parquet and Arrow."""

import re

from auditor.core.damage import library_errors
from auditor.core.options import Settings
from auditor.core.plan import Entry
from auditor.core.traits import Traits
from auditor.readers.file_types import FileType, Holds
from auditor.storage.stream import Stream

_SKIPPED = re.compile(r"(^|/)_[^/=]*(/|$)")  # unless it is a partition
_LEAST_PATH = re.compile(rb"\x18[\x80-\xff]?[\x01-\x7f]([./][^\0-\x1f]+)")  # Thrift's field, length and text
_FOOTER_SEARCHED = 1 << 16


class Parquet(FileType):
    name = "parquet"
    record = "a row"
    traits = Traits(tabular=True)
    ending = r"\.(parquet|pq|parq)(-\d+-of-\d+)?"
    signature = re.compile(rb"PAR1")
    on_the_hub = True
    holds = Holds.ROWS
    requires = ("pyarrow",)
    module = "auditor.readers.tables.parquet"

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        import pyarrow.parquet as pq

        with library_errors("its footer"):
            return frozenset(pq.read_schema(stream).names)

    def some_paths(self, stream: Stream) -> list[str]:
        """Those among the footer's statistics. They are searched for, since pyarrow aborts at damaged ones."""
        stream.seek(max(0, stream.size - 8))
        length = min(int.from_bytes(stream.read(4), "little"), stream.size - 8)
        stream.seek(stream.size - 8 - length)
        if not (paths := _LEAST_PATH.findall(stream.read(max(0, min(length, _FOOTER_SEARCHED))))):
            return []
        import pyarrow.parquet as pq

        with library_errors("its footer"):
            columns = pq.read_metadata(stream).schema
            if any(each.physical_type == "BYTE_ARRAY" and each.logical_type.type == "NONE" for each in columns):
                return []
        return [each.decode(errors="replace") for each in paths]

    def loaded_among(self, entries: list[Entry]) -> list[Entry]:
        return [each for each in entries if not _SKIPPED.search(each.name)]


class Arrow(FileType):
    name = "arrow"
    record = "a row"
    aliases = ("feather",)
    traits = Traits(tabular=True)
    ending = r"\.(arrows?|feather|ipc)"
    signature = re.compile(rb"ARROW1|\xff{4}...\0[\x04-\x40]\0\0\0", re.S)
    on_the_hub = True
    holds = Holds.ROWS
    requires = ("pyarrow",)
    module = "auditor.readers.tables.arrow"

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        from pyarrow import ipc

        with library_errors("its schema"):
            return frozenset((ipc.open_file if stream.head(6) == b"ARROW1" else ipc.open_stream)(stream).schema.names)
