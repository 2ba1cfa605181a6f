"""Tables beside media that name its files. This is a reader, and no format of a dataset."""

from collections.abc import Iterator

from auditor.core.traits import Traits
from auditor.core.vocabulary import LISTINGS
from auditor.readers.file_checks import Checks, Types
from auditor.readers.file_types import FileType
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Listings(FileType):
    name = LISTINGS
    record = "a table"
    traits = Traits(files_are_records=True, opaque=True)  # one that is no listing is a supporting file like any other

    def __init__(self, types: Types) -> None:
        self._types = types

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.listings import reader

        reader.read(reading, Checks(reading, self._types))
        yield from ()
