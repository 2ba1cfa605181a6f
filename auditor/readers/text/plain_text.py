"""Plain text in large pieces, and whether its bytes are whole. It may be in any encoding, but not in broken UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.options import options_from
from auditor.core.text import plural
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.text import encodings
from auditor.readers.text.lines import HOLE, TEXT_BYTES, controls_in, is_text
from auditor.storage.stream import Stream

_PIECE_BYTES = 1 << 20
_BYTES_WORTH_ARROW = 1 << 19
_CONTROLS_IN_NOISE, _NOISE_BYTES = 4, 256  # random bytes have one in ten
_LAST_CHARACTER = re.compile(rb"([\xc2-\xf4][\x80-\xbf]{0,2})?\Z")

Cut = Callable[[bytearray], int]
"""Where a piece may end in the data, or 0."""


def after_last_line(data: bytearray) -> int:
    return data.rfind(b"\n") + 1


def before_last_character(data: bytearray) -> int:
    if len(data) < _PIECE_BYTES:  # a short text is judged whole
        return 0
    return _LAST_CHARACTER.search(data, max(0, len(data) - 3)).start()  # type: ignore[union-attr]


def _transcoded(content: Content, encoding: str) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(iter(lambda: content.take(_PIECE_BYTES), b""), encoding))
    except UnicodeError as error:
        if any(sign in str(error) for sign in ("end of data", "truncated", "incomplete")):
            raise content.cut_short("inside a character", None, content.tell()) from None
        raise Damage(Code.FILE_CORRUPT, f"is not valid {encoding.upper()}, the encoding stated for it.") from None


def _piece_reader(content: Content, stated: str | None) -> Callable[[bytearray], bytearray]:
    """Returns a function that reads on after a rest. It drops a BOM, and turns a known encoding into UTF-8."""
    marked = encodings.by_mark(content.peek(4))
    if not (encoding := marked or stated or encodings.UTF8).startswith(encodings.UTF8):
        chunks = _transcoded(content, encoding)
        return lambda start: start + next(chunks, b"")
    content.skip(len(codecs.BOM_UTF8) if marked else 0)

    def filled(start: bytearray) -> bytearray:
        piece = bytearray(len(start) + min(max(_PIECE_BYTES, len(start)), content.size or MAX_LINE_BYTES))
        piece[: len(start)] = start
        size = len(start) + content.readinto(memoryview(piece)[len(start) :])
        return piece if size == len(piece) else piece[:size]

    return filled


def pieces(content: Content, cut: Cut, encoding: str | None = None) -> Iterator[bytearray]:
    """Raises Damage at a zeroed block. Carriage returns end lines only in text that starts without line feeds."""
    filled, rest, ends_with_returns = _piece_reader(content, encoding), bytearray(), None
    while len(piece := filled(rest)) > len(rest):
        if ends_with_returns is None:
            ends_with_returns = b"\n" not in piece and b"\r" in piece
        piece = piece.replace(b"\r", b"\n") if ends_with_returns else piece
        if 0 in piece and (at := piece.find(HOLE)) >= 0:
            offset = max(0, content.tell() - len(piece) + at)
            raise Damage(Code.FILE_CORRUPT, f"has NUL bytes at byte {offset}, as a zeroed block has.", offset=offset)
        rest = piece[(end := cut(piece)) :]
        if len(rest) > MAX_LINE_BYTES:
            raise too_large("a line", MAX_LINE_BYTES)
        if end:
            del piece[end:]
            yield piece
    content.check_end()
    if rest:
        yield rest


class Utf8Fit(NamedTuple):
    """How well a piece's bytes fit UTF-8."""

    size: int
    sound: int = 0  # characters beyond ASCII
    stray: int = 0  # bytes that are part of no character
    first_stray: int = 0
    is_noise: bool = False


def utf8_fit_of(piece: bytearray) -> Utf8Fit:
    if piece.isascii():
        return Utf8Fit(len(piece))
    if len(piece) >= _BYTES_WORTH_ARROW:
        from auditor.readers.text.quick_lines import characters_beyond_ascii

        if (sound := characters_beyond_ascii(piece)) is not None:
            return Utf8Fit(len(piece), sound)
    try:
        piece.decode()
    except UnicodeDecodeError as error:
        first = error.start
    else:
        first = 0
    sound, stray = encodings.sound_and_stray(piece)
    return Utf8Fit(len(piece), sound, stray, first, bool(stray) and _has_noise(piece))


def _has_noise(piece: bytearray) -> bool:
    """Whether control characters lie among bytes that are no UTF-8. No encoding has both."""
    if controls_in(piece) < _CONTROLS_IN_NOISE:
        return False
    parts = (piece[at : at + _NOISE_BYTES] for at in range(0, len(piece), _NOISE_BYTES // 2))
    return any(
        controls_in(part) >= _CONTROLS_IN_NOISE and encodings.sound_and_stray(part)[1] > 2 * _CONTROLS_IN_NOISE
        for part in parts
    )


class Utf8Tally:
    """Judges whether a whole file is broken UTF-8."""

    def __init__(self) -> None:
        self._size = self._sound = self.stray = self.first_stray = 0

    def add(self, fit: Utf8Fit) -> None:
        """Raises Damage."""
        if fit.stray and not self.stray:
            self.first_stray = self._size + fit.first_stray
        if fit.is_noise:
            raise Damage(Code.FILE_CORRUPT, f"has bytes that are no text, after byte {self.first_stray}.")
        self._size, self._sound, self.stray = (
            self._size + fit.size,
            self._sound + fit.sound,
            self.stray + fit.stray,
        )

    def check(self) -> None:
        """Raises Damage if the file is UTF-8 but for some bytes."""
        at = self.first_stray
        if not 0 < self.stray <= self._sound:
            return
        if self.stray == self._size - at <= 3:
            what = f"ends at byte {self._size}, inside a character."
            raise Damage(Code.FILE_TRUNCATED, what, offset=at, complete=True)
        what = f"is UTF-8 except for {plural(self.stray, 'byte')}. The first is byte {at}."
        raise Damage(Code.FILE_CORRUPT, what, "Restore the file, or mend its text.", offset=at, complete=True)


def stated_encoding(reading: Reading) -> str | None:
    return options_from(encodings.EncodingOption, reading.options.settings).encoding


def start_of(reading: Reading, content: Content) -> str:
    """The first lines. Raises Damage if they are no text."""
    head, stated = content.peek(TEXT_BYTES), stated_encoding(reading)
    start = head.decode(encodings.by_mark(head) or stated or encodings.UTF8, "replace")
    if head and not is_text(start[:HEAD_BYTES].encode(errors="replace")):
        raise reading.not_a("text", head[:HEAD_BYTES], offset=0, complete=reading.traits.files_are_records)
    return start


def checked_pieces(content: Content, encoding: str | None = None) -> Iterator[bytearray]:
    """The text of a file whose lines do not matter. Raises Damage."""
    tally = Utf8Tally()
    for piece in pieces(content, before_last_character, encoding):
        tally.add(utf8_fit_of(piece))
        yield piece
    tally.check()


def decoded(piece: bytearray) -> str:
    return piece.decode(encodings.of_table(bytes(piece)), "replace")


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        for _ in checked_pieces(content):
            pass
