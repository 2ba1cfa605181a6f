"""Reduces text to its letters and digits, so that case, spacing, punctuation, accents and Unicode forms do not matter.

A letter of any script becomes one byte. A Chinese character becomes three, since it says about as much.
"""

import unicodedata
from typing import Any

import numpy as np

from auditor.readers.records.columns import Values

_PIECE = 1 << 18  # bytes, which stay in the CPU's cache. So NumPy is twice as fast as `bytes.translate`
_TO_LOWER_CASE = np.uint8(32)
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


def _recoded(text: Values) -> Values:
    """Replaces all that is not ASCII, in its own place."""
    if not len(places := np.flatnonzero(text >= 128)):
        return text
    characters = text.take(places).tobytes().decode(errors="surrogateescape")
    points = np.frombuffer(characters.encode("utf-32-le", "surrogatepass"), "<u4")
    for point in np.unique(points[_CODES.take(points) == 0]).tolist():
        _CODES[point] = _code_of(chr(point))
    codes, recoded = _CODES.take(points).view(np.uint8), text.copy()
    recoded[places] = codes.compress(codes != 0)
    return recoded


def _is_between(text: Values, first: str, last: str) -> Values:
    is_between: Values = text - ord(first) <= ord(last) - ord(first)  # a lesser byte wraps around
    return is_between


def _is_letter(text: Values) -> Values:
    return _is_between(text | _TO_LOWER_CASE, "a", "z") | _is_between(text, "0", "9") | (text >= 128)


def _letters_in(text: Values) -> Values:
    letters = text.compress(_is_letter(text))
    letters |= _is_between(letters, "A", "Z") * _TO_LOWER_CASE
    return letters


class Letters:
    """The letters of many values in UTF-8, one after another."""

    def __init__(self, values: Any) -> None:
        """`values` is an Arrow array of large binary values, none of which is null or empty."""
        _, offsets, data = values.buffers()
        bounds = np.frombuffer(offsets, np.int64)[values.offset :][: len(values) + 1]
        text = _recoded(np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]])
        self._text, self._starts = text, bounds[:-1] - bounds[0]
        self.letters = b"".join(_letters_in(text[at : at + _PIECE]).data for at in range(0, len(text), _PIECE))

    def ends(self) -> Values:
        """Where each value ends among the letters."""
        ends: Values = np.add.reduceat(_is_letter(self._text), self._starts, dtype=np.int64).cumsum()
        return ends
