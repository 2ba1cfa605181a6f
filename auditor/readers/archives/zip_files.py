"""Checks every member of a zip archive against its CRC."""

import bz2
import copy
import zipfile
from collections.abc import Iterator
from typing import IO

from isal.isal_zlib import crc32

from auditor.core.damage import Damage, library_errors, too_large
from auditor.core.limits import MAX_EXPANDED_BYTES, MAX_ZIP_EXPANSION
from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.readers.archives.members import Members, is_litter
from auditor.readers.archives.zip_archive import ZIP_END, ZIP_ERRORS, archive_of, is_encrypted
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block
from auditor.storage.stream import Stream

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_OTHER_METHODS = (1, 2, 3, 4, 5, 6, 9, 93, 95, 96, 97, 98, 99)
_CAREFUL_STEP = 4096  # zipfile expands all the LZMA that it has read at once
_START = b"PK\x03\x04"
_LINK = 0o120000


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    return members_of(reading, opened(reading, stream))


def members_of(reading: Reading, archive: zipfile.ZipFile, *, has_crcs: bool = True) -> Iterator[Block]:
    members = Members(reading)
    for info in sorted(archive.infolist(), key=lambda each: each.header_offset):
        try:
            yield from _member(info, pieces(archive, info, has_crc=has_crcs), members)
        except Damage as damage:
            damage.offset, damage.complete = max(0, info.header_offset), True
            reading.damaged(reading.shard.name, damage, info.filename)


def opened(reading: Reading, stream: Stream) -> zipfile.ZipFile:
    head = stream.head(HEAD_BYTES)
    try:
        archive = archive_of(stream)
    except Damage:
        if not (_START.startswith(head[:4]) or head.startswith(ZIP_END)):
            raise reading.not_a("a zip archive", head) from None
        raise
    limit = max(MAX_EXPANDED_BYTES, MAX_ZIP_EXPANSION * stream.size)
    if sum(each.file_size for each in archive.infolist()) > limit:
        raise too_large(f"members that grow over {MAX_ZIP_EXPANSION} times when they are unpacked, and so", limit)
    if sum(each.compress_size for each in archive.infolist()) > stream.size:
        raise Damage(Code.FILE_CORRUPT, "lists members that overlap, or that are larger than itself.")
    return archive


def _member(info: zipfile.ZipInfo, content: Iterator[bytes], members: Members) -> Iterator[Block]:
    is_link = (info.external_attr >> 16) & 0o170000 == _LINK
    is_file = not (info.filename.endswith(("/", "\\")) or is_link or is_litter(info.filename))
    if is_encrypted(info) or info.compress_type in _OTHER_METHODS:
        why = "is encrypted" if is_encrypted(info) else f"is packed with method {info.compress_type}, which we lack"
        yield from members.add_unread(info.filename, why) if is_file else ()
    elif info.compress_type not in _METHODS:
        raise Damage(Code.FILE_CORRUPT, f"names no known method for the member {brief(info.filename, 200)}.")
    elif is_file:
        offset, medium = max(0, info.header_offset), medium_of_file(info.filename)
        yield from members.add(info.filename, info.file_size, content, offset, medium)
    else:
        for _ in content:
            pass


def _unpacked(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    """Opens a member. bzip2 bypasses zipfile, which would expand a few kilobytes into gigabytes at once."""
    packed = copy.copy(info)
    del packed.CRC  # isal computes it several times as fast
    if info.compress_type != zipfile.ZIP_BZIP2:
        return archive.open(packed)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
    return bz2.BZ2File(archive.open(packed))


def pieces(archive: zipfile.ZipFile, info: zipfile.ZipInfo, *, has_crc: bool = True) -> Iterator[bytes]:
    what, size, checksum = f"the member {brief(info.filename, 200)}", 0, 0
    step = _CAREFUL_STEP if info.compress_type == zipfile.ZIP_LZMA else BLOCK_BYTES
    with library_errors(what, also=ZIP_ERRORS), _unpacked(archive, info) as member:
        while size <= info.file_size and (piece := member.read(step)):
            size, checksum = size + len(piece), crc32(piece, checksum)
            yield piece
    if size != info.file_size or (has_crc and checksum != info.CRC):
        raise Damage(Code.FILE_CORRUPT, f"has damage in {what}: its size or CRC is not the listed one.")
