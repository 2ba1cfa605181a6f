"""Checks one record's value for one feature against its declared type and shape."""

import io
import json
import math
import re
from typing import Any

import numpy as np

from auditor.core.spec import FeatureSpec, Shape
from auditor.core.text import brief, plural, shape_text
from auditor.readers.records.blocks import Spelled
from auditor.readers.records.example import Stored

NO_VALUE = frozenset({"", "NA", "N/A", "null", "NULL", "None", "\\N"})
_INT64 = range(-(1 << 63), 1 << 63)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([ ,'\xa0\u202f])\d{3})(?:\1\d{3})*(\.\d+)?")


class Misfit(Exception):
    """A value does not fit its feature. The message continues a sentence that starts with the feature's name."""


def is_blank(misfit: str) -> bool:
    """Whether what did not fit was NaN, null, text in place of a number, or an empty list."""
    return misfit.startswith(("is nan,", "is null,", "is '", 'is "', "is b'", "has a list of 0,", "has 0 values,"))


def _nested(values: list[Any], shape: Shape) -> Any:
    """Gives an Example's flat values the declared shape."""
    fixed = math.prod(length for length in shape if length is not None)
    stretches = None in shape and fixed > 0
    fits = len(values) % fixed == 0 if stretches else len(values) == fixed
    if not fits:
        wanted = f"the shape {shape_text(shape)}" if shape else "a single value"
        raise Misfit(f"has {plural(len(values), 'value')}, which does not fit {wanted}")
    if len(shape) < 2:
        return values if shape else values[0]
    free = iter([len(values) // fixed if fixed else 0])
    lengths = [next(free, 1) if length is None else length for length in shape]
    return np.array(values, object).reshape(lengths).tolist()


def _from_example(stored: Stored, spec: FeatureSpec) -> Any:
    if stored.kind not in (None, spec.type if spec.type in ("int", "float") else "bytes"):
        raise Misfit(f"holds {stored.kind} values, not {spec.type}")
    shape = spec.value_shape
    if not stored.steps:
        return None if spec.optional and not stored.values and None not in shape else _nested(stored.values, shape)
    if not shape:
        raise Misfit("is a list of steps, not a single value")
    if len(shape) == 1 and any(len(step) != 1 for step in stored.values):
        return [value for step in stored.values for value in step]
    return [_nested(step, shape[1:]) for step in stored.values]


def _number(text: str, decimal_comma: bool) -> int | float:
    text = text.strip().replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(text):
        if grouped[1] == "," and not grouped[2] and text.count(",") == 1:
            raise Misfit(f"is {text!r}, in which the comma may mark thousands or decimals. Write it without")
        text = text.replace(grouped[1], "")
    elif "," in text and "." not in text and (decimal_comma or text.count(",") == 1):
        text = text.replace(",", ".")
    try:
        return int(text)
    except ValueError:
        return float(text)


def _from_text(cell: str | bytes, spec: FeatureSpec, decimal_comma: bool) -> Any:
    numeric = spec.type in ("int", "float")
    if not numeric and not spec.value_shape:
        return None if spec.optional and cell == "" else cell
    try:
        if isinstance(cell, bytes) and cell.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(cell), allow_pickle=False).tolist()
        text = cell.decode() if isinstance(cell, bytes) else cell
        if text.strip() in NO_VALUE:
            return None
        if isinstance(cell, Spelled) and text.lower() in ("true", "false"):
            return int(text.lower() == "true")
        return json.loads(text) if spec.value_shape else _number(text, decimal_comma)
    except (ValueError, RecursionError, EOFError, MemoryError):
        raise Misfit(f"is {cell[:60]!r}, not {'a list of ' if spec.value_shape else ''}{spec.type}") from None


def _leaf(value: Any, spec: FeatureSpec) -> int | float | bytes:
    if spec.type == "int":
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, int) and int(value) in _INT64:
            return value
        if isinstance(value, int):
            raise Misfit("does not fit in the 64 signed bits of an int")
    elif spec.type == "float":
        if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000):
            return float(value)
    elif isinstance(value, bytes):
        return value
    elif isinstance(value, str) and not spec.is_media:
        return value.encode("utf-8", "surrogatepass")
    if value is None:
        raise Misfit(f"is null, not {spec.type}")
    raise Misfit(f"is {_shown(value)}, not {spec.type}")


def _shown(value: Any) -> str:
    """A value for a message. Text is cut before it is quoted, since alerts withhold what stands between quotes."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return repr(value[:60]) if isinstance(value, str | bytes) else brief(repr(value), 60)


def flattened(
    cell: Any, spec: FeatureSpec, textual: bool, decimal_comma: bool
) -> tuple[list[Any], list[list[int]], bool] | None:
    """The cell's values, the lengths of its lists in each dimension, and whether those had nulls. None if it is absent.

    In an optional feature, a null among texts becomes an empty one, and any other is left out.
    """
    if isinstance(cell, Stored):
        cell = _from_example(cell, spec)
    elif isinstance(cell, Spelled) or (textual and isinstance(cell, str | bytes)):
        cell = _from_text(cell, spec, decimal_comma)
    if cell is None:
        return None
    items, lengths = [cell], list[list[int]]()
    has_nulls = False
    for wanted in spec.value_shape:
        for item in items:
            if not isinstance(item, list) or wanted not in (None, len(item)):
                seen = f"a list of {len(item)}" if isinstance(item, list) else "a single value"
                raise Misfit(f"has {seen}, which does not fit the shape {shape_text(spec.value_shape)}")
        if spec.optional and spec.declared and any(None in item for item in items):
            has_nulls, is_text = True, spec.type not in ("int", "float") and len(lengths) + 1 == len(spec.value_shape)
            items = [[b"" if each is None else each for each in item if is_text or each is not None] for item in items]
        lengths.append([len(item) for item in items])
        items = [child for item in items for child in item]
    return [_leaf(item, spec) for item in items], lengths, has_nulls
