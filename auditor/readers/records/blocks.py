"""Runs of verified records, as readers hand them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from auditor.core.places import Places

BLOCK_BYTES = 1 << 20
MAX_BLOCK_BYTES = 16 << 20
OUTCOME = "outcome"  # the column in which a media folder's reader puts the result of examining each file


class Spelled(str):
    """Text that stands for a value of whatever type is declared, in a table whose other cells have types."""


class Position(NamedTuple):
    file: str | None
    record: int | None
    offset: int | None
    name: str | None = None  # of a member of an archive, or an entry


@dataclass(frozen=True)
class Payloads:
    """Serialized records inside one buffer."""

    file: str
    first: int
    buffer: bytes
    starts: Any
    lengths: Any
    base: int | None = None  # added to a start, it gives the record's offset in the file

    @classmethod
    def of(cls, file: str, first: int, payloads: Sequence[bytes]) -> "Payloads":
        lengths = [len(payload) for payload in payloads]
        return cls(file, first, b"".join(payloads), [0, *accumulate(lengths)][:-1], lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def payloads(self, most: int | None = None) -> list[bytes]:
        spans = zip(map(int, self.starts[:most]), map(int, self.lengths[:most]), strict=True)
        return [self.buffer[start : start + length] for start, length in spans]

    def spans(self) -> tuple[bytes, bytes]:
        """The starts and the lengths, as the C code takes them."""
        import numpy as np

        return np.asarray(self.starts, np.int64).tobytes(), np.asarray(self.lengths, np.int64).tobytes()

    def position(self, row: int) -> Position:
        offset = None if self.base is None else self.base + int(self.starts[row])
        return Position(self.file, self.first + row, offset)


@dataclass(frozen=True)
class Table:
    """Records as columns. A column is an Arrow array, a NumPy array, or a list in which None means absent."""

    file: str
    first: int
    rows: int
    columns: Mapping[str, Any]
    positions: Sequence[Position] | None = None
    textual: bool = False  # numbers are spelled out, as in CSV
    decimal_comma: bool = False
    nests_bytes: bool = False  # its lists may hold bytes, at any depth
    of_json: bool = False  # its Arrow columns were parsed from JSON, which states no types
    numbers: Mapping[str, Any] = field(default_factory=dict)  # of textual Arrow columns; null for other cells

    def __len__(self) -> int:
        return self.rows

    def position(self, row: int) -> Position:
        return self.positions[row] if self.positions else Position(self.file, self.first + row, None)


Block = Payloads | Table


def numbered(file: str | None, numbers: Any) -> tuple[Places, ...]:
    """The places of the records with these numbers, which are a NumPy array and rise."""
    import numpy as np

    breaks = np.flatnonzero(np.diff(numbers) != 1)
    firsts, lasts = (numbers[each].tolist() for each in (np.append(0, breaks + 1), np.append(breaks, -1)))
    runs = (str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True))
    return (Places(file, ",".join(runs)),)


def places_in(block: Block, rows: Any) -> tuple[Places, ...]:
    if not (isinstance(block, Table) and block.positions):
        return numbered(block.file, block.first + rows)
    return tuple(Places.of(file, number, name) for file, number, _, name in map(block.position, rows.tolist()))


class Rows:
    """Gathers records that come one at a time into tables."""

    def __init__(self, batch_size: int, **form: Any) -> None:
        """`form` has the tables' flags, such as `textual`."""
        self._batch_size, self._form = batch_size, form
        self._rows: list[Mapping[str, Any]] = []
        self._positions: list[Position] = []
        self._bytes = 0

    def add(self, row: Mapping[str, Any], position: Position, size: int) -> Sequence[Table]:
        """Returns the rows so far, once they are enough for a block."""
        self._rows.append(row)
        self._positions.append(position)
        self._bytes += size + 100
        is_full = self._bytes >= (BLOCK_BYTES if len(self._rows) >= self._batch_size else MAX_BLOCK_BYTES)
        return self.flush() if is_full else ()

    def flush(self) -> list[Table]:
        rows, positions = self._rows, self._positions
        self._rows, self._positions, self._bytes = [], [], 0
        if not rows:
            return []
        columns: dict[str, Any] = {}
        for index, row in enumerate(rows):
            for name, value in row.items():
                if name not in columns:
                    columns[name] = Sparse(len(rows))
                columns[name].cells[index] = value
        return [Table(positions[0].file or "", 0, len(rows), columns, positions, **self._form)]


class Sparse:
    """A column that is mostly None and stores only its values, since JSON keys may all be different."""

    def __init__(self, length: int) -> None:
        self._length = length
        self.cells: dict[int, Any] = {}

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Any:
        return map(self.cells.get, range(self._length))


def flat_row(value: Any, prefix: str = "") -> dict[str, Any]:
    """Names nested fields with slashes."""
    if not isinstance(value, dict):
        return {"value": value}
    row: dict[str, Any] = {}
    for key, item in value.items():
        if isinstance(item, dict):
            row |= flat_row(item, f"{prefix}{key}/")
        else:
            row[prefix + key] = item
    return row
