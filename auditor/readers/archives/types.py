"""Tar, zip and LMDB, which hold named members."""

import re

from auditor.core.traits import Traits
from auditor.readers.archives import members
from auditor.readers.file_types import FileType


class Tar(FileType):
    """A tar of plain files. Every tar is first typed as WebDataset; its layout then looks at the members to choose."""

    name = "tar"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    module = "auditor.readers.archives.tar_files"


class Zip(FileType):
    """A zip archive. It has no `signature`, since spreadsheets and PyTorch's files are zip archives too."""

    name = "zip"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    ending = r"\.zip"
    compressible = False
    is_archive = True
    module = "auditor.readers.archives.zip_files"

    def starts_as_one(self, head: bytes) -> bool:
        return head.startswith(b"PK\x03\x04")


class Lmdb(FileType):
    name = "lmdb"
    record = "an entry"
    traits = Traits(features=members.FEATURES)
    ending = r"\.lmdb"
    compressible = False
    signature = re.compile(rb"\0{8}(.{8}|.{16})\xde\xc0\xef\xbe", re.S)
    module = "auditor.readers.archives.lmdb.reader"
    called = "an LMDB file"
