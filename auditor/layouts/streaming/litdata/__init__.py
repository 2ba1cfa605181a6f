"""Lightning's streaming format."""

import re

from auditor.core.plan import Plan
from auditor.layouts.streaming import indexes
from auditor.layouts.streaming.litdata import index
from auditor.plan import stores
from auditor.plan.survey import Survey


class LitData(indexes.Indexed):
    name = "litdata"
    why = "it has LitData's index or chunks"
    index_mark = re.compile(rb'"chunk_size"[^{}]*"filename"\s*:\s*"[^"]*\.bin"')
    shard_name = re.compile(r"(.*/)?chunk-\d+-\d+(\.zstd(:\d+)?)?\.bin")
    shard_endings = (".bin",)
    parse = staticmethod(index.chunks_of)
    module = "auditor.layouts.streaming.litdata.reader"

    def plan(self, survey: Survey) -> Plan:
        plan = super().plan(survey)
        shards = [(split.name, shard) for split in plan.splits for shard in split.shards]
        for split, shard in shards:  # older writers leave the table of offsets out of the size
            if 0 < shard.size < shard.context.least_bytes:
                stores.promised(survey, shard.name, indexes.INDEX, split, shard.context.least_bytes)
        fields = (each for _, shard in shards for each in shard.context.fields)
        indexes.note_pickles(survey, (name for name, encoding in fields if "pickle" in encoding))
        return plan
