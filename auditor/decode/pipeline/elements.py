"""Inspects what a user's pipeline yields: shapes, declared features, a profile and a digest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from blake3 import blake3

from auditor.core.damage import RESTORE, Damage
from auditor.core.finding import FINDINGS_PER_FILE, FindingCap, finding
from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec
from auditor.core.text import sentences
from auditor.core.vocabulary import Code
from auditor.decode.checks import media, profile
from auditor.decode.checks.values import bad_values
from auditor.decode.pipeline.structures import named_parts
from auditor.readers.codecs.description import Picture
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Column, Decoded
from auditor.readers.records.table_columns import column_of
from auditor.storage.tree import Progress

_TENSORS = (tf.Tensor, tf.RaggedTensor, tf.SparseTensor)


def shapes_of(element: Any) -> dict[str, list[int | None]]:
    parts = named_parts(element).items()
    return {
        name: part.dense_shape.numpy().tolist() if isinstance(part, tf.SparseTensor) else part.shape.as_list()
        for name, part in parts
        if isinstance(part, _TENSORS)
    }


def digest_into(digest: blake3, element: Any) -> None:
    for part in tf.nest.flatten(element):
        if isinstance(part, tf.data.Dataset):
            for inner in part:
                digest_into(digest, inner)
        elif isinstance(part, _TENSORS):
            for tensor in tf.nest.flatten(part, expand_composites=True):
                digest.update(tf.io.serialize_tensor(tensor).numpy())


def _cells(part: Any, batched: bool) -> Any:
    """A NumPy array, or nested lists, with one row for each record."""
    if isinstance(part, tf.SparseTensor):
        flat = batched and part.shape.rank == 2
        part = _sparse_rows(part) if flat else tf.sparse.to_dense(tf.sparse.reorder(part))
    if isinstance(part, tf.RaggedTensor):
        return part.to_list() if batched else [part.to_list()]
    array = (tf.cast(part, tf.float32) if part.dtype == tf.bfloat16 else part).numpy()
    array = np.array(array, object) if isinstance(array, bytes) else np.asarray(array)
    return array if batched and array.ndim else array[np.newaxis]


def _sparse_rows(part: Any) -> Any:
    part = tf.sparse.reorder(part)
    return tf.RaggedTensor.from_value_rowids(part.values, part.indices[:, 0], part.dense_shape[0])


class Inspector:
    def __init__(self, declared: Sequence[FeatureSpec], element_spec: Any, progress: Progress) -> None:
        self._progress = progress
        self.findings = FindingCap(FINDINGS_PER_FILE, lambda _: None)
        self.profile: dict[str, Summary] = {}
        self._records = 0
        self._features: list[tuple[str, FeatureSpec]] = []
        parts = {name: spec for name, spec in named_parts(element_spec).items() if hasattr(spec, "dtype")}
        for spec in declared:
            # `image` also names the part `0/image` of a (features, label) pair.
            names = [spec.name] if spec.name in parts else [name for name in parts if name.endswith(f"/{spec.name}")]
            if names:
                self._features.append((names[0], spec))
            elif not spec.optional:
                message = f"The pipeline's elements have no `{spec.name}`."
                advice = f"They have: {', '.join(parts)}."
                self.findings.add(finding(Code.SCHEMA_MISMATCH, message, advice))
        checked = {name for name, _ in self._features}
        self._numeric = {
            name: FeatureSpec(name, "float" if spec.dtype.is_floating else "int", declared=False)
            for name, spec in parts.items()
            if name not in checked and (spec.dtype.is_floating or spec.dtype.is_integer) and spec.dtype != tf.bfloat16
        }

    def look(self, element: Any, size: int, batched: bool) -> None:
        parts = named_parts(element)
        for name, spec in self._numeric.items():
            values = getattr(parts[name], "flat_values", getattr(parts[name], "values", parts[name]))
            flat = np.ravel(values.numpy())
            flat = flat.astype(np.int64) if spec.is_label and flat.itemsize < 8 else flat
            profile.add(self.profile, name, profile.summary_of(flat, spec))
        for name, spec in self._features:
            cells = _cells(parts[name], batched)
            if spec.type == "image" and parts[name].dtype != tf.string:
                column = _sizes_of_pixels(cells, spec)
            else:
                is_lone = spec.is_media and isinstance(cells, np.ndarray) and cells.size == len(cells) and not spec.many
                column = column_of(Table("", 0, len(cells), {spec.name: cells.ravel() if is_lone else cells}), spec)
                if spec.is_media:
                    self._describe_media(column, spec)
            for problem in bad_values(column, spec):
                record = self._records + int(problem.rows[0])
                message = f"Record {record}: feature `{spec.name}` {problem.what}."
                advice = sentences(problem.remedy, "Mend the pipeline, or `features`.")
                self.findings.add(
                    finding(problem.code, message, advice, record=record, count=len(problem.rows), feature=spec.name)
                )
            profile.add(self.profile, spec.name, profile.summary_of(column.values, spec))
        self._records += size

    def _describe_media(self, column: Column, spec: FeatureSpec) -> None:
        decoded = Decoded()
        column.values = media.verified(column.owners().tolist(), column.values.tolist(), spec, decoded, self._progress)
        unchecked = {row: Damage(Code.ODDITY, what, None) for row, what in decoded.undecoded.items()}
        for row, damage in (unchecked | decoded.lost).items():
            record, advice = self._records + row, None if damage.advice == RESTORE else damage.advice
            message = f"Record {record}: {damage.what}"
            self.findings.add(finding(damage.code, message, advice, record=record, feature=spec.name))


def _sizes_of_pixels(cells: Any, spec: FeatureSpec) -> Column:
    """Describes images that the pipeline has decoded."""
    column = Column(np.zeros((len(cells), len(Picture._fields)), np.int32), [np.ones(len(cells), np.int64)])
    for row, cell in enumerate(cells):
        shape = np.asarray(cell, None if isinstance(cell, np.ndarray) else object).shape
        if len(shape) in (2, 3) and (not spec.shape or spec.shape[2] in (None, (*shape, 1)[2])):
            column.values[row, :2] = shape[:2]
        else:
            column.misfits[row] = f"has the shape {list(shape)}, not that of its image"
    return column
