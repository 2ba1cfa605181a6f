"""A worker's second read of the files that an append may rewrite."""

from collections.abc import Sequence

from auditor.core.finding import Finding
from auditor.core.read_options import ReadOptions
from auditor.core.rewrites import OPAQUE, Rewrite, Rows, RowsRequest
from auditor.layouts.installed import FORMATS
from auditor.run.engine.executor import Channel
from auditor.storage.locations import tree_at


def _looked_at(root: str, kind: str, request: RowsRequest, channel: Channel) -> Rewrite | Finding:
    shard, before = request.shard, request.old_rows
    reading = FORMATS.reading(tree_at(root), shard, ReadOptions(), channel.progress)
    channel.opening(shard.name)
    rows = Rows(OPAQUE)
    with reading.opened(shard.files[0]) as stream:
        if stream:
            rows = FORMATS.layout(kind).rows(reading.aside(), stream, before, lists_records=request.lists_records)
    seen = Rewrite(rows, was_opaque=None if before is None else before == OPAQUE)
    return reading.files.void.get(shard.name) or seen


def look_again(root: str, kind: str, requests: Sequence[RowsRequest], channel: Channel) -> list[Rewrite | Finding]:
    """Reads each requested file again. Gives a finding for one that could not be read, or was being written."""
    return [_looked_at(root, kind, each, channel) for each in requests]
