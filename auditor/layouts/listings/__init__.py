"""Listings: tables beside media that name its files. This is only a reader, not a dataset format."""

from collections.abc import Iterator

from auditor.core.traits import Traits
from auditor.core.vocabulary import LISTINGS
from auditor.readers.any_file import AnyTree
from auditor.readers.file_checks import Checks
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Listings(AnyTree):
    name = LISTINGS
    record = "a table"
    traits = Traits(files_are_records=True, opaque=True)  # any other table is checked as a supporting file

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.listings import reader

        reader.read(reading, Checks(reading, self._types))
        yield from ()
