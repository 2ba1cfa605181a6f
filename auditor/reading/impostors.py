"""What a file is, told from its first bytes."""

import re

from auditor.formats.tfrecord.frames import length_at
from auditor.media.images import image_type
from auditor.model.damage import RESTORE, Damage
from auditor.model.text import byte_size
from auditor.model.vocabulary import Code, Format

HEAD_BYTES = 512

_LFS_POINTER = re.compile(rb"version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:.*?size (\d{1,19}))?", re.S)
_ANNEX_POINTER = re.compile(rb"(\.\./)*\.?(git)?/annex/objects/")
_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html[\s>]|head>|Error>)", re.I | re.S
)
_REFUSAL = re.compile(
    rb"(([45]\d\d:? )?(Not Found|Forbidden|Unauthorized|Too Many Requests)|(Entry|Repository|Revision) not found"
    rb"|Invalid username or password\.|Access to dataset \S+ is restricted.*)\s*"
)
_CONTAINERS = (
    (Format.PARQUET, re.compile(rb"PAR1")),
    (Format.ARROW, re.compile(rb"ARROW1|\xff{4}...\0[\x04-\x40]\0\0\0", re.S)),
    (Format.ARRAY_RECORD, re.compile(rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f")),
    (Format.NUMPY, re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[ -~]*?\.npy", re.S)),
    (Format.WEBDATASET, re.compile(rb".{257}ustar", re.S)),
    (Format.IDX, re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04][\0-\x0f]")),
)
_COMPRESSIONS = (
    ("gzip", re.compile(rb"\x1f\x8b\x08")),
    ("bz2", re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")),
    ("xz", re.compile(rb"\xfd7zXZ\0")),
    ("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")),
)
_MEDIA_NAME = re.compile(r"\.(wav|flac|ogg|opus|m4a|mp3|mp4|mkv|avi|mov|webm|jpe?g|png|gif|pdf|zip|gz)$", re.I)
_OTHERS = ((b"PK\x03\x04", "a zip archive"), (b"%PDF", "a PDF document"), (b"\x89HDF", "an HDF5 file"))


def _not_data(what: str, advice: str) -> Damage:
    return Damage(Code.NOT_DATA, what, advice, offset=0, complete=True)


def impostor(head: bytes, *, pointers_only: bool = False) -> Damage | None:
    """What a failed download or checkout leaves in a file's place."""
    if pointer := _LFS_POINTER.match(head):
        real = f" in place of {byte_size(int(pointer[2]))}" if pointer[2] else ""
        return _not_data(f"is a Git LFS pointer ({byte_size(len(head))}{real}).", "Run `git lfs pull`.")
    if _ANNEX_POINTER.match(head):
        return _not_data("is a git-annex pointer.", "Run `git annex get`.")
    if not pointers_only and _PAGE.match(head):
        return _not_data("is an HTML or XML page, such as a server's error message.", "Download the file again.")
    if not pointers_only and _REFUSAL.fullmatch(head):
        return _not_data("is a server's error message.", "Download the file again.")
    return None


def impostor_among_files(name: str, head: bytes) -> Damage | None:
    """Any tree may hold web pages and zeros, but not under a name that promises sound, video or a picture."""
    promising = bool(_MEDIA_NAME.search(name))
    if promising and head and not any(head) and not name.endswith(".mp3"):  # which may start with padding
        return _not_data("is zeros where its data should start, as a copy that never finished is.", "Restore it.")
    return impostor(head, pointers_only=not promising)


def compression_of(head: bytes, *, zlib: bool = False) -> str | None:
    """zlib's two bytes are so weak a signature that only TFRecord asks for it."""
    if zlib and len(head) > 1 and head[0] & 0x8F == 0x08 and int.from_bytes(head[:2]) % 31 == 0:
        return "zlib"
    return next((name for name, magic in _COMPRESSIONS if magic.match(head)), None)


def format_of(head: bytes) -> Format | None:
    """Text formats have no signature."""
    if length_at(head, 0) is not None:
        return Format.TFRECORD
    if image_type(head):
        return Format.IMAGEFOLDER
    return next((container for container, magic in _CONTAINERS if magic.match(head)), None)


def other_type(head: bytes, *, text_too: bool = True) -> str | None:
    """Names the kind of file that stands where another was expected."""
    if kind := image_type(head):
        return f"a {kind} image"
    if container := format_of(head):
        return "a tar archive" if container is Format.WEBDATASET else f"a file of the format `{container}`"
    if other := next((name for magic, name in _OTHERS if head.startswith(magic)), None):
        return other
    if text_too and len(head) >= 8 and not re.search(rb"[\0-\x08\x0e-\x1f\x80-\xff]", head):
        return "a text file"
    return None


def not_a(expected: str, head: bytes, *, offset: int | None = None, complete: bool = False) -> Damage:
    """For a file that does not start as its format must."""
    code, what, advice = Code.FILE_CORRUPT, f"does not start as {expected} does.", RESTORE
    if head and not any(head):
        what = "holds zeros where its data should start, as a copy that never finished does."
        code, advice = Code.NOT_DATA, "Restore it."
    elif kind := other_type(head):
        code, what, advice = Code.NOT_DATA, f"is {kind}, not {expected}.", "Restore it, or correct `format` or `files`."
    return Damage(code, what, advice, offset=offset, complete=complete)
