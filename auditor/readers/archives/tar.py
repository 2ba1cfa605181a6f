"""Walks a tar archive. `tarfile` parses the headers, but its own walk ends quietly at a cut or a bad one."""

import io
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from auditor.core.damage import RESTORE, Damage, library_errors, too_large
from auditor.core.limits import MAX_METADATA_BYTES, MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content
from auditor.readers.reading import Reading

_BLOCK = 512
_RECORDS = (tarfile.RECORDSIZE, 126 * _BLOCK, *(1 << each for each in range(14, 23)))
_ZEROS = bytes(_BLOCK)
_MAX_EXTENDED_HEADER = 1 << 20
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_SPARSE_SIZES = (b"GNU.sparse.realsize", b"GNU.sparse.size")
_PAX_RECORD = re.compile(rb"(\d{1,9}) ([^=]+)=")

Need = Callable[[str, int], bool]
"""Whether the bytes of a member with this name and size are to be handed on."""


class Member(NamedTuple):
    name: str
    offset: int
    data: bytes | None  # None if it was not asked for
    whole: bool = True
    link: bool = False  # a link has no content of its own
    size: int = 0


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
    if not all(re.fullmatch(rb"\d{1,19}", fields.get(key, b"0")) for key in (b"size", *_SPARSE_SIZES)):
        return None
    return {} if info.type == tarfile.XGLTYPE else fields


def _headers(reading: Reading, content: Content) -> Iterator[tuple[tarfile.TarInfo, bytes, int]]:
    """Yields each header with its bytes and offset; the caller consumes the data. Goes on at the next sound header."""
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
            what = f"has no sound header at byte {gap}, where tar readers stop."
            advice = f"Reading went on at byte {offset}. {RESTORE}"
            damage = Damage(Code.FILE_CORRUPT, what, advice, record=reading.records, offset=gap)
            reading.damaged(content.name, damage)
        gap, junk = None, b""
        yield info, block, offset
    content.check_end()
    if gap == 0 and (junk or content.tell() > tarfile.RECORDSIZE):
        raise reading.not_a("a tar archive", junk or _ZEROS, offset=0)
    if junk:
        what = f"has bytes that are neither a header nor padding, from byte {gap}."
        raise Damage(Code.FILE_CORRUPT, what, record=reading.records, offset=gap)
    if gap is None or content.tell() - gap < 2 * _BLOCK:
        reading.lacks_end_marker(content.name, "tar's end marker", content.tell())
    elif not _is_padding(zeros := content.tell() - gap, content.tell()):
        reading.ends_in_zeros(content.name, zeros, gap)


def _is_padding(zeros: int, size: int) -> bool:
    """Whether the trailing zeros can be tar's end marker plus the padding of its last record."""
    return any(
        zeros <= record + 2 * _BLOCK and (record == tarfile.RECORDSIZE or not size % record) for record in _RECORDS
    )


def members(reading: Reading, content: Content, is_needed: Need = lambda name, size: True) -> Iterator[Member]:
    """The regular files and links of the archive."""
    extended, headers = dict[bytes, bytes](), b""
    for info, block, offset in _headers(reading, content):
        if info.type in _EXTENDED:
            data = content.take(min(info.size, _MAX_EXTENDED_HEADER))
            content.skip(info.size - len(data) + -info.size % _BLOCK)
            if not content.peek(1):
                raise content.cut_short("inside a header", reading.records, offset)
            if (fields := _extension(info, data)) is None:
                what = f"has a damaged extended header at byte {offset}."
                reading.report(Code.FILE_CORRUPT, content.name, what, reading.records, offset, advice=RESTORE)
            extended |= fields or {}
            if info.type == tarfile.XHDTYPE:
                headers = block + data + bytes(-len(data) % _BLOCK)
            continue
        if info.type == tarfile.GNUTYPE_SPARSE:
            block += _rest_of_the_map(block, content)
            with _alone(block) as archive:
                extended[b"GNU.sparse.size"] = b"%d" % archive.next().size
        yield from _member(reading, content, info, extended, headers + block, offset, is_needed)
        extended, headers = {}, b""


def _rest_of_the_map(header: bytes, content: Content) -> bytes:
    """In GNU's old format, a sparse member's map goes on in blocks that its size does not count."""
    blocks, more = list[bytes](), header[482]
    while more and len(blocks) * _BLOCK <= MAX_METADATA_BYTES and len(block := content.take(_BLOCK)) == _BLOCK:
        blocks.append(block)
        more = block[504]
    return b"".join(blocks)


@contextmanager
def _alone(member: bytes) -> Iterator[Any]:
    """A sparse member as an archive of its own, since `tarfile` knows the four forms of their maps."""
    with library_errors("the map of a sparse member", also=(tarfile.TarError, IndexError)):
        yield tarfile.TarFile(fileobj=io.BytesIO(member))


def _with_holes(member: bytes, size: int) -> bytes:
    with _alone(member) as archive:
        info = archive.next()
        pieces = [(offset, length) for offset, length in info.sparse or () if length]
        borders = [0, *(each for offset, length in pieces for each in (offset, offset + length)), size]
        end = info.offset_data + sum(length for _, length in pieces)
        if (borders, end, info.size) != (sorted(borders), len(member), size):
            raise ValueError("it does not fit the bytes that are stored")
        return b"".join(iter(partial(archive.extractfile(info).read, 1 << 16), b""))  # one read would be quadratic


def _member(
    reading: Reading,
    content: Content,
    info: tarfile.TarInfo,
    extended: dict[bytes, bytes],
    headers: bytes,
    offset: int,
    is_needed: Need,
) -> Iterator[Member]:
    path = extended.get(b"GNU.sparse.name") or extended.get(b"path")
    name = info.name if path is None else path.decode("utf-8", "surrogateescape")
    size = int(extended.get(b"size", info.size)) if info.isreg() or info.type not in tarfile.SUPPORTED_TYPES else 0
    sparse_size = next((int(extended[key]) for key in _SPARSE_SIZES if key in extended), None)
    full_size = max(size, sparse_size or 0)
    needed = reading.options.records and is_needed(name, full_size)
    wanted = needed and full_size <= MAX_RECORD_BYTES
    kept = content.take(size) if wanted else None
    whole = (content.skip(size) if kept is None else len(kept)) == size
    if whole and kept is not None and sparse_size is not None:
        kept = _with_holes(headers + kept, sparse_size)
    if whole and kept is None and needed:
        reading.damaged(content.name, too_large("a member", MAX_RECORD_BYTES, offset=offset, skipped=True))
        yield Member(name, offset, None, whole=False)
    elif info.isreg():
        yield Member(name, offset, kept, whole, size=full_size)
    elif info.islnk() or info.issym():
        yield Member(name, offset, None, link=True)
    if not whole or content.skip(-size % _BLOCK) < -size % _BLOCK:
        raise content.cut_short(f"inside the member {name}", reading.records, offset)
