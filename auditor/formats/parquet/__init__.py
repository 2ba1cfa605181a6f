"""Parquet files, and folders of them."""

import re
from collections.abc import Iterator

from auditor.formats.parquet import folders, logged
from auditor.model.damage import library_errors
from auditor.model.options import Settings
from auditor.model.plan import Entry, Layout
from auditor.model.traits import Traits
from auditor.planning.file_types import Holds
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream

_SKIPPED = re.compile(r"(^|/)_[^/=]*(/|$)")  # unless it is a partition


class Parquet(Format):
    name = "parquet"
    record = "a row"
    traits = Traits(tabular=True)
    ending = r"\.(parquet|pq|parq)(-\d+-of-\d+)?"
    signature = re.compile(rb"PAR1")
    on_the_hub = True
    holds = Holds.ROWS
    counters = ("_metadata",)
    requires = ("pyarrow",)

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        import pyarrow.parquet as pq

        with library_errors("its footer"):
            return frozenset(pq.read_schema(stream).names)

    def loaded_among(self, entries: list[Entry]) -> list[Entry]:
        return [each for each in entries if not _SKIPPED.search(each.name)]

    def claim(self, survey: Survey) -> Claim | None:
        return logged.claim(survey)

    def plan(self, survey: Survey) -> Layout:
        logged.object_to(survey, is_meant=bool(survey.spec.format or survey.reach.patterns))
        return Layout(tuple(folders.with_promises(survey, super().plan(survey).splits)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import parquet

        return parquet.read(reading)
