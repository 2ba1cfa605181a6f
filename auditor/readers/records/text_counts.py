"""Counts the distinct texts of many Arrow arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.readers.records.spelled import distinct

_MOST_WAITING = 1 << 16


class TextCounts:
    def __init__(self, most: int, longest: int) -> None:
        self._most, self._longest = most, longest
        self._texts: list[Any] = []
        self._counts: list[Any] = []

    def add(self, array: Any) -> bool:
        """False once there are more than `most` texts, or one has more than `longest` bytes."""
        first = array[: 2 * self._most]  # they tell free text from categories, at little cost
        if not pa.types.is_dictionary(array.type) and (self._is_too_long(first) or len(first.unique()) > self._most):
            return False
        texts, which = distinct(array)
        texts, counts = texts.cast(pa.large_binary()), np.bincount(which, minlength=len(texts))
        if np.count_nonzero(counts) > self._most:
            return False
        self._texts.append(texts)
        self._counts.append(counts)
        if len(self._texts) > 1 and sum(map(len, self._counts)) < _MOST_WAITING:
            return True
        self._merge()
        return len(self._texts[0]) <= self._most and not self._is_too_long(self._texts[0])

    def _is_too_long(self, texts: Any) -> bool:
        return bool((pc.max(pc.binary_length(texts)).as_py() or 0) > self._longest)

    def _merge(self) -> None:
        texts, which = distinct(pa.concat_arrays(self._texts))
        counts = np.bincount(which, np.concatenate(self._counts), len(texts)).astype(np.int64)
        self._texts, self._counts = [texts.filter(counts > 0)], [counts[counts > 0]]

    def counts(self) -> dict[bytes, int]:
        if len(self._texts) > 1:
            self._merge()
        return dict(zip(self._texts[0].to_pylist(), self._counts[0].tolist(), strict=True))
