"""Whole columns of text that may spell numbers. What is not plainly a number is left to `cells`."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_PROBED = 16
_CATEGORY_BYTES = 32  # on average
_INTEGER = r"^-?\d{1,18}$"
_NUMBER = r"^-?(\d{1,18}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_WITH_COMMA = r"^-?((0|\d{4,18}),\d+|\d{1,3},(\d{1,2}|\d{4,}))$"  # 1,234 may be a thousand
_LARGEST = 1e200


def _bytes_of(texts: Any) -> Any:
    first, last = np.frombuffer(texts.buffers()[1], np.int32)[[texts.offset, texts.offset + len(texts)]]
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)[first:last]


def _cast(texts: Any, *, whole: bool) -> Any:
    """All cells as numbers, or None. Arrow also takes hexadecimals, NaN and infinity, which are not plain."""
    with suppress(pa.ArrowInvalid):
        if whole:
            return texts.cast(pa.int64()) if _bytes_of(texts).max(initial=0) <= ord("9") else None
        numbers = texts.cast(pa.float64())
        values = (numbers.drop_null() if numbers.null_count else numbers).to_numpy()
        return numbers if values.min(initial=0) > -_LARGEST and values.max(initial=0) < _LARGEST else None
    return None


def _only(texts: Any, kept: Any) -> Any:
    """Makes the other cells null, without copying any text."""
    return pa.Array.from_buffers(texts.type, len(texts), [kept.buffers()[1], *texts.buffers()[1:]])


def _without_empty(texts: Any) -> Any:
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    filled = offsets[1:] != offsets[:-1]
    return texts if filled.all() else _only(texts, pa.array(filled))


def _is_plain(cell: str) -> bool:
    return bool(re.match(_NUMBER, cell) or re.match(_WITH_COMMA, cell))


def numbers_in(texts: Any) -> Any:
    """The cells that plainly spell a number, and null for the others. None if the column does not look numeric."""
    probe = [each for at in range(0, len(texts), len(texts) // _PROBED + 1) if (each := texts[at].as_py())]
    if 2 * len(plain := list(filter(_is_plain, probe))) < len(probe):
        return None
    are_whole = all(each.lstrip("-").isdigit() for each in plain)
    if any("," in each for each in plain):
        texts = pc.if_else(pc.match_substring_regex(texts, _WITH_COMMA), pc.replace_substring(texts, ",", "."), texts)
    elif plain == probe and (numbers := _cast(_without_empty(texts), whole=are_whole)) is not None:
        return numbers
    if are_whole and ord(".") not in _bytes_of(texts):
        return _only(texts, pc.match_substring_regex(texts, _INTEGER)).cast(pa.int64())
    return _only(texts, pc.match_substring_regex(texts, _NUMBER)).cast(pa.float64())


def as_categories(texts: Any) -> Any:
    """Short texts as a dictionary, so that each distinct one is looked at once."""
    return texts.dictionary_encode() if texts.nbytes <= _CATEGORY_BYTES * len(texts) else texts


def distinct(texts: Any) -> tuple[Any, Any]:
    """The distinct texts, and for each cell the index of its own."""
    coded = texts if pa.types.is_dictionary(texts.type) else texts.dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy()
