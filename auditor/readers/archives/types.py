"""Tar, zip and LMDB, which hold named members."""

import re
from collections.abc import Iterator

from auditor.core.traits import Traits
from auditor.readers.archives import members
from auditor.readers.file_types import FileType
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Tar(FileType):
    """A tar of plain files. Every tar is first typed as WebDataset; its layout then looks at the members to choose."""

    name = "tar"
    record = "a member file"
    traits = Traits(features=members.FEATURES)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.readers.archives import tar_files

        return tar_files.read(reading)


class Zip(FileType):
    """A zip archive. It has no `signature`, since spreadsheets and PyTorch's files are zip archives too."""

    name = "zip"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    ending = r"\.zip"
    compressible = False
    is_archive = True

    def starts_as_one(self, head: bytes) -> bool:
        return head.startswith(b"PK\x03\x04")

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.readers.archives import zip_files

        return zip_files.read(reading)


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
        from auditor.readers.archives.lmdb import reader

        return reader.read(reading)
