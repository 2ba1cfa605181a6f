"""MosaicML's streaming format."""

import re

from auditor.core.plan import Plan
from auditor.layouts.streaming import indexes
from auditor.layouts.streaming.mds import index
from auditor.plan.survey import Survey


class Mds(indexes.Indexed):
    name = "mds"
    aliases = ("mosaic", "streaming")
    why = "it has MDS's index or shards"
    index_mark = re.compile(rb'"column_encodings"\s*:|"shards"\s*:\s*\[\s*\]')
    shard_name = re.compile(r"(.*/)?shard\.\d+\.mds(\.\w+)?")
    shard_endings = (".mds", *(f".mds.{each}" for each in index.CODECS))
    parse = staticmethod(index.shards_of)
    module = "auditor.layouts.streaming.mds.reader"

    def plan(self, survey: Survey) -> Plan:
        plan = super().plan(survey)
        columns = (each for split in plan.splits for shard in split.shards for each in shard.context.columns)
        indexes.note_pickles(survey, (each.name for each in columns if each.encoding == "pkl"))
        return plan
