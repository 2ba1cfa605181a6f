"""One CSV dialect for a whole split, since a loader is given only one."""

import csv
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.options import options_from
from auditor.readers.compression import Content, content_of
from auditor.readers.reading import Reading
from auditor.readers.text import encodings
from auditor.readers.text.csv.csv_lines import first_lines, lines_of, upcoming_text
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.csv.csv_shape import Shape, Syntax, is_blank, shape_of
from auditor.storage.stream import open_stream

T = TypeVar("T")
_VOTERS = 5
_PIECE = 4096
_READ_BYTES = 1 << 16
_TELLING_PIECES = 64
_FIRST_LOOK_BYTES = 4 << 20


class DialectGuess:
    def __init__(self, readings: Sequence[Reading]) -> None:
        self._options = readings[0].options
        self._readings = sorted((each for each in readings if each.shard.size), key=lambda each: -each.shard.size)

    def dialect(self, *, thorough: bool) -> Dialect:
        """Detects the dialect from the start of the largest shards or, if `thorough`, from as much as it takes."""
        stated = options_from(Dialect, self._options.settings)
        encoding = stated.encoding or self._encoding(thorough)
        if stated.header is None:
            stated = replace(stated, header=self._header_by_comparison(replace(stated, encoding=encoding)))
        if not (shapes := list(islice(self._shapes(replace(stated, encoding=encoding)), _VOTERS))):
            return replace(stated, encoding=encoding)
        delimiter = _majority(each.syntax.delimiter for each in shapes)
        shapes = [each for each in shapes if each.syntax.delimiter == delimiter]
        quoting = all(each.syntax.quoted for each in shapes)
        if thorough and stated.quoting is None and delimiter == "\t":
            fits_plain = self._fits(encoding, Syntax(delimiter, quoted=False))
            quoting = not fits_plain or (quoting and self._fits(encoding, Syntax(delimiter)))
        return Dialect(encoding, delimiter, quoting, _majority(each.has_header for each in shapes))

    def _header_by_comparison(self, dialect: Dialect) -> bool | None:
        """False if the shards' first rows all differ at one width, since a header would repeat. Else None."""
        shapes = islice(self._shapes(replace(dialect, header=True)), _VOTERS) if len(self._readings) > 2 else ()
        firsts = [each.names for each in shapes]
        are_rows = len(set(firsts)) == len(firsts) > 2 and len(set(map(len, firsts))) == 1
        return False if are_rows and 2 * len(set.intersection(*map(set, firsts))) < len(firsts[0]) else None

    def _contents(self) -> Generator[tuple[Reading, Content], None, None]:
        """Opens each file in turn. Unreadable ones are skipped: the audit reports them."""
        for reading in self._readings:
            entry = reading.shard.files[0]
            with suppress(Unreadable), open_stream(reading.tree, entry, reading.progress) as stream:
                yield reading, content_of(stream)

    def _encoding(self, thorough: bool) -> str:
        """The guess from a sample, or UTF-8 if that would garble a file. Files that are not UTF-8 then fail."""
        guess = self._sampled_encoding(thorough)
        if guess.startswith("utf") or len(self._readings) == 1:
            return guess
        with closing(self._contents()) as contents:
            for _, content in contents:
                with suppress(Unreadable):
                    chunks = iter(partial(content.take, _READ_BYTES), b"")
                    if not encodings.by_mark(content.peek(4)) and encodings.would_garble(guess, chunks):
                        return encodings.UTF8
        return guess

    def _sampled_encoding(self, thorough: bool) -> str:
        """Detects the encoding from the first piece of text and the non-ASCII pieces, since ASCII fits many."""
        pieces: list[bytes] = []
        marked, passed = None, 0
        with closing(self._contents()) as contents:
            for _, content in contents:
                with suppress(Unreadable):
                    if mark := encodings.by_mark(content.peek(4)):
                        marked = marked or mark
                        continue
                    while piece := upcoming_text(content, _PIECE):
                        passed += content.skip(len(piece))
                        if not (pieces and piece.isascii()):
                            pieces.append(piece)
                        if len(pieces) == _TELLING_PIECES:
                            return encodings.of_table(b"".join(pieces))
                        if passed >= _FIRST_LOOK_BYTES and not thorough:
                            if (guess := encodings.of_table(b"".join(pieces))).startswith("utf"):
                                return guess
                            thorough = True  # so few bytes may also be damage in UTF-8 that shows further on
        return encodings.of_table(b"".join(pieces)) if pieces else marked or encodings.UTF8

    def _shapes(self, dialect: Dialect) -> Iterator[Shape]:
        for reading, content in islice(self._contents(), 4 * _VOTERS):
            try:
                sample = first_lines(lines_of(reading, content, dialect.encoding))
                shape = shape_of(sample, dialect, self._options.names, content.name)
            except (Damage, Unreadable):
                continue
            if shape.names:
                yield shape

    def _fits(self, encoding: str, syntax: Syntax) -> bool:
        """Whether each file is a table of one width, from its first row of several fields to its end."""
        for reading, content in self._contents():
            try:
                widths = (len(row) for row in syntax.reader(lines_of(reading, content, encoding)) if not is_blank(row))
                usual = next((width for width in widths if width > 1), 1)
                if any(width != usual for width in widths):
                    return False
            except csv.Error:
                return False
            except (Damage, Unreadable):
                continue
        return True


def _majority(votes: Iterable[T]) -> T:
    return Counter(votes).most_common(1)[0][0]
