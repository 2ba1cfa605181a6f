"""Follows a pickle's instructions to its end, in bounded memory, without running any."""

import pickletools
import re
from collections import defaultdict

from auditor.core.damage import Damage, too_large
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content

_LONGEST_LINE = 1 << 26
_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT1: 1,
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_STOP, _WITH_TWO_LINES = ord("."), b"ci"


def _by_argument() -> dict[int, bytes]:
    """The instructions by the size of their argument, as `pickletools` states it."""
    codes = defaultdict[int, bytes](bytes)
    for each in pickletools.opcodes:
        codes[each.arg.n if each.arg else 0] += each.code.encode("latin-1")
    return codes


_CODES = _by_argument()
_WITH_LENGTHS = {code: size for kind, size in _LENGTH_BYTES.items() for code in _CODES[kind]}
_EVERY_CODE = b"".join(_CODES.values())
_WITH_LINES = _CODES[pickletools.UP_TO_NEWLINE]


def _any_of(codes: bytes, but: bytes = b"") -> bytes:
    return b"[%b]" % re.escape(codes.translate(None, but))


def _short_instructions() -> re.Pattern[bytes]:
    """Matches a run of instructions. A loop in Python would be ten times as slow."""
    fixed = (_any_of(_CODES[size], b".") + b".{%d}" % size for size in (0, 1, 2, 4, 8))
    lengths = [_any_of(bytes(code for code in _WITH_LENGTHS if _WITH_LENGTHS[code] == size)) for size in (1, 4)]
    short = (
        start + b"(?:%b)" % b"|".join(re.escape(bytes([at])) + rest + b".{%d}" % at for at in range(256))
        for start, rest in zip(lengths, (b"", b"\0\0\0"), strict=True)
    )
    lines = _any_of(_WITH_LINES, _WITH_TWO_LINES) + rb"[^\n]*+\n", _any_of(_WITH_TWO_LINES) + rb"(?:[^\n\0]*+\n){2}"
    return re.compile(b"(?:%b)*+" % b"|".join((*fixed, *short, *lines)), re.S)


_RUN = _short_instructions()


def walk(content: Content) -> None:
    """Leaves the content behind the pickle. Raises Damage."""
    wanted = 1
    while True:
        data = content.ahead(wanted)
        at = _RUN.match(data).end()  # type: ignore[union-attr]
        content.skip(at)
        code = data[at] if at < len(data) else None
        if code == _STOP:
            content.skip(1)
            return
        if code in _WITH_LENGTHS:
            length = content.exactly(1 + _WITH_LENGTHS[code], "inside its pickle")[1:]
            content.pass_over(int.from_bytes(length, "little"), "inside its pickle")
        elif code is not None and code not in _EVERY_CODE:
            what = f"has no instruction of a pickle at byte {content.tell()}."
            raise Damage(Code.FILE_CORRUPT, what, offset=content.tell())
        elif not at:  # one instruction needs more than is at hand
            if len(content.ahead(len(data) + 1)) == len(data):
                content.skip(len(data))
                raise content.cut_short("inside its pickle", None, content.tell())
            if len(data) > _LONGEST_LINE:
                raise too_large("a line", _LONGEST_LINE)
            wanted = 2 * len(data)
            continue
        wanted = 1
