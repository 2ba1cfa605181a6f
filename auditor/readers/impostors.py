"""Recognises pointers, error pages and other stand-ins for data by their first bytes."""

import re

from auditor.core.damage import Damage
from auditor.core.text import byte_size
from auditor.core.vocabulary import Code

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
_MEDIA_NAME = re.compile(r"\.(wav|flac|ogg|opus|m4a|mp3|mp4|mkv|avi|mov|webm|jpe?g|png|gif|pdf|zip|gz)$", re.I)
_OTHERS = ((b"PK\x03\x04", "a zip archive"), (b"%PDF", "a PDF document"))


def _not_data(what: str, advice: str) -> Damage:
    return Damage(Code.NOT_DATA, what, advice, offset=0, complete=True)


def impostor(head: bytes, *, pointers_only: bool = False) -> Damage | None:
    """Damage if the bytes are what a failed download or checkout leaves in a file's place."""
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
    """Like `impostor`, for files of any type: web pages and zeros count only under a media, PDF or archive name."""
    promising = bool(_MEDIA_NAME.search(name))
    if promising and head and not any(head) and not name.endswith(".mp3"):  # MP3 may start with padding
        return _not_data("is zeros where its data should start, as a copy that never finished is.", "Restore it.")
    return impostor(head, pointers_only=not promising)


def common_type(head: bytes, *, text_too: bool) -> str | None:
    """Names a common kind of file that no format here reads, if the bytes start one."""
    if other := next((name for magic, name in _OTHERS if head.startswith(magic)), None):
        return other
    if text_too and len(head) >= 8 and not re.search(rb"[\0-\x08\x0e-\x1f\x80-\xff]", head):
        return "a text file"
    return None


def wrong_start(expected: str, head: bytes, other_type: str | None) -> Damage:
    if head and not any(head):
        what = "holds zeros where its data should start, as a copy that never finished does."
        return Damage(Code.NOT_DATA, what, "Restore it.")
    if other_type:
        return Damage(Code.NOT_DATA, f"is {other_type}, not {expected}.", "Restore it, or correct `format` or `files`.")
    return Damage(Code.FILE_CORRUPT, f"does not start as {expected} does.")
