"""MP4 and MOV: boxes that state their lengths."""

import re
from collections.abc import Iterator

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.codecs.description import corrupt, cut_short
from auditor.readers.codecs.framing.source import Source

_NAME = re.compile(rb"[ -~\xa9]{4}")
_INDEX, _DATA, _FRAGMENT = b"moov", b"mdat", b"moof"
_PICTURE_TRACK = re.compile(rb"hdlr.{8}vide", re.S)
_INDEX_BYTES_SEARCHED = 16 << 20


def _boxes(source: Source, at: int) -> Iterator[tuple[bytes, int, int]]:
    """Yields each top-level box's name, start and end. Bytes that are no box come last, with an empty name."""
    while len(head := source.at(at, 16)) >= 8:
        length, name = int.from_bytes(head[:4]), head[4:8]
        length = int.from_bytes(head[8:]) if length == 1 else length or source.size - at
        if length < 8 or not _NAME.match(name):
            yield b"", at, source.size
            return
        yield name, at, at + length
        at += length


def check(source: Source, start: int) -> None:
    seen, last = set[bytes](), b""
    for name, at, end in _boxes(source, start):
        has_both = {_INDEX, _DATA} <= seen and last != _FRAGMENT
        if not name and (not has_both or _FRAGMENT in seen) and last != b"mfra":
            raise corrupt("has no MP4 box", at)
        if end > source.size and (name in (_INDEX, _DATA, _FRAGMENT) or not has_both):  # else a trailer
            raise cut_short(
                source.size, f"{end - source.size} bytes before the end of its `{name.decode('latin-1')}` box"
            )
        seen.add(last := name)
    if _DATA in seen and _INDEX not in seen:
        what = "has no index (`moov` box), as when it was cut or its recorder was never stopped."
        raise Damage(Code.FILE_TRUNCATED, what, offset=source.size, complete=True)
    if _DATA not in seen or last == _FRAGMENT:
        raise cut_short(source.size, "before its frames (`mdat` box)")


def has_picture(source: Source) -> bool:
    """Whether the index lists a video track. Without an index, the file's brand decides."""
    for name, at, end in _boxes(source, 0):
        if name == _INDEX and end <= source.size:
            return end - at > _INDEX_BYTES_SEARCHED or bool(_PICTURE_TRACK.search(source.at(at, end - at)))
    return source.at(4, 7) != b"ftypM4A"
