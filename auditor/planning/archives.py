"""An archive beside the data is a supporting file. A look at its end costs little, and shows a cut."""

from dataclasses import replace

from auditor.model.plan import Plan
from auditor.model.vocabulary import BYTES_ONLY
from auditor.planning.buckets import buckets
from auditor.planning.survey import Survey

OUTLINE = "outline"  # tells the reader to leave the members alone


def with_outlines(survey: Survey, plan: Plan) -> Plan:
    if not (kind := survey.types.by_name("a.zip")) or not survey.ending_in(".zip"):
        return plan
    plain = [entry for shard in plan.supporting if shard.reader == BYTES_ONLY for entry in shard.files]
    if not (archives := [each for each in plain if each.name.endswith(".zip") and each.size]):
        return plan
    own = (replace(shard, about=OUTLINE) for each in archives for shard in buckets([each], reader=kind.name))
    rest = buckets(sorted(set(plain).difference(archives)), reader=BYTES_ONLY)
    return replace(plan, supporting=(*plan.label_shards(), *own, *rest), traits={**plan.traits, kind.name: kind.traits})
