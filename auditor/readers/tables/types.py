"""Parquet and Arrow."""

import re

from auditor.core.damage import library_errors
from auditor.core.options import Settings
from auditor.core.plan import Entry
from auditor.core.traits import Traits
from auditor.readers.file_types import FileType, Holds
from auditor.storage.stream import Stream

_SKIPPED = re.compile(r"(^|/)_[^/=]*(/|$)")  # unless it is a partition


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

    def some_texts(self, stream: Stream) -> list[str]:
        """The least and the greatest of each column in the first row group, which the footer has."""
        import pyarrow.parquet as pq

        with library_errors("its footer"):
            footer = pq.read_metadata(stream)
            texts = list[str]()
            for at, column in enumerate(footer.schema) if footer.num_row_groups else ():
                known = footer.row_group(0).column(at).statistics if column.physical_type == "BYTE_ARRAY" else None
                if column.logical_type.type == "STRING":
                    texts += (known.min, known.max) if known and known.has_min_max else ()
                elif column.physical_type == "BYTE_ARRAY" and (not known or known.num_values):
                    return []
            return texts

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
