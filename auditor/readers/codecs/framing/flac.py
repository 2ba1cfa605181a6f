"""FLAC: blocks of metadata, and then frames, whose checksums only a decoder can find."""

from auditor.readers.codecs.description import cut_short
from auditor.readers.codecs.framing.source import Source

_LAST_BLOCK = 0x80


def check(source: Source, start: int) -> None:
    at = start + 4
    while len(head := source.at(at, 4)) == 4:
        at += 4 + int.from_bytes(head[1:])
        if head[0] & _LAST_BLOCK and at < source.size:
            return
    raise cut_short(source.size, "before its sound begins")
