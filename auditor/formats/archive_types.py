"""Tar, zip and LMDB, which hold named members."""

import re
from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.file_types import FileType
from auditor.reading import members
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Tar(FileType):
    """Detection finds every tar as WebDataset's, and the first members then decide between the two."""

    name = "tar"
    record = "a member file"
    traits = Traits(features=members.FEATURES)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.tar import reader

        return reader.read(reading)


class Zip(FileType):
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


class Lmdb(FileType):
    name = "lmdb"
    record = "an entry"
    traits = Traits(features=members.FEATURES)
    ending = r"\.lmdb"
    compressible = False
    signature = re.compile(rb"\0{8}(.{8}|.{16})\xde\xc0\xef\xbe", re.S)

    def describe(self, head: bytes) -> str:
        return "an LMDB file"

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.lmdb import reader

        return reader.read(reading)
