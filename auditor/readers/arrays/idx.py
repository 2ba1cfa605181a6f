"""IDX, the format of MNIST: a file of images beside a file of labels."""

import struct
from functools import partial

import numpy as np

from auditor.core.plan import Array
from auditor.readers.arrays.rows import OpenArray, read_arrays
from auditor.readers.compression import content_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def open_array(reading: Reading, stream: Stream, array: Array) -> OpenArray:
    content = content_of(stream)
    head = content.peek(HEAD_BYTES)
    if len(head) >= 4 and (head[:2] != b"\0\0" or head[2] not in _TYPES or not 0 < head[3] <= 32):
        raise reading.not_a("an IDX file", head)
    if len(head) < 4 or len(head) < 4 + 4 * head[3]:
        content.skip(len(head))
        raise content.cut_short("inside its header", None, 0)
    content.skip(4 + 4 * head[3])

    def take(size: int) -> bytes:
        if not (data := content.take(size)):
            content.check_end()
        return data

    return OpenArray(
        array.role, array.file, "", np.dtype(_TYPES[head[2]]), struct.unpack_from(f">{head[3]}I", head, 4), take
    )


read = partial(read_arrays, source_of=open_array)
