"""Deletion vectors: the rows of a live file that no longer count."""

import base64
import struct
import uuid
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from auditor.core.damage import Damage, library_errors
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.readers.reading import Reading
from auditor.storage.stream import open_stream

_MAGIC = struct.pack("<I", 1681511377)
_UUID_LETTERS = 20
_Z85_TO_BASE85 = str.maketrans(
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
)


class Vector(NamedTuple):
    rows: int
    size: int
    path: str = ""  # of its file, as the log has it
    offset: int = 0
    inline: bytes = b""


def _from_z85(text: str) -> bytes:
    return base64.b85decode(text.translate(_Z85_TO_BASE85))


def vector_of(described: Mapping[str, Any]) -> Vector:
    """Parses the log's description of a deletion vector. Raises one of MALFORMED."""
    kind, text = described["storageType"], str(described["pathOrInlineDv"])
    vector = Vector(
        int(described["cardinality"]), int(described["sizeInBytes"]), text, int(described.get("offset") or 0)
    )
    if min(vector.rows, vector.size, vector.offset) < 0:
        raise ValueError("a deletion vector has a negative number")
    if kind == "i":
        return vector._replace(path="", inline=_from_z85(text)[: vector.size])
    if kind == "p":
        return vector
    folder, name = text[:-_UUID_LETTERS], uuid.UUID(bytes=_from_z85(text[-_UUID_LETTERS:]))
    return vector._replace(path=f"{folder}/deletion_vector_{name}.bin".lstrip("/"))


def _stored(reading: Reading, vector: Vector, file: Entry) -> bytes:
    """Reads a vector and verifies its checksum. Its file is shared with other shards, and digested separately."""
    with open_stream(reading.tree, file) as stream:
        stream.seek(vector.offset)
        framed = stream.read(vector.size + 8)
    if len(framed) < vector.size + 8:
        raise Damage(Code.FILE_TRUNCATED, f"ends at byte {file.size}, inside a deletion vector.", offset=vector.offset)
    if framed[:4] + framed[-4:] != struct.pack(">II", vector.size & 0xFFFFFFFF, zlib.crc32(framed[4:-4])):
        raise Damage(Code.FILE_CORRUPT, "has a deletion vector with a wrong checksum.", offset=vector.offset)
    return framed[4:-4]


class Deleted:
    """The deleted rows of one file. Raises Damage or Unreadable."""

    def __init__(self, reading: Reading, vector: Vector, file: Entry | None) -> None:
        from pyroaring import BitMap64

        data = _stored(reading, vector, file) if file else vector.inline
        if not data.startswith(_MAGIC):
            raise Damage(Code.FILE_CORRUPT, "has a deletion vector that does not start as one does.")
        with library_errors("a deletion vector"):
            self._rows = BitMap64.deserialize(data[len(_MAGIC) :])
        if len(self._rows) != vector.rows:
            raise Damage(Code.FILE_CORRUPT, f"deletes {len(self._rows)} rows, but the log says {vector.rows}.")

    def kept_of(self, batch: Any, first: int) -> Any:
        from pyroaring import BitMap64

        if not (gone := self._rows & BitMap64(range(first, first + batch.num_rows))):
            return batch
        kept = np.ones(batch.num_rows, bool)
        kept[np.array(gone.to_array(), np.int64) - first] = False
        return batch.filter(kept)
