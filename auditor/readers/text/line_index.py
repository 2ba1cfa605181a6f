"""Where the lines of a piece of text lie."""

import re
from functools import cached_property
from typing import Any

import numpy as np

_FEED, _RETURN = ord("\n"), ord("\r")
_SPACES = b" \t\r\f\v\x1a"
_IS_SPACE = np.isin(np.arange(256), list(_SPACES))
_INDENT = re.compile(b"[%b]*" % _SPACES)
_FEW_LINES = 32


class LineIndex:
    def __init__(self, piece: bytearray) -> None:
        self.piece = piece if piece.endswith(b"\n") else piece + b"\n"
        self._codes = np.frombuffer(self.piece, np.uint8)
        self._are_feeds = self._codes == _FEED

    @cached_property
    def _feeds(self) -> Any:
        return np.flatnonzero(self._are_feeds)

    @cached_property
    def starts(self) -> Any:
        return np.append(0, self._feeds[:-1] + 1)

    @cached_property
    def firsts(self) -> Any:
        """Each line's first byte that is no space."""
        return self._codes[self._after_indents()]

    @cached_property
    def are_filled(self) -> Any:
        """Counting lines is twice as fast as finding them, and will do if none starts with a space or its end."""
        may_be_spaces = self._codes <= ord(" ")
        may_be_spaces[1:] &= self._are_feeds[:-1]
        return self.firsts != _FEED if may_be_spaces.any() else np.ones(np.count_nonzero(self._are_feeds), bool)

    def _after_indents(self) -> Any:
        places = self.starts.copy()
        indented = np.flatnonzero(_IS_SPACE.take(self._codes[places]))
        while len(indented) > _FEW_LINES:
            places[indented] += 1
            indented = indented[_IS_SPACE.take(self._codes[places[indented]])]
        for line in indented:
            places[line] = _INDENT.match(self.piece, places[line]).end()  # type: ignore[union-attr]
        return places

    def texts(self, firsts: Any, lasts: Any) -> Any:
        """An Arrow array of bytes, with the runs of lines from each of `firsts` to its partner in `lasts`."""
        import pyarrow as pa

        starts, ends = self.starts[firsts], self._feeds[lasts]
        ends = np.maximum(starts, ends - (self._codes[ends - 1] == _RETURN))
        bounds = np.append(np.stack([starts, ends], axis=1), len(self.piece))
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.piece)]
        with_gaps = pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)
        return with_gaps.take(np.arange(0, len(with_gaps), 2))
