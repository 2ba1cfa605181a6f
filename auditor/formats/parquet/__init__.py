"""Parquet files, and folders of them."""

import re
from collections.abc import Iterator

from auditor.formats.parquet import folders
from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning import placement
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Parquet(Format):
    name = "parquet"
    record = "a row"
    traits = Traits(tabular=True)
    ending = r"\.(parquet|pq|parq)(-\d+-of-\d+)?"
    signature = re.compile(rb"PAR1")
    on_the_hub = True
    requires = ("pyarrow",)

    def plan(self, survey: Survey) -> Layout:
        matched, rest = placement.own_files(survey, self)
        splits = placement.plain_splits(survey, self, matched, folders.without_skipped(survey, rest))
        return Layout(tuple(folders.with_promises(survey, placement.layout_of(survey, splits).splits)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import parquet

        return parquet.read(reading)
