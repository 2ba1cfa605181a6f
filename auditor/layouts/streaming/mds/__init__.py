"""MosaicML's streaming format."""

import re
from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.layouts.streaming import indexes
from auditor.layouts.streaming.mds import index
from auditor.plan import stores
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block

_MARK = re.compile(rb'"column_encodings"\s*:|"shards"\s*:\s*\[\s*\]')
_SHARD = re.compile(r"(.*/)?shard\.\d+\.mds(\.\w+)?")


def _shards(survey: Survey) -> list[str]:
    return list(filter(_SHARD.fullmatch, survey.ending_in(".mds", *(f".mds.{each}" for each in index.CODECS))))


def _roots(survey: Survey) -> list[str]:
    return indexes.roots(survey, _MARK, _shards(survey))


class Mds(Format):
    name = "mds"
    record = "a sample"
    aliases = ("mosaic", "streaming")
    counters = (indexes.INDEX,)

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), "it has MDS's index or shards")

    def plan(self, survey: Survey) -> Plan:
        plan = indexes.plan(survey, _roots(survey) or [""], index.shards_of, _shards(survey))
        columns = (each for split in plan.splits for shard in split.shards for each in shard.context.columns)
        indexes.note_pickles(survey, (each.name for each in columns if each.encoding == "pkl"))
        return plan

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.streaming.mds import reader

        return reader.read(reading)
