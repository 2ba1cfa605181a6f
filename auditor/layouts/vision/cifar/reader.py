"""One CIFAR batch. Each image is stored as a red, a green and a blue plane."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from auditor.core.damage import Damage, too_large
from auditor.core.finding import finding
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.layouts.vision.cifar.layout import Batch
from auditor.readers.archives import pickles
from auditor.readers.archives.pickles import Call
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Table, numbered
from auditor.storage.stream import Stream

_SIDE = 32
_IMAGE_BYTES = 3 * _SIDE * _SIDE
_ROWS = 1024
_MOST_BLANK = 16
_LABELS = {"label": ("labels", "fine_labels"), "coarse_label": ("coarse_labels",)}
_DTYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8")

Columns = dict[str, Any]


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    context: Batch = reading.shard.context
    name = reading.shard.name
    head = stream.head(HEAD_BYTES)
    if not name.endswith(".bin") and not head.startswith((b"\x80", b"(", b"}")):
        raise reading.not_a("a CIFAR batch", head)
    for columns in _binary(stream, context) if name.endswith(".bin") else _pickled(stream):
        first, rows = reading.records, len(columns["image"])
        _check_labels(reading, columns.get("label"), context.classes)
        reading.records += rows
        if reading.options.records and rows:
            images = columns["image"].reshape(rows, 3, _SIDE, _SIDE).transpose(0, 2, 3, 1)
            yield Table(name, first, rows, columns | {"image": images})


def _check_labels(reading: Reading, labels: Any, classes: int | None) -> None:
    if labels is not None and classes and len(wrong := np.flatnonzero((labels < -1) | (labels >= classes))):
        name, record = reading.shard.name, reading.records + int(wrong[0])
        fact = f"{name} record {record}: its label is {labels[wrong[0]]}, but the metadata names {classes} classes."
        where: dict[str, Any] = {
            "file": name,
            "record": record,
            "count": len(wrong),
            "places": numbered(name, reading.records + wrong),
        }
        reading.add(finding(Code.VALUE_OUT_OF_RANGE, fact, "Restore it.", **where))


def _binary(stream: Stream, context: Batch) -> Iterator[Columns]:
    labels = ("coarse_label", "label") if context.has_coarse_labels else ("label",)
    width = len(labels) + _IMAGE_BYTES
    while len(data := stream.read(_ROWS * width)) >= width:
        rows = np.frombuffer(data, np.uint8, len(data) - len(data) % width).reshape(-1, width)
        if len(rows) >= _MOST_BLANK and not rows[-_MOST_BLANK:].any():
            raise Damage(Code.FILE_CORRUPT, "has only zeros for many images, as a copy that never finished has.")
        yield {"image": rows[:, len(labels) :]} | {name: rows[:, at].astype(np.int64) for at, name in enumerate(labels)}
    if stream.size % width:
        what = f"ends at byte {stream.size}, inside an image."
        raise Damage(Code.FILE_TRUNCATED, what, record=stream.size // width, offset=stream.size, complete=True)


def _bytes_of(value: Any) -> Any:
    """Decodes bytes that Python 3 pickled for Python 2, as a call to `_codecs.encode`."""
    is_spelled = isinstance(value, Call) and value.function == "_codecs.encode"
    return value.arguments[0].encode("latin-1") if is_spelled else value


def _dtype(described: Call) -> str:
    kind = described.arguments[0]
    return _DTYPES[_DTYPES.index(kind.decode() if isinstance(kind, bytes) else kind)]


def _array(value: Any) -> Any:
    """Builds an array from a list of integers, or from the pickled calls that NumPy would rebuild it with."""
    if isinstance(value, list):
        plain = (
            each if type(each) is int else np.frombuffer(_bytes_of(each.arguments[1]), _dtype(each.arguments[0])).item()
            for each in value
        )
        return np.fromiter(plain, np.int64, len(value))
    if value.function.endswith("._frombuffer"):
        data, described, shape, order = value.arguments
    else:
        _, shape, described, is_by_columns, data = value.state
        order = "F" if is_by_columns else "C"
    return np.frombuffer(_bytes_of(data), _dtype(described)).reshape(shape, order=order)


def _pickled(stream: Stream) -> Iterator[Columns]:
    if stream.size > MAX_RECORD_BYTES:
        raise too_large("a pickle", MAX_RECORD_BYTES)
    parsed = pickles.parse(stream.read())
    try:
        batch = pickles.with_text_keys({_bytes_of(key): value for key, value in parsed.items()})
        images = _array(batch["data"])
        labels = {
            name: _array(batch[key]).astype(np.int64) for name, keys in _LABELS.items() for key in keys if key in batch
        }
        if images.dtype != np.uint8 or math.prod(images.shape[1:]) != _IMAGE_BYTES or "label" not in labels:
            raise ValueError
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        what = f"does not hold labels, and images of {_IMAGE_BYTES} bytes, as a CIFAR batch does."
        raise Damage(Code.FILE_CORRUPT, what) from None
    if images.shape[1:] == (_SIDE, _SIDE, 3):
        images = images.transpose(0, 3, 1, 2)
    if unequal := [each.size for each in labels.values() if each.shape != images.shape[:1]]:
        raise Damage(Code.SHARD_SIZE_MISMATCH, f"has {len(images)} images, but {unequal[0]} labels.")
    for start in range(0, len(images), _ROWS):
        yield {name: each[start : start + _ROWS] for name, each in {"image": images, **labels}.items()}
