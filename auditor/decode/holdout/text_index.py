"""Finds held-out texts in a stream of letters: windows suggest where one lies, and its edit distance decides."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

from auditor.core.holdout import Sought
from auditor.decode.checks.hashes import changes
from auditor.decode.holdout.windows import PLACE_BITS, STRIDE, TEXT, keys_at, places_in
from auditor.readers.records.columns import Values

_BITS_PER_SEED = 32
_LEAST_SHARE_OF_SEEDS = 0.2  # a copy keeps about as many if every fifth word is another
_KEYS_AT_ONCE = 1 << 20


class TextIndex:
    def __init__(self, sought: Sought) -> None:
        self._letters, self._texts = sought.letters, np.frombuffer(sought.texts, TEXT)
        is_seed = np.unpackbits(np.frombuffer(sought.seeds, np.uint8), count=len(sought.letters)).view(bool)
        self._keys = keys_at(sought.letters, is_seed)
        self._starts = self._texts["start"].astype(np.int64)
        width = (max(8, len(self._keys)) * _BITS_PER_SEED).bit_length() - 1
        self._shift, self._bits = 64 - PLACE_BITS - width, np.zeros(1 << width - 3, np.uint8)
        for start in range(0, len(self._keys), _KEYS_AT_ONCE):
            np.bitwise_or.at(self._bits, *self._bits_of(self._keys[start : start + _KEYS_AT_ONCE] >> PLACE_BITS))

    def __len__(self) -> int:
        return len(self._texts)

    def _bits_of(self, hashes: Values) -> tuple[Values, Values]:
        """Where each hash is noted in the bit table: a byte, and a mask of up to two bits."""
        low, one = hashes.astype(np.uint8), np.uint8(1)
        return (hashes >> self._shift + 3).view(np.int64), one << (low & 7) | one << (low >> 3 & 7)

    def _seeds_in(self, hashes: Values) -> tuple[Values, Values]:
        """The windows that both sides have: their places in the stream, and in the holdout."""
        cells, masks = self._bits_of(hashes)
        likely = np.flatnonzero(self._bits.take(cells) & masks == masks)
        likely = likely[np.argsort(hashes[likely])]  # which keeps the keys in the CPU's cache
        least = hashes[likely] << PLACE_BITS
        firsts = np.searchsorted(self._keys, least)
        is_there = self._keys.take(firsts, mode="clip") >> PLACE_BITS == hashes[likely]
        likely, firsts = likely[is_there], firsts[is_there]
        counts = np.searchsorted(self._keys, least[is_there] + (1 << PLACE_BITS) - 1, "right") - firsts
        keys = self._keys[np.arange(counts.sum()) + (firsts + counts - counts.cumsum()).repeat(counts)]
        return likely.repeat(counts) * STRIDE, places_in(keys)

    def _candidates(self, hashes: Values) -> Iterator[tuple[int, ...]]:
        """Yields a text and a place inside its copy; and how far it is shifted there, at its start and at its end."""
        theirs, ours = self._seeds_in(hashes)
        items, shifts = np.searchsorted(self._starts, ours, "right") - 1, theirs - ours
        order = np.lexsort((shifts, items))
        items, shifts, theirs = items[order], shifts[order], theirs[order]
        is_new = changes(items) | (np.diff(shifts, prepend=0) > self._texts["edits"][items])
        firsts, along = np.flatnonzero(is_new), np.lexsort((theirs, is_new.cumsum()))
        counts = np.diff(firsts, append=len(items))
        are_enough = counts * STRIDE >= self._texts["seeds"][items[firsts]] * _LEAST_SHARE_OF_SEEDS
        firsts, counts = firsts[are_enough], counts[are_enough]
        middles, outer = firsts + counts // 2, (along[firsts], along[firsts + counts - 1])
        columns = items[firsts], theirs[middles] + STRIDE, shifts[middles], *(shifts[each] for each in outer)
        return zip(*(each.tolist() for each in columns), strict=True)

    def search(self, letters: bytes, hashes: Values) -> Iterator[tuple[int, int, float]]:
        """Yields each copy's text, a place inside it, and the share of its letters that need no edit."""
        for item, inside, usual, at_start, at_end in self._candidates(hashes) if len(self._keys) else ():
            start, end, allowed, _ = self._texts[item].tolist()
            # An edit shifts what follows it. But so may a phrase that the copy's neighbour repeats.
            copies = {letters[max(0, start + one) : end + other] for one, other in ((usual, usual), (at_start, at_end))}
            text = self._letters[start:end]
            edits = min(Levenshtein.distance(text, each, score_cutoff=allowed, score_hint=32) for each in copies)
            if edits <= allowed:
                yield item, inside, 1 - edits / len(text)
