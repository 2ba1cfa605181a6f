"""Files of one or more pickles."""

import re

from auditor.core.damage import Damage
from auditor.readers.archives.pickle_walk import walk
from auditor.readers.compression import Content, unpacked
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.tensors import torch_files
from auditor.readers.tensors.types import LEGACY_START, LZMA_OR_LZ4
from auditor.storage.stream import Stream

_ZIP = b"PK\x03\x04"
_NO_PICKLE = re.compile(_ZIP + b"|" + LZMA_OR_LZ4)
_JOBLIB_MARK = b"joblib.numpy_pickle"
_STEP = 1 << 20


def check_file(reading: Reading, stream: Stream) -> None:
    if stream.head(len(_ZIP)) == _ZIP:
        torch_files.check_zip(reading, stream)
        return
    with unpacked(stream, zlib=True) as content:
        if re.match(LEGACY_START, content.peek(HEAD_BYTES), re.S):
            torch_files.check_legacy(reading, content, stream)
        elif _NO_PICKLE.match(content.peek(len(_ZIP))) or not _are_pickles(content, stream):
            reading.unparsed.append(stream.entry.name)


def _are_pickles(content: Content, stream: Stream) -> bool:
    """False if there is more than pickles: raw bytes may follow one, and joblib puts its arrays inside."""
    start = content.peek(1)
    try:
        walk(content)
        while content.peek(1) == start:
            walk(content)
    except Damage:
        if content.damage or not _is_of_joblib(stream, content.codec, content.tell()):
            raise
        return False
    return not content.peek(1)


def _is_of_joblib(stream: Stream, codec: str | None, before: int) -> bool:
    """Whether joblib's mark comes before the damage. Raises Damage if it does, and the file has no proper end."""
    position = stream.tell()
    stream.seek(0)
    again, last, is_marked = Content(stream, codec), b"", False
    while (is_marked or again.tell() < before) and (piece := again.take(_STEP)):
        last = last[-len(_JOBLIB_MARK) :] + piece
        is_marked = is_marked or _JOBLIB_MARK in last
    again.check_end()
    if is_marked and not last.endswith(b"."):
        raise again.cut_short("inside its pickle", None, again.tell())
    stream.seek(position)
    return is_marked
