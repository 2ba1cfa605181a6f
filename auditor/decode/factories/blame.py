"""Puts what the checks find down to records.

A collate function may sort, drop or join records, so a row of its batch need not be the record that was asked for
there. Such a batch is a suspect, and the probe loads its records again one by one.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from auditor.core.finding import FINDINGS_PER_FILE, Finding, FindingCap, fact_of, places_of
from auditor.core.places import ELSEWHERE, Places
from auditor.core.text import sentences, some
from auditor.core.vocabulary import Code, Severity
from auditor.decode.factories.parts import Element
from auditor.readers.records.blocks import numbered
from auditor.readers.records.columns import Values

_MOST_SUSPECTS = {Severity.ERROR: 100_000, Severity.WARNING: 1000}  # records that are loaded again


class Blame:
    def __init__(self) -> None:
        self._findings = FindingCap(FINDINGS_PER_FILE, lambda _: None)
        self._suspects: dict[tuple[int, ...], Finding] = {}
        self._found_alone: dict[int, set[tuple[Code, str | None]]] = {}
        self.turn_to((), 0, is_stacked=True, is_alone=False)

    def turn_to(self, elements: Sequence[Element], first: int, *, is_stacked: bool, is_alone: bool) -> int:
        """Returns how many rows the elements have. A record goes by its index, or else by its place in the pass."""
        self._elements, self._is_stacked, self._is_alone = elements, is_stacked, is_alone
        numbers: list[int] = []
        for size, indices, _ in elements:
            start = first + len(numbers)
            numbers += indices if indices and len(indices) == size else range(start, start + size)
        self._numbers, self._ends = np.array(numbers, np.int64), np.cumsum([each[0] for each in elements])
        return len(numbers)

    def add(self, found: Finding) -> None:
        self._findings.add(found)

    def of_rows(self, found: Finding, rows: Values, whole_batches: Collection[int]) -> None:
        """`found` has a message that follows the record's name. `whole_batches` are rows that stand for their batch."""
        sure = []
        for row, at in zip(rows.tolist(), np.searchsorted(self._ends, rows, "right").tolist(), strict=True):
            size, indices, _ = self._elements[at]
            # Stacking gives the whole batch the type of its widest record.
            is_aligned = self._is_stacked and found.code is not Code.SCHEMA_MISMATCH
            if self._is_alone or (size == 1 and len(indices or [0]) == 1):
                sure.append(row)
            elif indices and not is_aligned:
                self._suspect(tuple(indices), found)
            elif row in whole_batches:
                self._of_a_batch(f"that starts at record {self._numbers[row]} of the pass", found)
            else:
                sure.append(row)
        if sure:
            self._of_records(found, self._numbers[sure])

    def _of_records(self, found: Finding, numbers: Values) -> None:
        first, distinct = int(numbers[0]), np.unique(numbers)
        if self._is_alone:
            if (kind := (found.code, found.feature)) in (known := self._found_alone.setdefault(first, set())):
                return  # it is in its batch twice
            known.add(kind)
        message, places = f"Record {first}: {found.message}", numbered(None, distinct)
        self.add(replace(found, message=message, record=first, count=len(distinct), places=places))

    def _suspect(self, indices: tuple[int, ...], found: Finding) -> None:
        known = self._suspects.get(indices)
        if not known or (known.severity, found.severity) == (Severity.WARNING, Severity.ERROR):
            self._suspects[indices] = found

    def _of_a_batch(self, which: str, found: Finding) -> None:
        self.add(replace(found, message=f"In the batch {which}, {found.message}", places=(ELSEWHERE,)))

    def suspects(self) -> list[list[int]]:
        chosen, counts = [], Counter[Severity]()
        for indices, found in self._suspects.items():
            counts[found.severity] += len(indices)
            if counts[found.severity] <= _MOST_SUSPECTS[found.severity]:
                chosen.append(list(indices))
        return chosen

    def findings(self, rank: str | None) -> tuple[Finding, ...]:
        """`rank` is given where each rank numbers its records by itself."""
        for indices, found in self._suspects.items():
            if not any((found.code, found.feature) in self._found_alone.get(each, ()) for each in indices):
                self._of_a_batch(f"of the records {some(indices)}", found)
        return tuple(_of_rank(each, rank) if rank else each for each in self._findings.findings())


def _of_rank(found: Finding, rank: str) -> Finding:
    if found.record is None and not found.places:
        return found
    places = (Places(None, each.numbers, (rank,) * sum(map(len, each.ranges()))) for each in places_of(found))
    message = sentences(f"{fact_of(found).removesuffix('.')} ({rank}).", found.advice)
    return replace(found, message=message, places=tuple(places))
