"""Finds images, sound and video in the fields of a block that are not features of its schema."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from auditor.core.spec import FeatureSpec, Medium
from auditor.decode.schema import Schema
from auditor.readers.codecs.kinds import medium_by_name, medium_of_recordings
from auditor.readers.records import census, example
from auditor.readers.records.blocks import Block, Payloads, Table
from auditor.readers.records.columns import is_arrow
from auditor.readers.records.nested import named_bytes

Encoded = list[tuple[int, bytes]]
"""Each value with its row."""


def in_block(block: Block, counts: Sequence[census.Count], schema: Schema) -> Iterator[tuple[FeatureSpec, Encoded]]:
    """Yields the media fields: those that the sample showed, and others whose values in this block are mostly media."""
    for spec in schema.recordings:
        if schema.records == "opaque" and isinstance(block, Payloads):
            yield spec, list(enumerate(block.payloads()))
        else:
            yield spec, _values(block, spec.name)
    known = {spec.name for spec in (*schema.features, *schema.recordings) if spec.declared or spec.is_media}
    for name, medium, values in _suspects(block, counts, known):
        if not (medium == "image" and schema.own):  # a format's own features say which are images
            yield FeatureSpec(name, medium, optional=True, declared=False), values


def _suspects(
    block: Block, counts: Sequence[census.Count], known: Collection[str]
) -> Iterator[tuple[str, Medium, Encoded]]:
    rows = {(each.name, each.kind): each.rows for each in counts}
    for name in dict.fromkeys(name for name, kind in rows if kind in (census.IMAGE, census.RECORDING)):
        images, recordings, others = (
            rows.get((name, kind), 0) for kind in (census.IMAGE, census.RECORDING, census.BYTES)
        )
        if name in known:
            continue
        if images >= recordings + others:
            yield name, "image", _values(block, name)
        elif recordings >= images + others:
            values = _values(block, name)
            named = medium_by_name(name) if isinstance(block, Table) and block.textual else None
            if medium := named or medium_of_recordings(value for _, value in values):
                yield name, medium, values
    for name, values in _in_lists(block).items():
        if name in known:
            continue
        if 2 * sum(census.kind_of_bytes(value) == census.IMAGE for _, value in values) >= len(values):
            yield name, "image", values
        elif medium := medium_of_recordings(value for _, value in values):
            yield name, medium, values


def _in_lists(block: Block) -> dict[str, Encoded]:
    if isinstance(block, Payloads) or not block.nests_bytes:
        return {}
    fields = defaultdict(list)
    for outer, column in block.columns.items():
        for row, cell in column.cells.items():
            for name, value in named_bytes(outer, cell) if isinstance(cell, list) else ():
                if value:
                    fields[name].append((row, value))
    return fields


def _values(block: Block, name: str) -> Encoded:
    cells: Any
    if isinstance(block, Payloads):
        stored = (message and example.feature_of(message, name) for message in map(example.parse, block.payloads()))
        cells = (each.values if each else None for each in stored)
    else:
        column = block.columns.get(name, ())
        cells = column.to_pylist() if is_arrow(column) else column
    return [(row, value) for row, cell in enumerate(cells) for _, value in named_bytes(name, cell)]
