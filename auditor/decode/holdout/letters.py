"""Reduces text to its letters and digits, so that case, spacing, punctuation, accents and Unicode forms do not matter.

A letter of any script becomes one byte. A Chinese character becomes three, since it says about as much.
"""

import unicodedata
from typing import Any

import numpy as np

from auditor.readers.records.columns import Values

_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_LOWER_CASE = bytes(range(256)).lower()
_IS_LETTER = bytes(byte not in _NOT_LETTERS for byte in range(256))
_FIRST_IDEOGRAPH = 0x3400
_CODES = np.zeros(0x110000, "<u4")  # by code point, as they are met: as many bytes as its UTF-8 has, and then zeros


def _bytes_of(letter: str) -> bytes:
    point = ord(letter)
    if point >= _FIRST_IDEOGRAPH and unicodedata.east_asian_width(letter) == "W":
        return bytes(128 | point >> shift & 127 for shift in (0, 7, 3))
    return bytes([point if point < 128 else 128 | point & 127])  # an alphabet lies within 128 code points


def _code_of(character: str) -> int:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).upper().casefold())
    size = len(character.encode(errors="surrogateescape"))
    return int.from_bytes(b"".join(map(_bytes_of, filter(str.isalnum, plain)))[:size].ljust(size), "little")


def _recoded(text: bytes) -> bytes:
    """Replaces all that is not ASCII, in its own place."""
    if text.isascii():
        return text
    data = np.frombuffer(text, np.uint8).copy()
    is_other = data >= 128
    characters = data[is_other].tobytes().decode(errors="surrogateescape")
    points = np.frombuffer(characters.encode("utf-32-le", "surrogatepass"), "<u4")
    for point in np.unique(points[_CODES.take(points) == 0]).tolist():
        _CODES[point] = _code_of(chr(point))
    codes = _CODES.take(points).view(np.uint8)
    data[is_other] = codes[codes != 0]
    return data.tobytes()


class Letters:
    """The letters of many values in UTF-8, one after another."""

    def __init__(self, values: Any) -> None:
        """`values` is an Arrow array of large binary values, none of which is null or empty."""
        _, offsets, data = values.buffers()
        bounds = np.frombuffer(offsets, np.int64)[values.offset :][: len(values) + 1]
        self._text, self._starts = _recoded(data[bounds[0] : bounds[-1]].to_pybytes()), bounds[:-1] - bounds[0]
        self.letters = self._text.translate(_LOWER_CASE, _NOT_LETTERS)

    def ends(self) -> Values:
        """Where each value ends among the letters."""
        is_letter = np.frombuffer(self._text.translate(_IS_LETTER), np.uint8)
        ends: Values = np.add.reduceat(is_letter, self._starts, dtype=np.int64).cumsum()
        return ends
