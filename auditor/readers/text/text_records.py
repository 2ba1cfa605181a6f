"""Records in plain text: lines, the blocks of CoNLL, or the rows of ARFF. Parallel files are read in step."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from auditor.core.plan import Array
from auditor.core.text import plural
from auditor.core.threads import in_order
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, content_of
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.readers.text import plain_text, text_forms
from auditor.readers.text.line_index import LineIndex

_FEW_STRAYS = 4
_END_BYTES = 1 << 16  # enough for the last rows, which say how wide one is


class _Rows(NamedTuple):
    """Some of a file's rows. Blank ones keep their place, since parallel files go by it."""

    are_filled: Any
    texts: Any  # None unless they are asked for

    def part(self, span: slice) -> "_Rows":
        return _Rows(self.are_filled[span], None if self.texts is None else self.texts[span])


def _examined(form: text_forms.Form, with_texts: bool, piece: bytearray) -> tuple[plain_text.Utf8Fit, _Rows, bytearray]:
    fit = plain_text.utf8_fit_of(piece)
    lines = LineIndex(bytearray(plain_text.decoded(piece).encode()) if fit.stray and with_texts else piece)
    firsts, lasts = form.rows(lines)
    texts = lines.texts(firsts, lasts).view("large_string") if with_texts else None
    return fit, _Rows(lines.are_filled[firsts], texts), piece[-_END_BYTES:]


class _File:
    def __init__(self, reading: Reading, content: Content, *, is_parallel: bool) -> None:
        self._reading, self._content, self._is_parallel = reading, content, is_parallel
        self.name, self.is_whole = content.name, False
        self.rows = self.rows_to_last_filled = 0
        self._coming = self._every()
        self.held = next(self._coming, None)

    def take(self, count: int) -> _Rows:
        assert self.held
        taken, rest = self.held.part(slice(count)), self.held.part(slice(count, None))
        self.held = rest if len(rest.are_filled) else next(self._coming, None)
        return taken

    def _every(self) -> Iterator[_Rows]:
        reading, content, tally, end = self._reading, self._content, plain_text.Utf8Tally(), bytearray()
        with reading.reporting(self.name):
            start, encoding = plain_text.start_of(reading, content), plain_text.stated_encoding(reading)
            form = text_forms.Form() if self._is_parallel else text_forms.form_of(self.name, start)
            pieces = form.after_header(plain_text.pieces(content, form.cut, encoding), content)
            examine = partial(_examined, form, reading.options.records)
            for fit, rows, own_end in in_order(examine, pieces, reading.threads):
                end = end[-_END_BYTES:] + own_end
                tally.add(fit)
                if rows.are_filled.any():
                    self.rows_to_last_filled = self.rows + len(rows.are_filled) - int(rows.are_filled[::-1].argmax())
                self.rows += len(rows.are_filled)
                yield rows
            self.is_whole = True
            tally.check()
            if form.is_cut(end):
                raise content.cut_short("inside its last row", None, content.tell())
            if 0 < tally.stray <= _FEW_STRAYS:
                what = f"has {plural(tally.stray, 'byte')} outside UTF-8, from byte {tally.first_stray}."
                reading.report(Code.ODDITY, self.name, what, advice="If that is no damage, state its `encoding`.")


def read(reading: Reading) -> Iterator[Block]:
    sides = reading.shard.arrays or (Array("text", reading.shard.name),)
    with ExitStack() as stack:
        streams = {entry.name: stack.enter_context(reading.opened(entry)) for entry in reading.shard.files}
        opened = {role: stream for role, name, _ in sides if (stream := streams[name])}
        files = {role: _File(reading, content_of(each), is_parallel=len(sides) > 1) for role, each in opened.items()}
        while going := {role: each for role, each in files.items() if each.held}:
            count = min(len(each.held.are_filled) for each in going.values() if each.held)
            parts = {role: each.take(count) for role, each in going.items()}
            if len(parts) == len(sides):
                yield from _block(reading, parts)
        _compare(reading, [each for each in files.values() if each.is_whole])


def _block(reading: Reading, parts: dict[str, _Rows]) -> Iterator[Block]:
    """A row is a record unless it is blank on every side."""
    are_records = np.logical_or.reduce([each.are_filled for each in parts.values()])
    count = int(np.count_nonzero(are_records))
    columns = {role: each.texts for role, each in parts.items() if each.texts is not None}
    if count < len(are_records):
        columns = {role: each.filter(are_records) for role, each in columns.items()}
    return reading.whole_block(reading.records, count, columns)


def _compare(reading: Reading, files: list[_File]) -> None:
    """Blank lines at the end may be rows, or not."""
    lengths = Counter(each.rows_to_last_filled for each in files)
    if len(lengths) < 2 or max(lengths) <= min(each.rows for each in files):
        return
    usual = max(files, key=lambda each: (lengths[each.rows_to_last_filled], each.rows))
    for odd in (each for each in files if not each.rows_to_last_filled <= usual.rows_to_last_filled <= each.rows):
        what = f"has {plural(odd.rows_to_last_filled, 'line')}, but {usual.name} has {usual.rows_to_last_filled}."
        advice = "Restore it. If they are not parallel, give each a split of its own with `files`."
        reading.report(Code.SHARD_SIZE_MISMATCH, odd.name, what, advice=advice)
