"""A worker's second read of the files that an append may rewrite."""

from collections.abc import Sequence

from blake3 import blake3

from auditor.core.finding import Finding
from auditor.core.read_options import ReadOptions
from auditor.core.rewrites import OPAQUE, Rewrite, Rows, RowsRequest
from auditor.core.snapshot import FileState
from auditor.layouts.installed import FORMATS
from auditor.run.engine.executor import Channel
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream

_STEP = 1 << 20


def _growth(stream: Stream, old: FileState | None) -> Rewrite:
    if not old or old.size >= stream.size:
        return Rewrite()
    digest, last = blake3(), b" "
    while piece := stream.read(min(_STEP, old.size - stream.tell())):
        digest.update(piece)
        last = bytes(piece[-1:])
    seam = last + stream.read(1)
    stream.seek(0)
    return Rewrite(only_grew=digest.hexdigest() == old.digest, joins_a_line=seam.strip() == seam)


def _looked_at(root: str, kind: str, request: RowsRequest, channel: Channel) -> Rewrite | Finding:
    shard, before = request.shard, request.old_rows
    reading = FORMATS.reading(tree_at(root), shard, ReadOptions(), channel.progress)
    channel.opening(shard.name)
    seen, rows = Rewrite(), Rows(OPAQUE) if request.has_rows else None
    with reading.opened(shard.files[0]) as stream:
        if stream:
            seen = _growth(stream, request.old)
        if stream and request.has_rows:
            rows = FORMATS.layout(kind).rows(reading.aside(), stream, before, lists_records=request.lists_records)
    seen = seen._replace(rows=rows, was_opaque=None if before is None else before == OPAQUE)
    return reading.files.void.get(shard.name) or seen


def look_again(root: str, kind: str, requests: Sequence[RowsRequest], channel: Channel) -> list[Rewrite | Finding]:
    """Reads each requested file again. Gives a finding for one that could not be read, or was being written."""
    return [_looked_at(root, kind, each, channel) for each in requests]
