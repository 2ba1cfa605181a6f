"""Walks a tar archive. `tarfile` parses the headers, but its own walk ends quietly at a cut or a bad one."""

import re
import tarfile
from collections.abc import Iterator
from typing import NamedTuple

from auditor.formats.compression import Content
from auditor.formats.reading import RESTORE, Damage, Reading, too_large
from auditor.formats.signatures import not_a
from auditor.model.limits import MAX_RECORD_BYTES
from auditor.model.vocabulary import Code

_BLOCK = 512
_ZEROS = bytes(_BLOCK)
_MAX_EXTENDED_HEADER = 1 << 20
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_PAX_RECORD = re.compile(rb"(\d{1,9}) ([^=]+)=")


class Member(NamedTuple):
    name: str
    offset: int
    data: bytes | None  # None if it was not asked for
    whole: bool = True


def _header(block: bytes) -> tarfile.TarInfo | None:
    try:
        info = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return None
    return info if info.size >= 0 else None


def _extension(info: tarfile.TarInfo, data: bytes) -> dict[bytes, bytes] | None:
    """What an extended header says of the next member, or None if it is malformed."""
    if info.type in (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK):
        return {b"path": data.partition(b"\0")[0]} if info.type == tarfile.GNUTYPE_LONGNAME else {}
    fields, at = {}, 0
    while at < len(data):
        match = _PAX_RECORD.match(data, at)
        if not match or (end := at + int(match[1])) <= match.end() or data[end - 1 : end] != b"\n":
            return None
        fields[match[2]], at = data[match.end() : end - 1], end
    if not re.fullmatch(rb"\d{1,19}", fields.get(b"size", b"0")):
        return None
    return {} if info.type == tarfile.XGLTYPE else fields


def _headers(reading: Reading, content: Content) -> Iterator[tuple[tarfile.TarInfo, int]]:
    """Yields each header with its offset; the caller consumes the data. Goes on at the next sound header."""
    gap: int | None = None  # where the blocks that are no headers began
    junk = b""
    while block := content.take(_BLOCK):
        offset = content.tell() - len(block)
        info = None if block == _ZEROS else _header(block)
        if info is None:
            if gap is None and len(block) < _BLOCK and any(block) and (offset or content.damage):
                raise content.cut_short("inside a header", reading.records, offset)
            gap = offset if gap is None else gap
            junk = junk or (block if any(block) else b"")
            continue
        if gap is not None:
            what = f"has no sound header at byte {gap}, where tar readers stop. Reading went on at byte {offset}."
            damage = Damage(Code.FILE_CORRUPT, f"{what} {RESTORE}", record=reading.records, offset=gap)
            reading.damaged(content.name, damage)
        gap, junk = None, b""
        yield info, offset
    content.check_end()
    if gap == 0 and (junk or content.tell() > tarfile.RECORDSIZE):
        raise Damage(*not_a("a tar archive", junk or _ZEROS), offset=0)
    if junk:
        what = f"has bytes that are neither a header nor padding, from byte {gap}. {RESTORE}"
        raise Damage(Code.FILE_CORRUPT, what, record=reading.records, offset=gap)
    if gap is None or content.tell() - gap < 2 * _BLOCK:
        reading.lacks_end_marker(content.name, "tar's end marker", content.tell())


def members(reading: Reading, content: Content) -> Iterator[Member]:
    """The regular files of the archive."""
    extended: dict[bytes, bytes] = {}
    for info, offset in _headers(reading, content):
        if info.type in _EXTENDED:
            data = content.take(min(info.size, _MAX_EXTENDED_HEADER))
            content.skip(info.size - len(data) + -info.size % _BLOCK)
            if not content.peek(1):
                raise content.cut_short("inside a header", reading.records, offset)
            if (fields := _extension(info, data)) is None:
                what = f"has a damaged extended header at byte {offset}. {RESTORE}"
                reading.fault(Code.FILE_CORRUPT, content.name, what, reading.records, offset)
            extended |= fields or {}
            continue
        name = extended[b"path"].decode("utf-8", "surrogateescape") if b"path" in extended else info.name
        size = int(extended.get(b"size", info.size)) if info.isreg() or info.type not in tarfile.SUPPORTED_TYPES else 0
        extended = {}
        kept = content.take(size) if reading.options.records and size <= MAX_RECORD_BYTES else None
        whole = (content.skip(size) if kept is None else len(kept)) == size
        if whole and kept is None and reading.options.records:
            reading.damaged(content.name, too_large("a member", MAX_RECORD_BYTES, offset=offset))
            yield Member(name, offset, None, whole=False)
        elif info.isreg():
            yield Member(name, offset, kept, whole)
        if not whole or content.skip(-size % _BLOCK) < -size % _BLOCK:
            raise content.cut_short(f"inside the member {name}", reading.records, offset)
