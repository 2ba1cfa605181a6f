"""Writes the hashes of a shard's records to a spill file."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from auditor.core.plan import Shard
from auditor.core.read_options import Hashing
from auditor.decode.checks.near_hashes import Kind, near_hashes
from auditor.decode.checks.record_hashes import record_hashes
from auditor.readers.records.blocks import Block

# `source` is first the file within its shard, and then within the whole dataset.
ROW = np.dtype([("high", "<u8"), ("low", "<u8"), ("record", "<i8"), ("source", "<u4"), ("kind", "u1")])


def _rows(block: Block, hashing: Hashing, sources: dict[str | None, int]) -> Any:
    rows = np.zeros(len(block), ROW)
    if hashing.near:
        hashes, rows["kind"] = near_hashes(block, hashing)
    else:
        hashes, filled = record_hashes(block, hashing.by, opaque=hashing.opaque)
        rows["kind"][~filled] = Kind.ABSENT
    rows["high"], rows["low"] = hashes.T
    if positions := getattr(block, "positions", None):
        rows["record"] = [-1 if each.record is None else each.record for each in positions]
        rows["source"] = [sources[each.file] for each in positions]
    else:
        rows["record"] = np.arange(len(block)) + block.first
    absent = rows["kind"] == Kind.ABSENT
    return rows[~absent] if absent.any() else rows


def spilled(blocks: Iterator[Block], shard: Shard, path: str, hashing: Hashing) -> Iterator[Block]:
    sources: dict[str | None, int] = {entry.name: index for index, entry in enumerate(shard.files)}
    with open(path, "wb") as spill:
        for block in blocks:
            spill.write(_rows(block, hashing, sources).tobytes())
            yield block
