"""Marks rows of one block."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from auditor.core.marks import NAMED_RECORDS, Mark, Marked
from auditor.readers.marks import MarkTally
from auditor.readers.records.blocks import Block, places_in
from auditor.readers.records.columns import Values


@dataclass(frozen=True)
class Marker:
    tally: MarkTally
    block: Block
    start: int  # how many records of the shard came before
    lost: tuple[int, ...]
    files: Mapping[str, str]  # of the features that have a file to themselves

    def mark(self, mark: Mark, feature: str, rows: Values, *, value: str = "", axes: int = 0) -> None:
        """`rows` rise, and may repeat."""
        if not len(rows):
            return
        rows = rows[np.append(True, rows[1:] != rows[:-1])]
        rows = np.setdiff1d(rows, self.lost) if self.lost else rows
        while len(rows):
            first = self.block.position(int(rows[0]))
            is_a_file = first.record is None and self.tally.names_files(mark, feature, value)
            own, rows = np.split(rows, [1 if is_a_file else len(rows)])
            numbers = (self.block.position(row).record for row in own[:NAMED_RECORDS].tolist())
            runs = 1 + int(np.count_nonzero(np.diff(own) > 1))
            start, end = self.start + int(own[0]), self.start + int(own[-1]) + 1
            firsts = [each for each in numbers if each is not None]
            file = self.files.get(feature, first.file)
            places = places_in(self.block, own) if self.tally.locates(mark) else ()
            self.tally.add(Marked(mark, feature, file, len(own), runs, start, end, firsts, value, axes), places)
