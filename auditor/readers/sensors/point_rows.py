"""What PLY and PCD share: a header in text, and points that may be written as text too."""

import re
from collections.abc import Sequence

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.readers.text import plain_text
from auditor.readers.text.line_index import LineIndex

_MOST_HEADER_BYTES = 1 << 20
_IN_NUMBERS = b"0123456789+-.eE \t\r\n\x1anNaAiIfFtTyY#QDdqs(),"  # with NaN and infinity, as C libraries spell them


def header(content: Content, last_line: re.Pattern[bytes]) -> list[list[str]]:
    """The words of each line that is not blank."""
    size = 1 << 12
    while not (end := last_line.search(head := content.peek(size))):
        if len(head) < size and b"\0" not in head:
            content.skip(size)
            raise content.cut_short("inside its header", None, content.tell())
        if (size := 4 * size) > _MOST_HEADER_BYTES:
            raise bad_header()
    return [words for line in content.take(end.end()).splitlines() if (words := line.decode("latin-1").split())]


def bad_header() -> Damage:
    return Damage(Code.FILE_CORRUPT, "has a header that does not describe its points.")


def check_text(reading: Reading, content: Content, promised: int, last_row: Sequence[bool]) -> None:
    """Each row has a line. `last_row` says for each value of the last one whether it is a list, after its length."""
    rows, last = 0, list[bytearray]()
    for piece in plain_text.pieces(content, plain_text.after_last_line):
        if piece.translate(None, _IN_NUMBERS) and rows < promised:
            lines = piece.splitlines()[: promised - rows]
            if any(each.translate(None, _IN_NUMBERS) for each in lines):
                raise Damage(Code.FILE_CORRUPT, "has something other than numbers among its points.")
        rows += int(LineIndex(piece).are_filled.sum())
        last = piece[piece.rstrip().rfind(b"\n") + 1 :].split() or last
    needed = 0
    for is_list in last_row:
        length = last[needed] if is_list and needed < len(last) else b""
        needed += 1 + (int(length[:9]) if length.isdigit() else 0)
    if rows < promised or (rows == promised > 0 and len(last) < needed):
        raise content.cut_short(f"in row {rows} of the {promised} that its header promises", None, content.tell())
    if rows > promised:
        reading.report(
            Code.ODDITY, content.name, "has more rows than its header promises.", advice="Loaders drop them."
        )


def check_end(content: Content) -> None:
    """Writers may end with a line break, or pad with zeros."""
    end = content.tell()
    while piece := content.take(1 << 16):
        if piece.strip(b"\0 \r\n"):
            raise Damage(Code.FILE_CORRUPT, f"has more than its header promises, from byte {end}.", offset=end)
