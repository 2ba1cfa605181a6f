"""NumPy, IDX, HDF5, and runs of token ids."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from auditor.core.options import RecordOption, Settings, option
from auditor.core.spec import FeatureSpec
from auditor.core.traits import Traits
from auditor.readers.file_types import FileType, Holds
from auditor.readers.reading import Reading

HEADERS = {struct.pack("<ii", 20240520, 1): "uint16", struct.pack("<ii", 20240801, 7): "uint32"}


@dataclass(frozen=True)
class TokenOptions:
    dtype: Literal["uint8", "uint16", "uint32", "int16", "int32", "int64"] | None = option(
        None, "In token files without a header: the type of an id."
    )


class NumPy(FileType):
    name = "numpy"
    record = "a row along the first axis"
    aliases = ("npy", "npz")
    ending = r"\.np[yz]"
    signature = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[ -~]*?\.npy", re.S)
    holds = Holds.ARRAYS
    module = "auditor.readers.arrays.numpy"
    checker = "auditor.readers.arrays.numpy"
    decodes = True

    def starts_as_one(self, head: bytes) -> bool:
        return head.startswith(b"\x93NUMPY")  # an .npz is checked as the zip archive that it is


class Idx(FileType):
    name = "idx"
    record = "an item"
    ending = r"[-.]idx\d-\w+"
    signature = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04][\0-\x0f]")
    holds = Holds.ARRAYS
    unpacks = True
    has_weak_signature = True
    module = "auditor.readers.arrays.idx"


class Hdf5(FileType):
    name = "hdf5"
    record = "a row, where the arrays agree on their first axis; else a file"
    aliases = ("h5",)
    options = RecordOption
    traits = Traits(tabular=True, dialect=("record",))
    ending = r"\.(h5|hdf5|he5)"
    compressible = False
    signature = re.compile(rb"\x89HDF\r\n\x1a\n")
    holds = Holds.ARRAYS
    requires = ("h5py",)
    module = "auditor.readers.arrays.hdf5.reader"
    called = "an HDF5 file"

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        from auditor.readers.arrays.hdf5 import reader

        return {"record": reader.record_of_split(readings, thorough=thorough)}


class Tokens(FileType):
    name = "tokens"
    record = "a token"
    options = TokenOptions
    traits = Traits(features=(FeatureSpec("token", "int", declared=False),))
    signature = re.compile(b"|".join(map(re.escape, HEADERS)))
    module = "auditor.readers.arrays.tokens"
    called = "a file of tokens"
