"""A worker's second look at the files that an append may write again."""

from collections.abc import Sequence

from blake3 import blake3

from auditor.engine.executor import Channel
from auditor.formats import FORMATS
from auditor.model.finding import Finding
from auditor.model.read_options import ReadOptions
from auditor.model.rewrites import OPAQUE, Rewrite, Rows, RowsRequest
from auditor.model.snapshot import FileState
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream

_STEP = 1 << 20


def _starts_with(stream: Stream, old: FileState | None) -> bool:
    if not old or old.size >= stream.size:
        return False
    digest = blake3()
    while piece := stream.read(min(_STEP, old.size - stream.tell())):
        digest.update(piece)
    stream.seek(0)
    return digest.hexdigest() == old.digest


def _looked_at(root: str, kind: str, request: RowsRequest, channel: Channel) -> Rewrite | Finding:
    shard, before = request.shard, request.old_rows
    reading = FORMATS.reading(tree_at(root), shard, ReadOptions(), channel.progress)
    channel.opening(shard.name)
    seen = Rewrite(
        rows=Rows(OPAQUE) if request.has_rows else None, was_opaque=None if before is None else before == OPAQUE
    )
    with reading.opened(shard.files[0]) as stream:
        if stream:
            seen = seen._replace(only_grew=_starts_with(stream, request.old))
        if stream and request.has_rows:
            rows = FORMATS.named(kind).rows(reading.aside(), stream, before, lists_records=request.lists_records)
            seen = seen._replace(rows=rows)
    return reading.files.void.get(shard.name) or seen


def look_again(root: str, kind: str, requests: Sequence[RowsRequest], channel: Channel) -> list[Rewrite | Finding]:
    """A finding stands for a file that could not be read, or was being written."""
    return [_looked_at(root, kind, each, channel) for each in requests]
