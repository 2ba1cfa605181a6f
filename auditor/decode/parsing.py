"""Turns a block of records into columns, without TensorFlow."""

from dataclasses import replace
from functools import lru_cache

from auditor.core.damage import Damage
from auditor.core.limits import MAX_FEATURES
from auditor.core.spec import FeatureSpec
from auditor.core.vocabulary import Code
from auditor.decode.schema import Schema
from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Payloads, Table
from auditor.readers.records.columns import Decoded
from auditor.readers.records.table_columns import column_of


def is_unchecked_text(spec: FeatureSpec) -> bool:
    return spec.type in ("bytes", "string") and not (spec.is_label or (spec.declared and spec.type == "string"))


@lru_cache(maxsize=2 * MAX_FEATURES)
def _of_any_length(spec: FeatureSpec) -> FeatureSpec:
    """The values of an undeclared list are checked even if the sample showed another length."""
    return spec if spec.declared or spec.is_media else replace(spec, shape=(None,) * len(spec.shape))


def parsed_in_python(block: Block, schema: Schema, *, lengths: bool = False) -> Decoded:
    """A column for each feature. Records that do not parse are in `lost`. `lengths` may stand for unchecked texts."""
    parsed = Decoded()
    table = block if isinstance(block, Table) else _as_table(block, schema, parsed.lost)
    parsed.columns = {
        spec.name: column_of(
            table,
            _of_any_length(spec) if lengths and table is block else spec,
            lengths=lengths and is_unchecked_text(spec),
        )
        for spec in schema.features
    }
    return parsed


def _as_table(block: Payloads, schema: Schema, lost: dict[int, Damage]) -> Table:
    payloads = block.payloads()
    if schema.records == "opaque":
        return Table(block.file, block.first, len(block), {"record": payloads})
    messages = [example.parse(payload) for payload in payloads]
    for row in (row for row, message in enumerate(messages) if message is None):
        lost[row] = Damage(Code.RECORD_UNDECODABLE, "it does not parse as a tf.Example.")
    columns = {
        spec.name: [message and example.feature_of(message, spec.name) for message in messages]
        for spec in schema.features
    }
    return Table(block.file, block.first, len(block), columns)
