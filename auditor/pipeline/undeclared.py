"""Fields that nobody declared: each block's are tallied, and images that the sample lacked are decoded all the same."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import tensorflow as tf

from auditor.media.images import EXTENSIONS
from auditor.model.limits import MAX_FEATURES
from auditor.model.observation import Occurrence
from auditor.pipeline import images
from auditor.pipeline.runtime import REJECTIONS
from auditor.reading.shard import Reading
from auditor.records import census, example
from auditor.records.blocks import Block, Payloads
from auditor.records.columns import is_arrow


def tally(reading: Reading, block: Block, counts: list[census.Count]) -> None:
    for name, kind, rows, first, gap in counts:
        if name not in reading.fields and len(reading.fields) >= MAX_FEATURES:
            continue
        kinds, kind = reading.fields.setdefault(name, {}), census.BYTES if kind == census.IMAGE else kind
        known = kinds.get(kind) or Occurrence(kind, 0, block.position(first).record, None)
        without = block.position(gap).record if known.gap is None and gap >= 0 else known.gap
        kinds[kind] = Occurrence(kind, known.records + rows, known.first, without)


def encoded_images(block: Block, name: str) -> Iterator[tuple[int, bytes]]:
    """Each with its row."""
    cells: Any
    if isinstance(block, Payloads):
        stored = (message and example.feature_of(message, name) for message in map(example.parse, block.payloads()))
        cells = (each.values if each else None for each in stored)
    else:
        cells = block.columns[name].to_pylist() if is_arrow(block.columns[name]) else block.columns[name]
    may_be_blank = name.rpartition(".")[2] not in EXTENSIONS
    for row, cell in enumerate(cells):
        yield from ((row, value) for value in _leaves(cell) if value or not may_be_blank)


def _leaves(cell: Any) -> Iterator[bytes]:
    if isinstance(cell, bytes):
        yield cell
    for child in cell if isinstance(cell, list) else ():
        yield from _leaves(child)


@cache
def _decoder() -> Any:
    return tf.function(lambda batch: images.decoded_sizes(batch, 3)).get_concrete_function(
        tf.TensorSpec([None], tf.string)
    )


def sizes_if_sound(encoded: list[bytes]) -> Any:
    """None if some need a closer look."""
    try:
        return _decoder()(tf.constant(encoded, tf.string)).numpy()
    except REJECTIONS:
        return None
