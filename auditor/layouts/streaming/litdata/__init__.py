"""Lightning's streaming format."""

import re
from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.layouts.streaming import indexes
from auditor.layouts.streaming.litdata import index
from auditor.plan import stores
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block

_MARK = re.compile(rb'"chunk_size"[^{}]*"filename"\s*:\s*"[^"]*\.bin"')
_CHUNK = re.compile(r"(.*/)?chunk-\d+-\d+(\.zstd(:\d+)?)?\.bin")


def _chunks(survey: Survey) -> list[str]:
    return list(filter(_CHUNK.fullmatch, survey.ending_in(".bin")))


def _roots(survey: Survey) -> list[str]:
    return indexes.roots(survey, _MARK, _chunks(survey))


class LitData(Format):
    name = "litdata"
    record = "a sample"
    counters = (indexes.INDEX,)

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), "it has LitData's index or chunks")

    def plan(self, survey: Survey) -> Plan:
        plan = indexes.plan(survey, _roots(survey) or [""], index.chunks_of, _chunks(survey))
        shards = [(split.name, shard) for split in plan.splits for shard in split.shards]
        for split, shard in shards:  # older writers leave the table of offsets out of the size
            if 0 < shard.size < shard.context.least_bytes:
                survey.check_size(shard.name, shard.context.least_bytes, indexes.INDEX, split)
        fields = (each for _, shard in shards for each in shard.context.fields)
        indexes.note_pickles(survey, (name for name, encoding in fields if "pickle" in encoding))
        return plan

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.streaming.litdata import reader

        return reader.read(reading)
