"""The start of a file as text, for telling what it is. Readers decode more carefully."""

from auditor.readers.compression import content_of
from auditor.readers.text import encodings
from auditor.storage.stream import Stream

TEXT_BYTES = 1 << 16


def as_text(head: bytes) -> str:
    return head.decode(encodings.by_mark(head) or encodings.UTF8, "replace")


def text_at_start(stream: Stream, size: int = TEXT_BYTES) -> str:
    return as_text(content_of(stream).take(size))
