"""Sketches one shard's features as its records pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from auditor.core.field_names import is_identifier_or_timestamp
from auditor.core.sketch import Categories, Numbers, Sketch
from auditor.core.spec import FeatureSpec
from auditor.readers.arrays.summaries import counted
from auditor.readers.codecs.description import Picture, Recording
from auditor.readers.records.cells import NO_VALUE, is_blank
from auditor.readers.records.columns import Column, Values, is_arrow
from auditor.rules import histograms
from auditor.rules.histograms import Histogram

_SAMPLE_FOR_EACH_STRIDE = 4096
_STRIDES = (1, 11, 53, 257, 1021, 4099, 16411)  # primes, which seldom keep step with a pattern in the records
_MOST_DISTINCT = 5000
_LONGEST_CATEGORY = 100
_LEAST_RISING = 10
_SCATTER = 2654435761
_NULL_WORDS = [word.encode() for word in (*NO_VALUE, "nan", "NaN") if word]
_SIZES = {"image": ("height", "width"), "audio": ("seconds",), "video": ("seconds", "height", "width")}


class _NumberTally:
    """Samples numbers: every value at first, then at growing strides, with each sample weighted by its stride."""

    def __init__(self) -> None:
        self._samples: dict[int, list[Values]] = defaultdict(list)  # by stride
        self._count = self._taken = self._next = 0
        self._last: float | None = -np.inf  # None once the values stop ascending

    def add(self, finite: Values) -> None:
        if not len(finite):
            return
        rises = self._last is not None and finite.dtype.kind == "i" and finite[0] > self._last
        self._last = finite[-1].item() if rises and (finite[1:] > finite[:-1]).all() else None
        first, self._count = self._count, self._count + len(finite)
        while self._next < self._count:
            stage, used = divmod(self._taken, _SAMPLE_FOR_EACH_STRIDE)
            stride = _STRIDES[min(stage, len(_STRIDES) - 1)]
            sample = finite[self._next - first :: stride][: _SAMPLE_FOR_EACH_STRIDE - used].copy()
            self._samples[stride].append(sample)
            self._taken, self._next = self._taken + len(sample), self._next + stride * len(sample)

    def numbers(self) -> Numbers | None:
        if not self._count:
            return None
        parts, squares = list[Histogram](), 0
        for stride, pieces in self._samples.items():
            sample = np.concatenate(pieces)
            parts.append(Histogram.of(sample, stride, parts[-1].shift if parts else 0))
            squares += len(sample) * stride**2
        ascending = self._last is not None and self._count >= _LEAST_RISING
        return histograms.joined(parts).packed(squares, ascending=ascending)


def _counts_of(values: Values) -> Mapping[Any, int]:
    if values.dtype.kind != "i":
        return Counter(values.tolist())
    distinct, counts = counted(values)
    return dict(zip(distinct[: _MOST_DISTINCT + 1].tolist(), counts.tolist(), strict=False))


class _CategoryTally:
    """Counts categories. Stops if the values are too many or too long, and their shares are then unknown."""

    def __init__(self) -> None:
        self.is_counting = True
        self._counts = Counter[Any]()
        self._texts: Any = None  # Arrow's, which are counted apart since few need a Python object

    def add(self, values: Any) -> None:
        if not is_arrow(values):
            self._count(_counts_of(values))
            return
        from auditor.readers.records.text_counts import TextCounts

        self._texts = self._texts or TextCounts(_MOST_DISTINCT, _LONGEST_CATEGORY)
        self.is_counting = self._texts.add(values)

    def _count(self, counts: Mapping[Any, int]) -> None:
        self._counts.update(counts)
        longest = max((len(each) for each in counts if isinstance(each, bytes)), default=0)
        self.is_counting &= len(self._counts) <= _MOST_DISTINCT and longest <= _LONGEST_CATEGORY

    def finish(self) -> None:
        if self._texts and self.is_counting:
            self._count(self._texts.counts())
        self._texts, self._counts = None, self._counts if self.is_counting else Counter()

    def null_words(self) -> int:
        return sum(self._counts[word] for word in _NULL_WORDS)

    def categories(self, total: int) -> Categories | None:
        if not (total and self.is_counting):
            return Categories(total, {}, total) if total else None
        named = {
            value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value): count
            for value, count in self._counts.items()
            if value != b"" and value not in _NULL_WORDS
        }
        return histograms.commonest(named, total)


class Sketcher:
    def __init__(self, spec: FeatureSpec) -> None:
        self._spec = spec
        self._records = self._absent = self._misfits = self._values = self._not_finite = 0
        self._sizes = {part: _NumberTally() for part in _SIZES.get(spec.type, ())}
        self._numbers, self._categories = _NumberTally(), _CategoryTally()
        self._has_distribution = spec.is_label or not is_identifier_or_timestamp(spec.name)
        self._is_categorical = spec.type in ("string", "bytes") or (spec.type == "int" and spec.is_label)
        self._categories.is_counting = self._has_distribution

    def add(self, column: Column, not_finite: int) -> None:
        """`not_finite` is how many of its values are NaN or infinite."""
        rows, picked = len(column.levels[0]), self._one_of_each_record(column)
        values = column.values[picked]
        self._records, self._not_finite = self._records + rows, self._not_finite + not_finite
        present = int(np.count_nonzero(column.levels[0])) if self._spec.value_shape else len(values)
        self._absent += rows - present - len(column.misfits) + len(column.with_nulls)
        self._misfits += sum(not is_blank(why) for why in column.misfits.values())
        if self._spec.is_media:
            self._add_media(values)
        elif self._is_categorical:
            self._add_categories(column, picked, values)
        else:
            finite = values[np.isfinite(values)] if not_finite else values
            self._values += len(finite)
            if self._has_distribution:
                self._numbers.add(finite)

    def _one_of_each_record(self, column: Column) -> Values | slice:
        """Picks one value per record, by the record's number: its values are not independent, and may be millions."""
        if not self._spec.value_shape:
            return slice(None)
        lengths = column.lengths()
        rows = np.flatnonzero(lengths)
        picks = (rows + self._records) % (1 << 31) * _SCATTER >> 16
        return np.asarray((np.cumsum(lengths) - lengths)[rows] + picks % lengths[rows])

    def _add_media(self, descriptions: Values) -> None:
        self._values += len(descriptions)
        fields = Picture._fields if self._spec.type == "image" else Recording._fields
        for part, tally in self._sizes.items():
            sizes = descriptions[:, fields.index(part)].astype(np.float64)
            tally.add(sizes[sizes > 0])

    def _add_categories(self, column: Column, picked: Values | slice, values: Values) -> None:
        self._values += len(values) if self._spec.type == "int" else int(np.count_nonzero(values))
        if self._categories.is_counting:
            texts = column.texts() if column.texts else column.values
            self._categories.add(texts if isinstance(picked, slice) else texts.take(picked))

    def sketches(self) -> Iterator[tuple[str, Sketch]]:
        self._categories.finish()
        name, values = self._spec.name, self._values - self._categories.null_words()
        categories = self._categories.categories(values) if self._is_categorical and self._has_distribution else None
        counts = self._records, values + self._misfits, self._absent, self._not_finite
        yield name, Sketch(*counts, self._numbers.numbers(), categories)
        for part, tally in self._sizes.items():
            if numbers := tally.numbers():
                yield f"{name} {part}", Sketch(numbers=numbers, feature=name)
