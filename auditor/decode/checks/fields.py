"""Which kinds of value each undeclared field has, and in how many records."""

from collections.abc import Iterable

from auditor.core.limits import MAX_FEATURES
from auditor.core.observation import Occurrence
from auditor.readers.records import census
from auditor.readers.records.blocks import Block


class FieldTally:
    def __init__(self) -> None:
        self._fields: dict[str, dict[str, Occurrence]] = {}  # by name and kind

    def add(self, block: Block, counts: Iterable[census.Count]) -> None:
        for name, kind, rows, first, gap in counts:
            if name not in self._fields and len(self._fields) >= MAX_FEATURES:
                continue
            kinds = self._fields.setdefault(name, {})
            kind = census.BYTES if kind in (census.IMAGE, census.RECORDING) else kind
            known = kinds.get(kind) or Occurrence(kind, 0, block.position(first).record, None)
            without = block.position(gap).record if known.gap is None and gap >= 0 else known.gap
            kinds[kind] = Occurrence(kind, known.records + rows, known.first, without)

    def occurrences(self) -> dict[str, tuple[Occurrence, ...]]:
        return {name: tuple(kinds.values()) for name, kinds in self._fields.items()}
