"""Zip archives of files."""

from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.format import Format
from auditor.reading import members
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Zip(Format):
    """It has no signature here, since spreadsheets and PyTorch's files are zip archives too."""

    name = "zip"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    ending = r"\.zip"
    compressible = False
    is_archive = True

    def starts_as_one(self, head: bytes) -> bool:
        return head.startswith(b"PK\x03\x04")

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.zip import reader

        return reader.read(reading)
