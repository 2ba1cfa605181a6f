"""Parquet files, and folders of them."""

import re
from collections.abc import Iterator

from auditor.formats.parquet import folders, logged
from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning import placement
from auditor.planning.format import Claim, Format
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
    counters = ("_metadata",)
    requires = ("pyarrow",)

    def claim(self, survey: Survey) -> Claim | None:
        return logged.claim(survey)

    def plan(self, survey: Survey) -> Layout:
        logged.object_to(survey, is_meant=bool(survey.spec.format or survey.reach.patterns))
        matched, rest = placement.own_files(survey, self)
        splits = placement.plain_splits(survey, self, matched, folders.without_skipped(survey, rest))
        return Layout(tuple(folders.with_promises(survey, placement.layout_of(survey, splits).splits)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import parquet

        return parquet.read(reading)
