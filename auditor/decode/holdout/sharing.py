"""Tells what is a held-out text's own from what it shares with others, and so how closely a copy must match."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.decode.checks.hashes import changes
from auditor.decode.holdout.windows import PLACE_BITS, STRIDE, TEXT, WINDOW, keys_at, places_in
from auditor.readers.records.columns import Values

LEAST_LETTERS = 40  # about nine words. Fewer are met by chance
TELLING_LETTERS = 100  # an answer, a title or a filled-in slot of fewer may be anybody's words
_LETTERS_PER_EDIT = 3
_RARE = 2  # texts that may share a window which is their own, as the two of a minimal pair do
_MANY = 10
_MOST_SHARING_A_SEED = 16
_USELESS = (1 << 16) - 1


class Weighed(NamedTuple):
    letters: bytes
    texts: Values  # of the type TEXT. One that has no seeds cannot be found
    is_seed: Values  # for each letter


def _over(values: Values, width: int, *, ahead: bool) -> Values:
    """The greatest of `width` values, from each one on or back. `width` is a power of two."""
    result = values.copy()
    view = result if ahead else result[::-1]
    for step in (1 << power for power in range(width.bit_length() - 1)):
        view[:-step] = np.maximum(view[:-step], view[step:])
    return result


def _first(is_it: Values, starts: Values) -> Values:
    """The first place from each start on, or the end of all."""
    places = np.append(np.flatnonzero(is_it), len(is_it))
    first: Values = places[np.searchsorted(places, starts)]
    return first


def _inside(starts: Values, ends: Values, size: int) -> Values:
    steps, is_filled = np.zeros(size + 1, np.int8), starts < ends
    steps[starts[is_filled]] += 1
    steps[ends[is_filled]] -= 1
    inside: Values = steps.cumsum(dtype=np.int8)[:-1].view(bool)
    return inside


def _sharing(letters: bytes, lengths: Values, weights: Values, width: int) -> tuple[Values, Values]:
    """For each window: how many texts have it, and whether its own text has it twice."""
    ends = lengths.cumsum()
    keys = keys_at(letters, _inside(ends - lengths, ends - width + 1, len(letters)), width)
    places = places_in(keys)
    keys >>= PLACE_BITS
    is_new, owners = changes(keys), np.arange(len(lengths), dtype=np.int32).repeat(lengths)[places]
    del keys
    is_again = ~(is_new | changes(owners))
    counts = np.add.reduceat(weights[owners] * ~is_again, np.flatnonzero(is_new), dtype=np.int64)
    sharing, is_twice = np.zeros(len(letters), np.uint16), np.zeros(len(letters), bool)
    sharing[places] = np.minimum(counts, _USELESS).astype(np.uint16)[is_new.cumsum(dtype=np.int32) - 1]
    is_twice[places[is_again | np.roll(is_again, -1)]] = True
    return sharing, is_twice


def _seeds(cost: Values, starts: Values, lengths: Values) -> Values:
    """The rare windows, and the least shared stretch of each text, of which any stride meets one window."""
    of_stretch = _over(cost, STRIDE, ahead=True)
    least = np.minimum.reduceat(of_stretch, starts)
    has_stretch = least <= _MOST_SHARING_A_SEED
    firsts = _first(of_stretch == least.repeat(lengths), starts)[has_stretch]
    seeds: Values = (cost <= _RARE) & has_stretch.repeat(lengths) | _inside(firsts, firsts + STRIDE, len(cost))
    return seeds


def _trimmed(is_shared: Values, starts: Values, ends: Values, least: int) -> tuple[Values, Values]:
    """Where each text starts and ends without the shared windows at its ends, if that leaves enough of it."""
    is_left = ~_over(is_shared, WINDOW, ahead=False)
    first, last = _first(is_left, starts), len(is_left) - _first(is_left[::-1], len(is_left) - ends)
    is_enough = last - first >= least
    return np.where(is_enough, first, starts), np.where(is_enough, last, ends)


def many_of(records: int) -> int:
    """How many texts must share a phrase to make it boilerplate."""
    return max(2, min(records, max(_RARE + 1, min(_MANY, records // 10))))


def weighed(texts: Sequence[bytes], is_common: Sequence[bool], records: int) -> Weighed:
    """The texts are distinct. One that `is_common` is boilerplate, also where it stands inside another."""
    letters, lengths = b"".join(texts), np.array(list(map(len, texts)), np.int64)
    size, ends, many = len(letters), lengths.cumsum(), many_of(records)
    starts, weights = ends - lengths, np.where(is_common, _USELESS, 1).astype(np.uint16)
    a_third, nearly_all = (min(_USELESS, max(many, math.ceil(share * records))) for share in (1 / 3, 0.75))
    # The words between a template's slots may be too few to fill a window.
    is_own = ~_over(_sharing(letters, lengths, weights, STRIDE)[0] >= a_third, STRIDE, ahead=False)
    sharing, is_twice = _sharing(letters, lengths, weights, WINDOW)
    is_own &= ~_over((sharing > min(_RARE, many - 1)) | is_twice, WINDOW, ahead=False)
    spare = np.add.reduceat(is_own, starts, dtype=np.int32) - LEAST_LETTERS
    table = np.zeros(len(texts), TEXT)
    table["edits"] = spare.clip(0) // _LETTERS_PER_EDIT
    # A filled-in template has few letters of its own, and differs from others also in what it shares with many.
    loose = _trimmed(sharing >= many, starts, ends, LEAST_LETTERS)
    strict = _trimmed(sharing >= nearly_all, starts, ends, TELLING_LETTERS)
    table["start"], table["end"] = np.where(spare >= 0, loose, strict)

    is_usable = _inside(table["start"], table["end"] - WINDOW + 1, size) & ~is_twice
    is_seed = _seeds(np.where(is_usable, sharing, np.uint16(_USELESS)), starts, lengths)
    table["seeds"] = np.add.reduceat(is_seed, starts, dtype=np.int32)
    return Weighed(letters, table, is_seed)
