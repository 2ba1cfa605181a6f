"""Opens a zip archive, with the checks that `zipfile` leaves out."""

import lzma
import struct
import zipfile
import zlib

from auditor.core.damage import Damage, library_errors, unsupported
from auditor.core.vocabulary import Code
from auditor.storage.stream import Stream

ZIP_END = b"PK\x05\x06"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, OverflowError)
_END_BYTES = 22
_ENCRYPTED = 0x1
_IN_ZIP64 = b"\xff\xff"


def is_encrypted(info: zipfile.ZipInfo) -> bool:
    return bool(info.flag_bits & _ENCRYPTED)


def archive_of(stream: Stream) -> zipfile.ZipFile:
    stream.seek(max(0, stream.size - (1 << 16) - _END_BYTES))  # the directory's last record starts in these bytes
    if (end := (data := stream.read()).rfind(ZIP_END)) < 0 or len(data) < end + _END_BYTES:
        what = f"ends at byte {stream.size} without its zip directory."
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    tail = stream.size - len(data)
    stop = end + _END_BYTES + int.from_bytes(data[end + 20 : end + _END_BYTES], "little")
    if any(data[stop:]):
        raise Damage(Code.FILE_CORRUPT, f"has stray bytes from byte {tail + stop}.", offset=tail + stop)
    if data[end + 4 : end + 6] not in (bytes(2), _IN_ZIP64):
        raise unsupported("is the last part of an archive in several files")
    with library_errors("its zip directory", also=ZIP_ERRORS):
        archive = zipfile.ZipFile(stream)
    # zipfile stops quietly at a directory entry whose lengths are damaged.
    listed = data[end + 10 : end + 12]
    if listed != _IN_ZIP64 and len(archive.infolist()) < (count := int.from_bytes(listed, "little")):
        raise Damage(Code.FILE_CORRUPT, f"lists {count} members, but not all of them can be found.")
    return archive
