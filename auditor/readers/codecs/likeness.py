"""A perceptual hash of 128 bits: the signs of an image's lowest frequencies, which resizing and recompression keep."""

from enum import Enum, auto
from itertools import product

import numpy as np

from auditor.core.damage import Damage
from auditor.readers.codecs import pillow
from auditor.readers.codecs.description import Undecoded

_SIDE = 32
_BITS = 128
_COSINES = np.cos(np.pi * np.outer(np.arange(_SIDE), np.arange(_SIDE) + 0.5) / _SIDE) * np.sqrt(2 / _SIDE)
_BY_FREQUENCY = sorted(product(range(_SIDE), repeat=2), key=lambda pair: pair[0] ** 2 + pair[1] ** 2)
# The search cuts the hash into pieces. This order spreads the highest frequencies, whose signs flip first, over them.
_ROWS, _COLUMNS = np.array(_BY_FREQUENCY[1 : _BITS + 1]).reshape(-1, 8, 2).transpose(2, 1, 0).reshape(2, -1)
_FLAT = 1.0  # levels of 255, between the lightest and the darkest part
_TELLING = 1.0  # below it, noise decides a sign


class NoHash(Enum):
    FLAT = auto()
    UNTELLING = auto()  # a gradient, an edge, a tiny image, or one that does not decode


def likeness(encoded: bytes, kind: str) -> bytes | NoHash:
    try:
        grey, longest = pillow.thumbnail(encoded, kind, _SIDE)
    except (Damage, Undecoded):
        return NoHash.UNTELLING
    if np.ptp(grey) < _FLAT:
        return NoHash.FLAT
    if longest < _SIDE:  # two people's digits of 28x28 look alike
        return NoHash.UNTELLING
    frequencies = (_COSINES @ grey @ _COSINES.T)[_ROWS, _COLUMNS]
    return np.packbits(frequencies > 0).tobytes() if np.median(np.abs(frequencies)) >= _TELLING else NoHash.UNTELLING
