"""Inspects what a user's pipeline yields: shapes, declared features, a profile and a digest."""

from collections.abc import Sequence
from dataclasses import replace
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
from auditor.decode.pipeline.images import checked_pixels
from auditor.decode.pipeline.structures import named_parts
from auditor.readers.codecs.description import Undecoded
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Column, Decoded, column_of, from_cells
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
            profile.add(self.profile, flat.astype(np.int64) if spec.is_label and flat.itemsize < 8 else flat, spec)
        for name, spec in self._features:
            cells = _cells(parts[name], batched)
            if spec.type == "image":
                column = self._image_sizes(cells, spec)
            else:
                column = column_of(Table("", 0, len(cells), {spec.name: cells}), spec)
            if spec.type in ("audio", "video"):
                self._describe_recordings(column, spec)
            for problem in bad_values(column, spec):
                record = self._records + problem.row
                message = f"Record {record}: feature `{spec.name}` {problem.what}."
                advice = sentences(problem.remedy, "Mend the pipeline, or `features`.")
                self.findings.add(
                    finding(problem.code, message, advice, record=record, count=problem.rows, feature=spec.name)
                )
            profile.add(self.profile, column.values, spec)
        self._records += size

    def _describe_recordings(self, column: Column, spec: FeatureSpec) -> None:
        decoded = Decoded()
        column.values = media.verified(column.owners().tolist(), column.values.tolist(), spec, decoded, self._progress)
        for row, damage in decoded.lost.items():
            self._report(damage.code, row, damage.what, spec)
        for row, what in decoded.undecoded.items():
            self._report(Code.ODDITY, row, what, spec)

    def _report(self, code: Code, row: int, what: str, spec: FeatureSpec, advice: str | None = None) -> None:
        record = self._records + row
        self.findings.add(finding(code, f"Record {record}: {what}", advice, record=record, feature=spec.name))

    def _image_sizes(self, cells: Any, spec: FeatureSpec) -> Column:
        """A column of image sizes. Each image may be encoded, or already be pixels."""
        column = from_cells([b""] * len(cells), replace(spec, many=False))
        sizes = np.zeros((len(cells), 3), np.int32)
        for row, cell in enumerate(cells):
            pixels = np.asarray(cell, None if isinstance(cell, np.ndarray) else object)
            try:
                if pixels.size == 1 and isinstance(pixels.item(), bytes):
                    pixels = checked_pixels(pixels.item(), spec.image_shape[2])
                if pixels.ndim not in (2, 3) or (spec.shape and spec.shape[2] not in (None, (*pixels.shape, 1)[2])):
                    raise Damage(
                        Code.SCHEMA_MISMATCH, f"has the shape {list(pixels.shape)}, not that of its image.", None
                    )
                sizes[row, :2] = pixels.shape[:2]
            except Undecoded as kind:
                self._report(Code.ODDITY, row, f"feature `{spec.name}` is {kind}, so its shape was not checked.", spec)
            except Damage as damage:
                advice = None if damage.advice == RESTORE else damage.advice
                self._report(damage.code, row, f"feature `{spec.name}` {damage.what}", spec, advice)
        column.values = sizes
        return column
