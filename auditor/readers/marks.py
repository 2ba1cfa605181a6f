"""Adds up the marked records of one shard."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from auditor.core.finding import FINDINGS_PER_FILE
from auditor.core.marks import REJECTED, Mark, Marked
from auditor.core.observation import Summary
from auditor.core.places import PlaceLog, Places

SHORTEST_VECTOR = 8  # fewer values, as in a box, are often equal
_MOST_ENTRIES = 20_000


class MarkTally:
    def __init__(self, locates_warnings: bool) -> None:
        self._locates_warnings = locates_warnings
        self._places = defaultdict[tuple[Mark, str, str, str | None], PlaceLog](PlaceLog)
        self._entries: dict[tuple[Mark, str, str, str | None], Marked] = {}
        self._files = Counter[tuple[Mark, str, str]]()

    def names_files(self, mark: Mark, feature: str, value: str) -> bool:
        """Whether one more file with this mark would be named."""
        return self._files[mark, feature, value] < FINDINGS_PER_FILE

    def locates(self, mark: Mark) -> bool:
        """Whether the places of such records are wanted. Sound data may have many of the other marks."""
        return self._locates_warnings or mark in REJECTED

    def add(self, new: Marked, places: Iterable[Places]) -> None:
        kind = new.mark, new.feature, new.value
        if (*kind, new.file) not in self._entries and not self.names_files(*kind):
            new = replace(new, file=None, firsts=[])
        if known := self._entries.get((*kind, new.file)):
            known.absorb(new)
        elif not new.value or len(self._entries) < _MOST_ENTRIES:  # each record might have a role of its own
            self._entries[*kind, new.file] = new
            self._files[kind] += 1
        if self.locates(new.mark) and (*kind, new.file) in self._entries:
            self._places[*kind, new.file].add(places)

    def add_tensor(self, name: str, summary: Summary, file: str, place: int, number: int | None = None) -> None:
        """Of a file that is one record, or of the record with this `number`."""
        is_constant = isinstance(summary.min, float) and summary.min == summary.max and summary.count >= SHORTEST_VECTOR
        if summary.not_finite or is_constant:
            mark = Mark.NOT_FINITE if summary.not_finite else Mark.CONSTANT
            firsts = [] if number is None else [number]
            self.add(
                Marked(mark, name, file, start=place, end=place + 1, firsts=firsts, axes=1), [Places.of(file, number)]
            )

    def marks(self) -> tuple[Marked, ...]:
        """In an order that does not depend on where blocks end."""
        for key, log in self._places.items():
            self._entries[key].places = log.places()
        return tuple(sorted(self._entries.values(), key=attrgetter("start", "mark", "feature", "value")))
