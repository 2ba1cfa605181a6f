"""PyTorch's files: a pickle that names storages, whose bytes lie beside it in a zip, or follow it."""

import io
from collections import deque
from typing import Any

from auditor.core.damage import Damage
from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.readers.archives import pickles, zip_files
from auditor.readers.archives.pickle_walk import walk
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_ITEM_BYTES = {
    **dict.fromkeys(("Untyped", "Byte", "Char", "Bool", "QUInt8", "QInt8", "QUInt4x2", "QUInt2x4"), 1),
    **dict.fromkeys(("Half", "BFloat16", "Short"), 2),
    **dict.fromkeys(("Float", "Int", "QInt32"), 4),
    **dict.fromkeys(("Double", "Long", "ComplexFloat"), 8),
    "ComplexDouble": 16,
}
_MOST_PARSED_BYTES = 8 << 20  # a larger pickle is only followed to its end
_MOST_PARSED_IN_ZIP = 1 << 20  # and there it is left to its CRC
_LEGACY_PICKLES = 5


def _storages(references: list[Any]) -> dict[str, tuple[int, int | None]]:
    """By key: the number of items, and the size of one if it is known."""
    return {
        each[2]: (each[4], _ITEM_BYTES.get(each[1].rpartition(".")[2].removesuffix("Storage")))
        for each in references
        if isinstance(each, tuple) and each[:1] == ("storage",) and list(map(type, each[1:5])) == [str, str, str, int]
    }


def check_zip(reading: Reading, stream: Stream) -> None:
    archive = zip_files.opened(reading, stream)
    members = {each.filename: each for each in archive.infolist()}
    name = next((each for each in members if each.partition("/")[2] == "data.pkl"), None)
    has_crcs = not name or any(each.CRC for each in members.values())  # torch can be told to leave them out
    deque(zip_files.members_of(reading, archive, has_crcs=has_crcs), 0)
    if not name or members[name].file_size > _MOST_PARSED_IN_ZIP or reading.findings():
        return
    _, references = pickles.outline(io.BytesIO(b"".join(zip_files.pieces(archive, members[name], has_crc=False))))
    for key, (count, size) in _storages(references).items():
        member = members.get(f"{name.removesuffix('.pkl')}/{key}")
        if not member or member.file_size < count * (size or 0):
            what = "has too few bytes for" if member else "lacks"
            raise Damage(Code.FILE_CORRUPT, f"{what} the storage {brief(key, 60)}, which its pickle names.")


def check_legacy(reading: Reading, content: Content, stream: Stream) -> None:
    """The fourth pickle is the object. The fifth lists the storages that follow, each after its length."""
    for _ in range(_LEGACY_PICKLES):
        walk(content)
    if content.tell() > _MOST_PARSED_BYTES:
        reading.unparsed.append(content.name)
        return
    position = stream.tell()
    stream.seek(0)
    start = io.BytesIO(Content(stream, content.codec).take(content.tell()))
    stream.seek(position)
    *_, (_, references), (keys, _) = [pickles.outline(start) for _ in range(_LEGACY_PICKLES)]
    storages = _storages(references)
    if not isinstance(keys, list) or not all(isinstance(each, str) and each in storages for each in keys):
        raise Damage(Code.FILE_CORRUPT, "lists a storage that its pickle does not name.")
    for count, size in map(storages.__getitem__, keys):
        if size is None:
            reading.unparsed.append(content.name)
            return
        if int.from_bytes(content.exactly(8, "inside its tensors"), "little") != count:
            what = f"gives a storage another length at byte {content.tell() - 8} than its pickle does."
            raise Damage(Code.FILE_CORRUPT, what, offset=content.tell() - 8)
        content.pass_over(count * size, "inside its tensors")
