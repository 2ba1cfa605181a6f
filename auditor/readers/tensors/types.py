"""safetensors, and pickles with PyTorch's files."""

import re

from auditor.readers.file_types import CheckedType

LEGACY_START = rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19\."
"""The magic number of PyTorch's files before version 1.6, as a pickle."""

LZMA_OR_LZ4 = rb"]\0\0|\x04\x22\x4d\x18"
"""Raw LZMA and LZ4, which joblib can write and we do not unpack."""


class Safetensors(CheckedType):
    checked_ending = r"\.safetensors"
    signature = re.compile(rb'.{4}\0{4}\{\s*"(__metadata__"|[^"]*"\s*:\s*\{\s*"(dtype|shape|data_offsets)")', re.S)
    weak_signature = re.compile(rb".{8}\s*\{", re.S)
    decodes = True
    checker = "auditor.readers.tensors.safetensors"


class Pickle(CheckedType):
    """People give one ending to plain pickles and to both kinds of PyTorch's files, so all are one type."""

    checked_ending = r"\.(?:pt|pth|pkl|pickle|joblib)"
    signature = re.compile(
        rb"PK\x03\x04.{26}[^/]*/data\.pkl|\x80[\x04\x05]\x95.{4}\0{4}|\x80[\x02\x03]([]}]|c[\w.]+\n\w+\n)q[\0\1]|"
        + LEGACY_START,
        re.S,
    )
    # Also with zlib, as joblib writes it, and in the protocols before 2, which have no mark.
    weak_signature = re.compile(
        rb"PK\x03\x04|\x80[\x02-\x05]|x[\x01^\x9c\xda]|\(?[}\]]q|\([dl]p\d|c[\w.]+\n\w+\n[pq]|" + LZMA_OR_LZ4
    )
    checker = "auditor.readers.tensors.pickle_files"
