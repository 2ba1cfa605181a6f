"""Hashes of windows of 16 letters.

A holdout has one at every letter, so the data that is searched needs one only at every eighth, where it is a pair of
machine words.
"""

import numpy as np

from auditor.core.limits import MAX_HELD_LETTERS
from auditor.readers.records.columns import Values

WINDOW, STRIDE = 16, 8
PLACE_BITS = (2 * MAX_HELD_LETTERS).bit_length()  # short texts are also joined
TEXT = np.dtype([("start", "<i4"), ("end", "<i4"), ("edits", "<i4"), ("seeds", "<i4")])


def _hashed(firsts: Values, seconds: Values) -> Values:
    state: Values = firsts * np.uint64(0xBF58476D1CE4E5B9)
    state ^= state >> 32
    state += seconds
    state *= np.uint64(0x94D049BB133111EB)
    state >>= PLACE_BITS
    return state


def at_each_stride(letters: bytes) -> Values:
    words = np.frombuffer(letters, "<u8", len(letters) // STRIDE)
    return _hashed(words[:-1], words[1:])


def keys_at(letters: bytes, is_wanted: Values, width: int = WINDOW) -> Values:
    """Sorted numbers, each of which holds a window's hash and, in its lowest bits, its place. `width` may be halved."""
    words = np.ndarray(len(letters) + STRIDE, "<u8", letters + bytes(WINDOW), strides=(1,))
    keys = _hashed(words[:-STRIDE][is_wanted], words[width - STRIDE :][: len(letters)][is_wanted])
    keys <<= PLACE_BITS
    keys |= np.flatnonzero(is_wanted).view(np.uint64)
    keys.sort()
    return keys


def places_in(keys: Values) -> Values:
    places: Values = keys.astype(np.int32) & (1 << PLACE_BITS) - 1
    return places
